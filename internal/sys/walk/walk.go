// Package walk lists a project's files. The search tools, the index and the checkpoints all use it,
// so they agree on which files a project has.
//
// It honours .gitignore and .ignore files at every level, those of parent folders up to the top of
// the repository, .git/info/exclude and git's global excludes, with or without a repository. It
// skips .git and never follows a symbolic link below the root.
package walk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"lathe/internal/sys/filepath"
)

// Kind says what a name in a folder stands for.
type Kind uint8

// The kinds of entry. Special covers FIFOs, sockets and devices, which may block when opened.
const (
	File Kind = iota
	Dir
	Symlink
	Special
)

// Entry is one name below the root.
type Entry struct {
	Path    string // relative to the root, with forward slashes
	Kind    Kind
	Ignored bool // only with Options.Ignored
	Linked  bool // a file that has other hard links; only with Options.Stat
	Info         // only with Options.Stat
}

// Info is what lstat says of an entry. Equal values mean an unchanged file, unless it changed within
// one tick of the file system's clock.
type Info struct {
	Size         int64
	Mtime, Ctime int64 // Unix nanoseconds
	Inode        uint64
	Mode         fs.FileMode // permission bits
}

// Options adjusts a walk. The zero value reports every entry that is neither a folder nor ignored.
type Options struct {
	Stat     bool // fill in Entry.Info
	Dirs     bool // report folders too, each before its contents
	Ignored  bool // report ignored entries, marked so; an ignored folder is reported but not entered
	NoIgnore bool // apply no ignore rules; .git is still skipped
	Git      bool // count each .git as ignored, in place of skipping it
	MaxFiles int  // stop with ErrTooMany past this many entries other than folders; 0 is no limit

	// Skip drops an entry, and all below it, when it returns true. Info is not yet filled in.
	Skip func(Entry) bool
	// Unreadable is told of each folder that could not be listed. The walk goes on without it.
	Unreadable func(path string, err error)
}

// ErrTooMany ends a walk that passes Options.MaxFiles.
var ErrTooMany = errors.New("too many files")

// Walk calls visit for each entry below the folder root, in no fixed order. It calls visit and the
// functions in opts from several goroutines at once. An error from visit ends the walk and is
// returned, except fs.SkipAll, which ends it quietly.
func Walk(ctx context.Context, root string, opts Options, visit func(Entry) error) error {
	return run(ctx, root, opts, func() func(Entry) error { return visit })
}

// List returns the entries below the folder root, sorted by path. With an error it also returns what
// it had found so far.
func List(ctx context.Context, root string, opts Options) ([]Entry, error) {
	var parts []*[]Entry
	err := run(ctx, root, opts, func() func(Entry) error {
		part := new([]Entry)
		parts = append(parts, part)
		return func(e Entry) error {
			*part = append(*part, e)
			return nil
		}
	})
	var all []Entry
	for _, part := range parts {
		all = append(all, *part...)
	}
	slices.SortFunc(all, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return all, err
}

// Lstat describes one path as a walk would. The entry's Path is path as given.
func Lstat(path string) (Entry, error) {
	e := Entry{Path: path}
	if err := e.lstat(); err != nil {
		return e, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return e, nil
}

// LstatIn is Lstat for a path in an open folder, which spares the kernel finding that folder again.
func LstatIn(dir *os.File, path string) (Entry, error) {
	e := Entry{Path: path}
	if err := e.lstatIn(dir); err != nil {
		return e, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return e, nil
}

// folder is a folder waiting to be read.
type folder struct {
	prefix string // its path and a slash; empty for the root
	rules  *rules
}

type walker struct {
	Options
	root  string // absolute, ending in a slash
	files atomic.Int64

	mu      sync.Mutex
	wake    sync.Cond
	waiting []folder
	busy    int
	err     error
}

// run walks with one goroutine for each processor, and gives each its own visitor.
func run(ctx context.Context, root string, opts Options, newVisitor func() func(Entry) error) error {
	root, err := realPath(root)
	if err != nil {
		return err
	}
	w := &walker{Options: opts, root: withSlash(root), waiting: []folder{{}}}
	w.wake.L = &w.mu
	if !opts.NoIgnore {
		w.waiting[0].rules = inherited(root)
	}
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 12) {
		r := &reader{walker: w, visit: newVisitor(), buf: make([]byte, 32<<10)}
		group.Go(func() { r.work(ctx) })
	}
	group.Wait()
	if errors.Is(w.err, fs.SkipAll) {
		return nil
	}
	return w.err
}

// reader is one goroutine of a walk, with its buffers.
type reader struct {
	*walker
	visit   func(Entry) error
	buf     []byte
	entries []Entry
	below   []folder
}

func (r *reader) work(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		for len(r.waiting) == 0 && r.busy > 0 && r.err == nil {
			r.wake.Wait()
		}
		if len(r.waiting) == 0 || r.err != nil {
			return
		}
		next := r.waiting[len(r.waiting)-1]
		r.waiting = r.waiting[:len(r.waiting)-1]
		r.busy++
		r.mu.Unlock()

		r.below = r.below[:0]
		err := r.read(ctx, next)

		r.mu.Lock()
		r.busy--
		r.waiting = append(r.waiting, r.below...)
		if r.err == nil {
			r.err = err
		}
		r.wake.Broadcast()
	}
}

// read visits the entries of one folder and leaves its subfolders in r.below.
func (r *reader) read(ctx context.Context, f folder) error {
	abs := r.root + f.prefix
	dir, err := open(abs)
	if err == nil {
		defer dir.close()
		r.entries, err = dir.list(f.prefix, r.buf, r.entries[:0])
	}
	if err != nil {
		if f.prefix == "" {
			return &fs.PathError{Op: "open", Path: filepath.Clean(abs), Err: err}
		}
		if r.Unreadable != nil && !errors.Is(err, fs.ErrNotExist) {
			r.Unreadable(strings.TrimSuffix(f.prefix, "/"), err)
		}
		return nil
	}
	if !r.NoIgnore {
		f.rules = f.rules.enter(abs, f.prefix, func(name string) bool {
			return slices.ContainsFunc(r.entries, func(e Entry) bool { return e.Path[len(f.prefix):] == name })
		})
	}
	for _, e := range r.entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := e.Path[len(f.prefix):]
		if name == ".git" && !r.Git {
			continue
		}
		e.Ignored = name == ".git" || f.rules.ignores(e.Path, name, e.Kind == Dir)
		if e.Ignored && !r.Ignored || r.Skip != nil && r.Skip(e) {
			continue
		}
		if e.Kind == Dir && !e.Ignored {
			r.below = append(r.below, folder{e.Path + "/", f.rules})
			if !r.Dirs {
				continue
			}
		} else if r.MaxFiles > 0 && !e.Ignored && r.files.Add(1) > int64(r.MaxFiles) {
			return ErrTooMany
		}
		if r.Stat && dir.describe(&e, name) != nil {
			continue // removed since it was listed
		}
		if err := r.visit(e); err != nil {
			return err
		}
	}
	return nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }
