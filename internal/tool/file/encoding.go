package file

import (
	"fmt"
	"unicode/utf8"

	"lathe/internal/sys/textfile"
)

// statedEncoding returns nil if the model stated none.
func statedEncoding(label string) (*textfile.Encoding, error) {
	if label == "" {
		return nil, nil
	}
	encoding, err := textfile.LookupEncoding(label)
	return &encoding, err
}

// checkStated refuses to read single-byte text as UTF-16. That would spell its secrets in other
// characters, which no mask would know.
func (c contents) checkStated() error {
	if !c.encoding.IsUTF16() || len(c.raw) == 0 {
		return nil
	}
	if doc, err := textfile.Decode(c.raw); err == nil && !doc.Marked() {
		return fmt.Errorf("it is text with too few NUL bytes to be %s; give another encoding, or none", c.encoding)
	}
	return nil
}

// encodingNotes tells the model how a file was decoded, unless that goes without saying.
func encodingNotes(doc *textfile.Document) (notes []string) {
	encoding := doc.Encoding()
	if !encoding.IsUTF8() && !doc.Marked() {
		notes = append(notes, fmt.Sprintf("Read as %s, in which it is searched and saved too.", encoding))
	}
	if readsAsUTF8Too(doc) {
		notes = append(notes, "It is also valid UTF-8. If the text looks wrong, Read it with encoding utf-8.")
	}
	if !doc.Undecodable() {
		return notes
	}
	name := encoding.String()
	if encoding.IsUTF8() {
		name = "UTF-8"
	}
	note := fmt.Sprintf("This file is not valid %s: each %s stands for bytes that do not decode.", name, textfile.StandIn)
	if !doc.Marked() {
		note += " If you know its encoding, Read it with encoding set, as to gbk, shift_jis or windows-1252; the user can state it in the fileEncodings setting."
	}
	return append(notes, note+" Edits keep those bytes if old_string and new_string leave them out.")
}

// readsAsUTF8Too reports whether a file in another encoding is also sound UTF-8 that would read
// differently. That seldom happens by chance: the file was converted, or a glob is too wide.
func readsAsUTF8Too(doc *textfile.Document) bool {
	if doc.Encoding().IsUTF8() || doc.Encoding().IsUTF16() {
		return false
	}
	raw := doc.Bytes()
	return utf8.Valid(raw) && utf8.RuneCount(raw) < len(raw)
}
