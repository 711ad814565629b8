// Package lines reads the line protocols that programs speak to lathe. A line
// that is malformed or too long is an error of its own, and the stream goes on.
package lines

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"lathe/internal/sys/textfile"
)

// Objects yields each line that is a JSON object of at most limit bytes, and an
// error for each that is not. With the error comes the start of the line.
func Objects(in io.Reader, limit int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReaderSize(in, 64<<10)
		for number, end := 1, error(nil); end == nil; number++ {
			var line []byte
			size := 0
			for end = bufio.ErrBufferFull; errors.Is(end, bufio.ErrBufferFull); {
				var piece []byte
				piece, end = reader.ReadSlice('\n')
				size += len(piece)
				if size <= limit {
					line = append(line, piece...)
				}
			}
			var err error
			line = bytes.TrimSpace(textfile.Unmark(line))
			switch {
			case size > limit:
				err = fmt.Errorf("line %d is over the limit of %d MB", number, limit>>20)
			case len(line) == 0:
				continue
			case line[0] != '{' || !json.Valid(line):
				err = fmt.Errorf("line %d is not a JSON object", number)
			}
			if !yield(line, err) {
				return
			}
		}
	}
}

// Writer keeps the lines of several goroutines apart. Each Write is one whole line.
type Writer struct {
	mu  sync.Mutex
	Out io.Writer
}

func (w *Writer) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.Out.Write(line)
}
