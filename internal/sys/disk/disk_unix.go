//go:build unix

package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func open(path string, flag int, followLink bool) (*os.File, error) {
	if !followLink {
		flag |= unix.O_NOFOLLOW
	}
	return os.OpenFile(path, flag|unix.O_NONBLOCK, 0o600)
}

// ReadStart reads as much of a file as fits the buffer. It gives nothing for a symbolic link, or after an error.
// An os.File would take three times the system calls, which shows in a list of thousands.
func ReadStart(path string, buffer []byte) []byte {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(file) }()
	n, _ := unix.Read(file, buffer)
	return buffer[:max(n, 0)]
}

// Map shows a file's first size bytes as memory that can be read, until unmap.
func Map(file *os.File, size int) (data []byte, unmap func(), err error) {
	data, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	return data, func() { _ = unix.Munmap(data) }, err
}

// Load gives a file's first size bytes for as long as the process lasts. It maps them.
func Load(file *os.File, size int) ([]byte, error) {
	data, _, err := Map(file, size)
	return data, err
}

// Rename moves a file or folder, in place of any file that has the new name.
func Rename(from, to string) error { return os.Rename(from, to) }

// Link makes name a symbolic link to target.
func Link(target, name string) error { return os.Symlink(target, name) }

// IsNotEmpty reports whether a folder could not be removed because of what it holds.
func IsNotEmpty(err error) bool { return errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) }

// IsInUse reports whether a file could not be replaced because it is open or read-only, which matters only on Windows.
func IsInUse(error) bool { return false }
