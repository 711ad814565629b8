package proc

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32      = windows.NewLazySystemDLL("kernel32.dll")
	peekNamedPipe = kernel32.NewProc("PeekNamedPipe")
)

// pipeSize is the most that a tap's pipe holds.
const pipeSize = 64 << 10

// Tap is a pipe whose bytes are copied to a writer. A grandchild can hold a pipe
// open for ever, so its end says nothing of the child's. Flush collects all that
// the child wrote without waiting for that end.
type Tap struct {
	// File is the end to give to a child. Release it once the child has started.
	File *os.File

	ended chan struct{}
	mu    sync.Mutex     // keeps reads, and their writes to dst, in order
	pipe  windows.Handle // zero once it has ended
	dst   io.Writer
	buf   []byte
}

// NewTap returns a tap that writes to dst, which must not block.
func NewTap(dst io.Writer) (*Tap, error) {
	// Only a named pipe can be waited on by one thread while another reads it.
	name := `\\.\pipe\lathe-` + rand.Text()
	const access = windows.PIPE_ACCESS_INBOUND | windows.FILE_FLAG_OVERLAPPED | windows.FILE_FLAG_FIRST_PIPE_INSTANCE
	pipe, err := windows.CreateNamedPipe(windows.StringToUTF16Ptr(name), access, windows.PIPE_REJECT_REMOTE_CLIENTS, 1, 0, pipeSize, 0, nil)
	if err != nil {
		return nil, err
	}
	end, err := windows.CreateFile(windows.StringToUTF16Ptr(name), windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		closeHandles(pipe)
		return nil, err
	}
	t := &Tap{File: os.NewFile(uintptr(end), name), ended: make(chan struct{}), pipe: pipe, dst: dst, buf: make([]byte, pipeSize)}
	go t.follow(pipe)
	return t, nil
}

func (t *Tap) follow(pipe windows.Handle) {
	// A read of nothing waits until there is something to read.
	for _, err := read(pipe, nil); err == nil; _, err = read(pipe, nil) {
		t.Flush()
	}
	t.Flush()
	t.mu.Lock()
	defer t.mu.Unlock()
	closeHandles(pipe)
	t.pipe = 0
	close(t.ended)
}

func read(pipe windows.Handle, buf []byte) (n uint32, err error) {
	pending := new(windows.Overlapped)
	if pending.HEvent, err = windows.CreateEvent(nil, 1, 0, nil); err != nil {
		return 0, err
	}
	defer closeHandles(pending.HEvent)
	var pinned runtime.Pinner // Windows writes to it after the call has returned
	pinned.Pin(pending)
	defer pinned.Unpin()
	err = windows.ReadFile(pipe, buf, &n, pending)
	if errors.Is(err, windows.ERROR_IO_PENDING) {
		err = windows.GetOverlappedResult(pipe, pending, &n, true)
	}
	return n, err
}

// available counts the bytes that can be read at once.
func available(pipe windows.Handle) (n uint32) {
	_, _, _ = peekNamedPipe.Call(uintptr(pipe), 0, 0, 0, uintptr(unsafe.Pointer(&n)), 0) // a pipe that has ended has none
	return n
}

// Release closes lathe's copy of File. The tap ends when every child has too.
func (t *Tap) Release() { closeAll(t.File) }

// Ended is closed once the pipe has ended, and all of it has reached the writer.
func (t *Tap) Ended() <-chan struct{} { return t.ended }

// Flush returns once everything written before the call has reached the writer.
func (t *Tap) Flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for left := available(t.pipe); left > 0; {
		n, err := read(t.pipe, t.buf[:min(left, pipeSize)])
		if err != nil {
			return
		}
		left -= n
		if n > 0 {
			_, _ = t.dst.Write(t.buf[:n])
		}
	}
}

// Detach flushes, then discards whatever comes later.
func (t *Tap) Detach() {
	t.Flush()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dst = io.Discard
}
