package index

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
)

// quickBuild is the most bytes of changed files that a query parses before it answers.
const quickBuild = 256 << 10

// drafts is what queries have worked out while the index is cold. It stays in memory, and is dropped
// when a build has caught up.
type drafts struct {
	// sketching lets queries side by side do the work once, and gives them the processors meanwhile.
	sketching sync.Mutex
	mu        sync.Mutex
	segments  []*segment
	parses    map[uint64]*syntax.File // by parseKey
}

func parseKey(path string, content uint64) uint64 { return uint64(term.Of(path)) ^ content }

func (d *drafts) parsed(key uint64) *syntax.File {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.parses[key]
}

func (d *drafts) parse(ctx context.Context, path, text string, content uint64) *syntax.File {
	key := parseKey(path, content)
	if known := d.parsed(key); known != nil {
		return known
	}
	parsed := lang.Parse(ctx, path, text)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.parses == nil {
		d.parses = map[uint64]*syntax.File{}
	}
	if ctx.Err() == nil {
		d.parses[key] = parsed
	}
	return parsed
}

func (d *drafts) add(segments []*segment) []*segment {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.segments = append(d.segments, segments...)
	return slices.Clone(d.segments)
}

// yield holds a build back while a query, which someone waits for, works on its draft.
func (d *drafts) yield() {
	d.sketching.Lock()
	defer d.sketching.Unlock()
}

func (d *drafts) drop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.segments, d.parses = nil, nil
}

// Draft returns a snapshot of the whole project without waiting for a long build. The files that are
// not indexed yet are only sketched: their words are indexed and their definitions guessed, which is
// some ten times faster than parsing them. Those whose paths hold first go first, and any that are
// left after the patience count as Missing.
func (ix *Index) Draft(ctx context.Context, first string, patience time.Duration) (*Snapshot, error) {
	if len(ix.segments()) == 0 {
		ix.tree.willLast() // the build will want the listing too
	}
	if ix.building.TryLock() {
		snap, err := ix.refresh(ctx, quickBuild)
		ix.building.Unlock()
		if snap != nil || err != nil {
			return snap, err
		}
	} else if _, err := ix.age(ctx); err != nil {
		return nil, err
	}
	ix.drafts.sketching.Lock()
	defer ix.drafts.sketching.Unlock()
	snap, changes, err := ix.scan(ctx, append(ix.drafts.add(nil), ix.segments()...))
	if err != nil {
		return nil, err
	}
	changes = sourceFirst(changes)
	if first != "" {
		named := func(c change) bool { return strings.Contains(c.Path, first) }
		changes = slices.Concat(slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !named(c) }), slices.DeleteFunc(changes, named))
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	b := &build{Index: ix, snap: snap, changes: changes, depth: sketchOnly}
	b.run(limited)
	ix.drafts.add(b.made)
	snap.Missing = max(len(changes)-int(b.done.Load()), 0)
	return snap, ctx.Err()
}

// Sketched reports whether a file's words are indexed, but it has not been parsed yet.
func (s *Snapshot) Sketched(id FileID) bool {
	if s.Sketches == 0 {
		return false
	}
	p, _ := s.locate(id)
	return p.sketch
}

// Sharpened returns a snapshot in which those of the files that were sketched are parsed.
func (s *Snapshot) Sharpened(ctx context.Context, ids []FileID) *Snapshot {
	sharp := s.clone()
	var changes []change
	for _, id := range ids {
		if !s.Sketched(id) || !sharp.live[id] {
			continue
		}
		if c, ok := s.changeOf(id); ok {
			sharp.live[id] = false
			changes = append(changes, c)
		}
	}
	s.index.drafts.sketching.Lock()
	defer s.index.drafts.sketching.Unlock()
	b := &build{Index: s.index, snap: sharp, changes: changes, depth: parseEarly}
	b.run(ctx)
	s.index.drafts.add(b.made)
	return sharp
}

// OnDemand returns a snapshot that parses a sketched file when its symbols or uses are asked for. So the
// graph of a draft is exact, and costs only the files that a question leads to.
func (s *Snapshot) OnDemand(ctx context.Context) *Snapshot {
	exact := s.clone()
	exact.parseNow = func(id FileID) *syntax.File {
		data, _ := s.index.readText(s.Path(id)) // one that has gone is empty
		return s.index.drafts.parse(ctx, s.Path(id), string(data), Hash(data))
	}
	return exact
}

func (s *Snapshot) clone() *Snapshot {
	other := &Snapshot{index: s.index, Missing: s.Missing, Unseen: s.Unseen}
	for _, p := range s.parts {
		other.attach(p.segment)
	}
	copy(other.live, s.live)
	other.count()
	return other
}
