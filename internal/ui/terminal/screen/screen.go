// Package screen draws on the terminal, inline. Finished rows go into the
// terminal's own scrollback once; only the live rows below them are redrawn.
// It never clears the screen and never addresses a row by its number, except on the alternate screen.
package screen

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"lathe/internal/ui/terminal/text"
)

// Frame is the live part. It has at least one row.
type Frame struct {
	Rows  []text.Line
	Caret Caret
}

// Caret is where the real cursor rests: before the byte at Offset of a row.
type Caret struct {
	Row, Offset int
	Hidden      bool
}

// Screen remembers what it drew last. It belongs to one goroutine.
type Screen struct {
	Palette       *text.Palette
	Width, Height int
	// Reflows says that the terminal rewraps its rows when its width changes.
	Reflows bool
	// Links says that it has hyperlinks.
	Links bool

	out     io.Writer
	frame   Frame
	painted []string
	// above counts the terminal's rows between the top of the live part and the cursor.
	above int
	// paged are the rows on the alternate screen.
	paged []string
}

// New makes a screen whose live part starts on the cursor's row.
func New(out io.Writer, width, height int) *Screen {
	return &Screen{Palette: text.Basic, Width: width, Height: height, Reflows: true, out: out}
}

// eraseDown steps right first, because tmux takes an erase from the top left
// corner for a clear, and copies the screen into its history.
const eraseDown = "\r" + ansi.EraseEntireLine + "\x1b[C" + ansi.EraseScreenBelow + "\r"

// Draw adds finished rows to the scrollback and shows frame below them, in one write.
// A finished row that is too wide is left for the terminal to wrap, so that it copies whole.
func (s *Screen) Draw(finished []text.Line, frame Frame) {
	frame = s.clip(frame)
	painted := make([]string, len(frame.Rows))
	same := len(finished) == 0 && len(painted) == len(s.painted) && frame.Caret == s.frame.Caret
	for i, row := range frame.Rows {
		painted[i] = s.paint(row)
		same = same && painted[i] == s.painted[i]
	}
	if same {
		return
	}
	var b strings.Builder
	b.WriteString(ansi.SetModeSynchronizedOutput + ansi.HideCursor + up(s.above))
	if len(finished) > 0 || s.painted == nil {
		b.WriteString(eraseDown)
		s.painted = nil
	}
	for _, row := range finished {
		b.WriteString(s.paint(row) + "\r\n")
	}
	// With wrapping off, a row takes one row even if the terminal measures it otherwise.
	b.WriteString(ansi.ResetModeAutoWrap + "\r")
	for i, row := range painted {
		if i > 0 {
			b.WriteString("\r\n")
		}
		if i >= len(s.painted) || row != s.painted[i] {
			b.WriteString(ansi.EraseEntireLine + row)
		}
	}
	if len(painted) < len(s.painted) {
		b.WriteString("\r\n" + eraseDown + up(1))
	}
	// Writing the row up to the caret puts the cursor there by the terminal's own measure.
	b.WriteString(up(len(painted)-1-frame.Caret.Row) + "\r" + s.paint(frame.beforeCaret()) + ansi.SetModeAutoWrap)
	if !frame.Caret.Hidden {
		b.WriteString(ansi.ShowCursor)
	}
	s.Write(b.String() + ansi.ResetModeSynchronizedOutput)
	s.frame, s.painted, s.above = frame, painted, frame.Caret.Row
}

func (s *Screen) paint(row text.Line) string { return s.Palette.Paint(row, s.Links) }

func (f Frame) beforeCaret() text.Line { return f.Rows[f.Caret.Row].Slice(0, f.Caret.Offset) }

// clip keeps the frame shorter than the screen, since a row that scrolls off cannot be taken back.
func (s *Screen) clip(f Frame) Frame {
	room := max(s.Height-1, 1)
	from := min(max(len(f.Rows)-room, 0), f.Caret.Row)
	clipped := Frame{Caret: f.Caret}
	clipped.Caret.Row -= from
	for _, row := range f.Rows[from:min(from+room, len(f.Rows))] {
		clipped.Rows = append(clipped.Rows, row.Fit(s.Width))
	}
	return clipped
}

// Resize notes a new size, and works out where rewrapping has moved the live part.
func (s *Screen) Resize(width, height int) {
	s.Width = width
	s.Height = height
	s.painted = nil
	s.paged = nil
	if !s.Reflows || s.frame.Rows == nil {
		return
	}
	s.above = len(s.frame.beforeCaret().Fold(width)) - 1
	if row := s.frame.Rows[s.frame.Caret.Row]; len(row.String()) > s.frame.Caret.Offset {
		size, _ := text.Next(row.String()[s.frame.Caret.Offset:]) // the cursor follows the character under it
		s.above = len(row.Slice(0, s.frame.Caret.Offset+size).Fold(width)) - 1
	}
	for _, row := range s.frame.Rows[:s.frame.Caret.Row] {
		s.above += len(row.Fold(width))
	}
}

// Finish adds finished rows and removes the live part, leaving the cursor where it began.
func (s *Screen) Finish(finished []text.Line) {
	s.painted = nil
	s.Draw(finished, Frame{Rows: []text.Line{nil}})
	s.frame, s.painted = Frame{}, nil
}

// Cover switches to the alternate screen, or back. Call Finish first.
func (s *Screen) Cover(on bool) {
	s.paged = nil
	if on {
		s.Write(ansi.SetModeAltScreenSaveCursor + ansi.HideCursor)
	} else {
		s.Write(ansi.ResetModeAltScreenSaveCursor)
	}
}

// Page fills the alternate screen. It writes only the rows that have changed.
func (s *Screen) Page(page Frame) {
	var b strings.Builder
	b.WriteString(ansi.SetModeSynchronizedOutput + ansi.HideCursor + ansi.ResetModeAutoWrap)
	painted := make([]string, s.Height)
	for i := range painted {
		if i < len(page.Rows) {
			painted[i] = s.paint(page.Rows[i].Fit(s.Width))
		}
		if s.paged == nil || painted[i] != s.paged[i] {
			b.WriteString(ansi.CursorPosition(1, i+1) + ansi.EraseEntireLine + painted[i])
		}
	}
	if !page.Caret.Hidden {
		b.WriteString(ansi.CursorPosition(page.beforeCaret().Width()+1, page.Caret.Row+1) + ansi.ShowCursor)
	}
	s.Write(b.String() + ansi.SetModeAutoWrap + ansi.ResetModeSynchronizedOutput)
	s.paged = painted
}

// Write sends a sequence of lathe's own. A terminal that has gone ends the input too, so errors need no report.
func (s *Screen) Write(sequence string) { _, _ = io.WriteString(s.out, sequence) }

func up(rows int) string {
	if rows == 0 {
		return ""
	}
	return ansi.CursorUp(rows)
}
