// Package console gives a command a terminal of its own, and tells when it is waiting there.
package console

import (
	"os"

	"golang.org/x/term"
)

// Relay passes what the user types at their own terminal on to the console, and keeps
// the sizes alike. It returns when done is closed, or with true once leave picks out some keys.
func (c *Console) Relay(keyboard, display *os.File, done <-chan struct{}, leave func(keys []byte) bool) (left bool, err error) {
	fd := int(keyboard.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return false, err
	}
	defer func() { _ = term.Restore(fd, cooked) }()
	reader, err := readKeys(keyboard)
	if err != nil {
		return false, err
	}
	defer func() { _ = reader.Close() }()
	resized, stopWatching := WatchSize(display)
	defer stopWatching()

	ended := make(chan bool, 1)
	go func() {
		keys := make([]byte, 4096)
		for {
			n, err := reader.Read(keys)
			if err != nil || leave(keys[:n]) {
				ended <- err == nil
				return
			}
			_, _ = c.Write(keys[:n]) // a command that does not read loses them, as it would anywhere
		}
	}()
	for {
		if columns, rows, err := term.GetSize(int(display.Fd())); err == nil {
			c.Resize(columns, rows)
		}
		select {
		case <-resized:
		case left := <-ended:
			return left, nil
		case <-done:
			reader.Cancel()
			<-ended
			return false, nil
		}
	}
}
