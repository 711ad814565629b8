package sharedtmp

import (
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
)

// EnterInPlace is Enter for a sandbox that sees the real /tmp. It gives the entries that must be kept
// from the command, as they are not the conversation's. What appears before leave is called becomes its own.
func (f *Folder) EnterInPlace() (scratch string, foreign []string, leave func(), err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.make(); err != nil {
		return "", nil, nil, err
	}
	f.sync()
	if foreign, err = f.foreignPaths(); err != nil {
		return "", nil, nil, err
	}
	before := slices.Clone(foreign)
	return f.scratch, foreign, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		after, _ := f.foreignPaths()
		for _, path := range after {
			_, old := slices.BinarySearch(before, path)
			if name := filepath.Base(path); !old && !strings.HasPrefix(name, "lathe-") { // those are other conversations'
				f.own[name] = nil
			}
		}
	}, nil
}

// foreignPaths are sorted.
func (f *Folder) foreignPaths() (foreign []string, err error) {
	entries, err := os.ReadDir(f.host)
	for _, entry := range entries {
		path := filepath.Join(f.host, entry.Name())
		if _, own := f.own[entry.Name()]; !own && path != f.scratch {
			foreign = append(foreign, path)
		}
	}
	return foreign, err
}
