package walk

import (
	"errors"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"

	"lathe/internal/sys/disk"
)

// openFolder is a folder whose entries can be listed and described.
type openFolder windows.Handle

func open(path string) (openFolder, error) {
	handle, err := disk.OpenHandle(path, windows.FILE_LIST_DIRECTORY|windows.SYNCHRONIZE, windows.OPEN_EXISTING, 0)
	return openFolder(handle), err
}

func (f openFolder) close() { _ = windows.CloseHandle(windows.Handle(f)) }

// basics starts both a FILE_BASIC_INFO and the times of a record.
type basics struct{ Created, Read, Written, Changed windows.Filetime }

// record is a FILE_ID_BOTH_DIR_INFO.
type record struct {
	Next, Index uint32
	basics
	Size, Allocated                  int64
	Attributes, NameBytes, ReparseAs uint32
	ShortNameBytes                   uint16
	ShortName                        [12]uint16
	ID                               uint64
	Name                             [1]uint16
}

// list describes the entries too. Opening each file to ask would take a hundred times as long.
func (f openFolder) list(prefix string, buf []byte, entries []Entry) ([]Entry, error) {
	for {
		err := windows.GetFileInformationByHandleEx(windows.Handle(f), windows.FileIdBothDirectoryInfo, &buf[0], uint32(len(buf)))
		if errors.Is(err, windows.ERROR_NO_MORE_FILES) || errors.Is(err, windows.ERROR_FILE_NOT_FOUND) {
			return entries, nil
		}
		if err != nil {
			return entries, err
		}
		for at, more := uint32(0), true; more; {
			r := (*record)(unsafe.Pointer(&buf[at]))
			if name := windows.UTF16ToString(unsafe.Slice(&r.Name[0], r.NameBytes/2)); name != "." && name != ".." {
				e := Entry{Path: prefix + name}
				e.fill(r)
				entries = append(entries, e)
			}
			at, more = at+r.Next, r.Next != 0
		}
	}
}

func (openFolder) describe(*Entry, string) error { return nil }

func (e *Entry) fill(r *record) {
	const standsForAnother = 1 << 29 // in the tag of a symbolic link or a junction, but not of a file in the cloud
	e.Kind = File
	e.Info = Info{r.Size, r.Written.Nanoseconds(), r.Changed.Nanoseconds(), r.ID, 0o666}
	if r.Attributes&windows.FILE_ATTRIBUTE_READONLY != 0 {
		e.Mode = 0o444
	}
	if r.Attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0 {
		e.Kind, e.Size, e.Mode = Dir, 0, fs.ModePerm
	}
	if r.Attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 && r.ReparseAs&standsForAnother != 0 {
		e.Kind = Symlink
	}
}

func (e *Entry) lstat() error { return e.stat(e.Path) }

func (e *Entry) lstatIn(dir *os.File) error { return e.stat(dir.Name() + "/" + e.Path) }

func (e *Entry) stat(path string) error {
	handle, err := disk.OpenHandle(path, windows.FILE_READ_ATTRIBUTES, windows.OPEN_EXISTING, windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var file windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &file); err != nil {
		return err
	}
	var basic struct {
		basics
		_ uint64
	}
	if err := windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))); err != nil {
		return err
	}
	var tag struct{ Attributes, ReparseAs uint32 }
	if file.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 {
		if err := windows.GetFileInformationByHandleEx(handle, windows.FileAttributeTagInfo, (*byte)(unsafe.Pointer(&tag)), uint32(unsafe.Sizeof(tag))); err != nil {
			return err
		}
	}
	e.fill(&record{
		basics: basic.basics, Attributes: file.FileAttributes, ReparseAs: tag.ReparseAs,
		Size: int64(file.FileSizeHigh)<<32 | int64(file.FileSizeLow), ID: uint64(file.FileIndexHigh)<<32 | uint64(file.FileIndexLow),
	})
	e.Linked = e.Kind == File && file.NumberOfLinks > 1
	return nil
}
