package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"lathe/internal/sys/disk"
)

// checkName refuses what Windows would take for a device, or for a hidden stream of another file.
func checkName(path string) error {
	if name := path[len(filepath.VolumeName(path)):]; strings.ContainsAny(name, `<>:"|?*`) {
		return errors.New(`on Windows a name cannot hold any of < > : " | ? *`)
	}
	if !filepath.IsLocal(filepath.Base(path)) {
		return errors.New("on Windows that is the name of a device")
	}
	return nil
}

// mayWrite waits a second for a program that holds the file, as a virus scanner or a compiler briefly does.
func mayWrite(path string) error {
	for range 20 {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err == nil {
			return file.Close()
		}
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return errors.New("another program holds it open and lets nobody change it")
}

func links(path string, _ fs.FileInfo) int {
	var info windows.ByHandleFileInformation
	if handle, err := disk.OpenHandle(path, windows.FILE_READ_ATTRIBUTES, windows.OPEN_EXISTING, 0); err == nil {
		_ = windows.GetFileInformationByHandle(handle, &info)
		_ = windows.CloseHandle(handle)
	}
	return max(1, int(info.NumberOfLinks))
}

// needsInPlace reports whether a rename failed because the folder is closed to us, or another program holds the file open.
func needsInPlace(err error) bool { return disk.IsInUse(err) }

var replaceFile = windows.NewLazySystemDLL("kernel32.dll").NewProc("ReplaceFileW")

// supersede puts temp in the place of the file at path, and keeps that one's access list, attributes and streams.
func supersede(temp, path string, _ fs.FileInfo) error {
	replaced, err := disk.LongName(path)
	if err != nil {
		return err
	}
	replacement, err := disk.LongName(temp)
	if err != nil {
		return err
	}
	const ignoreMergeErrors = 2
	done, _, err := replaceFile.Call(uintptr(unsafe.Pointer(replaced)), uintptr(unsafe.Pointer(replacement)), 0, ignoreMergeErrors, 0, 0)
	if done != 0 {
		return nil
	}
	if _, statErr := os.Lstat(path); statErr != nil { // it stopped half way, with the old file gone
		return disk.Rename(temp, path)
	}
	return err
}
