package search

import (
	"io"

	"lathe/internal/sys/disk"
)

// withContents lends a file's bytes to use, whatever its size.
func withContents(path string, use func([]byte)) error {
	file, err := disk.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	buf, _ := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buf)
	size, err := io.ReadFull(file, buf[:])
	if err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // ReadFull gives these bare
		use(buf[:size])
		return nil
	}
	if err != nil {
		return err
	}
	return withMapping(path, use)
}
