package index

import (
	"iter"
	"slices"
	"sort"
	"strings"
	"sync"
	"unsafe"

	"lathe/internal/code/embed"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
	"lathe/internal/sys/textfile"
)

// FileID names a file within one snapshot. Its value depends on the index's history, so results are
// never ordered by it.
type FileID int32

// None is no file.
const None FileID = -1

// Snapshot is the project at one moment. It is safe for use by several goroutines.
type Snapshot struct {
	Files    int   // how many are searchable
	Sources  int   // how many of those have the role Source
	Skipped  int   // binary, minified or too large
	Bytes    int64 // in the searchable files
	Words    int64
	Parsed   int   // files that were parsed to make this snapshot
	Sketches int   // files that are not parsed yet; only in a draft
	Missing  int   // files that are not even sketched
	Unsaved  error // why what was parsed could not be saved
	Unseen

	index    *Index
	parseNow func(FileID) *syntax.File // for sketched files; nil leaves them as outlined
	retry    bool                      // a file could not be read, which may pass
	parts    []*part
	versions []uint64
	live     []bool
	listed   sync.Once
	sorted   []FileID
	paths    []string // of sorted
}

// Unseen lists, by path, what the index did not look at.
type Unseen struct {
	Ignored    []string // a folder ends in a slash
	Withheld   []string // secret or denied
	Unreadable []string
	Links      []string // that lead out of the project
	Above      string   // the top of the repository, if the project is only a part of it
}

// part is a segment as one snapshot sees it.
type part struct {
	*segment
	base             FileID
	fresh            bool // written for this snapshot
	liveFiles        int
	bytes, liveBytes int64
}

func (s *Snapshot) attach(seg *segment) *part {
	p := &part{segment: seg, base: FileID(len(s.live))}
	s.parts = append(s.parts, p)
	s.live = append(s.live, make([]bool, seg.files())...)
	s.versions = slices.Grow(s.versions, seg.files())
	for row := range seg.files() {
		s.versions = append(s.versions, seg.long(row, colVersion))
	}
	return p
}

func (s *Snapshot) count() {
	s.Files = 0
	s.Sources = 0
	s.Skipped = 0
	s.Bytes = 0
	s.Words = 0
	s.Sketches = 0
	for _, p := range s.parts {
		p.liveFiles, p.bytes, p.liveBytes = 0, 0, 0
		for row := range p.files() {
			size := int64(p.word(row, colSize))
			p.bytes += size
			if !s.live[int(p.base)+row] {
				continue
			}
			p.liveFiles, p.liveBytes = p.liveFiles+1, p.liveBytes+size
			if p.sketch {
				s.Sketches++
			}
			switch Role(p.word(row, colRole)) {
			case Skipped:
				s.Skipped++
			case Source:
				s.Sources++
				fallthrough
			default:
				s.Files++
				s.Bytes += size
				s.Words += int64(p.word(row, colLength))
			}
		}
	}
}

func (s *Snapshot) locate(id FileID) (*part, int) {
	p := s.parts[sort.Search(len(s.parts), func(i int) bool { return s.parts[i].base > id })-1]
	return p, int(id - p.base)
}

// Damaged reports whether something that was read failed its checksum. Whatever was worked out from
// the snapshot is then void, and the next Refresh repairs the index.
func (s *Snapshot) Damaged() bool {
	return slices.ContainsFunc(s.parts, func(p *part) bool { return p.damaged.Load() })
}

// Verify reads all of the index, and reports whether it is sound.
func (s *Snapshot) Verify() bool {
	for _, p := range s.parts {
		if !p.fresh {
			p.verify()
		}
	}
	return !s.Damaged()
}

// Root is the project's folder.
func (s *Snapshot) Root() string { return s.index.Root }

// Model is the embedding model, or nil.
func (s *Snapshot) Model() *embed.Model { return s.index.Model }

// Cap is one more than the greatest FileID.
func (s *Snapshot) Cap() int { return len(s.live) }

// Path is relative to the root, with forward slashes.
func (s *Snapshot) Path(id FileID) string {
	p, row := s.locate(id)
	path := p.path(row)
	return unsafe.String(unsafe.SliceData(path), len(path)) // a segment's table is never written
}

// Role says what a file is for.
func (s *Snapshot) Role(id FileID) Role {
	p, row := s.locate(id)
	return Role(p.word(row, colRole))
}

// Hidden reports whether a file must stay out of results. Rules can change after a file is indexed,
// so whoever shows a file asks first.
func (s *Snapshot) Hidden(id FileID) bool { return s.index.hidden(s.Path(id)) }

// All returns the searchable files and their paths, in the order of the paths.
func (s *Snapshot) All() ([]FileID, []string) {
	s.listed.Do(func() {
		byID := make([]string, len(s.live))
		for _, p := range s.parts {
			for row := range p.files() {
				if id := p.base + FileID(row); s.live[id] && Role(p.word(row, colRole)) != Skipped {
					byID[id] = s.Path(id)
					s.sorted = append(s.sorted, id)
				}
			}
		}
		slices.SortFunc(s.sorted, func(a, b FileID) int { return strings.Compare(byID[a], byID[b]) })
		for _, id := range s.sorted {
			s.paths = append(s.paths, byID[id])
		}
	})
	return s.sorted, s.paths
}

