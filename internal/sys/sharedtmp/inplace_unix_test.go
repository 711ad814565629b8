//go:build unix

package sharedtmp

import (
	"os"
	"slices"
	"testing"

	"lathe/internal/sys/filepath"
)

func TestInPlaceOnlyWhatOthersMadeIsForeign(t *testing.T) {
	host := t.TempDir()
	folder := New(host)
	defer folder.Close()
	makeFile := func(name string) {
		if err := os.WriteFile(filepath.Join(host, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	makeFile("before")
	_, _, leave, err := folder.EnterInPlace()
	if err != nil {
		t.Fatal(err)
	}
	makeFile("during")
	makeFile("lathe-another")
	leave()
	makeFile("between")
	scratch, foreign, leave, _ := folder.EnterInPlace()
	defer leave()
	for name, want := range map[string]bool{"before": true, "between": true, "lathe-another": true, "during": false, filepath.Base(scratch): false} {
		if got := slices.Contains(foreign, filepath.Join(host, name)); got != want {
			t.Errorf("%s: foreign is %v", name, got)
		}
	}
}
