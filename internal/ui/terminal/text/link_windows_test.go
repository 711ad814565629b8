package text

import (
	"os"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
)

func TestAPathWithADriveOrBackslashesIsALink(t *testing.T) {
	root := filepath.Clean(t.TempDir())
	if err := os.WriteFile(root+"/a.go", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{`.\a.go`, root + "/a.go", filepath.FromSlash(root) + `\a.go`} {
		painted := Colourless.Paint(S(Plain, "see "+path+":12").LinkFiles(root), true)
		if want := "file:///" + root + "/a.go\x1b\\" + path + "\x1b]8;;"; !strings.Contains(painted, want) {
			t.Errorf("got %q, want %q in it", painted, want)
		}
	}
}
