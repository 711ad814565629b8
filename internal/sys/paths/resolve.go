package paths

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Place is a path by both its names: as it was written, and as the file system has it.
type Place struct{ Named, Real string }

// Locate gives the place of an absolute path.
func Locate(path string) Place { return Place{filepath.Clean(path), Resolve(path)} }

// Resolve gives the path that the kernel would reach from an absolute one: links followed, dangling
// ones too, ".." taken after them, and each name spelled as it is on disk. It need not exist.
func Resolve(path string) string {
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		if filepath.Dir(next) == at && next != at {
			next = filepath.Join(at, spelling(at, rest[0]))
		}
		rest = rest[1:]
		if next == at {
			continue
		}
		target, err := os.Readlink(next)
		if links++; err != nil || links > 1000 {
			at = next
			continue
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return at
}

// ResolveAll resolves those of some paths that are not empty.
func ResolveAll(paths ...string) (real []string) {
	for _, path := range paths {
		if path != "" {
			real = append(real, Resolve(path))
		}
	}
	return real
}

// strictFolders holds those in which case has been seen to matter.
var strictFolders sync.Map

// spelling gives the name under which a folder lists what the given name reaches.
func spelling(dir, name string) string {
	if _, strict := strictFolders.Load(dir); strict && isASCII(name) {
		return name
	}
	other := respell(name)
	if other == name || !Exists(filepath.Join(dir, name)) {
		return name
	}
	if !sameFile(filepath.Join(dir, name), filepath.Join(dir, other)) {
		if isASCII(name) {
			strictFolders.Store(dir, true)
		}
		return name
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() == name {
			return name
		}
	}
	for _, entry := range entries {
		if Fold(entry.Name()) == Fold(name) {
			return entry.Name()
		}
	}
	return name
}
