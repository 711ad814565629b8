package walk

import (
	"os"

	"golang.org/x/sys/unix"
)

// readDir appends the open folder's entries, named prefix+name.
func readDir(fd int, prefix string, _ []byte, entries []Entry) ([]Entry, error) {
	own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return entries, err
	}
	dir := os.NewFile(uintptr(own), prefix)
	defer dir.Close() //nolint:errcheck // read-only
	found, err := dir.ReadDir(-1)
	for _, d := range found {
		e := Entry{Path: prefix + d.Name(), Kind: Special}
		switch d.Type() {
		case 0:
			e.Kind = File
		case os.ModeDir:
			e.Kind = Dir
		case os.ModeSymlink:
			e.Kind = Symlink
		}
		entries = append(entries, e)
	}
	return entries, err
}
