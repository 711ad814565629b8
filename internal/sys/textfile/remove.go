package textfile

import (
	"io/fs"
	"os"

	"lathe/internal/sys/filepath"
)

// RemoveAll removes a folder, even if a tool has left parts of it without write permission.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
