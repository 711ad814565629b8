package market

import (
	"testing"

	"lathe/internal/sys/filepath"
)

// On Windows it has a colon, as the address of a repository does.
func TestAMissingFolderIsNotTakenForAnAddress(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	if got, _ := parseSource(filepath.FromSlash(missing)); got.Kind != "directory" || got.Path != missing {
		t.Errorf("got %+v", got)
	}
}
