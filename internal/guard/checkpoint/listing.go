package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/guard/survey"
	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/walk"
)

// listing is the latest walk of the tree. A stat of each known name, and a walk of
// only the folders that have changed, bring it up to date in half the time.
type listing struct {
	entries []entry
	at      time.Time
	// rules stands for the ignore rules that come from outside the tree.
	rules string
}

// list describes all of the area. The result is the caller's own. After a command it
// must be thorough: one that writes through a new hard link leaves no event behind.
func (a *area) list(ctx context.Context, thorough bool) ([]entry, error) {
	now := time.Now()
	if rules := walk.TopRules(a.root); rules != a.listed.rules {
		a.listed = listing{rules: rules}
	}
	known := &snapshot{entries: a.listed.entries}
	suspect := a.suspects(known.entries)
	if thorough {
		suspect = nil
	}
	stale, sameRules := a.restat(known, suspect)
	var entries []entry
	var err error
	if sameRules {
		entries, err = a.walk(ctx, known, stale)
	}
	newRules := func(e entry) bool { return holdsRules(e.Path) && known.find(e.Path) == nil }
	if !sameRules || len(known.entries) > 0 && slices.ContainsFunc(entries, newRules) {
		entries, err = a.walk(ctx, &snapshot{}, nil)
	}
	a.lookout.noteNew(known, entries)
	a.listed.entries, a.listed.at = entries, now
	return slices.Clone(entries), err
}

func holdsRules(path string) bool {
	return strings.HasSuffix(path, ".gitignore") || strings.HasSuffix(path, ".ignore")
}

