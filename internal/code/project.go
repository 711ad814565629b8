// Package code answers questions about a project from a local index: where something is, who uses
// it and what depends on it. It knows nothing of models. docs/index.md describes it.
package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"lathe/internal/code/embed"
	"lathe/internal/code/index"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// Options describes a project.
type Options struct {
	Root  string // absolute, with links resolved
	Cache string // a folder for this project's index alone
	// Encodings, if set, says which files are not UTF-8.
	Encodings *textfile.Encodings
	// Hidden, if set, reports whether a file must stay out of every result.
	Hidden func(abs string) bool
	// Progress, if set, is called as files are indexed, from several goroutines.
	Progress func(done, total int)
	// Patience, if set, is for a lasting process: while the index is cold, a question parses only what it
	// needs and the build goes on in the background. One that needs every file waits this long for it.
	Patience time.Duration
}

// Project is safe for use by several goroutines.
type Project struct {
	Options
	background context.Context
	// Close stops any indexing in the background.
	Close func()

	mu      sync.Mutex
	warming chan struct{} // closed when the build in the background ends; nil if there is none
	index   *index.Index
	model   fs.FileInfo // of the model that index uses
}

// Open touches nothing on disk, so it costs nothing at start-up.
func Open(o Options) *Project {
	p := &Project{Options: o}
	p.background, p.Close = context.WithCancel(context.Background()) //nolint:gosec // cancelled by Close
	return p
}

// Discard closes the project and deletes its index.
func (p *Project) Discard() {
	p.Close()
	p.current().Delete()
}

func (p *Project) modelPath() string { return filepath.Join(p.Cache, "model") }

// current returns the index, with the model that `lathe index --semantic` last chose.
func (p *Project) current() *index.Index {
	p.mu.Lock()
	defer p.mu.Unlock()
	info, _ := os.Stat(p.modelPath())
	if p.index == nil || (info != nil || p.model != nil) && !os.SameFile(info, p.model) {
		p.index = &index.Index{Root: p.Root, Dir: p.Cache, Encodings: p.Encodings, Hidden: p.Hidden, Progress: p.Progress}
		p.model = info
		context.AfterFunc(p.background, p.index.Close)
		if info != nil {
			p.index.Model, _ = embed.Open(p.modelPath()) // without one, search is lexical; Index says so
		}
	}
	return p.index
}

// UseModel adds vectors to this project's searches, from a file that embed.Install wrote.
func (p *Project) UseModel(path string) error {
	if err := errors.Join(os.MkdirAll(p.Cache, 0o700), p.DropModel()); err != nil {
		return err
	}
	return os.Link(path, p.modelPath()) // few may make a symbolic link on Windows
}

// DropModel makes searches lexical again.
func (p *Project) DropModel() error {
	if err := os.Remove(p.modelPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Stats describes the index.
type Stats struct {
	Files    int   `json:"files"`
	Bytes    int64 `json:"bytes"`
	Parsed   int   `json:"parsed"`  // by this call
	Skipped  int   `json:"skipped"` // binary, minified or too large
	Semantic bool  `json:"semantic"`
}

// Index brings the whole index up to date, however long that takes.
func (p *Project) Index(ctx context.Context) (Stats, error) {
	ix := p.current()
	snap, err := ix.Recheck(ctx)
	if err == nil && !snap.Verify() {
		snap, err = ix.Refresh(ctx)
	}
	if err != nil {
		return Stats{}, err
	}
	stats := Stats{snap.Files, snap.Bytes, snap.Parsed, snap.Skipped, ix.Model != nil}
	if _, err := os.Lstat(p.modelPath()); err == nil && ix.Model == nil {
		return stats, errors.New("the embedding model is gone or damaged, so search is lexical; `lathe index --semantic` installs it again")
	} else if snap.Unsaved != nil {
		return stats, fmt.Errorf("the index cannot be saved, so every run will build it again: %w", snap.Unsaved)
	}
	return stats, nil
}

// Warm brings the index up to date in the background.
func (p *Project) Warm() { p.warm() }

// warm returns a channel that closes when the index is up to date. It then gives back the memory that
// the build took.
func (p *Project) warm() <-chan struct{} {
	ix := p.current()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warming != nil {
		return p.warming
	}
	done := make(chan struct{})
	p.warming = done
	go func() {
		snap, err := ix.Refresh(p.background) // the next question meets any error again
		p.mu.Lock()
		p.warming = nil
		p.mu.Unlock()
		close(done)
		if err == nil && snap.Parsed > 0 {
			runtime.GC() // the parsers' pooled arenas outlive one collection
			debug.FreeOSMemory()
		}
	}()
	return done
}

// view runs answer on the project as it is now. If the index proves damaged, it repairs it and
// runs answer again.
func (p *Project) view(ctx context.Context, r Request, answer func(*index.Snapshot) error) error {
	for range 8 {
		snap, err := p.snapshot(ctx, r)
		if err != nil {
			return err
		}
		err = answer(snap)
		if snap.Sketches+snap.Missing > 0 {
			p.Warm() // only now, so that it does not slow the answer
		}
		if !snap.Damaged() {
			return cmp.Or(ctx.Err(), err)
		}
		snap.Verify() // find all the damage at once
	}
	return fmt.Errorf("the index in %s keeps failing its checksums; the disk may be at fault", p.Cache)
}
