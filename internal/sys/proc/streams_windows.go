package proc

import (
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/windows"
)

// streams are a child's standard input, output and error.
type streams struct {
	// childEnds can be inherited.
	childEnds []windows.Handle
	// pipes are lathe's ends, for the streams that are not files.
	pipes   []*os.File
	copying sync.WaitGroup
}

func (s *streams) open(c Command) error {
	if err := s.addInput(c.Stdin); err != nil {
		return err
	}
	if err := s.addOutput(c.Stdout); err != nil {
		return err
	}
	return s.addOutput(c.Stderr)
}

func (s *streams) addInput(from io.Reader) error {
	if file, isFile := from.(*os.File); isFile || from == nil {
		return s.addFile(file)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer closeAll(r)
	s.pipes = append(s.pipes, w)
	go func() {
		_, _ = io.Copy(w, from) // a child need not read its input
		closeAll(w)
	}()
	return s.addFile(r)
}

func (s *streams) addOutput(to io.Writer) error {
	if file, isFile := to.(*os.File); isFile || to == nil {
		return s.addFile(file)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer closeAll(w)
	s.pipes = append(s.pipes, r)
	s.copying.Go(func() { _, _ = io.Copy(to, r) })
	return s.addFile(w)
}

// addFile takes nil for the null device.
func (s *streams) addFile(file *os.File) (err error) {
	if file == nil {
		if file, err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err != nil {
			return err
		}
		defer closeAll(file)
	}
	var end windows.Handle
	self := windows.CurrentProcess()
	if err := windows.DuplicateHandle(self, windows.Handle(file.Fd()), self, &end, 0, true, windows.DUPLICATE_SAME_ACCESS); err != nil {
		return err
	}
	s.childEnds = append(s.childEnds, end)
	return nil
}

func (s *streams) releaseChildEnds() { closeHandles(s.childEnds...) }

// finish waits for the rest of the output, but not for a grandchild that holds a pipe open.
func (s *streams) finish() {
	copied := make(chan struct{})
	go func() {
		s.copying.Wait()
		close(copied)
	}()
	select {
	case <-copied:
	case <-time.After(drainTime):
	}
	go closeAll(s.pipes...) // closing waits for a read or write that has begun
}
