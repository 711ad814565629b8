package graph

import (
	"encoding/binary"

	"lathe/internal/code/index"
)

// The store keeps the links that a large question worked out, as a note of the index:
//
//	the project's shape
//	the number of build files that were read, and for each its path and hash
//	for each file in the order of paths: its flags and, if known, its hash, definitions and links
//
// All of it is void once the shape or a build file differs, and a file's part once its text does.
const storeName = "links"

// The flags of a file.
const (
	isKnown = 1 << iota
	isOutlined
	isDangling
)

// numbers reads what binary.AppendUvarint wrote. The note's checksum has vouched for it.
type numbers []byte

func (n *numbers) next() uint64 {
	if b := (*n)[0]; b < 0x80 {
		*n = (*n)[1:]
		return uint64(b)
	}
	value, size := binary.Uvarint(*n)
	*n = (*n)[size:]
	return value
}

func appendNumbers(buf []byte, values ...uint64) []byte {
	for _, value := range values {
		buf = binary.AppendUvarint(buf, value)
	}
	return buf
}

// restore takes from the store whatever still holds.
func (g *Graph) restore() {
	if g.restored {
		return
	}
	g.restored = true
	in := numbers(g.snap.Note(storeName))
	if len(in) == 0 || in.next() != g.snap.Shape() {
		return
	}
	for range in.next() {
		length := in.next()
		file := string(in[:length])
		in = in[length:]
		if in.next() != index.Hash([]byte(g.read(file))) {
			return
		}
	}
	ids, _ := g.snap.All()
	room := make([]link, 0, len(in)/3)
	for _, id := range ids {
		flags := in.next()
		if flags == 0 {
			continue
		}
		content, start := in.next(), len(room)
		stored := linkage{known: true, outlined: flags&isOutlined != 0, dangling: flags&isDangling != 0, definitions: int32(in.next())}
		for range in.next() {
			room = append(room, link{ids[in.next()], int32(in.next()), int32(in.next())})
		}
		stored.links = room[start:]
		if content == g.snap.Content(id) {
			g.File(id).linkage = stored
		}
	}
}

func (g *Graph) store() {
	var reads []byte
	count := uint64(0)
	g.reads.Range(func(file, text any) bool {
		reads = append(appendNumbers(reads, uint64(len(file.(string)))), file.(string)...)
		reads = appendNumbers(reads, index.Hash([]byte(text.(string))))
		count++
		return true
	})
	out := append(appendNumbers(nil, g.snap.Shape(), count), reads...)
	ids, _ := g.snap.All()
	places := make([]uint64, len(g.files))
	for place, id := range ids {
		places[id] = uint64(place)
	}
	for _, id := range ids {
		f := g.File(id)
		if !f.known {
			out = append(out, 0)
			continue
		}
		flags := isKnown | isOutlined*btoi(f.outlined) | isDangling*btoi(f.dangling)
		out = appendNumbers(out, uint64(flags), g.snap.Content(id), uint64(f.definitions), uint64(len(f.links)))
		for _, l := range f.links {
			out = appendNumbers(out, places[l.to], uint64(l.line), uint64(l.via))
		}
	}
	g.snap.Keep(storeName, out)
}
