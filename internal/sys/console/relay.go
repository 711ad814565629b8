package console

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/muesli/cancelreader"
	"golang.org/x/term"
)

// Relay passes what the user types at their own terminal on to the console, and keeps
// the sizes alike. It returns when done is closed, or with true once leave picks out some keys.
func (c *Console) Relay(keyboard *os.File, done <-chan struct{}, leave func(keys []byte) bool) (left bool, err error) {
	fd := int(keyboard.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return false, err
	}
	defer func() { _ = term.Restore(fd, cooked) }()
	reader, err := cancelreader.NewReader(keyboard)
	if err != nil {
		return false, err
	}
	defer func() { _ = reader.Close() }()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)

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
		if columns, rows, err := term.GetSize(fd); err == nil {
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
