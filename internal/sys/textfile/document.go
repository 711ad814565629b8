package textfile

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"
)

// StandIn is shown in place of bytes that do not decode.
const StandIn = "\uFFFD"

// sampleBytes is how much of its start decides what kind of file one is.
const sampleBytes = 8000

// Document is a text file's bytes with a way to change part of them. It never
// changes: an edit makes a new one.
type Document struct {
	raw      []byte
	bom      string
	encoding Encoding
	text     string // raw after the BOM, as UTF-8 apart from bytes that do not decode
	lined    string // text, with an LF for each bare CR if that is what ends its lines
	// withLF is lined with an LF for each CRLF too.
	withLF func() string
}

// Decode reads raw in the encoding that its BOM names, or else as UTF-8.
func Decode(raw []byte) (*Document, error) { return Encoding{}.Decode(raw) }

// Decode reads raw in the encoding that its BOM names, or else in this one. Raw must not change afterwards.
func (e Encoding) Decode(raw []byte) (*Document, error) {
	if e.IsBinary(raw) {
		return nil, ErrBinary
	}
	bom, actual := sniff(raw, e)
	return newDocument(raw, bom, actual), nil
}

func newDocument(raw []byte, bom string, encoding Encoding) *Document {
	text := encoding.decode(raw[len(bom):])
	// Neither ever changes, so a large file's text shares the memory of its bytes.
	d := &Document{raw: raw, bom: bom, encoding: encoding, text: unsafe.String(unsafe.SliceData(text), len(text))}
	d.lined = d.text
	if endsLinesWithCR(text) {
		d.lined = bareCRToLF(d.text)
	}
	d.withLF = sync.OnceValue(func() string { return toLF(d.lined) })
	return d
}

// IsBinary applies git's test, a NUL near the start, but lets pass the few NULs that source
// sometimes has in a string.
func IsBinary(text []byte) bool {
	sample := text[:min(len(text), sampleBytes)]
	nuls := bytes.Count(sample, []byte{0})
	if nuls == 0 {
		return false
	}
	const bytesPerStrayNUL = 20
	if nuls*bytesPerStrayNUL > len(sample) {
		return true
	}
	// The sample may end inside a character.
	sample = bytes.TrimRight(sample, StandIn)
	return bytes.ContainsFunc(sample, func(r rune) bool { return r == utf8.RuneError || 0 < r && r < '\a' })
}

// Bytes is the file as it is stored.
func (d *Document) Bytes() []byte { return d.raw }

// Text is the file as it is shown: valid UTF-8, with LF for each line ending.
func (d *Document) Text() string { return Printable(d.withLF()) }

// Encoding is the one that the document was read in.
func (d *Document) Encoding() Encoding { return d.encoding }

// Marked reports whether a BOM named the encoding.
func (d *Document) Marked() bool { return d.bom != "" }

// Undecodable reports whether Text holds stand-ins.
func (d *Document) Undecodable() bool {
	if d.encoding.IsUTF8() {
		return !utf8.ValidString(d.text)
	}
	if !strings.Contains(d.text, StandIn) {
		return false
	}
	// The file may hold that very character.
	again, err := d.encoding.encode(d.text)
	return err != nil || !bytes.Equal(again, d.raw[len(d.bom):])
}

// span asks for text[start:end] to become with.
type span struct {
	start, end int
	with       string
}

// splice applies spans, which are in order and apart. Every other byte is copied
// from raw and never passes through an encoder.
func (d *Document) splice(spans []span) (*Document, error) {
	room := len(d.raw)
	for _, s := range spans {
		room += len(s.with)
	}
	var wanted []string
	raw := append(make([]byte, 0, room), d.bom...)
	rest, at := d.raw[len(d.bom):], 0
	for _, s := range spans {
		with, err := d.encoding.encode(s.with)
		if err != nil {
			return nil, err
		}
		kept := d.encoding.storedLength(rest, s.start-at)
		raw = append(raw, rest[:kept]...)
		raw = append(raw, with...)
		rest = rest[d.encoding.storedLength(rest, s.end-at):]
		wanted = append(wanted, d.text[at:s.start], s.with)
		at = s.end
	}
	raw = append(raw, rest...)
	wanted = append(wanted, d.text[at:])
	next := newDocument(raw, d.bom, d.encoding)
	if !d.encoding.IsUTF8() && next.text != strings.Join(wanted, "") {
		return nil, fmt.Errorf("in %s, that change would alter the text beside it; quote whole lines", d.encoding)
	}
	return next, nil
}

// Printable returns text with a StandIn for each run of bytes that are not UTF-8.
func Printable(text string) string {
	if utf8.ValidString(text) { // far quicker than the check in ToValidUTF8
		return text
	}
	return strings.ToValidUTF8(text, StandIn)
}

// Head returns at most the first n bytes of text, in whole characters.
func Head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// Tail returns at most the last n bytes of text, in whole characters.
func Tail(text string, n int) string {
	start := max(len(text)-n, 0)
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}