// restat updates the known entries, or only the suspect ones, in place. It gives the folders that may hold other
// names now, with all above them, and says whether the known ignore files are unchanged.
func (a *area) restat(known *snapshot, suspect func(*entry) bool) (stale map[string]bool, sameRules bool) {
	root, err := os.Open(a.root)
	if err != nil {
		return nil, false
	}
	defer func() { _ = root.Close() }()
	stale, sameRules = map[string]bool{}, true
	var mu sync.Mutex
	update := func(e *entry) {
		now, err := walk.LstatIn(root, e.Path)
		gone := err != nil || now.Kind != e.Kind
		changed := gone || now.Info != e.Info || !survey.Settled(e.Info, a.listed.at)
		e.Info, e.Linked = now.Info, now.Linked
		if !changed {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		sameRules = sameRules && !holdsRules(e.Path)
		for dir := e.Path; (gone || e.Kind == walk.Dir) && dir != "."; dir = filepath.Dir(dir) {
			stale[dir] = true
		}
	}
	var workers sync.WaitGroup
	for part := range slices.Chunk(known.entries, len(known.entries)/runtime.GOMAXPROCS(0)+256) {
		workers.Go(func() {
			for i := range part {
				if suspect == nil || suspect(&part[i]) {
					update(&part[i])
				}
			}
		})
	}
	workers.Wait()
	return stale, sameRules
}

// walk lists the area. It takes from known the folders that are not stale, with all that is in them.
func (a *area) walk(ctx context.Context, known *snapshot, stale map[string]bool) ([]entry, error) {
	var mu sync.Mutex
	var runs [][]entry
	reuse := func(e walk.Entry) bool {
		was := known.find(e.Path)
		if e.Kind != walk.Dir || stale[e.Path] || was == nil || was.Kind != walk.Dir || was.gap != covered || was.Ignored != e.Ignored {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		runs = append(runs, []entry{*was}, known.below(e.Path))
		return true
	}
	most := a.store.Limits.Files
	entries, err := a.read(ctx, "", walk.Options{NoIgnore: a.isGit, MaxFiles: most, Skip: reuse})
	for i := range entries {
		if e := &entries[i]; err == nil && e.Ignored && e.Kind == walk.Dir && e.gap == covered {
			var inside []entry
			inside, err = a.readIgnored(ctx, e)
			runs = append(runs, inside)
		}
	}
	entries = interleave(entries, runs)
	if errors.Is(err, walk.ErrTooMany) || len(entries) > most && countFiles(entries) > most {
		return nil, fmt.Errorf("%s has over %d files: %w", a.root, most, walk.ErrTooMany)
	} else if err != nil {
		return nil, err
	}
	return entries, nil
}

// readIgnored lists an ignored folder, or marks it as one that cannot be.
func (a *area) readIgnored(ctx context.Context, dir *entry) ([]entry, error) {
	inside, err := a.read(ctx, dir.Path+"/", walk.Options{NoIgnore: true, MaxFiles: a.store.Limits.IgnoredFiles})
	switch {
	case errors.Is(err, walk.ErrTooMany):
		dir.gap = unlisted
	case err != nil:
		dir.gap = unreadable
	default:
		return inside, nil
	}
	return nil, ctx.Err()
}

// read walks the area, or an ignored folder in it, whose path and a slash are then the prefix.
func (a *area) read(ctx context.Context, prefix string, options walk.Options) ([]entry, error) {
	var mu sync.Mutex
	var entries []entry
	closed := map[string]bool{}
	reuse := options.Skip
	options.Stat = true
	options.Dirs = true
	options.Ignored = true
	options.Git = true
	options.Unreadable = func(path string, _ error) {
		mu.Lock()
		defer mu.Unlock()
		closed[prefix+path] = true
	}
	options.Skip = func(e walk.Entry) bool {
		if e.Kind != walk.Dir {
			return false
		}
		e.Path, e.Ignored = prefix+e.Path, e.Ignored || prefix != ""
		if slices.Contains(a.store.own, a.absolute(e.Path)) {
			return true
		}
		why := a.passOver(e)
		if why == covered {
			return reuse != nil && reuse(e)
		}
		if found, err := walk.Lstat(a.absolute(e.Path)); err == nil {
			e.Info = found.Info
			mu.Lock()
			defer mu.Unlock()
			entries = append(entries, entry{Entry: e, gap: why})
		}
		return true
	}
	found, err := walk.List(ctx, a.absolute(prefix), options)
	for _, e := range found {
		e.Path, e.Ignored = prefix+e.Path, e.Ignored || prefix != ""
		listed := entry{Entry: e}
		if closed[e.Path] {
			listed.gap = unreadable
		} else if e.Ignored && e.Kind == walk.File && derived.FileByName(e.Path) {
			listed.gap = rebuilt
		}
		entries = append(entries, listed)
	}
	slices.SortFunc(entries, byPath)
	return entries, err
}

// passOver says why a folder is not entered, if it is not.
func (a *area) passOver(dir walk.Entry) gap {
	switch {
	case filepath.Base(dir.Path) == ".git", a.isGit && strings.HasSuffix(dir.Path, "objects/pack"):
		return repository
	case dir.Ignored && derived.Folder(a.absolute(dir.Path)) != derived.None:
		return rebuilt
	}
	return covered
}

func byPath(a, b entry) int { return strings.Compare(a.Path, b.Path) }

// interleave adds runs to sorted entries. Each run is sorted, and no other path falls within it.
func interleave(entries []entry, runs [][]entry) []entry {
	runs = slices.DeleteFunc(runs, func(run []entry) bool { return len(run) == 0 })
	if len(runs) == 0 {
		return entries
	}
	for i := range entries {
		runs = append(runs, entries[i:i+1])
	}
	slices.SortFunc(runs, func(a, b []entry) int { return strings.Compare(a[0].Path, b[0].Path) })
	return slices.Concat(runs...)
}

func countFiles(entries []entry) (n int) {
	for i := range entries {
		if entries[i].Kind != walk.Dir && !entries[i].Ignored {
			n++
		}
	}
	return n
}

// including adds the extra paths to entries, wherever they lie.
func (a *area) including(entries []entry, extra []string) []entry {
	listed := &snapshot{entries: entries}
	var added []entry
	for _, path := range extra {
		if known := listed.find(path); known != nil {
			if known.gap == rebuilt && known.Kind != walk.Dir {
				known.gap = covered
			}
		} else if e, err := a.lstat(path); err == nil {
			// In a tree, a folder that the walk missed is inside one that it passed over.
			added = append(added, entry{Entry: e})
			if len(entries) > 0 && e.Kind == walk.Dir && path != "." {
				added[len(added)-1].gap = rebuilt
			}
		}
	}
	if len(added) > 0 {
		entries = append(entries, added...)
		slices.SortFunc(entries, byPath)
	}
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.Path == b.Path })
}

// passedOver lists the ignored places that have no copy, in which git may track files all the same.
func (a *area) passedOver(entries []entry) (ignored []string) {
	for i := range entries {
		if e := &entries[i]; !a.isGit && (e.gap == rebuilt || e.gap == unlisted) {
			ignored = append(ignored, e.Path)
		}
	}
	return ignored
}
