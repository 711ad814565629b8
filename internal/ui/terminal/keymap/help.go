package keymap

import (
	"slices"

	"lathe/internal/ui/terminal/text"
)

// Hint is a key and what it does, in a word or two.
type Hint struct{ Key, Does string }

// Hints lists the main actions of some contexts, with the keys that they now have.
func (m *Map) Hints(contexts ...Context) (hints []Hint) {
	for _, b := range &Table {
		if b.Short == "" || !slices.Contains(contexts, b.Context) {
			continue
		}
		if label := m.Label(b.Action); label != "" {
			hints = append(hints, Hint{label, b.Short})
		}
	}
	return hints
}

// Line draws a hint.
func (h Hint) Line() text.Line {
	return text.Join(text.S(text.Plain, h.Key+" "), text.S(text.Muted, h.Does))
}

// Columns lays hints out in up to four columns.
func Columns(hints []Hint, width int) []text.Line {
	const margin, widest = 2, 24
	cell := 0
	for _, h := range hints {
		cell = max(cell, h.Line().Width()+1)
	}
	columns := min(max((width-margin)/max(cell, 1), 1), 4)
	cell = max(cell, min((width-margin)/columns, widest))
	rows := make([]text.Line, (len(hints)+columns-1)/columns)
	for i, h := range hints {
		row := &rows[i%len(rows)]
		*row = text.Join(row.Pad(margin+i/len(rows)*cell), h.Line())
	}
	return rows
}
