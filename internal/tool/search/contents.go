package search

import (
	"errors"
	"runtime/debug"
	"sync"

	"lathe/internal/sys/disk"
)

// bufferSize is the size from which a file is mapped rather than read.
const bufferSize = 1 << 20

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func withMapping(path string, use func([]byte)) (err error) {
	file, err := disk.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	data, unmap, err := disk.Map(file, int(info.Size()))
	if err != nil {
		return err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		unmap()
		r := recover()
		if _, fault := r.(interface{ Addr() uintptr }); fault {
			err = errors.New("it shrank during the search")
		} else if r != nil {
			panic(r)
		}
	}()
	use(data)
	return nil
}
