package clone

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Whole makes a new file a clone of source, or fails and makes nothing. APFS clones only whole files, within one volume.
func Whole(source *os.File, path string) error {
	if info, err := source.Stat(); err != nil || !info.Mode().IsRegular() { // a folder would be cloned with all that it holds
		return errors.ErrUnsupported
	}
	if err := unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, path, unix.CLONE_NOOWNERCOPY); err != nil {
		return err
	}
	_ = unix.Chflags(path, 0) // the clone of a locked file would be locked too
	return nil
}
