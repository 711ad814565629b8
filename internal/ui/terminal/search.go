package terminal

import (
	"context"
	"slices"
	"strings"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/text"
)

// search is the state of a dialog whose options are found outside the loop.
type search struct {
	beside func(work func(context.Context) (then func()))
	wide   bool
	// excerpts go with the listed options.
	excerpts []string
	// stopSearch is set while one is under way, and acceptsFirst if Enter came meanwhile.
	stopSearch   func()
	acceptsFirst bool
}

// narrow lists the options that have every word of the search.
func (d *dialog) narrow() {
	if d.stopSearch != nil {
		d.stopSearch()
		d.stopSearch = nil
	}
	words := strings.Fields(strings.ToLower(d.typing.Text()))
	if d.Find != nil && (len(words) > 0 || d.wide) {
		d.find()
		return
	}
	if d.listed == nil || d.Search {
		d.listed = slices.DeleteFunc(append([]protocol.Option{}, d.Options...), func(o protocol.Option) bool {
			about := strings.ToLower(o.Label + " " + o.Detail)
			return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(about, word) })
		})
	}
	if d.Search {
		d.at, d.excerpts = 0, nil
	}
}

func (d *dialog) find() {
	words, wide := d.typing.Text(), d.wide
	wanted, stop := context.WithCancel(context.Background())
	d.stopSearch, d.acceptsFirst = stop, false
	d.beside(func(context.Context) func() {
		found := d.Find(wanted, words, wide)
		return func() {
			if wanted.Err() != nil {
				return
			}
			stop()
			d.listed = []protocol.Option{}
			d.excerpts = nil
			d.at = 0
			d.stopSearch = nil
			for _, f := range found {
				d.listed = append(d.listed, f.Option)
				d.excerpts = append(d.excerpts, f.Excerpt)
			}
			if d.acceptsFirst {
				d.confirm()
			}
		}
	})
}

// excerptRows shows the line that an option was found by, with the words of the search standing out.
func (d *dialog) excerptRows(option, width int) []text.Line {
	if option >= len(d.excerpts) || d.excerpts[option] == "" {
		return nil
	}
	row := text.S(text.Muted, "    "+d.excerpts[option])
	lower := strings.ToLower(row.String())
	for word := range strings.FieldsSeq(strings.ToLower(d.typing.Text())) {
		if at := strings.Index(lower, word); at >= 0 && len(lower) == len(row.String()) {
			row = row.Restyle(at, at+len(word), func(part text.Line) text.Line { return text.S(text.Bold, part.String()) })
		}
	}
	return []text.Line{row.Fit(width)}
}
