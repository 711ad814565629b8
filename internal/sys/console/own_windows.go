package console

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"
)

// WatchSize tells of each change to the size of the user's own terminal, until stop closes the channel.
// Windows tells only the reader of the keyboard, so this looks every so often, and its signals are nil.
func WatchSize(display *os.File) (resized <-chan os.Signal, stop func()) {
	changes := make(chan os.Signal)
	stopped := make(chan struct{})
	size := func() [2]int {
		columns, rows, _ := term.GetSize(int(display.Fd()))
		return [2]int{columns, rows}
	}
	go func() {
		defer close(changes)
		for known, ticks := size(), time.Tick(100*time.Millisecond); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
			}
			if now := size(); now != known {
				select {
				case changes <- nil:
					known = now
				default: // the next look tries again
				}
			}
		}
	}()
	return changes, func() { close(stopped) }
}

// EnableEscapes has a console obey escape sequences. Any other file is left alone.
func EnableEscapes(display *os.File) {
	var mode uint32
	if handle := windows.Handle(display.Fd()); windows.GetConsoleMode(handle, &mode) == nil {
		_ = windows.SetConsoleMode(handle, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	}
}

// keyReader reads a console as UTF-8. The cancelreader package would read it in its code page.
type keyReader struct {
	keyboard  *os.File
	cancelled atomic.Bool
	closed    chan struct{}
}

func readKeys(keyboard *os.File) (*keyReader, error) { //nolint:unparam // It can fail on Unix.
	return &keyReader{keyboard: keyboard, closed: make(chan struct{})}, nil
}

func (r *keyReader) Read(keys []byte) (int, error) {
	n, err := r.keyboard.Read(keys)
	if r.cancelled.Load() {
		return 0, os.ErrClosed
	}
	if errors.Is(err, io.EOF) { // which is how Go reports Ctrl+Z
		return copy(keys, "\x1a"), nil
	}
	return n, err
}

// Cancel ends the next read too, since none may have begun yet.
func (r *keyReader) Cancel() {
	r.cancelled.Store(true)
	go func() {
		for {
			_ = windows.CancelIoEx(windows.Handle(r.keyboard.Fd()), nil)
			select {
			case <-r.closed:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
}

func (r *keyReader) Close() error {
	close(r.closed)
	return nil
}
