package paths

import (
	"lathe/internal/sys/filepath"
)

// Place is a path by both its names: as it was written, and as the file system has it.
type Place struct{ Named, Real string }

// Locate gives the place of an absolute path.
func Locate(path string) Place { return Place{filepath.Clean(path), Resolve(path)} }

// ResolveAll resolves those of some paths that are not empty.
func ResolveAll(paths ...string) (real []string) {
	for _, path := range paths {
		if path != "" {
			real = append(real, Resolve(path))
		}
	}
	return real
}
