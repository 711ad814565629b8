package textfile

import "strings"

// Line is one line of a document, with its ending.
type Line struct {
	// Text is UTF-8, apart from bytes that do not decode. Stored is the same in the file, after the BOM if it is the first.
	Text, Stored string
}

// Lines splits the document. Their Stored parts make up all of it.
func (d *Document) Lines() []Line {
	raw := string(d.raw)
	lines := make([]Line, 0, strings.Count(d.lined, "\n")+1)
	start, from, at := 0, len(d.bom), 0
	for line := range strings.Lines(d.lined) {
		end := from + d.encoding.storedLength(d.raw[from:], len(line))
		lines = append(lines, Line{Text: d.text[at : at+len(line)], Stored: raw[start:end]})
		start, from, at = end, end, at+len(line)
	}
	if start < len(raw) { // a BOM alone
		lines = append(lines, Line{Stored: raw[start:]})
	}
	return lines
}
