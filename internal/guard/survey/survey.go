// Package survey keeps track of a few notable names in a large tree. Unlike the
// project's walker it looks in ignored folders, since that is where secrets
// live, and it lists again only the folders that have changed.
package survey

import (
	"io/fs"
	"os"
	"sync"
	"time"

	"lathe/internal/sys/parallel"
	"lathe/internal/sys/walk"
)

// MaxFolders bounds a survey. The shallowest folders come first.
const MaxFolders = 30000

// Judge says whether a name is notable and, for a folder, whether to look in it.
// It must always give the same answer, and be safe for concurrent use.
type Judge func(path string, kind fs.FileMode) (notable, enter bool)

// Survey watches one tree. It is safe for concurrent use.
type Survey struct {
	mu    sync.Mutex
	judge Judge
	root  *folder
}

// Find is one notable name.
type Find struct {
	Path string
	Kind fs.FileMode // the type bits
}

type folder struct {
	path string
	// listed is the folder as it was when finds and children were read. It is
	// zero if it had changed so lately that another change might not show.
	listed   walk.Info
	finds    []Find
	children []*folder
}

// New surveys nothing until Finds is called.
func New(root string, judge Judge) *Survey { return &Survey{judge: judge, root: &folder{path: root}} }

// Finds lists the notable names as they are now, at the cost of one stat a folder.
func (s *Survey) Finds() (finds []Find, complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	room := MaxFolders
	for level := []*folder{s.root}; len(level) > 0; {
		seen := level[:min(len(level), room)]
		room -= len(seen)
		parallel.Each(len(seen), func(i int) { s.refresh(seen[i]) })
		var below []*folder
		for _, f := range seen {
			finds = append(finds, f.finds...)
			below = append(below, f.children...)
		}
		if len(seen) < len(level) {
			return finds, false
		}
		level = below
	}
	return finds, true
}

func (s *Survey) refresh(f *folder) {
	now, err := walk.Lstat(f.path)
	if err != nil || now.Kind != walk.Dir {
		*f = folder{path: f.path}
	} else if now.Info != f.listed {
		s.list(f, now.Info)
	}
}

func (s *Survey) list(f *folder, now walk.Info) {
	if !Settled(now, time.Now()) {
		now = walk.Info{}
	}
	old := make(map[string]*folder, len(f.children))
	for _, child := range f.children {
		old[child.path] = child
	}
	f.listed, f.finds, f.children = now, nil, nil
	prefix := f.path + "/"
	if f.path == "/" {
		prefix = "/"
	}
	entries, _ := os.ReadDir(f.path)
	for _, entry := range entries {
		path := prefix + entry.Name()
		notable, enter := s.judge(path, entry.Type())
		if notable {
			f.finds = append(f.finds, Find{path, entry.Type()})
		}
		if enter && entry.IsDir() {
			if old[path] == nil {
				old[path] = &folder{path: path}
			}
			f.children = append(f.children, old[path])
		}
	}
}

// Settled reports whether any change after the given moment will show in info.
// A change within the same tick of the file system's clock would not.
func Settled(info walk.Info, at time.Time) bool {
	tick := 20 * time.Millisecond
	if info.Ctime%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return info.Ctime < at.Add(-tick).UnixNano()
}
