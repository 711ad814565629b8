//go:build unix

package clone

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"lathe/internal/sys/filepath"
)

func TestACloneIsApartFromItsSourceAndReplacesNothing(t *testing.T) {
	dir := t.TempDir()
	original, copied := filepath.Join(dir, "original"), filepath.Join(dir, "copy")
	if err := os.WriteFile(original, []byte("first"), 0o600); err != nil {
		t.Fatal(err)
	}
	source, err := os.Open(original)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = source.Close() }()
	if err := errors.Join(File(source, copied, 0o666), os.WriteFile(original, []byte("second"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := File(source, copied, 0o600); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second clone: %v", err)
	}
	content, _ := os.ReadFile(copied)
	if info, err := os.Stat(copied); err != nil || string(content) != "first" || info.Mode() != 0o666 {
		t.Errorf("%q, %v, %v", content, info, err)
	}
}
