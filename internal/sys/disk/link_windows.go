package disk

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// Link makes name a symbolic link to target. Most users may not make those, and get a junction if the target is a folder.
func Link(target, name string) error {
	err := os.Symlink(target, name)
	if !errors.Is(err, windows.ERROR_PRIVILEGE_NOT_HELD) {
		return err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(name), target)
	}
	if info, statErr := os.Stat(target); statErr != nil || !info.IsDir() {
		return err
	}
	if err := os.Mkdir(name, 0o777); err != nil {
		return err
	}
	if err := makeJunction(filepath.Clean(target), name); err != nil {
		_ = os.Remove(name)
		return &os.LinkError{Op: "junction", Old: target, New: name, Err: err}
	}
	return nil
}

// makeJunction points an empty folder at another.
func makeJunction(target, dir string) error {
	handle, err := OpenHandle(dir, windows.GENERIC_WRITE, windows.OPEN_EXISTING, windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	// A REPARSE_DATA_BUFFER holds the target twice: for the kernel, and to be shown.
	forKernel := utf16.Encode([]rune(`\??\` + target + "\x00"))
	shown := utf16.Encode([]rune(target + "\x00"))
	kernelBytes := uint16(2 * len(forKernel))
	shownBytes := uint16(2 * len(shown))
	header := struct {
		Tag                                  uint32
		Length, _                            uint16
		KernelAt, KernelLength, ShownAt, Len uint16
	}{Tag: windows.IO_REPARSE_TAG_MOUNT_POINT, Length: 8 + kernelBytes + shownBytes, KernelLength: kernelBytes - 2, ShownAt: kernelBytes, Len: shownBytes - 2}
	data, _ := binary.Append(nil, binary.LittleEndian, header)
	data, _ = binary.Append(data, binary.LittleEndian, append(forKernel, shown...))
	var returned uint32
	return windows.DeviceIoControl(handle, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, &returned, nil)
}
