package index

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/walk"
)

const (
	sourceInHand = 36 << 20               // bytes of source in all unfinished segments, which bounds memory
	firstSave    = 800 * time.Millisecond // a long build saves at doubling times, so that a short run is not wasted
	maxWorkers   = 8
)

// build indexes the changes and adds the new segments to snap.
func (ix *Index) build(ctx context.Context, snap *Snapshot, changes []change) error {
	snap.findOldRows(changes)
	changes = append(changes, snap.fold(sizeOf(changes))...)
	b := &build{Index: ix, snap: snap, changes: sourceFirst(changes)}
	b.run(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	ix.tidy()
	return nil
}

func sizeOf(changes []change) (size int64) {
	for _, c := range changes {
		if c.Size <= MaxFileSize {
			size += c.Size
		}
	}
	return size
}

// sourceFirst orders the changes by how much an early answer needs them.
func sourceFirst(changes []change) []change {
	var byRole [Skipped][]change
	for _, c := range changes {
		role := RoleOf(c.Path)
		byRole[role] = append(byRole[role], c)
	}
	return slices.Concat(byRole[:]...)
}

// run indexes the changes on every processor, until ctx ends, and adds the new segments to the snapshot.
func (b *build) run(ctx context.Context) {
	b.started = time.Now()
	var group sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), runtime.NumCPU(), maxWorkers, int(sizeOf(b.changes)>>16)+1)
	for range workers {
		group.Go(func() { b.work(ctx, sourceInHand/max(workers, 2)) })
	}
	group.Wait()
	for _, s := range b.made {
		p := b.snap.attach(s)
		p.fresh = true
		for row := range s.files() {
			b.snap.live[int(p.base)+row] = true
		}
	}
	b.snap.Parsed = int(b.parsed.Load())
	b.snap.count()
}

// findOldRows links each change to a row of the same path, whose parse may still hold.
func (s *Snapshot) findOldRows(changes []change) {
	byPath := make(map[string]*change, len(changes))
	for i := range changes {
		byPath[changes[i].Path] = &changes[i]
	}
	for _, p := range s.parts {
		for row := range p.files() {
			if id := p.base + FileID(row); !s.live[id] {
				if c := byPath[string(p.path(row))]; c != nil {
					c.old = id
				}
			}
		}
	}
}

// fold retires the segments that are mostly dead, or no larger than what is about to be written, and
// returns their files. So a run of edits leaves a logarithmic number of segments.
func (s *Snapshot) fold(size int64) (moved []change) {
	const always, never = 64 << 10, 2 << 20
	for _, p := range slices.SortedFunc(slices.Values(s.parts), func(a, b *part) int { return cmp.Compare(a.liveBytes, b.liveBytes) }) {
		if p.liveBytes > min(max(size, always), never) && p.liveBytes > p.bytes/4 {
			continue
		}
		size += p.liveBytes
		for row := range p.files() {
			if id := p.base + FileID(row); s.live[id] {
				s.live[id] = false
				if c, ok := s.changeOf(id); ok {
					moved = append(moved, c)
				}
			}
		}
	}
	return moved
}

// changeOf returns the change that would index a file again, unless it has gone.
func (s *Snapshot) changeOf(id FileID) (change, bool) {
	e, err := walk.Lstat(filepath.Join(s.index.Root, s.Path(id)))
	e.Path = s.Path(id)
	return change{e, id}, err == nil
}

// depth is how thoroughly a build reads its files.
type depth uint8

const (
	parseAndSave depth = iota
	parseEarly         // for a draft, in memory
	sketchOnly         // likewise
)

type build struct {
	*Index
	snap                *Snapshot
	changes             []change
	depth               depth
	started             time.Time
	taken, done, parsed atomic.Int64
	made                []*segment // under Index.mu
}

func (b *build) work(ctx context.Context, segmentSource int) {
	w := &writer{inverter: newInverter()}
	due := firstSave
	if b.Model != nil {
		w.encoder = b.Model.NewEncoder()
	}
	for i := int(b.taken.Add(1)); i <= len(b.changes) && ctx.Err() == nil; i = int(b.taken.Add(1)) {
		if b.depth == parseAndSave {
			b.drafts.yield()
		}
		if s, ok := b.read(ctx, b.changes[i-1]); ok && ctx.Err() == nil { // a parse that was cut short must not be kept
			w.add(s)
		}
		if ctx.Err() == nil {
			b.done.Add(1)
		}
		if b.Progress != nil && b.depth == parseAndSave {
			b.Progress(i, len(b.changes))
		}
		if elapsed := time.Since(b.started); w.bytes > segmentSource || elapsed > due && len(w.rows) > 0 && b.depth == parseAndSave {
			b.save(w.finish())
			due = 2 * max(elapsed, firstSave)
		}
	}
	if len(w.rows) > 0 {
		b.save(w.finish())
	}
}