// Find returns the file at path, or None.
func (s *Snapshot) Find(path string) FileID {
	ids, paths := s.All()
	if i, ok := slices.BinarySearch(paths, path); ok {
		return ids[i]
	}
	return None
}

// Under returns the files below a folder, with their paths. The root is ".".
func (s *Snapshot) Under(dir string) ([]FileID, []string) {
	ids, paths := s.All()
	if dir == "." || dir == "" {
		return ids, paths
	}
	start, _ := slices.BinarySearch(paths, dir+"/")
	end, _ := slices.BinarySearch(paths, dir+"0") // '0' follows '/'
	return ids[start:end], paths[start:end]
}

// Lines reads a file from disk. One that has gone reads as empty.
func (s *Snapshot) Lines(id FileID) *syntax.Lines {
	data, _ := s.index.readText(s.Path(id))
	return syntax.SplitLines(textfile.Printable(string(data)))
}

func (s *Snapshot) parsesNow(p *part, row int) bool {
	return p.sketch && s.parseNow != nil && Role(p.word(row, colRole)) != Skipped
}

// Outline returns a file's package and symbols.
func (s *Snapshot) Outline(id FileID) *syntax.File {
	p, row := s.locate(id)
	if s.parsesNow(p, row) {
		return s.parseNow(id)
	}
	file := &syntax.File{}
	if data := p.fileRecord(row, symbolsRecord); data != nil {
		file.DecodeSymbols(data)
	}
	return file
}

// Facts returns all that the parser found in a file.
func (s *Snapshot) Facts(id FileID) *syntax.File {
	p, row := s.locate(id)
	if s.parsesNow(p, row) {
		return s.parseNow(id)
	}
	symbols := p.fileRecord(row, symbolsRecord)
	uses := p.fileRecord(row, usesRecord)
	file := &syntax.File{}
	if symbols != nil && uses != nil {
		file.DecodeSymbols(symbols)
		file.DecodeUses(uses)
	}
	return file
}

// Chunks returns a file's chunks.
func (s *Snapshot) Chunks(id FileID) []Chunk {
	p, row := s.locate(id)
	data := p.fileRecord(row, chunksRecord)
	if data == nil {
		return nil
	}
	chunks := make([]Chunk, next(&data))
	for i := range chunks {
		c := &chunks[i]
		c.Symbol = int32(next(&data) - 1)
		c.Start = int32(next(&data))
		c.End = c.Start + int32(next(&data))
		c.Length = int32(next(&data))
		c.NameLength = int32(next(&data))
		c.NameLength, c.Test, c.Minor = c.NameLength>>2, c.NameLength&2 != 0, c.NameLength&1 != 0
		if s.parsesNow(p, row) {
			c.Symbol = syntax.Top // it counts the symbols that were guessed
		}
	}
	return chunks
}

// ChunkVectors returns the quantized vectors of a file's chunks, one after another.
func (s *Snapshot) ChunkVectors(id FileID) []byte {
	p, row := s.locate(id)
	return p.fileRecord(row, vectorsRecord)
}

// FileVectors yields each file's quantized vector.
func (s *Snapshot) FileVectors(yield func(FileID, []byte) bool) {
	for _, p := range s.parts {
		row := 0
		for vector := range slices.Chunk(p.record(int64(p.footer[vectorsAt]), int64(p.footer[tableAt])), s.index.Model.Dimensions) {
			id := p.base + FileID(row)
			if s.live[id] && Role(p.word(row, colRole)) != Skipped && !yield(id, vector) {
				return
			}
			row++
		}
	}
}

// Posting says how one file holds one term.
type Posting struct {
	File   FileID
	Length int32 // of the file, in words
	Count  int32 // in its text
	Names  int32 // among the names that it defines
	Role   Role
	InPath bool
	chunks []byte
}

// Postings yields the files that hold a term. It reads the disk once, however often it is ranged over.
func (s *Snapshot) Postings(key term.Key) iter.Seq[Posting] {
	lists := make([][]byte, len(s.parts))
	for i, p := range s.parts {
		lists[i] = p.postings(key)
	}
	return func(yield func(Posting) bool) {
		for i, p := range s.parts {
			for row, rest := 0, lists[i]; len(rest) > 0; {
				row += next(&rest)
				count := next(&rest)
				names := next(&rest)
				size := next(&rest)
				id := p.base + FileID(row)
				chunks := rest[:size]
				rest = rest[size:]
				if s.live[id] && !yield(Posting{id, int32(p.word(row, colLength)), int32(count),
					int32(names >> 1), Role(p.word(row, colRole)), names&1 != 0, chunks}) {
					return
				}
			}
		}
	}
}

// EachChunk calls visit for the chunks that hold the term. A chunk that has others inside it may come
// more than once, each time with part of its count.
func (p Posting) EachChunk(visit func(chunk, count int, inName bool)) {
	for rest := p.chunks; len(rest) > 0; {
		chunk, count := next(&rest), next(&rest)
		visit(chunk, count>>1, count&1 != 0)
	}
}
