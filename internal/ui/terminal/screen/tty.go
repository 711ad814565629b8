package screen

import (
	"io"
	"os"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"lathe/internal/sys/console"
)

// TTY is the terminal's modes, which lathe borrows and must give back.
type TTY struct {
	In, Out *os.File
	// cooked is read once. After `bg`, the modes in force are the shell's line editor's.
	cooked *term.State
}

const (
	// Both protocols for telling Shift+Enter from Enter are asked for; a terminal ignores the one it lacks.
	// Kitty's is also asked for each key's place on a US keyboard, without which Ctrl+C is Ctrl+С in Russian.
	borrow   = ansi.SetModeBracketedPaste + ansi.SetModeFocusEvent + "\x1b[>4;2m" + "\x1b[>5u" + "\x1b[22;2t"
	giveBack = ansi.ResetModeBracketedPaste + ansi.ResetModeFocusEvent + "\x1b[>4m" + "\x1b[<u" + "\x1b[23;2t" + ansi.SetModeAutoWrap + ansi.ShowCursor
)

// Take puts the terminal in raw mode. In the background, it stops lathe until `fg`.
func (t *TTY) Take() error {
	state, err := term.MakeRaw(int(t.In.Fd()))
	if err != nil {
		return err
	}
	if t.cooked == nil {
		t.cooked = state
	}
	console.EnableEscapes(t.Out) // each time, since an editor may have turned them off
	_, err = io.WriteString(t.Out, borrow)
	return err
}

// Release undoes Take, as far as a terminal that may have gone allows.
func (t *TTY) Release() {
	_, _ = io.WriteString(t.Out, giveBack)
	_ = term.Restore(int(t.In.Fd()), t.cooked)
}

// Size gives columns and rows.
func (t *TTY) Size() (width, height int) {
	if width, height, err := term.GetSize(int(t.Out.Fd())); err == nil && width > 0 && height > 0 {
		return width, height
	}
	return 80, 24
}
