package textfile

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"lathe/internal/sys/systest"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, want string, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %.40q, %v; want %q", path, got, err, want)
		}
	}
}

func TestReadText(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, raw := range []string{"é\r\n", bomUTF8 + "é\r\n", bomLE + "\xe9\x00\r\x00\n\x00", bomBE + "\x00\xe9\x00\r\x00\n"} {
		must(t, os.WriteFile("f", []byte(raw), 0o600))
		if got, err := ReadText("f"); got != "é\r\n" {
			t.Errorf("%q read as %q, %v", raw, got, err)
		}
	}
	must(t, os.WriteFile("binary", []byte("a\x00"), 0o600), os.Truncate("f", MaxText+1))
	for path, want := range map[string]error{
		os.DevNull: ErrSpecial, ".": ErrFolder, "binary": ErrBinary, "f": ErrTooLarge, "absent": fs.ErrNotExist,
	} {
		if _, err := ReadText(path); !errors.Is(err, want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
}

func TestReadTextRefusesAPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	systest.Fifo(t, "fifo")
	if _, err := ReadText("fifo"); !errors.Is(err, ErrSpecial) || !strings.Contains(err.Error(), "fifo") {
		t.Errorf("got %v", err)
	}
}

func TestWriteKeepsLinksAndMode(t *testing.T) {
	systest.SkipOnWindows(t, "Windows has no mode bits")
	t.Chdir(t.TempDir())
	must(t, Write("real/deep/script", []byte("old and long"), 0o666), os.Chmod("real/deep/script", 0o755),
		os.Symlink("real/deep", "dir"), os.Symlink("../deep/script", "dir/soft"), os.Symlink("later", "dangling"))
	check := func(want string, paths ...string) {
		holds(t, want, paths...)
		if info, err := os.Stat("dir/script"); err != nil || info.Mode() != 0o755 {
			t.Errorf("the mode is lost: %v, %v", info, err)
		}
		if entries, _ := os.ReadDir("dir"); len(entries) != 2 || entries[1].Type() != fs.ModeSymlink {
			t.Errorf("the folder holds %v", entries)
		}
	}
	must(t, Write("dir/soft", []byte("by rename"), 0o600))
	check("by rename", "dir/soft", "real/deep/script")
	must(t, os.Link("real/deep/script", "hard"), Write("dir/soft", []byte("short"), 0o600))
	check("short", "hard", "dir/soft", "real/deep/script")
	must(t, Write("dangling", []byte("new"), 0o600))
	holds(t, "new", "later")
}

func TestWriteRefusesWhatIsNotAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	systest.Fifo(t, "fifo")
	systest.Symlink(t, "loop", "loop")
	for _, path := range []string{"fifo", "loop", ".", "fifo/below"} {
		if err := Write(path, nil, 0o600); err == nil {
			t.Errorf("%s was written", path)
		}
	}
}

func TestFailedWriteLeavesTheOldContents(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("plain", []byte("old"), 0o600), os.WriteFile("linked", []byte("old"), 0o600), os.Link("linked", "twin"))
	systest.LimitFileSize(t, 1<<20)
	for _, path := range []string{"plain", "linked", "new"} {
		if err := Write(path, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.EFBIG) || err.Error() != "write "+path+": file too large" {
			t.Errorf("%s: %v", path, err)
		}
	}
	holds(t, "old", "plain", "linked", "twin")
	if entries, _ := os.ReadDir("."); len(entries) != 3 {
		t.Errorf("files were left behind: %v", entries)
	}
}
