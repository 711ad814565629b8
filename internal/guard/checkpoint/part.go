package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
)

// part is a step's work in one area.
type part struct {
	area *area
	// whole says that it covers all of the area, and not only the paths that are named.
	whole  bool
	header header
	before *snapshot
	// journalled is how long the journal was at the start.
	journalled int64
	// recorded are the changes that it found when it closed.
	recorded []change
	// marker is the part's index, locked while the call runs. One that is found
	// unlocked was left by a lathe that was killed, or that had no room for the record.
	marker *disk.Lock
}

// header is what a part knew when it began, the snapshot aside.
type header struct {
	Format int    `json:"format"`
	Pack   string `json:"pack"`
	Origin
	Root   name      `json:"root"`
	IsGit  bool      `json:"isGit"`
	Sealed bool      `json:"sealed"`
	Began  time.Time `json:"began"`
	Head   string    `json:"head"`
	// Named are the paths that the call is known to change.
	Named []name `json:"named"`
	// Extra are the paths that are covered besides those of the walk.
	Extra []name `json:"extra"`
	// Watched are the paths that cannot be covered, as they were.
	Watched map[name]walk.Info `json:"watched"`
}

func plain(names []name) []string {
	paths := make([]string, len(names))
	for i, path := range names {
		paths[i] = string(path)
	}
	return paths
}

// name covers a path, and the folders that lead to it.
func (p *part) name(path string) {
	rel, _ := p.area.relative(path)
	p.header.Named = append(p.header.Named, name(rel))
	for ; rel != "."; rel = filepath.Dir(rel) {
		p.header.Extra = append(p.header.Extra, name(rel))
	}
}

// describe gives the part's snapshot, without content.
func (p *part) describe(ctx context.Context) (*snapshot, error) {
	var entries []entry
	if p.whole {
		var err error
		if entries, err = p.area.list(ctx, false); err != nil {
			return nil, err
		}
		p.header.Extra = append(p.header.Extra, ".") // for its mode
		for _, path := range p.area.tracked.TrackedAt(ctx, p.area.root, p.area.passedOver(entries)) {
			p.header.Extra = append(p.header.Extra, name(path))
		}
	}
	sn := &snapshot{entries: p.area.including(entries, plain(p.header.Extra))}
	p.area.budget(sn, plain(p.header.Named))
	return sn, nil
}

func (p *part) open(ctx context.Context) (err error) {
	s := p.area.store
	p.header.Began = time.Now().UTC()
	p.journalled = s.journalSize()
	if p.before, err = p.describe(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(s.mirror, 0o700); err != nil {
		return err
	}
	if p.whole {
		err = p.area.mirror(ctx, p.before, p.header.Began)
	} else {
		err = p.area.fill(ctx, p.before, &snapshot{}, p.header.Began)
	}
	if err != nil {
		return err
	}
	index, err := encodeIndex(p.header, p.before)
	if err != nil {
		return err
	}
	p.marker = disk.NewLock(filepath.Join(s.mirror, rand.Text()+".step"))
	if err := os.WriteFile(p.marker.Path(), index, 0o600); err != nil {
		return errors.Join(err, os.Remove(p.marker.Path()))
	}
	return p.marker.Lock()
}

// close records the changes. If it cannot, the marker stays for a later try.
func (p *part) close(ctx context.Context, c circumstances) error {
	if err := p.record(ctx, c); err != nil {
		return errors.Join(fmt.Errorf("%w; it is tried again before the next change or undo", err), p.marker.Unlock())
	}
	p.release()
	return nil
}

func (p *part) release() {
	if p.whole {
		// The next process starts from this index. Renaming over a file would wait for the disk.
		_ = os.Remove(p.area.indexPath())
		_ = os.Rename(p.marker.Path(), p.area.indexPath())
	} else {
		_ = os.Remove(p.marker.Path())
	}
	_ = p.marker.Unlock()
}

// recoverParts records what was left unrecorded. Its error is that of one which still cannot be.
func (s *Store) recoverParts(ctx context.Context) (failure error) {
	for _, path := range s.mirrorFiles(".step") {
		marker := disk.NewLock(path)
		if free, _ := marker.TryLock(); free {
			failure = errors.Join(failure, s.recoverPart(ctx, path), marker.Unlock())
		}
	}
	return failure
}

func (s *Store) recoverPart(ctx context.Context, marker string) error {
	h, before, err := s.readIndex(marker)
	if err != nil { // it is damaged, or its pack is gone
		return os.Remove(marker)
	}
	p := &part{area: s.area(s.relocate(string(h.Root))), whole: before.pack != nil, header: h, before: before}
	p.area.isGit = h.IsGit
	if err := p.record(ctx, circumstances{late: true}); err != nil {
		return err
	}
	for _, path := range plain(h.Named) { // the record now has whatever a broken write had set aside
		textfile.RemoveLeftovers(p.area.absolute(path))
	}
	return os.Remove(marker)
}
