package paths

import (
	"io/fs"
	"os"
	"sync"

	"lathe/internal/sys/filepath"
)

// Resolver follows the links in many absolute paths, and looks at each folder only once. It is safe for concurrent use.
type Resolver struct{ known sync.Map }

// Resolve gives where a path led when it was first asked about.
func (r *Resolver) Resolve(path string) string {
	if resolved, ok := r.known.Load(path); ok {
		return resolved.(string)
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	resolved := filepath.Join(r.Resolve(dir), filepath.Base(path))
	if _, err := os.Readlink(resolved); err == nil {
		resolved = Resolve(resolved)
	}
	r.known.Store(path, resolved)
	return resolved
}

// NoteResolved spares any look at a path that is known to have no link in it.
func (r *Resolver) NoteResolved(path string) { r.known.Store(path, path) }

// NoteEntry spares a look at an entry of a folder that has just been listed.
func (r *Resolver) NoteEntry(dir string, entry fs.DirEntry) {
	if entry.Type() != fs.ModeSymlink {
		r.known.Store(filepath.Join(dir, entry.Name()), filepath.Join(r.Resolve(dir), entry.Name()))
	}
}
