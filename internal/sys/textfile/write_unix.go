//go:build unix

package textfile

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func checkName(string) error { return nil }

func mayWrite(path string) error { return unix.Access(path, unix.W_OK) }

func links(_ string, info fs.FileInfo) int {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(stat.Nlink)
	}
	return 1
}

// needsInPlace reports whether a rename failed because the folder is closed to
// us, the owner cannot be kept, or the file is a mount point.
func needsInPlace(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EINVAL)
}

// supersede puts temp in the place of the file at path, and keeps that one's owner, mode and extended attributes.
func supersede(temp, path string, old fs.FileInfo) error {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		if err := os.Chown(temp, int(stat.Uid), int(stat.Gid)); err != nil {
			return err
		}
	}
	if size, err := unix.Listxattr(path, nil); err == nil && size > 0 {
		buf := make([]byte, 64<<10)
		size, _ = unix.Listxattr(path, buf)
		for name := range strings.SplitSeq(string(buf[:max(size, 0)]), "\x00") {
			if n, err := unix.Getxattr(path, name, buf); err == nil {
				_ = unix.Setxattr(temp, name, buf[:n], 0) // some are the system's to set
			}
		}
	}
	if err := os.Chmod(temp, old.Mode()); err != nil {
		return err
	}
	return os.Rename(temp, path)
}
