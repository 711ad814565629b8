//go:build unix

package console

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"lathe/internal/sys/proc"
)

// Console is a pseudo-terminal. Its Tap's File is the side that a command gets.
type Console struct {
	*proc.Tap
	control *os.File
	// probe is the command's side again, opened apart so that it can be read without blocking.
	probe int
}

// Open makes a terminal whose output goes to dst, which must not block.
func Open(columns, rows int, dst io.Writer) (*Console, error) {
	opened, device, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	c := &Console{}
	c.control, err = nonBlocking(opened)
	if err == nil {
		c.Resize(columns, rows)
		c.probe, err = unix.Open(device.Name(), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		_, _ = c.control.Close(), device.Close()
		return nil, err
	}
	c.Tap, err = proc.TapPair(c.control, device, dst)
	return c, err
}

// Attach gives a command the console. Controlling is false if a wrapper in the command will take control of it.
func (c *Console) Attach(command *proc.Command, controlling bool) {
	command.Stdin, command.Stdout, command.Stderr = c.File, c.File, c.File
	command.Terminal = controlling
}

// nonBlocking gives a duplicate that Go's poller serves, so that it can have deadlines.
func nonBlocking(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), file.Name()), err
}

// Close lets go of the terminal, once the command has ended.
func (c *Console) Close() {
	c.Flush()
	_ = c.control.Close() // first, so that no later call reaches the probe
	_ = unix.Close(c.probe)
}

// onControl is a no-op once the console is closed.
func (c *Console) onControl(do func(fd int)) {
	if conn, err := c.control.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { do(int(fd)) })
	}
}

// Resize tells the command of a new size.
func (c *Console) Resize(columns, rows int) {
	c.onControl(func(fd int) {
		_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)})
	})
}

// Write types. It gives up on a command that does not read.
func (c *Console) Write(keys []byte) (int, error) {
	_ = c.control.SetWriteDeadline(time.Now().Add(5 * time.Second))
	return c.control.Write(keys)
}

// TakesKeys reports whether a program has set the terminal to hand over each key, as editors and REPLs do.
func (c *Console) TakesKeys() (raw bool) {
	c.onControl(func(fd int) {
		settings, err := unix.IoctlGetTermios(fd, getSettings)
		raw = err == nil && settings.Lflag&unix.ICANON == 0
	})
	return raw
}

// BeingRead reports whether a program is blocked in reading the terminal.
// Linux lets in one reader at a time, and turns away a second that will not wait.
func (c *Console) BeingRead() (blocked bool) {
	c.onControl(func(int) {
		_, err := unix.Read(c.probe, nil)
		blocked = errors.Is(err, unix.EAGAIN)
	})
	return blocked
}
