package index

import (
	"context"
	"path"
	"slices"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/walk"
)

// committed follows the files that git tracks although its ignore rules match them. They belong to the
// project, but a walk does not come to them, and no watch covers an ignored folder.
type committed struct {
	git     git.Index
	tracked []string // at or below an ignored path
	paths   []string // those of tracked that git's own rules match: an .ignore file hides what is committed too
	files   []walk.Entry
	looked  time.Time
}

// update looks at the files again, given what a walk ignored, and reports whether any may have changed.
// NewRules says that the ignore rules may differ from those at the last call.
func (c *committed) update(ctx context.Context, root string, ignored []string, newRules bool) (changed bool) {
	tracked := c.git.TrackedAt(ctx, root, ignored)
	slices.Sort(tracked)
	if newRules || !slices.Equal(tracked, c.tracked) {
		c.tracked, c.paths = tracked, nil
		c.askGit(ctx, root)
	}
	now := time.Now()
	var files []walk.Entry
	for _, file := range c.paths {
		e, err := walk.Lstat(filepath.Join(root, file))
		if err == nil && e.Kind == walk.File && reachable(root, path.Dir(file)) {
			e.Path = file
			files = append(files, e)
		}
	}
	changed = !slices.Equal(files, c.files) || slices.ContainsFunc(files, func(e walk.Entry) bool { return !settled(e, c.looked) })
	c.files, c.looked = files, now
	return changed
}

func (c *committed) askGit(ctx context.Context, root string) {
	if len(c.tracked) == 0 {
		return
	}
	matched, err := git.TrackedYetIgnored(ctx, root)
	if err != nil {
		c.tracked = nil // they count as ignored, and the next query asks again
	}
	for _, file := range c.tracked {
		if _, ok := slices.BinarySearch(matched, file); ok {
			c.paths = append(c.paths, file)
		}
	}
}

func (c *committed) has(file string) bool {
	_, ok := slices.BinarySearch(c.paths, file)
	return ok
}

// reachable reports whether a walk with no ignore rules would enter a folder.
func reachable(root, folder string) bool {
	for ; folder != "."; folder = path.Dir(folder) {
		e, err := walk.Lstat(filepath.Join(root, folder))
		if err != nil || e.Kind != walk.Dir || foreign(path.Base(folder)) {
			return false
		}
	}
	return true
}
