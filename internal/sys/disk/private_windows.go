package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// MakePrivate makes a folder, with those above it, that only the user and the system can open. What is later made in it inherits that.
func MakePrivate(dir string) error {
	if isFolder(dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(dir)), 0o700); err != nil {
		return err
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	// P: inherit nothing from above. OICI: pass this on to files and folders. FA: full access.
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	name, err := LongName(dir)
	if err != nil {
		return err
	}
	// The folder has its access list from the start, so neither a failure nor a kill can leave it open.
	attributes := windows.SecurityAttributes{SecurityDescriptor: descriptor}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	if err := windows.CreateDirectory(name, &attributes); err != nil && !isFolder(dir) { // another lathe may have been first
		return &fs.PathError{Op: "mkdir", Path: dir, Err: err}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
