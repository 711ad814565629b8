package config

import "golang.org/x/sys/unix"

// birth gives a file's inode, and when it was made in nanoseconds, or 0 if the file system does not say.
func birth(path string) (inode uint64, born int64, err error) {
	var info unix.Stat_t
	err = unix.Stat(path, &info)
	return info.Ino, max(info.Btim.Nano(), 0), err
}
