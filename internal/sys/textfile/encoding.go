package textfile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"lathe/internal/sys/paths"
)

// Encoding is how a file stores its characters. The zero value is UTF-8.
type Encoding struct {
	name  string
	codec encoding.Encoding // nil for UTF-8, whose bytes are used as they are
}

// LookupEncoding finds an encoding by any of its labels in the WHATWG Encoding Standard.
func LookupEncoding(label string) (Encoding, error) {
	codec, err := htmlindex.Get(label)
	// The standard maps the encodings that it has dropped to one that decodes nothing.
	if err != nil || codec == encoding.Replacement {
		return Encoding{}, fmt.Errorf("%q is not a known encoding; give a WHATWG name, such as gbk, big5, shift_jis, euc-kr or windows-1252", label)
	}
	if codec == unicode.UTF8 {
		return Encoding{}, nil
	}
	name, err := htmlindex.Name(codec)
	return Encoding{name, codec}, err
}

// String is the encoding's WHATWG name.
func (e Encoding) String() string { return cmp.Or(e.name, "utf-8") }

// IsUTF8 reports whether the encoding is the default one.
func (e Encoding) IsUTF8() bool { return e.codec == nil }

// IsUTF16 reports whether even ASCII takes two bytes a character.
func (e Encoding) IsUTF16() bool { return strings.HasPrefix(e.name, "utf-16") }

// decode substitutes StandIn for bad input, except in UTF-8, where it returns raw itself.
func (e Encoding) decode(raw []byte) []byte {
	if e.IsUTF8() {
		return raw
	}
	text, _ := e.codec.NewDecoder().Bytes(raw) // decoders never fail
	return text
}

// encode fails on a character that the encoding lacks.
func (e Encoding) encode(text string) ([]byte, error) {
	if e.IsUTF8() {
		return []byte(text), nil
	}
	encoder := e.codec.NewEncoder()
	raw, err := encoder.Bytes([]byte(text))
	if err == nil {
		return raw, nil
	}
	for _, r := range text {
		if _, err := encoder.String(string(r)); err != nil {
			return nil, fmt.Errorf("the file's encoding, %s, has no %q (%U); use another character, or an escape", e, r, r)
		}
	}
	return nil, err
}

// storedLength says how many bytes at the start of raw decode to n bytes of text.
func (e Encoding) storedLength(raw []byte, n int) int {
	if e.IsUTF8() {
		return n
	}
	_, used, _ := e.codec.NewDecoder().Transform(make([]byte, n), raw, true) // it stops when the n bytes are full
	return used
}

// The byte-order marks.
const (
	bomUTF8 = "\xef\xbb\xbf"
	bomLE   = "\xff\xfe"
	bomBE   = "\xfe\xff"
)

// sniff returns raw's BOM and the encoding that it names. With no BOM, the stated encoding holds.
func sniff(raw []byte, stated Encoding) (bom string, actual Encoding) {
	switch head := string(raw[:min(len(raw), len(bomUTF8))]); {
	case head == bomUTF8:
		return bomUTF8, Encoding{}
	case strings.HasPrefix(head, bomLE):
		return bomLE, Encoding{"utf-16le", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case strings.HasPrefix(head, bomBE):
		return bomBE, Encoding{"utf-16be", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	}
	return "", stated
}

// Unmark honours a BOM and removes it. Without one, it returns raw itself.
func Unmark(raw []byte) []byte {
	bom, actual := sniff(raw, Encoding{})
	return actual.decode(raw[len(bom):])
}

// IsBinary judges a file by its start, once that is decoded.
func (e Encoding) IsBinary(raw []byte) bool {
	bom, actual := sniff(raw, e)
	return IsBinary(actual.decode(raw[len(bom):min(len(raw), sampleBytes)]))
}

// Text returns a file as it is searched and parsed: in UTF-8, with no BOM, and with an LF in every
// line ending. That is raw itself for most files.
func (e Encoding) Text(raw []byte) ([]byte, error) {
	if e.IsBinary(raw) {
		return nil, ErrBinary
	}
	bom, actual := sniff(raw, e)
	text := actual.decode(raw[len(bom):])
	if endsLinesWithCR(text) {
		return []byte(bareCRToLF(string(text))), nil
	}
	return text, nil
}

// Encodings holds what has been stated of the encodings of a project's files. It is safe for use by
// several goroutines, and a nil one says that every file is UTF-8.
type Encodings struct {
	root   string
	rules  []encodingRule // the first that matches holds
	stated sync.Map       // from an absolute path to its Encoding
}

type encodingRule struct {
	glob     string
	encoding Encoding
}

// NewEncodings takes an encoding's label for each glob. A glob starts at root, or matches at any
// depth if it has no slash. Where two match, the longer holds.
func NewEncodings(root string, labels map[string]string) (*Encodings, error) {
	e := &Encodings{root: strings.TrimSuffix(root, "/") + "/"}
	for glob, label := range labels {
		glob = paths.SlashGlob(glob)
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("%q is not a glob", glob)
		}
		found, err := LookupEncoding(label)
		if err != nil {
			return nil, err
		}
		e.rules = append(e.rules, encodingRule{glob, found})
	}
	slices.SortFunc(e.rules, func(a, b encodingRule) int {
		return cmp.Or(cmp.Compare(len(b.glob), len(a.glob)), strings.Compare(a.glob, b.glob))
	})
	return e, nil
}

// String lists the globs with their encodings.
func (e *Encodings) String() string {
	if e == nil {
		return ""
	}
	var rules []string
	for _, rule := range e.rules {
		rules = append(rules, fmt.Sprintf("%q: %s", rule.glob, rule.encoding))
	}
	return strings.Join(rules, ", ")
}

// Fresh returns the same globs, with nothing stated of single files.
func (e *Encodings) Fresh() *Encodings { return &Encodings{root: e.root, rules: e.rules} }

// State sets the encoding of the file at an absolute path, whatever the globs say.
func (e *Encodings) State(file string, encoding Encoding) { e.stated.Store(file, encoding) }

// Of returns the encoding of the file at an absolute path.
func (e *Encodings) Of(file string) Encoding {
	if e == nil {
		return Encoding{}
	}
	if stated, ok := e.stated.Load(file); ok {
		return stated.(Encoding)
	}
	if local, inside := strings.CutPrefix(file, e.root); inside {
		return e.ByGlob(local)
	}
	return Encoding{}
}

// ByGlob returns the encoding that the globs give to a path from the root.
func (e *Encodings) ByGlob(local string) Encoding {
	if e == nil {
		return Encoding{}
	}
	for _, rule := range e.rules {
		if rule.matches(local) {
			return rule.encoding
		}
	}
	return Encoding{}
}

func (r encodingRule) matches(local string) bool {
	if !strings.Contains(r.glob, "/") {
		return doublestar.MatchUnvalidated(r.glob, path.Base(local))
	}
	glob := strings.TrimPrefix(strings.TrimPrefix(r.glob, "./"), "/")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	return doublestar.MatchUnvalidated(glob, local)
}
