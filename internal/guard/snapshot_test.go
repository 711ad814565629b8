package guard_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
)

// snapshot describes all that is around the project, byte for byte, but for lathe's
// own folders and what is rebuildable. It shares no code with the checkpoints.
func (r *rig) snapshot() map[string]string {
	base := filepath.Dir(r.dirs.Root)
	all := map[string]string{}
	_ = filepath.WalkDir(base, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Base(path)
		if path == r.dirs.Home+"/.cache" || path == r.dirs.Home+"/.local" || path == r.dirs.Home+"/bin" || name == "node_modules" || name == "__pycache__" {
			return fs.SkipDir
		}
		info, statErr := entry.Info()
		if err != nil || statErr != nil {
			all[path[len(base):]] = "unreadable"
			return nil //nolint:nilerr // that is its description
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = fmt.Sprintf("%.8x", sha256.Sum256(data))
		}
		all[path[len(base):]] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	})
	return all
}

// sameAs allows git to have gained objects, and to have refreshed its index.
func (r *rig) sameAs(before map[string]string, story string) {
	r.t.Helper()
	after := r.snapshot()
	var differences []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))))) {
		gained := before[path] == "" && strings.Contains(path, "/.git/")
		refreshed := strings.HasSuffix(path, "/.git/index") && after[path] != ""
		if before[path] != after[path] && !gained && !refreshed {
			differences = append(differences, fmt.Sprintf("%s: %q became %q", path, before[path], after[path]))
		}
	}
	if len(differences) > 0 {
		r.t.Fatalf("%s\n\n%s", strings.Join(differences[:min(len(differences), 12)], "\n"), story)
	}
}
