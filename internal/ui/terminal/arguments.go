package terminal

import (
	"encoding/json"
	"slices"
	"strings"

	"lathe/internal/sys/wording"
	"lathe/internal/ui/terminal/syntax"
	"lathe/internal/ui/terminal/text"
)

// arguments follows a call's JSON as it streams, keeping only the path and the
// last lines of the text being written. JSON decoders take only whole values.
type arguments struct {
	inString, escaped, isValue bool
	// raw is the current line of the current string, still escaped.
	raw       []byte
	key, path string
	lines     []string
	total     int
}

const (
	previewRows  = 6
	previewBytes = 1000
)

// previewed are the arguments worth watching.
var previewed = []string{"content", "new_string", "new_source", "command", "plan"}

func (a *arguments) write(part string) {
	for _, c := range []byte(part) {
		switch {
		case !a.inString:
			a.inString = c == '"'
			a.isValue = c == ':' || a.isValue && c != ',' && c != '{'
		case a.escaped && c == 'n':
			a.raw, a.escaped = a.raw[:len(a.raw)-1], false
			a.endLine()
		case c == '"' && !a.escaped:
			a.inString = false
			a.endLine()
		default:
			a.raw = append(a.raw, c)
			a.escaped = c == '\\' && !a.escaped
		}
	}
}

func (a *arguments) endLine() {
	switch line := a.line(); {
	case !a.isValue:
		a.key = line
	case strings.HasSuffix(a.key, "_path"):
		a.path = line
	case slices.Contains(previewed, a.key):
		a.lines = append(text.Last(a.lines, previewRows), line)
		a.total++
	}
	a.raw = a.raw[:0]
}

// line decodes raw, but for an escape that has not arrived whole.
func (a *arguments) line() (line string) {
	raw := string(a.raw[:min(len(a.raw), previewBytes)])
	if json.Unmarshal([]byte(`"`+raw+`"`), &line) != nil {
		return raw[:max(strings.LastIndexByte(raw, '\\'), 0)]
	}
	return strings.TrimSuffix(line, "\r")
}

func (a *arguments) view(tool, root string, width int) []text.Line {
	lines := a.lines
	if a.inString && a.isValue && slices.Contains(previewed, a.key) {
		lines = append(slices.Clip(lines), a.line())
	}
	var c call
	var state text.Line
	c.Tool, c.Title = tool, short(a.path, root)
	if a.total > 1 {
		state = text.S(text.Muted, wording.Count(a.total, "line"))
	}
	rows := []text.Line{c.heading(text.S(text.Accent, "○ "), state, width)}
	lexer := syntax.For(a.path)
	for _, line := range text.Last(lines, previewRows) {
		rows = append(rows, text.Join(outputMark, lexer.Line(line)))
	}
	return rows
}
