// Package clone copies files so that they share their blocks, and take no room, where the file system can do that.
package clone

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// File makes a new file with the content of source, which has not been read from, and exactly these permissions.
// It is a clone on APFS, a reflink on Linux's file systems that have them, and otherwise a copy.
func File(source *os.File, path string, mode fs.FileMode) error {
	if Whole(source, path) == nil {
		return os.Chmod(path, mode)
	}
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source) // on Linux, the kernel makes this a reflink
	return errors.Join(err, target.Chmod(mode), target.Close())
}
