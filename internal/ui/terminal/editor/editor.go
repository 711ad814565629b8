// Package editor is the draft: multi-line text with readline's keys, in which
// a large paste or an image is one folded character.
package editor

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/llm"
	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

// Editor is ready as a zero value.
type Editor struct {
	state
	folds  []fold
	killed string
	undo   []state
	// typing and killing say what the last key did, so that a run of them is one step.
	typing, killing bool
}

type state struct {
	text  string
	caret int
}

const mostUndo = 100

// Text gives the draft as it is shown.
func (e *Editor) Text() string { return e.text }

// Before gives the text up to the caret.
func (e *Editor) Before() string { return e.text[:e.caret] }

// Message gives the draft with every paste unfolded, and its images.
func (e *Editor) Message() (message string, images []llm.Block) {
	var pairs []string
	for _, f := range e.folds {
		if f.image == nil {
			pairs = append(pairs, f.label, f.text)
		} else if strings.Contains(e.text, f.label) {
			images = append(images, *f.image)
		}
	}
	return strings.NewReplacer(pairs...).Replace(e.text), images
}

// Set replaces the draft, as one step that can be undone. A text of many screens is folded.
func (e *Editor) Set(s string) {
	if len(s) > MostUnfolded {
		s = e.fold(s)
	}
	e.replace(0, len(e.text), s)
}

// Type inserts at the caret.
func (e *Editor) Type(s string) {
	joins := e.typing && s != " "
	e.replace(e.caret, e.caret, s)
	if joins {
		e.undo = e.undo[:len(e.undo)-1]
	}
	e.typing = true
}

// Complete replaces the n bytes before the caret.
func (e *Editor) Complete(n int, s string) { e.replace(e.caret-n, e.caret, s) }

// Paste inserts text from outside, whatever its line endings.
func (e *Editor) Paste(s string) {
	s = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s)
	if len(s) > foldBytes || strings.Count(s, "\n") > foldLines {
		s = e.fold(s)
	}
	e.replace(e.caret, e.caret, s)
}

func (e *Editor) replace(from, to int, s string) {
	if from == to && s == "" {
		return
	}
	e.undo = append(text.Last(e.undo, mostUndo), e.state)
	e.state = state{e.text[:from] + s + e.text[to:], from + len(s)}
	e.typing, e.killing = false, false
}

// Press applies a key that types or edits.
func (e *Editor) Press(key tea.Key) {
	switch name := keymap.Name(key); {
	case name == "shift+enter" || name == "alt+enter" || name == "ctrl+enter" || name == "ctrl+j":
		e.Type("\n")
	case key.Text != "":
		e.Type(key.Text)
	case name == "shift+space":
		e.Type(" ")
	default:
		e.Key(name)
	}
}

