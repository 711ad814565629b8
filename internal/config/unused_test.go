package config

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
)

// The user is told that any key outside the list has no effect, so the list must have each that the code reads.
func TestEveryKeyThatIsReadIsListed(t *testing.T) {
	reads := regexp.MustCompile(`\.Get\("(\w+)", &|\.All\("(\w+)"\)`)
	check(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range reads.FindAllStringSubmatch(string(source), -1) {
			if key := match[1] + match[2]; !slices.Contains(strings.Fields(usedKeys), key) {
				t.Errorf("%s reads the setting %q; add it to usedKeys", path, key)
			}
		}
		return err
	}))
}