// read reports false for a file that cannot be read now. The next query tries it again.
func (b *build) read(ctx context.Context, c change) (source, bool) {
	s := source{path: c.Path, version: versionOf(c.Entry), role: Skipped, parsed: &syntax.File{}}
	if !settled(c.Entry, time.Now()) {
		s.version = unsettled
	}
	data, err := b.readText(c.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.snap.Unreadable = append(slices.Clip(b.snap.Unreadable), c.Path)
		b.snap.retry = b.snap.retry || !errors.Is(err, fs.ErrPermission)
	}
	if err != nil || data == nil {
		return s, err == nil
	}
	text := unsafe.String(unsafe.SliceData(data), len(data)) // data is never written again
	s.role = roleOf(c.Path, text)
	s.content = Hash(data)
	if s.role == Skipped {
		return s, true
	}
	s.text = text
	if c.old != None && b.depth == parseAndSave {
		if p, row := b.snap.locate(c.old); p.long(row, colContent) == s.content {
			s.parsed = b.snap.Facts(c.old)
			s.role = b.snap.Role(c.old)
			if !p.damaged.Load() {
				return s, true
			}
		}
	}
	switch b.depth {
	case sketchOnly:
		s.parsed = lang.Outline(c.Path, text)
		if !s.parsed.Parsed && lang.Of(c.Path).Linked() {
			s.parsed.Imports = lang.GuessImports(text)
		}
	case parseEarly:
		s.parsed = b.drafts.parse(ctx, c.Path, text, s.content)
	default:
		s.parsed = b.drafts.parsed(parseKey(c.Path, s.content))
		if s.parsed == nil {
			s.parsed = lang.Parse(ctx, c.Path, text)
		}
	}
	b.parsed.Add(1)
	if s.role == Source && mostlyTests(s.parsed) {
		s.role = Test
	}
	return s, true
}

// readText returns nil for a file that is binary or too large, without reading much of it.
func (ix *Index) readText(path string) ([]byte, error) {
	encoding := ix.Encodings.ByGlob(path)
	file, err := disk.OpenPlain(filepath.Join(ix.Root, path), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return nil, err
	}
	var data []byte
	for _, size := range [...]int{min(int(info.Size()), 64<<10), int(info.Size())} {
		if data != nil && size == len(data) {
			break
		}
		data = append(make([]byte, 0, size), data...)
		if _, err := io.ReadFull(file, data[len(data):size]); err != nil {
			return nil, err
		}
		data = data[:size]
		if encoding.IsBinary(data) {
			return nil, nil
		}
	}
	return encoding.Text(data)
}

// save publishes a segment. Where the cache cannot be written, it stays in memory for this process.
func (b *build) save(data []byte) {
	name := fmt.Sprintf("%016x-%08x%s", b.started.UnixNano(), rand.Uint32(), b.suffix())
	s := &segment{name: name, size: int64(len(data)), sketch: b.depth == sketchOnly}
	if b.depth != parseAndSave {
		s.data = bytes.NewReader(bytes.Clone(data))
		s.load()
		b.mu.Lock()
		defer b.mu.Unlock()
		b.made = append(b.made, s)
		return
	}
	file, err := publish(filepath.Join(b.Dir, name), data)
	s.data = file
	if err != nil {
		s.data = bytes.NewReader(bytes.Clone(data))
	}
	s.load()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open[name], b.made, b.snap.Unsaved = s, append(b.made, s), cmp.Or(b.snap.Unsaved, err)
}

// publish does not sync: checksums catch what a power cut leaves.
func publish(path string, data []byte) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := disk.Create(filepath.Join(filepath.Dir(path), fmt.Sprint(rand.Uint64(), ".tmp")))
	if err != nil {
		return nil, err
	}
	if _, err = file.Write(data); err == nil {
		err = disk.Rename(file.Name(), path)
	}
	if err != nil {
		_, _ = file.Close(), os.Remove(file.Name())
	}
	return file, err
}

// tidy removes the segments of another format or model, and what a killed writer left.
func (ix *Index) tidy() {
	entries, _ := os.ReadDir(ix.Dir)
	for _, e := range entries {
		name := strings.TrimSuffix(e.Name(), noteSuffix)
		stale := strings.HasSuffix(name, ".seg") && !strings.HasSuffix(name, ix.suffix())
		if strings.HasSuffix(e.Name(), ".tmp") {
			info, err := e.Info()
			stale = err == nil && time.Since(info.ModTime()) > time.Minute
		}
		if stale {
			ix.remove(e.Name())
		}
	}
}
