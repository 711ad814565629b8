package config

import "golang.org/x/sys/unix"

// birth gives a file's inode, and when it was made in nanoseconds, or 0 if the file system does not say.
func birth(path string) (inode uint64, born int64, err error) {
	var info unix.Statx_t
	err = unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &info)
	if info.Mask&unix.STATX_BTIME != 0 {
		born = info.Btime.Sec*1e9 + int64(info.Btime.Nsec)
	}
	return info.Ino, born, err
}
