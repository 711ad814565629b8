package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/sys/windows"
)

// LongName spells a path for a call to Windows, such that it may have any length.
func LongName(path string) (*uint16, error) {
	full, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if share, isShare := strings.CutPrefix(full, `\\`); !isShare {
		full = `\\?\` + full
	} else if !strings.HasPrefix(share, `.\`) && !strings.HasPrefix(share, `?\`) {
		full = `\\?\UNC\` + share
	}
	return windows.UTF16PtrFromString(full)
}

// OpenHandle opens a file or folder. Unlike package os, it lets others rename and remove it meanwhile.
func OpenHandle(path string, access, creation, flags uint32) (windows.Handle, error) {
	name, err := LongName(path)
	if err != nil {
		return windows.InvalidHandle, err
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(name, access, shareAll, nil, creation, flags|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
}

func open(path string, flag int, followLink bool) (*os.File, error) {
	if !followLink {
		if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSymlink {
			return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("it is a link")}
		}
	}
	var access, creation uint32 = windows.GENERIC_READ, windows.OPEN_EXISTING
	if flag&os.O_WRONLY != 0 {
		return os.OpenFile(path, flag, 0)
	}
	if flag&os.O_RDWR != 0 {
		access |= windows.GENERIC_WRITE
	}
	if flag&os.O_CREATE != 0 {
		creation = windows.CREATE_NEW
	}
	handle, err := OpenHandle(path, access, creation, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// ReadStart reads as much of a file as fits the buffer. It gives nothing for a symbolic link, or after an error.
func ReadStart(path string, buffer []byte) []byte {
	file, err := OpenPlain(path, os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	n, _ := io.ReadFull(file, buffer)
	return buffer[:n]
}

// Map shows a file's first size bytes as memory that can be read, until unmap.
func Map(file *os.File, size int) (data []byte, unmap func(), err error) {
	mapping, err := windows.CreateFileMapping(windows.Handle(file.Fd()), nil, windows.PAGE_READONLY, 0, 0, nil)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = windows.CloseHandle(mapping) }() // the view keeps it alive
	address, err := windows.MapViewOfFile(mapping, windows.FILE_MAP_READ, 0, 0, uintptr(size))
	if err != nil {
		return nil, nil, err
	}
	start := *(**byte)(unsafe.Pointer(&address)) // not Go's memory, so the collector never moves it
	return unsafe.Slice(start, size), func() { _ = windows.UnmapViewOfFile(address) }, nil
}

// Load gives a file's first size bytes for as long as the process lasts. It reads them, since nobody could remove a mapped file.
func Load(file *os.File, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := file.ReadAt(data, 0)
	return data, err
}

// Rename moves a file or folder, in place of any file that has the new name. It tries
// for two seconds, since virus scanners and indexers hold each new file open for a moment.
func Rename(from, to string) error {
	if _, err := os.Lstat(from); err != nil { // which robustio would wait out too
		return err
	}
	return robustio.Rename(from, to)
}

// IsNotEmpty reports whether a folder could not be removed because of what it holds.
func IsNotEmpty(err error) bool { return errors.Is(err, windows.ERROR_DIR_NOT_EMPTY) }

// IsInUse reports whether a file could not be replaced because it is open or read-only.
func IsInUse(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_UNABLE_TO_REMOVE_REPLACED)
}
