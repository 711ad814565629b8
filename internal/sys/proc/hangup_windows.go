package proc

import (
	"errors"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// IsBrokenPipe reports whether a write failed because nobody reads any more.
func IsBrokenPipe(err error) bool {
	return errors.Is(err, windows.ERROR_NO_DATA) || errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_PIPE_NOT_CONNECTED)
}

// OnHangUp calls f once nobody reads the pipe out any more. Windows has no event for that, so it looks every so often.
func OnHangUp(out *os.File, f func()) {
	const (
		filePipeLocalInformation = 24
		connected                = 3 // FILE_PIPE_CONNECTED_STATE
	)
	go func() {
		for range time.Tick(250 * time.Millisecond) {
			var info struct { // FILE_PIPE_LOCAL_INFORMATION
				_     [8]uint32
				state uint32
				_     uint32
			}
			var status windows.IO_STATUS_BLOCK
			if windows.NtQueryInformationFile(windows.Handle(out.Fd()), &status, (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), filePipeLocalInformation) != nil {
				return // it is no pipe
			}
			if info.state != connected {
				f()
				return
			}
		}
	}()
}
