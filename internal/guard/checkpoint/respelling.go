package checkpoint

import (
	"io/fs"
	"os"
	"slices"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
)

// Where case is ignored, a file that was renamed from notes to Notes still answers to its old name.
// Unless that name counts as gone, undo deletes Notes as new and sees no need to bring back notes.

// isListed reports whether the folders on the way to a path list it under just these names.
func (a *area) isListed(rel string) bool {
	for ; rel != "."; rel = filepath.Dir(rel) {
		entries, err := os.ReadDir(a.absolute(filepath.Dir(rel)))
		isIt := func(e fs.DirEntry) bool { return e.Name() == filepath.Base(rel) }
		if err == nil && !slices.ContainsFunc(entries, isIt) {
			return false
		}
	}
	return true
}

// respelled gives the paths of before that are now spelled in another way.
func (a *area) respelled(before, after []entry) map[string]bool {
	arrived := map[string]bool{}
	pairs(before, after, func(was, now *entry) {
		if was == nil {
			arrived[paths.Fold(now.Path)] = true
		}
	})
	if len(arrived) == 0 || !paths.IgnoresCase(a.root) {
		return nil
	}
	gone := map[string]bool{}
	for i := range before {
		if path := before[i].Path; arrived[paths.Fold(path)] && !a.isListed(path) {
			gone[path] = true
		}
	}
	return gone
}

// lstat is the area's, but a path that was respelled is gone.
func (c *comparison) lstat(rel string) (walk.Entry, error) {
	if c.respelled[rel] {
		return walk.Entry{}, fs.ErrNotExist
	}
	return c.area.lstat(rel)
}

// observe is the area's, but a path that was respelled is gone.
func (c *comparison) observe(rel string) state {
	if c.respelled[rel] {
		return state{}
	}
	now, _ := c.area.observe(rel)
	return now
}

// twins gives the locations that differ from another of them only in spelling.
func twins(spans map[location]*span) map[location]bool {
	first, found := map[location]location{}, map[location]bool{}
	for at := range spans {
		folded := location{at.root, name(paths.Fold(string(at.path)))}
		if other, seen := first[folded]; seen {
			found[at], found[other] = true, true
		}
		first[folded] = at
	}
	return found
}

// observe gives what the file's path holds now.
func (f File) observe() (state, []byte) {
	if f.hasTwin && !f.area.isListed(f.rel) {
		return state{}, nil
	}
	return f.area.observe(f.rel)
}
