//go:build unix

package textfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"lathe/internal/sys/filepath"
)

func TestWriteHonoursPermissions(t *testing.T) {
	dir := t.TempDir()
	locked, open := filepath.Join(dir, "locked"), filepath.Join(dir, "open")
	must(t, os.WriteFile(locked, []byte("old"), 0o400), os.WriteFile(open, nil, 0o600))
	if os.Getuid() == 0 { // root may write anything, but must leave the owner
		must(t, os.Chown(open, 12, 34), Write(open, []byte("new"), 0o600))
		info, err := os.Stat(open)
		must(t, err)
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || stat.Uid != 12 || stat.Gid != 34 {
			t.Errorf("the owner changed: %+v", stat)
		}
		return
	}
	if err := Write(locked, []byte("new"), 0o600); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a read-only file: %v", err)
	}
	must(t, os.Chmod(dir, 0o500), Write(open, []byte("new"), 0o600), os.Chmod(dir, 0o700))
	holds(t, "old", locked)
	holds(t, "new", open)
}
