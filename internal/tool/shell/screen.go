package shell

import (
	"io"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// The size of the model's terminal.
const (
	columns = 120
	rows    = 40
)

// screen renders a command's output as a terminal would. It is not safe for concurrent use.
type screen struct {
	// emulator is nil once the command has ended, and last is what it showed then.
	emulator *vt.Emulator
	last     string
	// scrolled takes the rows that go off the top.
	scrolled io.Writer
	// applicationKeys says that the program wants the other spelling of the arrow keys.
	applicationKeys bool
}

// newScreen answers a program's questions, such as where the cursor is, through its keyboard.
func newScreen(scrolled, keyboard io.Writer) *screen {
	emulator := vt.NewEmulator(columns, rows)
	s := &screen{emulator: emulator, scrolled: scrolled}
	turn := func(on bool) func(ansi.Mode) {
		return func(mode ansi.Mode) {
			if mode == ansi.ModeCursorKeys {
				s.applicationKeys = on
			}
		}
	}
	emulator.SetCallbacks(vt.Callbacks{EnableMode: turn(true), DisableMode: turn(false)})
	go func() {
		_, _ = io.Copy(keyboard, emulator)
		_, _ = io.Copy(io.Discard, emulator) // drawing blocks until its answers are read
	}()
	return s
}

func (s *screen) draw(output []byte) {
	// A piece at a time, since the emulator keeps only so many rows, and those at great cost.
	const piece = 1024
	for ; len(output) > 0 && s.emulator != nil; output = output[min(len(output), piece):] {
		_, _ = s.emulator.Write(output[:min(len(output), piece)])
		for _, row := range s.emulator.Scrollback().Lines() {
			_, _ = io.WriteString(s.scrolled, rowText(row))
		}
		s.emulator.ClearScrollback()
	}
}

// text leaves out the blank rows at the bottom.
func (s *screen) text() string {
	if s.emulator == nil {
		return s.last
	}
	var text strings.Builder
	row := uv.NewLine(columns)
	for y := range rows {
		for x := range columns {
			row[x] = *s.emulator.CellAt(x, y)
		}
		text.WriteString(rowText(row))
	}
	return strings.TrimRight(text.String(), "\n")
}

// isFull reports whether a program such as an editor has taken the whole screen.
func (s *screen) isFull() bool { return s.emulator != nil && s.emulator.IsAltScreen() }

// rowText ends in a newline, unless a word seems to go on in the next row. A secret that was wrapped could not be recognised.
func rowText(row uv.Line) string {
	text := strings.TrimRight(row.String(), " ")
	if len(row) == columns && text != "" && !isRule(text) {
		if last := row[columns-1].Content; len(last) == 1 && last != " " && last != "|" {
			return text
		}
	}
	return text + "\n"
}

// isRule reports whether a row is a line drawn across the screen, as around pytest's headings.
func isRule(text string) bool {
	stroke := strings.Repeat(text[:1], 4)
	return strings.ContainsAny(stroke, "=-_*#~<>!") && strings.HasPrefix(text, stroke) && strings.HasSuffix(text, stroke)
}

// keys spells text as a keyboard would send it.
func (s *screen) keys(text string) string {
	pairs := []string{"\r\n", "\r", "\n", "\r"}
	if s.applicationKeys {
		pairs = append(pairs, "\x1b[A", "\x1bOA", "\x1b[B", "\x1bOB", "\x1b[C", "\x1bOC", "\x1b[D", "\x1bOD")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// close frees the emulator's several megabytes.
func (s *screen) close() {
	s.last = s.text()
	if answers, ok := s.emulator.InputPipe().(io.Closer); ok { // the emulator's own Close races with its Read
		_ = answers.Close()
	}
	s.emulator = nil
}
