// Package diff draws the change to a file, with line numbers. Signs carry the
// meaning, so it can be read without colour.
package diff

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/protocol"
	"lathe/internal/sys/linediff"
	"lathe/internal/ui/terminal/text"
)

// briefContext is how many unchanged lines the scrollback shows on each side of a change.
const briefContext = 2

// Diff holds only the changed lines and their neighbours, not the two files.
type Diff struct {
	Path           string
	Created        bool
	Added, Removed int
	// Size is about the bytes that it keeps.
	Size  int
	lines []Line
}

// Line is one line of a diff.
type Line struct {
	// Sign is '+', '-', ' ', or none for a note between lines.
	Sign byte
	// Number is its own in the version that has it, or 0 if that is not known. Place is where it is or was in the new one.
	Number, Place int
	// Hunk is the index of the nearest change.
	Hunk int
	Text string
	// code is Text in colour, once Styled has made that.
	code text.Line
}

// IsChange reports whether the line was added or removed.
func (l Line) IsChange() bool { return l.Sign == '+' || l.Sign == '-' }

// Of compares the two sides of a change.
func Of(c protocol.Change) Diff {
	before := slices.Collect(strings.Lines(c.Old))
	after := slices.Collect(strings.Lines(c.New))
	d := OfHunks(c.Path, before, after, linediff.Between(before, after), briefContext)
	d.Created = c.Created
	return d
}

// OfHunks lays out a comparison that has been made, with context unchanged lines around each hunk.
func OfHunks(path string, before, after []string, hunks []linediff.Hunk, context int) Diff {
	b := builder{Diff: Diff{Path: path}}
	if len(before) > 0 && len(after) > 0 {
		b.showCR = slices.ContainsFunc(before, endsInCR) != slices.ContainsFunc(after, endsInCR)
		b.showEnd = isEnded(before[len(before)-1]) != isEnded(after[len(after)-1])
	}
	shown := 0 // the lines of the new version that are dealt with
	for i, h := range hunks {
		b.hunk = i
		from := max(h.NewFrom-context, shown)
		if i > 0 && from > shown {
			b.note("⋮")
		}
		b.addNew(' ', after, from, h.NewFrom)
		for at := h.OldFrom; at < h.OldTo; at++ {
			b.add(Line{Sign: '-', Number: at + 1, Place: h.NewFrom + 1, Text: before[at]})
		}
		b.addNew('+', after, h.NewFrom, h.NewTo)
		b.Added += h.NewTo - h.NewFrom
		b.Removed += h.OldTo - h.OldFrom

		shown = min(h.NewTo+context, len(after))
		if i+1 < len(hunks) { // lines between two hunks go to the nearer
			shown = min(shown, (h.NewTo+hunks[i+1].NewFrom+1)/2)
		}
		b.addNew(' ', after, h.NewTo, shown)
	}
	return b.Diff
}

func endsInCR(line string) bool { return strings.HasSuffix(strings.TrimSuffix(line, "\n"), "\r") }
func isEnded(line string) bool  { return strings.HasSuffix(line, "\n") || strings.HasSuffix(line, "\r") }

type builder struct {
	Diff
	hunk int
	// A carriage return, or a missing last newline, is shown only where it may be what changed.
	showCR, showEnd bool
}

func (b *builder) addNew(sign byte, lines []string, from, to int) {
	for at := from; at < to; at++ {
		b.add(Line{Sign: sign, Number: at + 1, Place: at + 1, Text: lines[at]})
	}
}

func (b *builder) add(l Line) {
	ended := isEnded(l.Text)
	l.Text = strings.TrimSuffix(l.Text, "\n")
	if !b.showCR {
		l.Text = strings.TrimSuffix(l.Text, "\r")
	}
	l.Text = strings.Clone(l.Text)
	l.Hunk = b.hunk
	b.lines = append(b.lines, l)
	const overhead = 80
	b.Size += len(l.Text) + overhead
	if !ended && b.showEnd {
		b.note("(no newline at the end)")
	}
}

func (b *builder) note(words string) {
	b.lines = append(b.lines, Line{Text: words, Hunk: b.hunk, Place: b.lines[len(b.lines)-1].Place})
}

// OfParts compares parts of a file whose places in it are not known, so it has no line numbers.
func OfParts(path string, parts []protocol.Change) Diff {
	all := Diff{Path: path}
	for i, part := range parts {
		if i > 0 {
			all.lines = append(all.lines, Line{Text: "⋮"})
		}
		d := Of(protocol.Change{Old: wholeLines(part.Old), New: wholeLines(part.New)})
		for _, l := range d.lines {
			l.Number = 0
			all.lines = append(all.lines, l)
		}
		all.Added += d.Added
		all.Removed += d.Removed
		all.Size += d.Size
	}
	return all
}

func wholeLines(s string) string {
	if s == "" {
		return s
	}
	return strings.TrimSuffix(s, "\n") + "\n"
}

// Counts gives "+3 -1".
func (d Diff) Counts() text.Line { return Counts(d.Added, d.Removed) }

// Counts gives "+3 -1".
func Counts(added, removed int) text.Line {
	return text.Join(text.S(text.Good, fmt.Sprintf("+%d", added)), text.S(text.Bad, fmt.Sprintf(" -%d", removed)))
}

// Brief says what became of a file: "new +3", "deleted -9" or "+3 -1".
func Brief(f protocol.ChangedFile) text.Line {
	var word, counts text.Line
	switch {
	case f.Created:
		word = text.S(text.Muted, "new")
		counts = text.S(text.Good, fmt.Sprintf(" +%d", f.Added))
	case f.Deleted:
		word = text.S(text.Muted, "deleted")
		counts = text.S(text.Bad, fmt.Sprintf(" -%d", f.Removed))
	default:
		counts = Counts(f.Added, f.Removed)
	}
	if !f.Counted {
		return word
	}
	return text.Join(word, counts)
}
