package console

import (
	"os"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/muesli/cancelreader"
	"golang.org/x/term"
)

// WatchSize tells of each change to the size of the user's own terminal, until stop is called.
// Windows tells only the reader of the keyboard, so this looks every so often, and its signals are nil.
func WatchSize(display *os.File) (resized <-chan os.Signal, stop func()) {
	changes, stopped := make(chan os.Signal), make(chan struct{})
	size := func() [2]int {
		columns, rows, _ := term.GetSize(int(display.Fd()))
		return [2]int{columns, rows}
	}
	go func() {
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

// readKeys keeps the console's keys as escape sequences, which the cancelreader package would turn off.
func readKeys(keyboard *os.File) (cancelreader.CancelReader, error) {
	return uv.NewCancelReader(keyboard)
}
