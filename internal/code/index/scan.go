package index

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
	"lathe/internal/sys/watch"
)

// tree is where an Index learns of the project's files. The first query walks them. A process that asks
// again is taken to be a lasting one, and watches them from then on.
type tree struct {
	mu      sync.Mutex
	asked   bool
	watcher *watch.Watcher
	listing *watch.Listing
	age     int // grows whenever the files may have changed

	committed committed
	ignored   []string // of the listing
}

func (t *tree) willLast() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asked = true
}

func (ix *Index) walkOptions() walk.Options {
	cache := strings.TrimPrefix(filepath.Dir(ix.Dir), ix.Root+"/")
	skip := func(e walk.Entry) bool {
		return e.Kind == walk.Dir && (e.Path == cache || foreign(filepath.Base(e.Path))) || e.Kind == walk.Special
	}
	return walk.Options{Stat: true, Ignored: true, MaxFiles: ix.limit(), Skip: skip}
}

// age returns a number that stays the same only while the project's files do.
func (ix *Index) age(ctx context.Context) (int, error) {
	t := &ix.tree
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.asked && t.watcher == nil {
		t.watcher = watch.New(ix.Root)
		t.listing = watch.NewListing(t.watcher, ix.walkOptions())
	}
	t.asked = true
	if t.watcher == nil || !t.watcher.Working() {
		t.listing = nil
	}
	changed, err := true, error(nil)
	if t.listing != nil {
		changed, err = t.update(ctx, ix.Root)
	}
	if changed {
		t.age++
	}
	return t.age, ix.explain(err)
}

// update brings the listing and the committed files up to date, and reports whether any may have changed.
func (t *tree) update(ctx context.Context, root string) (bool, error) {
	walks := t.listing.Walks
	changed, err := t.listing.Update(ctx)
	if changed {
		t.ignored = nil
		for _, e := range t.listing.Entries {
			if e.Ignored {
				t.ignored = append(t.ignored, e.Path)
			}
		}
	}
	committedChanged := t.committed.update(ctx, root, t.ignored, t.listing.Walks != walks)
	return changed || committedChanged, err
}

// eachFile visits the files as they were at the last call of age or later, from several goroutines.
func (ix *Index) eachFile(ctx context.Context, visit func(walk.Entry), unreadable func(folder string)) error {
	t := &ix.tree
	t.mu.Lock()
	defer t.mu.Unlock()
	var mu sync.Mutex
	var ignored []walk.Entry
	var ignoredPaths []string
	sift := func(e walk.Entry) error {
		if e.Ignored {
			mu.Lock()
			defer mu.Unlock()
			ignored = append(ignored, e)
			ignoredPaths = append(ignoredPaths, e.Path)
		} else if e.Kind != walk.Dir {
			visit(e)
		}
		return nil
	}
	if t.listing == nil {
		options := ix.walkOptions()
		options.Unreadable = func(folder string, _ error) { unreadable(folder) }
		if err := walk.Walk(ctx, ix.Root, options, sift); err != nil {
			return ix.explain(err)
		}
		t.committed.update(ctx, ix.Root, ignoredPaths, true)
	} else {
		for _, e := range t.listing.Entries {
			_ = sift(e) // it never fails
		}
		for _, folder := range t.listing.Unreadable {
			unreadable(folder)
		}
	}
	for _, e := range ignored {
		if e.Kind != walk.File || !t.committed.has(e.Path) {
			visit(e)
		}
	}
	for _, e := range t.committed.files {
		visit(e)
	}
	return ctx.Err()
}

// Close stops watching the project. Later queries walk it.
func (ix *Index) Close() {
	ix.tree.mu.Lock()
	defer ix.tree.mu.Unlock()
	if ix.tree.watcher != nil {
		ix.tree.watcher.Close()
	}
}

func (ix *Index) explain(err error) error {
	if errors.Is(err, walk.ErrTooMany) {
		return fmt.Errorf("%s has more than %d files, the limit for an index here; start in a project's own folder, or list what to leave out in a .ignore file", ix.Root, ix.limit())
	}
	return err
}

// scan matches segments, oldest first, against the project's files.
func (ix *Index) scan(ctx context.Context, segments []*segment) (*Snapshot, []change, error) {
	snap := &Snapshot{index: ix}
	snap.Above = ix.above()
	for _, s := range segments {
		snap.attach(s)
	}
	// An open-addressed table from version to row. Of two equal rows, the newer one stays.
	slots := make([]FileID, 2<<bits.Len(uint(len(snap.versions))))
	find := func(version uint64) *FileID {
		for i := int(version >> 40); ; i++ {
			if slot := &slots[i&(len(slots)-1)]; *slot == 0 || snap.versions[*slot-1] == version {
				return slot
			}
		}
	}
	for id, version := range snap.versions {
		*find(version) = FileID(id + 1)
	}

	var mu sync.Mutex
	var changes []change
	visit := func(e walk.Entry) {
		if id := *find(versionOf(e)); id != 0 && !e.Ignored {
			snap.live[id-1] = true
			return
		}
		if e.Kind == walk.Symlink && !ix.leadsOut(e.Path) {
			return
		}
		hidden := ix.hidden(e.Path)
		mu.Lock()
		defer mu.Unlock()
		switch {
		case hidden:
			snap.Withheld = append(snap.Withheld, e.Path)
		case e.Kind == walk.Dir:
			snap.Ignored = append(snap.Ignored, e.Path+"/")
		case e.Ignored:
			snap.Ignored = append(snap.Ignored, e.Path)
		case e.Kind == walk.Symlink:
			snap.Links = append(snap.Links, e.Path)
		default:
			changes = append(changes, change{e, None})
		}
	}
	unreadable := func(folder string) {
		mu.Lock()
		defer mu.Unlock()
		snap.Unreadable = append(snap.Unreadable, folder+"/")
	}
	if err := ix.eachFile(ctx, visit, unreadable); err != nil {
		return nil, nil, err
	}
	// Neighbours are read together, and a segment's rows are then nearly in the order that All wants.
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(a.Path, b.Path) })
	snap.count()
	return snap, changes, nil
}

// leadsOut reports whether a link's target is outside the project, and so is not met under its own name.
func (ix *Index) leadsOut(link string) bool {
	target, err := filepath.EvalSymlinks(filepath.Join(ix.Root, link))
	return err == nil && !strings.HasPrefix(target+"/", strings.TrimSuffix(ix.Root, "/")+"/")
}

// above gives the way up to the top of the repository that the project is a part of, or "". A repository
// in the home folder keeps settings, and does not make one project of all below it.
func (ix *Index) above() string {
	repository, ok := git.Find(ix.Root)
	if !ok || repository.Top == ix.Root || repository.Top == paths.Home() {
		return ""
	}
	way, _ := filepath.Rel(ix.Root, repository.Top) // both are absolute
	return way + "/"
}

func (ix *Index) limit() int {
	if paths.Within(paths.Home(), ix.Root) {
		return MaxHomeFiles
	}
	return MaxFiles
}

// foreign names the folders that tools fill, for projects that have no ignore file to say so.
func foreign(name string) bool {
	return derived.ByName(name) != derived.None || name == ".hg" || name == ".svn" || name == ".jj"
}
