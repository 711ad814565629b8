package watch

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"sync"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/walk"
)

const (
	// maxAge bounds how long a change can hide that makes no event: one through a mapping that is still
	// open, or through a hard link that was made outside the tree after the last walk.
	maxAge = time.Minute
	// maxNew is the most new files whose ignore rules are worked out one by one.
	maxNew = 64
)

// Listing keeps the result of a walk up to date. It is for one goroutine.
type Listing struct {
	// Entries are by path. They have their Info, and include folders and what is ignored.
	Entries    map[string]walk.Entry
	Unreadable []string // folders
	Walks      int      // how often the tree has been walked

	watcher *Watcher
	options walk.Options
	mark    Mark
	walked  time.Time
	rules   string
	inode   uint64   // of the root
	linked  []string // files with other names, under which a write makes no event here
}

// NewListing returns an empty listing of the watcher's tree. Of the options, it takes Skip and MaxFiles.
func NewListing(watcher *Watcher, options walk.Options) *Listing {
	return &Listing{watcher: watcher, options: walk.Options{Stat: true, Dirs: true, Ignored: true, Skip: options.Skip, MaxFiles: options.MaxFiles}}
}

// Update makes the listing what a walk would give now, and reports whether it may differ from before.
func (l *Listing) Update(ctx context.Context) (changed bool, err error) {
	paths, next, sure := l.watcher.Since(l.mark)
	root, err := walk.Lstat(l.watcher.root)
	if err != nil {
		return true, err
	}
	rules := walk.TopRules(l.watcher.root)
	if sure && rules == l.rules && root.Inode == l.inode && time.Since(l.walked) < maxAge {
		changed, sure = l.patch(paths)
		if sure {
			l.mark = next
			return changed, nil
		}
	}
	l.mark = 0
	l.rules = rules
	l.inode = root.Inode
	l.walked = time.Now()
	if err := l.walk(ctx); err != nil {
		return true, err
	}
	l.mark = next
	return true, nil
}

func (l *Listing) walk(ctx context.Context) error {
	var mu sync.Mutex
	l.Entries = make(map[string]walk.Entry, len(l.Entries))
	l.Unreadable = nil
	l.linked = nil
	l.Walks++
	options := l.options
	options.Unreadable = func(path string, _ error) {
		mu.Lock()
		defer mu.Unlock()
		l.Unreadable = append(l.Unreadable, path)
	}
	l.watcher.Add("")
	return walk.Walk(ctx, l.watcher.root, options, func(e walk.Entry) error {
		if e.Kind == walk.Dir && !e.Ignored {
			l.watcher.Add(e.Path)
		}
		mu.Lock()
		defer mu.Unlock()
		l.Entries[e.Path] = e
		if e.Linked {
			l.linked = append(l.linked, e.Path)
		}
		return nil
	})
}

// patch looks at the given files again. It is not sure if one of them may change which others are listed.
func (l *Listing) patch(paths []string) (changed, sure bool) {
	for _, file := range l.linked {
		if e, err := walk.Lstat(filepath.Join(l.watcher.root, file)); err != nil || e.Info != l.Entries[file].Info {
			return true, false
		}
	}
	seen, added := map[string]bool{}, 0
	for _, file := range paths {
		if name := path.Base(file); name == ".gitignore" || name == ".ignore" || name == ".git" {
			return true, false
		}
		folder, listed := l.Entries[path.Dir(file)]
		if seen[file] || path.Dir(file) != "." && (!listed || folder.Ignored) {
			continue // a watch may outlive its folder's place in the listing
		}
		seen[file] = true
		old, known := l.Entries[file]
		e, err := walk.Lstat(filepath.Join(l.watcher.root, file))
		e.Path, e.Ignored = file, old.Ignored
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && l.options.Skip != nil && l.options.Skip(e):
			delete(l.Entries, file)
			changed = changed || known
			continue
		case err != nil || e.Kind == walk.Dir || e.Linked || !known && added == maxNew:
			return true, false
		case !known:
			e.Ignored = walk.IsIgnored(l.watcher.root, file, false)
			added++
		}
		// Two writes in one tick of the clock may leave the same Info, so an event alone is a change.
		l.Entries[file], changed = e, changed || !known || !e.Ignored
	}
	return changed, true
}
