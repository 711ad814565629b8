package editor

import (
	"strings"
	"unicode/utf8"
)

// buffer is the draft as a list of cells, each a character or a fold, so that vim's commands can count in those.
type buffer struct {
	editor *Editor
	cells  []string
	// at is the caret's index.
	at int
}

func newBuffer(e *Editor) *buffer {
	b := &buffer{editor: e}
	b.read()
	return b
}

func (b *buffer) read() {
	e := b.editor
	b.cells, b.at = nil, 0
	for from := 0; from < len(e.text); {
		to := e.next(from)
		b.cells = append(b.cells, e.text[from:to])
		if to <= e.caret {
			b.at++
		}
		from = to
	}
}

func (b *buffer) text(from, to int) string { return strings.Join(b.cells[from:to], "") }

// cell gives a newline for a place outside the draft.
func (b *buffer) cell(at int) string {
	if at < 0 || at >= len(b.cells) {
		return "\n"
	}
	return b.cells[at]
}

// place puts the caret before a cell.
func (b *buffer) place(at int) { b.at, b.editor.caret = at, len(b.text(0, at)) }

// moveTo puts the caret on a cell. In normal mode it never rests past a line's last.
func (b *buffer) moveTo(at int) {
	if b.cell(at) == "\n" && b.cell(at-1) != "\n" {
		at--
	}
	b.place(at)
}

// replace leaves the caret after the new text.
func (b *buffer) replace(from, to int, s string) {
	b.place(from)
	b.editor.replace(b.editor.caret, len(b.text(0, to)), s)
	b.read()
}

func (b *buffer) lineStart(at int) int {
	for b.cell(at-1) != "\n" {
		at--
	}
	return at
}

func (b *buffer) lineEnd(at int) int {
	for b.cell(at) != "\n" {
		at++
	}
	return at
}

// firstInk finds the first cell of a line that is not blank, or the line's end.
func (b *buffer) firstInk(at int) int {
	for at = b.lineStart(at); b.isBlank(at); {
		at++
	}
	return at
}

func (b *buffer) isBlank(at int) bool { return b.cell(at) == " " || b.cell(at) == "\t" }

// class is what the cells of one word have in common.
type class int

const (
	space class = iota
	letters
	punctuation
)

// class takes all that is not space for one kind if big is set, as W does.
func (b *buffer) class(at int, big bool) class {
	r, _ := utf8.DecodeRuneInString(b.cell(at))
	switch {
	case r == '\n' || b.isBlank(at):
		return space
	case big || inWord(r) || r == '_':
		return letters
	}
	return punctuation
}

func (b *buffer) beginInsert(verb string) {
	start := b.lineStart(b.at)
	end := b.lineEnd(b.at)
	switch verb {
	case "a":
		b.place(min(b.at+1, end))
	case "I":
		b.place(b.firstInk(b.at))
	case "A":
		b.place(end)
	case "o":
		b.replace(end, end, "\n")
	case "O":
		b.replace(start, start, "\n")
		b.place(start)
	}
}

func (b *buffer) put(r register, count int, after bool) {
	at := b.at
	switch {
	case r.linewise && after:
		at = b.lineEnd(at)
		b.replace(at, at, strings.Repeat("\n"+r.text, count))
		b.moveTo(b.firstInk(at + 1))
	case r.linewise:
		at = b.lineStart(at)
		b.replace(at, at, strings.Repeat(r.text+"\n", count))
		b.moveTo(b.firstInk(at))
	case r.text != "":
		if after {
			at = min(at+1, b.lineEnd(at))
		}
		b.replace(at, at, strings.Repeat(r.text, count))
		if !strings.Contains(r.text, "\n") {
			at = b.at - 1
		}
		b.moveTo(at)
	}
}

func (b *buffer) joinLines() {
	end := b.lineEnd(b.at)
	if end == len(b.cells) {
		return
	}
	next, gap := b.firstInk(end+1), " "
	if b.class(end-1, true) == space || b.cell(next) == "\n" || b.cell(next) == ")" {
		gap = ""
	}
	b.replace(end, next, gap)
	b.moveTo(end)
}
