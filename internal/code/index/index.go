// Package index keeps what is known of a project's files on disk, and brings it up to date at the
// start of each query.
//
// The index is a folder of immutable segments and nothing else: no manifest, lock or tombstone. Each
// row of a segment names the exact version of the file that it describes. A query lists the segments,
// walks the project, and takes as live the rows that match a file as it is now. Files with no row go
// into a new segment, and a segment with no live row is removed. So any process may add or remove a
// segment at any time, and the worst outcome of a race or a crash is that a file is parsed twice.
package index

import (
	"context"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"math"
	"math/bits"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/code/embed"
	"lathe/internal/code/term"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
)

// The limits of what is indexed.
const (
	MaxFiles     = 250_000
	MaxHomeFiles = 10_000 // when the project is the home folder or above it
	MaxFileSize  = 16 << 20
)

// Index is one project's index. Set its fields before the first call; its methods are then safe to
// call from several goroutines.
type Index struct {
	Root  string       // the project, absolute
	Dir   string       // where the segments are
	Model *embed.Model // nil for no vectors
	// Encodings, if set, says which files are not UTF-8.
	Encodings *textfile.Encodings
	// Hidden, if set, reports whether a file must be neither read nor shown.
	Hidden func(abs string) bool
	// Progress, if set, is called as files are indexed, from several goroutines.
	Progress func(done, total int)

	tree   tree
	drafts drafts

	building sync.Mutex
	last     *Snapshot // under building
	lastAge  int       // of tree, when last was made

	mu   sync.Mutex
	open map[string]*segment
}

// change is a file with no live row, or one whose segment is being folded into a new one.
type change struct {
	walk.Entry
	old FileID // its last row, or None
}

// Refresh returns a snapshot of the project as it is now.
func (ix *Index) Refresh(ctx context.Context) (*Snapshot, error) {
	ix.building.Lock()
	defer ix.building.Unlock()
	return ix.refresh(ctx, math.MaxInt64)
}

// Recheck is Refresh with nothing taken over from the last snapshot.
func (ix *Index) Recheck(ctx context.Context) (*Snapshot, error) {
	ix.building.Lock()
	defer ix.building.Unlock()
	ix.last = nil
	return ix.refresh(ctx, math.MaxInt64)
}

// refresh returns nil if more than so many bytes would have to be indexed.
func (ix *Index) refresh(ctx context.Context, most int64) (*Snapshot, error) {
	age, err := ix.age(ctx)
	if err != nil {
		return nil, err
	}
	if ix.last != nil && age == ix.lastAge && ix.last.holds() {
		return ix.last, nil
	}
	snap, changes, err := ix.scan(ctx, ix.segments())
	if err != nil || sizeOf(changes) > most {
		return nil, err
	}
	if len(changes) > 0 {
		if err := ix.build(ctx, snap, changes); err != nil {
			return nil, err
		}
	}
	for _, p := range snap.parts {
		if p.liveFiles == 0 {
			ix.remove(p.name)
		}
	}
	snap.parts = slices.DeleteFunc(snap.parts, func(p *part) bool { return p.liveFiles == 0 })
	ix.last, ix.lastAge = snap, age
	ix.drafts.drop()
	return snap, nil
}

// holds reports whether a snapshot is still good, given that no file has changed.
func (s *Snapshot) holds() bool {
	return !s.retry && !s.Damaged() && !slices.ContainsFunc(s.Withheld, func(path string) bool { return !s.index.hidden(path) })
}

// Stored returns the project as it was last indexed, without a look at it. Whoever shows one of its
// files asks Standing first.
func (ix *Index) Stored() *Snapshot {
	snap := &Snapshot{index: ix}
	for _, s := range ix.segments() {
		snap.attach(s)
	}
	seed := maphash.MakeSeed()
	seen := make(map[uint64]bool, len(snap.live))
	for _, p := range slices.Backward(snap.parts) { // the newest row of each path
		for row := range p.files() {
			path := maphash.Bytes(seed, p.path(row))
			snap.live[int(p.base)+row], seen[path] = !seen[path], true
		}
	}
	snap.count()
	return snap
}

