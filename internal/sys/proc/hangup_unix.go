//go:build unix

package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// IsBrokenPipe reports whether a write failed because nobody reads any more.
func IsBrokenPipe(err error) bool { return errors.Is(err, unix.EPIPE) }

// OnHangUp calls f once nobody reads the pipe or socket out any more.
func OnHangUp(out *os.File, f func()) {
	go func() {
		fds := []unix.PollFd{{Fd: int32(out.Fd()), Events: unix.POLLHUP}}
		_, err := unix.Poll(fds, -1)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Poll(fds, -1)
		}
		if err == nil && fds[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0 {
			f()
		}
	}()
}
