package cli

import (
	"context"
	"io"
	"os"
	"sync"
	"time"
)

// stallTime is how long one write may take once lathe has been told to stop.
const stallTime = 300 * time.Millisecond

// untilStopped wraps stdout or stderr, so that a front end can finish after a signal even if nobody is reading.
func untilStopped(ctx context.Context, file *os.File) io.Writer {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file
	}
	return &abandonable{ctx: ctx, out: file}
}

// abandonable has a goroutine do each write, since nothing can interrupt one to a full pipe.
type abandonable struct {
	ctx context.Context
	out io.Writer

	mu        sync.Mutex
	abandoned bool
}

func (w *abandonable) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.abandoned {
		return 0, context.Cause(w.ctx)
	}
	text, written := string(p), make(chan error, 1) // the caller may reuse p once the write is abandoned
	go func() {
		_, err := io.WriteString(w.out, text)
		written <- err
	}()
	select {
	case err := <-written:
		return len(p), err
	case <-w.ctx.Done():
	}
	select {
	case err := <-written:
		return len(p), err
	case <-time.After(stallTime):
		w.abandoned = true
		return 0, context.Cause(w.ctx)
	}
}
