//go:build unix

package search

import (
	"errors"

	"golang.org/x/sys/unix"
)

// withContents lends a file's bytes to use, whatever its size. It goes around
// package os, whose set-up for each file would double the system calls.
func withContents(path string, use func([]byte)) error {
	fd, err := retry(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0) })
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	buf, _ := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buf)
	for size := 0; size < bufferSize; {
		n, err := retry(func() (int, error) { return unix.Read(fd, buf[size:]) })
		if err != nil {
			return err
		}
		if n == 0 {
			use(buf[:size])
			return nil
		}
		size += n
	}
	return withMapping(path, use)
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
