package screen

import (
	"bytes"
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Input reads the terminal without ever ending a read inside a character or a
// paste's marker. Bubble Tea drops such a piece if the rest takes over 50 ms.
type Input struct {
	*os.File
	held    []byte
	pasting bool
}

// Read gives no bytes when all that came is held back.
func (in *Input) Read(p []byte) (int, error) {
	n := copy(p, in.held)
	more, err := in.File.Read(p[n:])
	if errors.Is(err, io.EOF) { // which Bubble Tea takes for no more keys, and then waits for ever
		err = errors.New("the terminal has closed")
	}
	data := p[:n+more]
	start := []byte(ansi.BracketedPasteStart)
	end := []byte(ansi.BracketedPasteEnd)
	if opened, closed := bytes.LastIndex(data, start), bytes.LastIndex(data, end); opened != closed {
		in.pasting = opened > closed
	}
	for n = max(len(data)-len(end)+1, 0); n < len(data); n++ {
		tail := data[n:]
		// Outside a paste, a lone ESC is the key.
		if !utf8.FullRune(tail) || in.pasting && bytes.HasPrefix(end, tail) || len(tail) > 2 && bytes.HasPrefix(start, tail) {
			break
		}
	}
	in.held = append(in.held[:0], data[n:]...)
	return n, err
}
