package derived

import (
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// Tree judges many files of one project, and looks at each folder only once.
type Tree struct {
	root string
	disk func(path string) string
	// filled says of each folder seen whether a build or an install fills it.
	filled map[string]bool
}

// NewTree takes the project's root, and a function that says where on disk a path in it lies.
func NewTree(root string, disk func(path string) string) Tree {
	return Tree{root, disk, map[string]bool{}}
}

// Made reports whether a build or an install made a file.
func (t Tree) Made(path string) bool {
	return FileByName(path) || t.fills(filepath.Dir(path))
}

func (t Tree) fills(dir string) bool {
	if dir == t.root || !paths.Within(dir, t.root) {
		return false
	}
	if _, judged := t.filled[dir]; !judged {
		// A folder that only looks like a build's, such as "build", may hold source.
		t.filled[dir] = t.fills(filepath.Dir(dir)) || ByName(filepath.Base(dir)) != None || Folder(t.disk(dir)) == Installed
	}
	return t.filled[dir]
}
