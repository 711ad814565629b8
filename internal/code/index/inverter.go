package index

import (
	"encoding/binary"
	"math/bits"

	"lathe/internal/code/term"
)

// inverter gathers the postings of one segment. A term's postings are, for each file that has it:
//
//	the step from the last file's row, the count, names<<1 | inPath, and the size of what follows
//	for each chunk: its index, and count<<1 | inName
type inverter struct {
	ids   map[term.Key]int32
	terms []termState
	log   []byte // term id, size and bytes of each posting, in the order of files

	// Splitting and stemming is done once for each distinct word.
	words     []wordSlot // open addressing
	wordCount int
	wordTerms []int32
	split     []string

	// The current file.
	touched []int32
	hits    []hit
	scratch []byte
}

type termState struct {
	key          term.Key
	lastRow      int32
	size         int32 // of its postings so far
	count, names int32 // in the current file
	hit          int32 // its latest in the current file; 0 is none
}

type hit struct{ chunk, count, previous int32 }

type wordSlot struct {
	hash       uint64
	start, end int32 // in wordTerms
}

// where says what part of a file some text is from.
type where uint8

const (
	inBody where = iota
	inName
	inPath
)

func newInverter() *inverter {
	return &inverter{ids: map[term.Key]int32{}, words: make([]wordSlot, 1<<10), hits: make([]hit, 1)}
}

func (v *inverter) reset() {
	clear(v.ids)
	clear(v.words)
	v.terms = v.terms[:0]
	v.log = v.log[:0]
	v.wordTerms = v.wordTerms[:0]
	v.wordCount = 0
}

func (v *inverter) id(key term.Key) int32 {
	id, ok := v.ids[key]
	if !ok {
		id = int32(len(v.terms))
		v.ids[key] = id
		v.terms = append(v.terms, termState{key: key})
	}
	return id
}

// text adds the words of text to a chunk, and counts them.
func (v *inverter) text(text string, chunk int32, place where) (words int32) {
	for i := 0; i < len(text); i++ {
		if !term.InWord(text[i]) {
			continue
		}
		start, hash := i, uint64(1)
		for ; i < len(text) && term.InWord(text[i]); i++ {
			hash = (bits.RotateLeft64(hash, 5) ^ uint64(text[i])) * 0x517CC1B727220A95
		}
		if i-start < 2 {
			continue
		}
		if term.AfterEscape(text, start+1) {
			v.text(text[start+1:i], chunk, place) // both, as the backslash may be part of a path
		}
		slot := v.slot(hash | 1)
		if slot.hash == 0 {
			slot = v.learn(hash|1, text[start:i])
		}
		for _, id := range v.wordTerms[slot.start:slot.end] {
			v.add(id, chunk, place)
		}
		words += (slot.end - slot.start + 1) / 2
	}
	return words
}

func (v *inverter) slot(hash uint64) *wordSlot {
	mask := uint64(len(v.words) - 1)
	for i := hash >> 32; ; i++ {
		if slot := &v.words[i&mask]; slot.hash == hash || slot.hash == 0 {
			return slot
		}
	}
}

func (v *inverter) learn(hash uint64, word string) *wordSlot {
	v.wordCount++
	if v.wordCount > len(v.words)/2 {
		old := v.words
		v.words = make([]wordSlot, 2*len(old))
		for _, slot := range old {
			if slot.hash != 0 {
				*v.slot(slot.hash) = slot
			}
		}
	}
	start := int32(len(v.wordTerms))
	v.split = term.Split(v.split[:0], word)
	for _, t := range v.split {
		v.wordTerms = append(v.wordTerms, v.id(term.Of(t)))
	}
	slot := v.slot(hash)
	*slot = wordSlot{hash, start, int32(len(v.wordTerms))}
	return slot
}

func (v *inverter) add(id, chunk int32, place where) {
	t := &v.terms[id]
	if t.count == 0 && t.names == 0 {
		v.touched = append(v.touched, id)
	}
	if place == inPath {
		t.names |= 1
		return
	}
	if t.hit == 0 || v.hits[t.hit].chunk != chunk {
		v.hits = append(v.hits, hit{chunk: chunk, previous: t.hit})
		t.hit = int32(len(v.hits) - 1)
	}
	if place == inName {
		t.names += 2
		v.hits[t.hit].count |= 1
	} else {
		t.count++
		v.hits[t.hit].count += 2
	}
}

// fact adds a term that holds for the file as a whole.
func (v *inverter) fact(key term.Key) { v.add(v.id(key), 0, inPath) }

// endFile moves the current file's postings to the log.
func (v *inverter) endFile(row int32) {
	for _, id := range v.touched {
		t, chunks := &v.terms[id], v.scratch[:0]
		for at := t.hit; at != 0; at = v.hits[at].previous {
			chunks = put(chunks, v.hits[at].chunk, v.hits[at].count)
		}
		v.scratch = put(chunks, row-t.lastRow, t.count, t.names, int32(len(chunks)))
		v.log = put(v.log, id, int32(len(v.scratch)))
		v.log = append(append(v.log, v.scratch[len(chunks):]...), chunks...)
		t.lastRow = row
		t.size += int32(len(v.scratch))
		t.count, t.names, t.hit = 0, 0, 0
	}
	v.touched, v.hits = v.touched[:0], v.hits[:1]
}

// appendTo writes the buckets and their directory. It sorts by counting, so the time is linear.
func (v *inverter) appendTo(buf []byte) (_ []byte, shift, directory uint32) {
	shift = uint32(bits.Len(uint(len(v.terms) / 16)))
	var head [binary.MaxVarintLen32]byte
	starts := make([]int32, 1<<shift+1)
	for i := range v.terms {
		t := &v.terms[i]
		starts[t.key>>(64-shift)+1] += 8 + int32(len(put(head[:0], t.size))) + t.size
	}
	starts[0] = int32(len(buf))
	for i := range starts[1:] {
		starts[i+1] += starts[i] + 4
	}
	buf = append(buf, make([]byte, int(starts[len(starts)-1])-len(buf))...)

	free := append([]int32(nil), starts...)
	for i := range v.terms {
		t := &v.terms[i]
		at := &free[t.key>>(64-shift)]
		t.hit = int32(len(put(binary.LittleEndian.AppendUint64(buf[:*at], uint64(t.key)), t.size))) // now where to write
		*at = t.hit + t.size
	}
	for log := v.log; len(log) > 0; {
		t := &v.terms[next(&log)]
		size := next(&log)
		t.hit += int32(copy(buf[t.hit:], log[:size]))
		log = log[size:]
	}
	for i, end := range free[:len(free)-1] {
		seal(buf[:end], int(starts[i]))
	}
	directory = uint32(len(buf))
	for _, start := range starts {
		buf = binary.LittleEndian.AppendUint32(buf, uint32(start))
	}
	return buf, shift, directory
}

// seal ends the record that starts at start.
func seal(buf []byte, start int) []byte {
	return binary.LittleEndian.AppendUint32(buf, checksum(buf[start:], int64(start)))
}
