package git

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"lathe/internal/sys/filepath"
)

// Index remembers which files git tracks under one folder, for as long as git's index is unchanged.
// The zero value is ready, and is safe for use by several goroutines.
type Index struct {
	mu      sync.Mutex
	dir     string
	state   os.FileInfo
	tracked []string
}

// TrackedAt lists the tracked files that are at or below any of paths. All are relative to dir.
// Outside a repository, or with no git, there are none.
func (x *Index) TrackedAt(ctx context.Context, dir string, paths []string) (found []string) {
	if len(paths) == 0 {
		return nil
	}
	tracked := x.list(ctx, dir)
	for _, path := range paths {
		if _, ok := slices.BinarySearch(tracked, path); ok {
			found = append(found, path)
		}
		from, _ := slices.BinarySearch(tracked, path+"/")
		to, _ := slices.BinarySearch(tracked, path+"0") // '0' follows '/'
		found = append(found, tracked[from:to]...)
	}
	return found
}

func (x *Index) list(ctx context.Context, dir string) []string {
	repository, ok := Find(dir)
	if !ok {
		return nil
	}
	state, err := os.Stat(filepath.Join(repository.Dir, "index"))
	if err != nil {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	// Git replaces its index by rename, so any change makes it another file.
	if x.dir == dir && os.SameFile(state, x.state) && state.ModTime().Equal(x.state.ModTime()) {
		return x.tracked
	}
	tracked, err := Tracked(ctx, dir)
	if err != nil {
		return nil
	}
	// A file with a conflict is listed once for each side.
	x.dir = dir
	x.state = state
	x.tracked = slices.Compact(tracked)
	return x.tracked
}

// TrackedYetIgnored lists the tracked files under dir that git's own ignore rules match, relative to
// it and sorted. Git does not ignore them: a rule has no hold on a file that is committed.
func TrackedYetIgnored(ctx context.Context, dir string) ([]string, error) {
	out, err := Query(ctx, dir, Environ(), "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}
