//go:build unix

package screen

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Suspend stops lathe as Ctrl+Z would, and returns when it is continued.
func Suspend() error {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
		return err
	}
	select {
	case <-continued:
	case <-time.After(200 * time.Millisecond): // with no shell to go back to, the kernel drops the signal
	}
	return nil
}
