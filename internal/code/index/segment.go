package index

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync/atomic"

	"lathe/internal/code/term"
)

// format is part of each segment's name. Raise it when the layout, the terms or what a parser finds
// changes, and old segments are replaced.
const format = "8"

// A segment is an immutable file that describes some source files. It is a row of records, each
// followed by its CRC-32, so that a query checks only what it reads:
//
//	for each file: chunks, symbols, uses, chunk vectors
//	buckets:       the terms whose keys start alike, each with its postings
//	directory:     where each bucket starts (no CRC: a wrong offset fails the bucket's)
//	file vectors
//	table:         one row for each file, then the paths
//	footer
type segment struct {
	name    string
	data    io.ReaderAt
	size    int64
	footer  [footerWords]uint32
	rows    []byte
	paths   []byte
	damaged atomic.Bool
	sketch  bool // its files were only outlined
}

// The words of the footer.
const (
	fileCount = iota
	bucketBits
	directoryAt
	vectorsAt
	tableAt
	footerWords
)

// The columns of a row, 32 bits each.
const (
	colVersion = 0 // two words: the hash of the path and its walk.Info
	colContent = 2 // two words: the hash of the bytes
	colRecords = 4 // five words: where each of the file's records starts, and where the last ends
	colPathEnd = 9
	colSize    = 10
	colLength  = 11 // in words
	colRole    = 12
	colShape   = 13 // two words: the hash of what other files can learn from it
	rowSize    = 15 * 4
)

// The records of a file.
const (
	chunksRecord = iota
	symbolsRecord
	usesRecord
	vectorsRecord
)

// load reads the table, or marks the segment damaged.
func (s *segment) load() {
	const footerSize = footerWords*4 + crc32.Size
	footer := s.record(s.size-footerSize, s.size)
	if footer == nil {
		return
	}
	for i := range s.footer {
		s.footer[i] = binary.LittleEndian.Uint32(footer[4*i:])
	}
	table := s.record(int64(s.footer[tableAt]), s.size-footerSize)
	if table == nil {
		return
	}
	s.rows, s.paths = table[:s.files()*rowSize], table[s.files()*rowSize:]
}

// record reads and checks one record. A bad one marks the segment damaged, and reads as nil.
func (s *segment) record(start, end int64) []byte {
	if 0 <= start && start+crc32.Size <= end && end <= s.size {
		buf := make([]byte, end-start)
		body, sum := buf[:len(buf)-crc32.Size], buf[len(buf)-crc32.Size:]
		if n, _ := s.data.ReadAt(buf, start); n == len(buf) && checksum(body, start) == binary.LittleEndian.Uint32(sum) {
			return body
		}
	}
	s.damaged.Store(true)
	return nil
}

// checksum depends on the record's place, so that neither zeroes nor another record can pass for it.
func checksum(body []byte, start int64) uint32 { return crc32.ChecksumIEEE(body) ^ ^uint32(start) }

// verify checks every record.
func (s *segment) verify() {
	data := make([]byte, s.size)
	_, _ = s.data.ReadAt(data, 0) // a failure shows in the records
	check := func(start, end uint32) {
		if end-start < crc32.Size || start > end || int64(end) > s.size ||
			checksum(data[start:end-crc32.Size], int64(start)) != binary.LittleEndian.Uint32(data[end-crc32.Size:]) {
			s.damaged.Store(true)
		}
	}
	for row := range s.files() {
		for which := range vectorsRecord + 1 {
			check(s.word(row, colRecords+which), s.word(row, colRecords+which+1))
		}
	}
	for at := s.footer[directoryAt]; at+4 < s.footer[vectorsAt]; at += 4 {
		check(binary.LittleEndian.Uint32(data[at:]), binary.LittleEndian.Uint32(data[at+4:]))
	}
	check(s.footer[vectorsAt], s.footer[tableAt])
}

func (s *segment) files() int { return int(s.footer[fileCount]) }

func (s *segment) word(row, column int) uint32 {
	return binary.LittleEndian.Uint32(s.rows[row*rowSize+4*column:])
}

func (s *segment) long(row, column int) uint64 {
	return binary.LittleEndian.Uint64(s.rows[row*rowSize+4*column:])
}

func (s *segment) path(row int) []byte {
	if row == 0 {
		return s.paths[:s.word(0, colPathEnd)]
	}
	return s.paths[s.word(row-1, colPathEnd):s.word(row, colPathEnd)]
}

func (s *segment) fileRecord(row, which int) []byte {
	return s.record(int64(s.word(row, colRecords+which)), int64(s.word(row, colRecords+which+1)))
}

// postings returns the encoded postings of a term.
func (s *segment) postings(key term.Key) []byte {
	var bounds [8]byte
	bucket := int64(key >> (64 - s.footer[bucketBits]))
	_, _ = s.data.ReadAt(bounds[:], int64(s.footer[directoryAt])+4*bucket) // a failure shows in the record
	rest := s.record(int64(binary.LittleEndian.Uint32(bounds[:])), int64(binary.LittleEndian.Uint32(bounds[4:])))
	for len(rest) > 0 {
		found := term.Key(binary.LittleEndian.Uint64(rest))
		rest = rest[8:]
		size := next(&rest)
		if found == key {
			return rest[:size]
		}
		rest = rest[size:]
	}
	return nil
}

// next takes one number from the front of buf.
func next(buf *[]byte) int {
	if b := (*buf)[0]; b < 0x80 {
		*buf = (*buf)[1:]
		return int(b)
	}
	n, size := binary.Uvarint(*buf)
	*buf = (*buf)[size:]
	return int(n)
}

func put(buf []byte, numbers ...int32) []byte {
	for _, n := range numbers {
		buf = binary.AppendUvarint(buf, uint64(n))
	}
	return buf
}
