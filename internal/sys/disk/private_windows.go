package disk

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// MakePrivate makes a folder, with those above it, that only the user and the system can open. What is later made in it inherits that.
func MakePrivate(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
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
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	const which = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	return windows.SetNamedSecurityInfo(filepath.Clean(dir), windows.SE_FILE_OBJECT, which, nil, nil, list, nil)
}
