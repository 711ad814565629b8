package mcp

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// queuedWriter is a server's stdin. A write to a pipe blocks while the server
// is not reading, and no timeout or interrupt could end that, so writes queue here.
type queuedWriter struct {
	pipe     io.WriteCloser
	messages chan []byte
	closed   chan struct{}
	close    func()
}

// mostQueued is how many messages may wait for a server to read them.
const mostQueued = 256

func newQueuedWriter(pipe io.WriteCloser) *queuedWriter {
	w := &queuedWriter{pipe: pipe, messages: make(chan []byte, mostQueued), closed: make(chan struct{})}
	w.close = sync.OnceFunc(func() { close(w.closed) })
	go w.drain()
	return w
}

func (w *queuedWriter) drain() {
	defer w.close()
	for {
		select {
		case message := <-w.messages:
			if _, err := w.pipe.Write(message); err != nil {
				return
			}
		case <-w.closed:
			return
		}
	}
}

func (w *queuedWriter) Write(message []byte) (int, error) {
	select {
	case <-w.closed:
		return 0, io.EOF
	default:
	}
	select {
	case w.messages <- bytes.Clone(message):
		return len(message), nil
	default:
		return 0, errors.New("it has stopped reading its input")
	}
}

func (w *queuedWriter) Close() error {
	w.close()
	return w.pipe.Close()
}
