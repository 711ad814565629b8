// Package checkpoint records what each call changed, and puts it back.
//
// Before a shell command, a mirror of the working folders is brought up to date,
// which costs a stat of each file and a copy of those that changed. Afterwards, the
// old content of whatever the command changed moves from the mirror into the
// history. So the history holds only the agent's changes, never those made
// between calls. What the mirror has no room for is named, for the sandbox to protect.
package checkpoint

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"lathe/internal/config"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

// Limits say what a checkpoint covers and keeps.
type Limits struct {
	File         int64 // the largest file
	Files        int   // the most files in a working folder, less the ignored
	IgnoredFiles int   // the most files in one ignored folder
	Mirror       int64 // the most bytes of one working folder
	Ignored      int64 // the most of those that go to ignored files
	History      int64 // the bytes of history at which the oldest is dropped
	Watched      int   // the paths in a working folder from which it is watched between calls
	// Brief is how long a command may run before a change that it does not name may be someone else's.
	Brief time.Duration
}

// Store holds one project's checkpoints. Any number of goroutines and processes may share it.
type Store struct {
	Limits Limits

	// history is kept; mirror is a cache.
	history, mirror string
	// own are lathe's folders, which no checkpoint holds.
	own     []string
	project *area
	// relocate gives where a stored path is, now that the project may have moved.
	relocate func(string) string

	mu    sync.Mutex
	areas map[string]*area
	// lingering are the steps whose commands have outlived their calls.
	lingering map[*Step]bool
}

// area is a folder that is mirrored as a whole: the project, another working folder, or a repository's data.
type area struct {
	store *Store
	root  string
	isGit bool

	last    *snapshot // the latest of all of it
	listed  listing
	lookout lookout
	tracked git.Index
}

// New returns the project's store. Nothing is read or made until it is used.
func New(dirs config.Dirs) *Store {
	s := &Store{
		Limits: Limits{
			File: 32 << 20, Files: 500_000, IgnoredFiles: 10_000, Watched: 2000,
			Mirror: 1 << 30, Ignored: 256 << 20, History: 1 << 30, Brief: 2 * time.Second,
		},
		history: filepath.Join(dirs.Project(), "checkpoints"),
		mirror:  filepath.Join(dirs.Cache, "mirrors", dirs.ProjectKey()),
		own:     []string{dirs.State, dirs.Cache, "/proc", "/sys", "/dev"},
		areas:   map[string]*area{}, lingering: map[*Step]bool{}, relocate: dirs.Relocate,
	}
	s.project = s.area(dirs.Root)
	return s
}

// area gives the area at root, or the project for "".
func (s *Store) area(root string) *area {
	if root == "" {
		return s.project
	}
	if s.areas[root] == nil {
		s.areas[root] = &area{store: s, root: root}
	}
	return s.areas[root]
}

// name is how the history refers to the area. The project goes unnamed.
func (a *area) name() name {
	if a == a.store.project {
		return ""
	}
	return name(a.root)
}

// key starts the names of the area's files in the mirror.
func (a *area) key() string { return fmt.Sprintf("%.6x-", sha256.Sum256([]byte(a.root))) }

func (a *area) relative(path string) (string, bool) {
	rel, err := filepath.Rel(a.root, path)
	return rel, err == nil && path != a.root && paths.Within(path, a.root)
}

func (a *area) absolute(rel string) string { return filepath.Join(a.root, rel) }

// show names a path of the area for the user.
func (a *area) show(rel string) string {
	if short, inside := a.store.project.relative(a.absolute(rel)); inside {
		return tool.ShowPath(short)
	}
	return tool.ShowPath(a.absolute(rel))
}

// locked runs do while no other goroutine or process uses the store.
func (s *Store) locked(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.MkdirAll(filepath.Join(s.history, "objects"), 0o700); err != nil {
		return err
	}
	lock := disk.NewLock(filepath.Join(s.history, "lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock the checkpoints: %w", err)
	}
	return errors.Join(do(), lock.Unlock())
}
