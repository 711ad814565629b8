package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
)

// circumstances are what bears on whose a step's changes are.
type circumstances struct {
	// doubt says why a change that the call did not name may be someone else's.
	doubt string
	// late marks a step that is recorded only after lathe was killed, or the disk was full.
	late    bool
	lingers bool
}

// comparison is how an area differs from a part's snapshot.
type comparison struct {
	*part
	changes []change
	// uncovered describes, by path, the changes that cannot be restored.
	uncovered map[string]string
	// vanished holds, by inode, what the snapshot has no copy of and is gone now.
	vanished map[uint64]*entry
	bySize   map[int64][]*entry
	// arrivals are the folders that were moved from such a place.
	arrivals []string
	// respelled are the paths of the snapshot that were renamed only in case.
	respelled map[string]bool
}

// record compares the area with the snapshot, and adds what differs to the history.
func (p *part) record(ctx context.Context, c circumstances) error {
	found, err := p.compare(ctx)
	if err != nil {
		return err
	}
	r := record{Kind: stepRecord, Origin: p.header.Origin, Began: p.header.Began, Head: p.header.Head, Named: !p.whole, Interrupted: c.late}
	if p.area.isGit {
		r.Git = found.judgeGit(ctx)
	}
	found.attribute(c)
	r.Changes, p.recorded = found.changes, found.changes
	for _, what := range found.uncovered {
		r.Uncovered = append(r.Uncovered, what)
	}
	slices.Sort(r.Uncovered)
	if len(r.Changes)+len(r.Uncovered) == 0 {
		return nil
	}
	for i := range p.before.entries {
		if e := &p.before.entries[i]; e.gap == unlisted && !p.header.Sealed && len(r.Unseen) < 8 {
			r.Unseen = append(r.Unseen, p.area.show(e.Path)+"/")
		}
	}
	stored, err := p.keepOriginals(r.Changes)
	if err != nil {
		return err
	}
	return p.area.store.append(r, stored)
}

// keepOriginals moves the old content of each change into the history.
func (p *part) keepOriginals(changes []change) (stored int64, err error) {
	for _, c := range changes {
		if c.Before.Kind != file && c.Before.Kind != link {
			continue
		}
		content, err := p.before.content(p.before.find(string(c.Path)))
		if err != nil {
			return stored, err
		}
		size, err := p.area.store.keep(c.Before, content)
		if err != nil {
			return stored, err
		}
		stored += size
	}
	return stored, nil
}

func (p *part) compare(ctx context.Context) (*comparison, error) {
	c := &comparison{part: p, uncovered: map[string]string{}}
	var after []entry
	if p.whole {
		var err error
		after, err = p.area.list(ctx, true)
		switch {
		case errors.Is(err, walk.ErrTooMany): // what was there before can still be restored
			c.uncover(".", "filled with new files", "too many to follow")
		case err != nil && !errors.Is(err, os.ErrNotExist):
			return nil, err
		}
	}
	if p.header.Sealed {
		after = p.withGrownFolders(ctx, after)
	}
	after = p.area.including(after, plain(p.header.Extra))
	c.respelled = p.area.respelled(p.before.entries, after)
	pairs(p.before.entries, after, c.visit)
	c.findMoves()
	for path, was := range p.header.Watched {
		if stamp(string(path)) == was {
			continue
		}
		why := "outside the working folders"
		if paths.Within(string(path), p.area.root) {
			why = repository.String()
		}
		rel, _ := filepath.Rel(p.area.root, string(path))
		c.uncover(rel, "changed", why)
	}
	return c, nil
}

// withGrownFolders lists the ignored folders that the step itself has filled past the limit.
func (p *part) withGrownFolders(ctx context.Context, after []entry) []entry {
	var runs [][]entry
	for i := range after {
		dir := &after[i]
		if dir.gap != unlisted {
			continue
		}
		if was := p.before.find(dir.Path); was != nil && was.gap != covered {
			continue
		}
		if inside, err := p.area.read(ctx, dir.Path+"/", walk.Options{NoIgnore: true, MaxFiles: p.area.store.Limits.Files}); err == nil {
			dir.gap = covered
			runs = append(runs, inside)
		}
	}
	return interleave(after, runs)
}

func (c *comparison) uncover(path, what string, why any) {
	c.uncovered[path] = fmt.Sprintf("%s was %s (%v)", c.area.show(path), what, why)
}

// visit deals with one path. Either entry may be nil.
func (c *comparison) visit(was, now *entry) {
	if was != nil && c.respelled[was.Path] {
		now = nil
	}
	switch {
	case was == nil:
		c.appeared(now)
	case was.gap == rebuilt:
		if now != nil && now.Kind != was.Kind && now.gap == covered {
			c.appeared(now)
		}
	case was.gap == covered:
		if now == nil || was.racy || was.Info != now.Info {
			c.check(was.Path, was)
		}
	case now == nil:
		if _, err := c.lstat(was.Path); err != nil && c.uncovered[was.Path] == "" {
			c.uncover(was.Path, "deleted", was.gap)
		}
	case was.Inode != now.Inode || was.Info != now.Info && was.gap != repository:
		c.uncover(was.Path, "changed", was.gap)
	}
}

func (c *comparison) appeared(now *entry) {
	within := func(dir string) bool { return paths.Within(now.Path, dir) }
	if now.gap == rebuilt || c.wasUnseen(now.Path) || slices.ContainsFunc(c.arrivals, within) {
		return
	}
	if origin := c.origin(now.Entry); origin != nil && origin.gap != huge && origin.gap != repository {
		// Undo could not put it back, so to delete it as new would lose it.
		c.arrivals = append(c.arrivals, now.Path)
		c.uncover(origin.Path, "moved to "+c.area.show(now.Path), "it is left there")
	} else if now.Kind == walk.Dir && now.gap != covered && now.gap != repository {
		c.uncover(now.Path, "created", now.gap)
	} else {
		c.check(now.Path, nil)
	}
}

// check adds a change if the path's content differs from the snapshot's.
func (c *comparison) check(path string, was *entry) {
	now := c.observe(path)
	found := change{Root: c.area.name(), Path: name(path), After: now}
	if was != nil {
		content, err := c.before.content(was)
		if err != nil {
			c.area.last = nil
			removePack(c.before.pack.file.Name())
			c.uncover(path, "perhaps changed", err)
			return
		}
		found.Before = stateOf(was.Entry, content)
	}
	if !found.Before.same(now) {
		c.changes = append(c.changes, found)
	}
}

// wasUnseen reports whether a path that the snapshot lacks may have existed all
// the same, in a folder that was not entered. A call that edits .gitignore
// brings such files into view, and undo must not delete them as new.
func (c *comparison) wasUnseen(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if e := c.before.find(dir); e != nil {
			return e.Kind == walk.Dir && e.gap != covered && !slices.Contains(c.header.Extra, name(path))
		}
	}
	return false
}

// pairs visits each path of two sorted lists, with nil for a list that lacks it.
func pairs(before, after []entry, visit func(was, now *entry)) {
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].Path < after[0].Path:
			visit(&before[0], nil)
			before = before[1:]
		case len(before) == 0 || after[0].Path < before[0].Path:
			visit(nil, &after[0])
			after = after[1:]
		default:
			visit(&before[0], &after[0])
			before, after = before[1:], after[1:]
		}
	}
}