// Standing reports whether a file is still part of the project, and whether it is as it was indexed.
func (s *Snapshot) Standing(id FileID) (present, same bool) {
	p, row := s.locate(id)
	abs := filepath.Join(s.index.Root, s.Path(id))
	e, err := walk.Lstat(abs)
	if err != nil || e.Kind != walk.File || walk.IsIgnored(s.index.Root, s.Path(id), false) {
		return false, false
	}
	e.Path = s.Path(id)
	if versionOf(e) == s.versions[id] {
		return true, true
	}
	data, _ := s.index.readText(s.Path(id)) // one that cannot be read is not the same
	return true, Hash(data) == p.long(row, colContent)
}

// Delete removes the index, once any build has stopped writing to it.
func (ix *Index) Delete() {
	ix.building.Lock()
	defer ix.building.Unlock()
	_ = os.RemoveAll(ix.Dir) // it is only a cache
}

func (ix *Index) suffix() string {
	suffix := "." + format
	if ix.Model != nil {
		suffix += "-" + ix.Model.ID
	}
	if globs := ix.Encodings.String(); globs != "" {
		suffix += fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(globs)))
	}
	return suffix + ".seg"
}

func (ix *Index) list() (names []string) {
	entries, _ := os.ReadDir(ix.Dir) // no folder is an empty index
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), ix.suffix()) {
			names = append(names, e.Name())
		}
	}
	return names
}

// segments opens the sound segments, oldest first, and removes the damaged ones.
func (ix *Index) segments() (all []*segment) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	names := ix.list()
	open := map[string]*segment{}
	for name, s := range ix.open {
		if _, onDisk := s.data.(*os.File); !onDisk {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		s := ix.open[name]
		if s == nil {
			s = openSegment(filepath.Join(ix.Dir, name))
		}
		if s == nil {
			continue
		} else if s.damaged.Load() {
			_ = os.Remove(filepath.Join(ix.Dir, name))
			continue
		}
		open[name], all = s, append(all, s)
	}
	ix.open = open // a dropped segment's file closes once no snapshot holds it
	return all
}

func openSegment(path string) *segment {
	file, err := disk.Open(path)
	if err != nil {
		return nil
	}
	s := &segment{name: filepath.Base(path), data: file}
	if info, err := file.Stat(); err == nil {
		s.size = info.Size()
	}
	s.load()
	return s
}

func (ix *Index) remove(name string) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	delete(ix.open, name)
	_ = os.Remove(filepath.Join(ix.Dir, name)) // the next query tries again
}

func (ix *Index) hidden(path string) bool {
	return ix.Hidden != nil && ix.Hidden(filepath.Join(ix.Root, path))
}

// versionOf hashes a file's path and state. It is never unsettled.
func versionOf(e walk.Entry) uint64 {
	h := uint64(term.Of(e.Path))
	for _, n := range [...]uint64{uint64(e.Size), uint64(e.Mtime), uint64(e.Ctime), e.Inode} {
		hi, lo := bits.Mul64(h^n, 0x9E3779B97F4A7C15)
		h = hi ^ lo
	}
	return h | 1
}

// Hash is how the index tells whether some bytes are the same as before.
func Hash(data []byte) uint64 {
	return uint64(crc32.ChecksumIEEE(data))<<32 | uint64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

// unsettled is the version of a file that was read so soon after a change that a second change could
// leave the same times. It matches no file, so the next query compares the bytes.
const unsettled = 0

func settled(e walk.Entry, readAt time.Time) bool {
	tick := 20 * time.Millisecond
	if e.Ctime%int64(10*time.Millisecond) == 0 {
		tick = 3 * time.Second // FAT, HFS+ and some network file systems keep coarse times
	}
	return readAt.Sub(time.Unix(0, e.Ctime)).Abs() > tick
}
