package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// Diff is what some calls did to one file or link, taken together.
type Diff struct {
	// Path is absolute.
	Path             string
	Created, Deleted bool
	// IsLink says that either side is a link, whose content is its target.
	IsLink           bool
	OldMode, NewMode fs.FileMode

	area *area
	at   location
	span *span
	// origin is that of the last of the calls.
	origin Origin
}

// Selection picks calls by their origin.
type Selection func(Origin) bool

// History is the calls' changes that are in effect at one moment.
type History struct {
	store *Store
	steps []record
	// all has the undos and redos too, and the steps that they took back.
	all []record
}

// History reads the journal.
func (s *Store) History(ctx context.Context) (*History, error) {
	h := &History{store: s}
	err := s.locked(func() (err error) {
		h.all, _, err = s.settledRecords(ctx)
		return err
	})
	h.steps, _ = inEffect(h.all)
	return h, err
}

// Origins lists the selected calls that changed files, oldest first.
func (h *History) Origins(selection Selection) (origins []Origin) {
	for _, r := range h.steps {
		if selection(r.Origin) && r.Git == "" && len(r.Changes) > 0 {
			origins = append(origins, r.Origin)
		}
	}
	return slices.Compact(origins)
}

// Diffs gives what the selected calls changed, sorted by path. Folders and git's own data are left out.
func (h *History) Diffs(selection Selection) []Diff {
	h.store.mu.Lock()
	defer h.store.mu.Unlock()
	return h.store.diffs(selected(h.steps, selection))
}

func selected(steps []record, selection Selection) []record {
	return slices.DeleteFunc(slices.Clone(steps), func(r record) bool { return !selection(r.Origin) })
}

func (s *Store) diffs(records []record) (diffs []Diff) {
	records = slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.Git != "" })
	for at, sp := range spansOf(records) {
		wasThere := sp.first.isLeaf()
		isThere := sp.last.isLeaf()
		if sp.first.same(sp.last) || !wasThere && !isThere {
			continue
		}
		a := s.area(string(at.root))
		diffs = append(diffs, Diff{
			Path: a.absolute(string(at.path)), Created: !wasThere, Deleted: !isThere,
			IsLink: sp.first.Kind == link || sp.last.Kind == link, OldMode: sp.first.Mode, NewMode: sp.last.Mode,
			area: a, at: at, span: sp, origin: sp.origin,
		})
	}
	slices.SortFunc(diffs, func(a, b Diff) int { return strings.Compare(a.Path, b.Path) })
	return diffs
}

// ErrOpaque says that a side of a diff has no content to show.
var ErrOpaque = errors.New("too large to keep a copy of, or not a regular file")

// Sides are the two versions of a diff. A side that does not exist is empty.
type Sides struct {
	Old, New []byte
	// Edited says that New also holds what someone else changed later. The history keeps
	// only what was replaced, so the version that the calls left may be nowhere any more.
	Edited bool
}

// Sides reads the two versions.
func (d Diff) Sides() (sides Sides, err error) {
	s, first, last := d.area.store, d.span.first, d.span.last
	if first.Kind == opaque || last.Kind == opaque {
		return sides, ErrOpaque
	}
	if first.isLeaf() {
		if sides.Old, err = s.load(first.Hash); err != nil {
			return sides, err
		}
	}
	if !last.isLeaf() {
		return sides, nil
	}
	now, content := d.area.observe(string(d.at.path))
	if now.Hash == last.Hash {
		sides.New = content
		return sides, nil
	}
	if sides.New, err = s.load(last.Hash); err != nil {
		sides.New, sides.Edited = content, true
	}
	return sides, nil
}

// Restoration is one undo, redo or rewind.
type Restoration struct {
	Time time.Time
	Redo bool
	// Diffs lead from what the files held to what they were restored to.
	Diffs []Diff
}

// RestoredSince lists those after a time that touched the selected work. When there is none, it costs one stat.
func (s *Store) RestoredSince(ctx context.Context, selection Selection, since time.Time) (restorations []Restoration, err error) {
	if !s.lastRestored().After(since) {
		return nil, nil
	}
	h, err := s.History(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range h.all {
		if r.Kind != stepRecord && selection(r.Origin) && r.Time.After(since) {
			restorations = append(restorations, Restoration{r.Time, r.Kind == redoRecord, s.diffs([]record{r})})
		}
	}
	return restorations, err
}
