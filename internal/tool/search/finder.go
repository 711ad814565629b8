package search

import (
	"bytes"
	"encoding/binary"
)

// finder looks for any of a set of strings, with or without regard to ASCII case.
//
// It samples rather than scans. If the shortest string has n bytes, each
// occurrence must cover one of the short pieces (grams) of text that start every
// n-gram+1 bytes. A table says in one step whether a gram is in any string, and
// no step depends on the one before, so the cost hardly grows with the set.
type finder struct {
	fold   bool
	only   []byte // a lone string that bytes.Index finds sooner
	stride int
	mask   uint32
	table  [1 << tableBits]uint16 // 1 + the index in places, or 0
	places [][]place
}

const tableBits = 13

// place is where in a string a gram occurs.
type place struct {
	text   string
	offset int
}

// newFinder takes strings that are not empty, in lower case if fold is set.
func newFinder(set []string, fold bool) *finder {
	shortest := len(set[0])
	for _, s := range set {
		shortest = min(shortest, len(s))
	}
	f := &finder{fold: fold}
	if len(set) == 1 && !fold && shortest < 6 {
		f.only = []byte(set[0])
		return f
	}
	gram := min(shortest, 3)
	if shortest > 6 {
		gram = 4
	}
	f.stride = min(shortest-gram+1, 32)
	f.mask = 1<<(8*gram) - 1
	for _, s := range set {
		for offset := range f.stride {
			slot := &f.table[slotOf(padded([]byte(s[offset:])), f.mask)]
			if *slot == 0 {
				f.places = append(f.places, nil)
				*slot = uint16(len(f.places))
			}
			f.places[*slot-1] = append(f.places[*slot-1], place{s, offset})
		}
	}
	return f
}

// slotOf hashes a gram. Setting bit 5 of each byte makes it blind to ASCII case.
func slotOf(word, mask uint32) uint32 {
	return (word | 0x20202020) & mask * 0x9E3779B1 >> (32 - tableBits)
}

func padded(text []byte) uint32 {
	var word [4]byte
	copy(word[:], text)
	return binary.LittleEndian.Uint32(word[:])
}

// index returns the start of an occurrence, or -1. If no string holds a newline,
// it is on the first line that has one.
func (f *finder) index(text []byte) int {
	if f.only != nil {
		return bytes.Index(text, f.only)
	}
	for i := 0; ; i += f.stride {
		i = f.skip(text, i)
		if i >= len(text) {
			return -1
		}
		if n := f.table[slotOf(padded(text[i:]), f.mask)]; n != 0 {
			for _, p := range f.places[n-1] {
				if start := i - p.offset; start >= 0 && f.startsWith(text[start:], p.text) {
					return start
				}
			}
		}
	}
}

// skip passes over samples that are in no string. It is the inner loop of Grep.
func (f *finder) skip(text []byte, i int) int {
	stride, mask, table := f.stride, f.mask, &f.table
	for last := len(text) - 4; i <= last && table[slotOf(binary.LittleEndian.Uint32(text[i:i+4]), mask)] == 0; {
		i += stride
	}
	return i
}

func (f *finder) startsWith(text []byte, s string) bool {
	if len(text) < len(s) {
		return false
	}
	for i, c := range text[:len(s)] {
		if f.fold && c-'A' < 26 {
			c += 'a' - 'A'
		}
		if c != s[i] {
			return false
		}
	}
	return true
}
