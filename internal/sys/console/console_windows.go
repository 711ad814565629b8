package console

import (
	"io"
	"math"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/windows"

	"lathe/internal/sys/proc"
)

// LongestLine is how many bytes of a line a terminal keeps. A console holds back what it has no room for.
const LongestLine = math.MaxInt32

// patience is how long a console may take to give its last output.
const patience = 5 * time.Second

// Console is a pseudo console (ConPTY). Its Tap has what the console draws.
type Console struct {
	*proc.Tap
	keyboard *os.File

	mu     sync.Mutex
	handle windows.Handle // zero once closed
}

// Open makes a terminal whose output goes to dst, which must not block.
func Open(columns, rows int, dst io.Writer) (*Console, error) {
	keys, keyboard, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = keys.Close() }()
	c := &Console{keyboard: keyboard}
	if c.Tap, err = proc.NewTap(dst); err != nil {
		_ = keyboard.Close()
		return nil, err
	}
	err = windows.CreatePseudoConsole(size(columns, rows), windows.Handle(keys.Fd()), windows.Handle(c.File.Fd()), 0, &c.handle)
	if err != nil {
		c.Release()
		_ = keyboard.Close()
		return nil, err
	}
	return c, nil
}

func size(columns, rows int) windows.Coord { return windows.Coord{X: int16(columns), Y: int16(rows)} }

// Attach gives a command the console.
func (c *Console) Attach(command *proc.Command, _ bool) { command.PseudoConsole = uintptr(c.handle) }

// Close lets go of the terminal, once the command has ended. Only then does it draw its last output.
func (c *Console) Close() {
	c.mu.Lock()
	handle := c.handle
	c.handle = 0
	c.mu.Unlock()
	windows.ClosePseudoConsole(handle)
	_ = c.keyboard.Close()
	select {
	case <-c.Ended():
	case <-time.After(patience):
	}
}

// Resize tells the command of a new size.
func (c *Console) Resize(columns, rows int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.handle != 0 {
		_ = windows.ResizePseudoConsole(c.handle, size(columns, rows))
	}
}

// Write types. The console takes keys whether or not a program reads them.
func (c *Console) Write(keys []byte) (int, error) { return c.keyboard.Write(keys) }

// TakesKeys is false: a pseudo console does not tell how it is set.
func (c *Console) TakesKeys() bool { return false }

// BeingRead is false: nor does it tell who reads it.
func (c *Console) BeingRead() bool { return false }
