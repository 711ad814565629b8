//go:build unix

package console

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/muesli/cancelreader"
)

// WatchSize tells of each change to the size of the user's own terminal, until stop closes the channel.
func WatchSize(*os.File) (resized <-chan os.Signal, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGWINCH)
	return signals, func() {
		signal.Stop(signals)
		close(signals)
	}
}

// EnableEscapes has nothing to do: a terminal obeys escape sequences unasked.
func EnableEscapes(*os.File) {}

func readKeys(keyboard *os.File) (cancelreader.CancelReader, error) {
	return cancelreader.NewReader(keyboard)
}
