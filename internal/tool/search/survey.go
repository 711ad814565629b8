package search

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
	"lathe/internal/tool"
)

// survey is one pass over a folder. It gathers what was found, and what had to
// be left out so that a gap is never taken for an absence.
type survey struct {
	ws    *tool.Workspace
	git   *git.Index
	grant tool.Grant

	mu       sync.Mutex
	found    []hit
	searched int // files whose text was read
	gaps
}

// hit is a file that was found, by its absolute path.
type hit struct {
	path  string
	count int
}

// stat describes the place to search, or says what was likely meant.
func (s *survey) stat(ctx context.Context, path string) (fs.FileInfo, error) {
	info, err := os.Stat(s.ws.Disk(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.ws.NotFound(ctx, path, s.grant.Hidden)
	}
	return info, err
}

// walk calls visit, in parallel, for each entry that skip wants and the gate lets it see.
// The gate is asked first, or the count of hidden files would tell of their contents.
func (s *survey) walk(ctx context.Context, root string, skip func(walk.Entry) bool, visit func(path string, kind walk.Kind)) error {
	disk := s.ws.Disk(root)
	prefix := strings.TrimSuffix(root, "/") + "/"
	admit := func(e walk.Entry) {
		if s.grant.Hidden(prefix + e.Path) {
			s.leaveOut(&s.hidden, prefix+e.Path)
		} else {
			visit(prefix+e.Path, e.Kind)
		}
	}
	skipsDependencies := paths.Within(root, s.ws.Root) && !s.withinDependencies(root)
	opts := walk.Options{
		Ignored:    true,
		NoIgnore:   root != s.ws.Root && ignoresAllIn(disk),
		Unreadable: func(dir string, err error) { s.fail(prefix+dir, err) },
		Skip: func(e walk.Entry) bool {
			if e.Kind == walk.Symlink && !e.Ignored {
				s.noteLinkedFolder(prefix, e, skip)
			}
			if skip(e) {
				return true
			}
			if skipsDependencies && s.holdsDependencies(ctx, disk, e) {
				s.leaveOut(&s.dependencies, prefix+e.Path)
				return true
			}
			return false
		},
	}
	var ignored []walk.Entry
	err := walk.Walk(ctx, disk, opts, func(e walk.Entry) error {
		if e.Ignored {
			s.mu.Lock()
			ignored = append(ignored, e)
			s.mu.Unlock()
		} else {
			admit(e)
		}
		return ctx.Err()
	})
	committed := s.committed(ctx, disk, ignored)
	for _, file := range committed {
		e, err := walk.Lstat(filepath.Join(disk, file))
		e.Path = file
		if err == nil && ctx.Err() == nil && reaches(disk, e, skip) {
			admit(e)
		}
	}
	for _, e := range ignored {
		if e.Kind == walk.Dir {
			s.leaveOut(&s.ignoredFolders, prefix+e.Path)
		} else if _, visited := slices.BinarySearch(committed, e.Path); !visited {
			s.leaveOut(&s.ignoredFiles, prefix+e.Path)
		}
	}
	slices.SortFunc(s.found, func(a, b hit) int { return strings.Compare(a.path, b.path) })
	return err
}

// holdsDependencies reports whether an entry is a folder of installed packages that no ignore rule covers,
// as in a new virtual environment. One that is committed belongs to the project.
func (s *survey) holdsDependencies(ctx context.Context, dir string, e walk.Entry) bool {
	if e.Kind != walk.Dir || e.Ignored || derived.ByName(path.Base(e.Path)) != derived.Installed {
		return false
	}
	return len(s.git.TrackedAt(ctx, dir, []string{e.Path})) == 0
}

// withinDependencies reports whether the folder to search is part of an installation. Whoever names one wants to see inside it.
func (s *survey) withinDependencies(root string) bool {
	for dir := root; len(dir) > len(s.ws.Root); dir = filepath.Dir(dir) {
		if derived.Folder(s.ws.Disk(dir)) == derived.Installed {
			return true
		}
	}
	return false
}

// ignoresAllIn reports whether a rule such as "scripts/*" covers whatever a folder may hold.
// Whoever names such a folder wants to see inside it, as with one that is itself ignored.
func ignoresAllIn(dir string) bool {
	return walk.IsIgnored(dir, "a name that no rule singles out", false)
}

// committed lists, in order, the files among the ignored entries that are in git all the same.
func (s *survey) committed(ctx context.Context, dir string, ignored []walk.Entry) []string {
	var names []string
	for _, e := range ignored {
		names = append(names, e.Path)
	}
	tracked := s.git.TrackedAt(ctx, dir, names)
	if len(tracked) == 0 {
		return nil
	}
	// An .ignore file exists to hide tracked files from searches, so only git's own rules give way.
	byGit, _ := git.TrackedYetIgnored(ctx, dir) // with no answer they stay ignored, and are counted so
	slices.Sort(tracked)
	return slices.DeleteFunc(tracked, func(file string) bool {
		_, ok := slices.BinarySearch(byGit, file)
		return !ok
	})
}

// reaches reports whether a walk of root with no ignore rules would come to e.
func reaches(root string, e walk.Entry, skip func(walk.Entry) bool) bool {
	if e.Kind == walk.Dir || skip(e) {
		return false
	}
	for dir := path.Dir(e.Path); dir != "."; dir = path.Dir(dir) {
		above, err := walk.Lstat(filepath.Join(root, dir))
		if err != nil || above.Kind != walk.Dir || skip(walk.Entry{Path: dir, Kind: walk.Dir}) {
			return false
		}
	}
	return true
}

// noteLinkedFolder counts a link to a folder that would have been entered, were it the folder itself.
func (s *survey) noteLinkedFolder(prefix string, link walk.Entry, skip func(walk.Entry) bool) {
	target, err := os.Stat(s.ws.Disk(prefix + link.Path))
	if err == nil && target.IsDir() && !skip(walk.Entry{Path: link.Path, Kind: walk.Dir}) {
		s.leaveOut(&s.links, prefix+link.Path)
	}
}

func (s *survey) add(path string, count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = append(s.found, hit{path, count})
}

func (s *survey) show(path string) string { return tool.ShowPath(s.ws.Rel(path)) }
