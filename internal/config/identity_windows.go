package config

import (
	"golang.org/x/sys/windows"

	"lathe/internal/sys/disk"
)

// birth gives a file's number, and when it was made in nanoseconds, or 0 if the file system does not say.
func birth(path string) (inode uint64, born int64, err error) {
	handle, err := disk.OpenHandle(path, windows.FILE_READ_ATTRIBUTES, windows.OPEN_EXISTING, 0)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(handle, &info)
	if info.CreationTime != (windows.Filetime{}) { // which in nanoseconds would overflow
		born = max(info.CreationTime.Nanoseconds(), 0)
	}
	return uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), born, err
}
