package systest

import (
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// Fifo skips the rest of the test.
func Fifo(t testing.TB, _ string) {
	t.Helper()
	t.Skip("Windows has no named pipes among its files")
}

// LimitFileSize skips the rest of the test.
func LimitFileSize(t testing.TB, _ uint64) {
	t.Helper()
	t.Skip("Windows has no limit on the size of a process's files")
}

// CPUTime is the time that this process has run, on all cores together.
func CPUTime(t testing.TB) time.Duration {
	t.Helper()
	var created, exited, kernel, user windows.Filetime
	must(t, windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user))
	return duration(kernel) + duration(user)
}

func duration(span windows.Filetime) time.Duration {
	ticks := time.Duration(span.HighDateTime)<<32 | time.Duration(span.LowDateTime)
	return ticks * 100 * time.Nanosecond
}

// Sharing is what a program that has a file open still lets others do with it.
type Sharing uint32

// Neither lets the file be renamed, replaced or removed.
const (
	OthersMayRead  Sharing = windows.FILE_SHARE_READ
	OthersMayWrite Sharing = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE
)

// Hold keeps a file open as another program would, until release or the end of the test.
// Windows treats each handle alike, whichever process has it.
func Hold(t testing.TB, path string, sharing Sharing) (release func()) {
	t.Helper()
	name, err := windows.UTF16PtrFromString(path)
	must(t, err)
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, uint32(sharing), nil, windows.OPEN_EXISTING, 0, 0)
	must(t, err)
	release = sync.OnceFunc(func() { _ = windows.CloseHandle(handle) })
	t.Cleanup(release)
	return release
}
