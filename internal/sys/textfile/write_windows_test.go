package textfile

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
)

func TestAWriteToAFileThatIsHeldOpenIsWholeOrNothing(t *testing.T) {
	for share, works := range map[uint32]bool{
		windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE: true,
		windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE:                             true,
		windows.FILE_SHARE_READ: false,
	} {
		path := filepath.Join(t.TempDir(), "held.txt")
		if err := Write(path, []byte("old\r\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		name, _ := disk.LongName(path)
		held, err := windows.CreateFile(name, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, 0, 0)
		if err != nil {
			t.Fatal(err)
		}
		err = Write(path, []byte("new\r\n"), 0o644)
		_ = windows.CloseHandle(held)
		text, _ := os.ReadFile(path)
		left, _ := os.ReadDir(filepath.Dir(path))
		if (err == nil) != works || (string(text) == "new\r\n") != works || len(text) != 5 || len(left) != 1 {
			t.Errorf("shared as %d: %v, with %q in one of %d files", share, err, text, len(left))
		}
		if err != nil && !strings.Contains(err.Error(), "another program") {
			t.Errorf("the error does not give the cause: %v", err)
		}
	}
}

func TestALongPathIsWrittenAndRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("a folder with a long name/", 20), "文件.txt")
	for _, text := range []string{"first", "second"} {
		err := Write(path, []byte(text), 0o644)
		if got, _, readErr := Read(path, 100); err != nil || string(got) != text {
			t.Fatalf("got %q: %v, %v", got, err, readErr)
		}
	}
}

func TestADeviceOrAStreamIsNotWritten(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"nul", "CON", "a.txt:hidden", "a?.txt"} {
		if err := Write(filepath.Join(dir, name), []byte("x"), 0o644); err == nil || !strings.Contains(err.Error(), "on Windows") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
