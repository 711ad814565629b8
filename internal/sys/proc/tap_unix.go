//go:build unix

package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

// Tap is a pipe whose bytes are copied to a writer. A grandchild can hold a pipe
// open for ever, so its end says nothing of the child's. Flush collects all that
// the child wrote without waiting for that end.
type Tap struct {
	// File is the end to give to a child. Release it once the child has started.
	File *os.File

	conn syscall.RawConn
	mu   sync.Mutex // keeps reads, and their writes to dst, in order
	dst  io.Writer
	buf  []byte
}

// NewTap returns a tap that writes to dst, which must not block.
func NewTap(dst io.Writer) (*Tap, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return TapPair(r, w, dst)
}

// TapPair makes a tap of two ends that it takes over, such as a terminal's. Reading r must not block.
func TapPair(r, w *os.File, dst io.Writer) (*Tap, error) {
	conn, err := r.SyscallConn()
	if err != nil {
		closeAll(r, w)
		return nil, err
	}
	t := &Tap{File: w, conn: conn, dst: dst, buf: make([]byte, 32<<10)}
	go func() {
		defer closeAll(r)
		_ = conn.Read(func(fd uintptr) bool {
			for {
				if err := t.move(fd); err != nil {
					return !errors.Is(err, syscall.EAGAIN)
				}
			}
		})
	}()
	return t, nil
}

// move copies one read's worth, without blocking.
func (t *Tap) move(fd uintptr) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	n, err := syscall.Read(int(fd), t.buf)
	switch {
	case errors.Is(err, syscall.EINTR):
		return nil
	case err != nil:
		return err
	case n == 0:
		return io.EOF
	}
	_, _ = t.dst.Write(t.buf[:n])
	return nil
}

// Release closes lathe's copy of File. The tap ends when every child has too.
func (t *Tap) Release() { closeAll(t.File) }

// Flush returns once everything written before the call has reached the writer.
func (t *Tap) Flush() {
	const largestPipe = 1 << 20 // reading no more than this outruns an endless writer
	// Control fails only on a pipe that was read to its end.
	_ = t.conn.Control(func(fd uintptr) {
		for range largestPipe / len(t.buf) {
			if t.move(fd) != nil {
				return
			}
		}
	})
}

// Detach flushes, then discards whatever comes later.
func (t *Tap) Detach() {
	t.Flush()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dst = io.Discard
}