// Key applies an editing key, and reports whether it is one.
func (e *Editor) Key(key string) bool {
	killing := e.killing
	e.typing, e.killing = false, false
	kill := func(from, to int) {
		switch {
		case from == to:
		case !killing:
			e.killed = e.text[from:to]
		case from < e.caret:
			e.killed = e.text[from:to] + e.killed
		default:
			e.killed += e.text[from:to]
		}
		e.replace(from, to, "")
		e.killing = true
	}
	switch key {
	case "left", "ctrl+b":
		e.caret = e.previous(e.caret)
	case "right", "ctrl+f":
		e.caret = e.next(e.caret)
	case "alt+b", "alt+left", "ctrl+left":
		e.caret = e.wordStart(inWord)
	case "alt+f", "alt+right", "ctrl+right":
		e.caret = e.wordEnd()
	case "home", "ctrl+a":
		e.caret = e.lineStart(e.caret)
	case "end", "ctrl+e":
		e.caret = e.lineEnd(e.caret)
	case "backspace", "shift+backspace", "ctrl+h":
		e.replace(e.previous(e.caret), e.caret, "")
	case "delete", "ctrl+d":
		e.replace(e.caret, e.next(e.caret), "")
	case "ctrl+k":
		kill(e.caret, max(e.lineEnd(e.caret), e.next(e.caret)))
	case "ctrl+u":
		kill(min(e.lineStart(e.caret), e.previous(e.caret)), e.caret)
	case "ctrl+w":
		kill(e.wordStart(func(r rune) bool { return !unicode.IsSpace(r) }), e.caret)
	case "alt+backspace", "ctrl+backspace":
		kill(e.wordStart(inWord), e.caret)
	case "alt+d", "alt+delete":
		kill(e.caret, e.wordEnd())
	case "ctrl+y":
		e.replace(e.caret, e.caret, e.killed)
	case "ctrl+_", "ctrl+-", "ctrl+/", "ctrl+shift+-", "ctrl+shift+_":
		if n := len(e.undo) - 1; n >= 0 {
			e.state, e.undo = e.undo[n], e.undo[:n]
		}
	default:
		return false
	}
	return true
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (e *Editor) lineStart(at int) int { return strings.LastIndexByte(e.text[:at], '\n') + 1 }

func (e *Editor) lineEnd(at int) int {
	line, _, _ := strings.Cut(e.text[at:], "\n")
	return at + len(line)
}

// next gives the place after the character or fold that starts at a place.
func (e *Editor) next(at int) int {
	if at == len(e.text) {
		return at
	}
	if i := slices.IndexFunc(e.folds, func(f fold) bool { return strings.HasPrefix(e.text[at:], f.label) }); i >= 0 {
		return at + len(e.folds[i].label)
	}
	size, _ := text.Next(e.text[at:])
	return at + size
}

// stops lists the places where the caret can be on a line, up to but not at end.
// Characters can only be told apart going forwards.
func (e *Editor) stops(end int) (places []int) {
	for at := e.lineStart(max(end-1, 0)); at < end; at = e.next(at) {
		places = append(places, at)
	}
	return places
}

func (e *Editor) previous(at int) int { return slices.Max(append(e.stops(at), 0)) }

func (e *Editor) wordStart(in func(rune) bool) int {
	start, entered := e.caret, false
	for _, at := range slices.Backward(e.stops(e.caret)) {
		r, _ := utf8.DecodeRuneInString(e.text[at:])
		if entered && !in(r) {
			break
		}
		start, entered = at, in(r)
	}
	return start
}

func (e *Editor) wordEnd() int {
	at := e.caret
	for entered := false; at < len(e.text); at = e.next(at) {
		r, _ := utf8.DecodeRuneInString(e.text[at:])
		if entered && !inWord(r) {
			break
		}
		entered = inWord(r)
	}
	return at
}

// View wraps the draft, leaving one more cell for the caret, and says where that is.
func (e *Editor) View(width int) (rows []text.Line, caret screen.Caret) {
	at := 0
	for source := range strings.SplitSeq(e.text, "\n") {
		offset := -1
		if at <= e.caret && e.caret <= at+len(source) {
			offset = len(text.Clean(e.text[at:e.caret]))
		}
		for _, row := range e.styled(source).Split(width - 1) {
			if offset >= 0 {
				caret = screen.Caret{Row: len(rows), Offset: offset}
			}
			rows = append(rows, row)
			offset -= len(row.String())
		}
		at += len(source) + 1
	}
	return rows, caret
}

func (e *Editor) styled(s string) text.Line {
	for _, f := range e.folds {
		if before, after, found := strings.Cut(s, f.label); found {
			return text.Join(e.styled(before), text.S(text.Accent, f.label), e.styled(after))
		}
	}
	return text.S(text.Plain, s)
}

// Vertical moves the caret one row up (-1) or down (1), and reports whether there is such a row.
func (e *Editor) Vertical(by, width int) bool {
	place := func(at int) (row, column int) {
		moved := Editor{state: state{e.text, at}}
		rows, caret := moved.View(width)
		return caret.Row, rows[caret.Row].Slice(0, caret.Offset).Width()
	}
	row, column := place(e.caret)
	var near []int
	for at := e.lineStart(max(e.lineStart(e.caret)-1, 0)); at < e.lineEnd(min(e.lineEnd(e.caret)+1, len(e.text))); at = e.next(at) {
		near = append(near, at)
	}
	near = append(near, e.lineEnd(min(e.lineEnd(e.caret)+1, len(e.text))))
	// The caret goes to the last place that is not past its column on the wanted row.
	past, _ := slices.BinarySearchFunc(near, 0, func(at, _ int) int {
		if r, c := place(at); r < row+by || r == row+by && c <= column {
			return -1
		}
		return 1
	})
	if past == 0 {
		return false
	}
	if r, _ := place(near[past-1]); r != row+by {
		return false
	}
	e.caret = near[past-1]
	return true
}
