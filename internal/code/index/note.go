package index

import (
	"encoding/binary"
	"hash/crc32"
	"os"

	"lathe/internal/sys/filepath"
)

// Content is the hash of a file's text.
func (s *Snapshot) Content(id FileID) uint64 {
	p, row := s.locate(id)
	return p.long(row, colContent)
}

// Shape is a hash of the project's paths, and of what each file shows to the others. While it stays the
// same, so do the edges of every file whose own text does.
func (s *Snapshot) Shape() (shape uint64) {
	var buf []byte
	for _, p := range s.parts {
		for row := range p.files() {
			if s.live[int(p.base)+row] {
				buf = append(append(buf[:0], p.path(row)...), byte(p.word(row, colRole)))
				h := Hash(binary.LittleEndian.AppendUint64(buf, p.long(row, colShape)))
				shape += (h ^ h>>29) * 0x9E3779B97F4A7C15 // a sum, as the order of the rows means nothing
			}
		}
	}
	return shape
}

// A note is something worked out from the index and kept beside it, to save time. Whoever reads one
// checks that it still applies. A draft has none.
func (s *Snapshot) notePath(name string) string {
	return filepath.Join(s.index.Dir, name+s.index.suffix()+noteSuffix)
}

const noteSuffix = ".note"

// Note returns what was last kept under a name, or nil.
func (s *Snapshot) Note(name string) []byte {
	data, _ := os.ReadFile(s.notePath(name))
	if len(data) < crc32.Size || s.Sketches+s.Missing > 0 {
		return nil
	}
	body, sum := data[:len(data)-crc32.Size], data[len(data)-crc32.Size:]
	if checksum(body, 0) != binary.LittleEndian.Uint32(sum) {
		return nil
	}
	return body
}

// Keep stores a note, if it can.
func (s *Snapshot) Keep(name string, note []byte) {
	if s.Sketches+s.Missing > 0 || s.Damaged() {
		return
	}
	if file, err := publish(s.notePath(name), seal(note, 0)); err == nil {
		_ = file.Close()
	}
}
