//go:build unix

package walk

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openFolder is a folder whose entries can be listed and described.
type openFolder int

func open(path string) (openFolder, error) {
	var fd int
	err := retry(func() (err error) {
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		return err
	})
	return openFolder(fd), err
}

func (f openFolder) close() { _ = unix.Close(int(f)) }

func (f openFolder) list(prefix string, buf []byte, entries []Entry) ([]Entry, error) {
	return readDir(int(f), prefix, buf, entries)
}

// describe fills in the Info of an entry that the folder has listed.
func (f openFolder) describe(e *Entry, name string) error { return e.stat(int(f), name) }

func (e *Entry) lstat() error { return e.stat(unix.AT_FDCWD, e.Path) }

func (e *Entry) lstatIn(dir *os.File) error { return e.stat(int(dir.Fd()), e.Path) }

func (e *Entry) stat(dir int, name string) error {
	var st unix.Stat_t
	if err := retry(func() error { return unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return err
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		e.Kind = File
	case unix.S_IFDIR:
		e.Kind = Dir
	case unix.S_IFLNK:
		e.Kind = Symlink
	default:
		e.Kind = Special
	}
	e.Linked = e.Kind == File && st.Nlink > 1
	e.Info = Info{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino, fs.FileMode(st.Mode).Perm()}
	return nil
}

// retry repeats a system call that a signal interrupted, which network file systems allow.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
