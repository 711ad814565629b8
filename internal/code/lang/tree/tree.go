// Package tree parses with tree-sitter and hands the result to Go as one flat array. Walking a tree
// through the binding crosses into C several times a node, which costs more than the parse.
package tree

// #include <stdlib.h>
// #include "flatten.h"
import "C"

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// Grammar is a loaded tree-sitter language.
type Grammar struct {
	language unsafe.Pointer
	Types    []string // by Node.TypeID
	fields   []string
}

var (
	allocator sync.Once
	arenas    = sync.Pool{New: func() any { return new([1 << 20]uint64) }} // enough for some 150 KB of source
)

// Load prepares the language that a grammar's binding returns.
func Load(language unsafe.Pointer) *Grammar {
	// The binding routes every allocation through a Go callback, which nearly halves the speed.
	allocator.Do(func() { C.use_arenas() })
	l := sitter.NewLanguage(language)
	g := &Grammar{language: language}
	for id := range uint16(l.NodeKindCount()) {
		g.Types = append(g.Types, l.NodeKindForId(id))
	}
	g.Types = append(g.Types, "ERROR")
	for id := range uint16(l.FieldCount()) + 1 {
		g.fields = append(g.fields, l.FieldNameForId(id))
	}
	return g
}

type tree struct {
	*Grammar
	text  string
	nodes []C.flat_node
}

// Parse calls use with the root of text's tree, which is valid only during the call. It reports
// false if ctx ended or it gave up, as recovery from errors can take time out of all proportion.
func (g *Grammar) Parse(ctx context.Context, text string, use func(root Node)) bool {
	if ctx.Err() != nil {
		return false
	}
	cancelled := new(uint32)
	stop := context.AfterFunc(ctx, func() { atomic.StoreUint32(cancelled, 1) })
	defer stop()
	var count C.uint32_t
	arena := arenas.Get().(*[1 << 20]uint64)
	defer arenas.Put(arena)
	nodes := C.flatten(g.language, (*C.char)(unsafe.Pointer(unsafe.StringData(text))), C.uint32_t(len(text)),
		(*C.uint32_t)(cancelled), (*C.char)(unsafe.Pointer(arena)), C.uint32_t(unsafe.Sizeof(*arena)), &count)
	if nodes == nil {
		return false
	}
	defer C.free(unsafe.Pointer(nodes))
	use(Node{&tree{g, text, unsafe.Slice(nodes, count)}, 0})
	return true
}

// Node is a place in a tree. The zero Node stands for one that is absent: it has no type, text or
// children, so look-ups can be chained.
type Node struct {
	t *tree
	i uint32
}

// Exists reports whether n is a real node.
func (n Node) Exists() bool { return n.t != nil }

// TypeID indexes Grammar.Types.
func (n Node) TypeID() int { return min(int(n.t.nodes[n.i].symbol), len(n.t.Types)-1) }

// Type is the grammar's name for the node, or the text of a keyword or punctuation.
func (n Node) Type() string {
	if n.t == nil {
		return ""
	}
	return n.t.Types[n.TypeID()]
}

// Role is the name of the field that holds n in its parent.
func (n Node) Role() string { return n.t.fields[n.t.nodes[n.i].field] }

// Start is the offset of the node's first byte.
func (n Node) Start() int { return int(n.t.nodes[n.i].start) }

// End is the offset just past the node.
func (n Node) End() int { return int(n.t.nodes[n.i].end) }

// Text is the node's source.
func (n Node) Text() string {
	if n.t == nil {
		return ""
	}
	return n.t.text[n.Start():n.End()]
}

// Missing reports whether the parser made the node up to get past an error.
func (n Node) Missing() bool { return bool(n.t.nodes[n.i].missing) }

// Children yields the children that are neither keywords nor punctuation.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, end := n.below(); i < end; i = uint32(n.t.nodes[i].after) {
			if bool(n.t.nodes[i].named) && !yield(Node{n.t, i}) {
				return
			}
		}
	}
}

// Descendants yields everything below n, in document order.
func (n Node) Descendants() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, end := n.below(); i < end && yield(Node{n.t, i}); {
			i++
		}
	}
}

// Find returns the first child that a selector picks: "name" is the child in that field, ":name" a
// child of that type, "<" the first of Children and ">" the last.
func (n Node) Find(selector string) (found Node) {
	if selector == "" {
		return found
	}
	for i, end := n.below(); i < end; i = uint32(n.t.nodes[i].after) {
		child := Node{n.t, i}
		named := bool(n.t.nodes[i].named)
		switch selector[0] {
		case '>':
			if named {
				found = child
			}
		case '<':
			if named {
				return child
			}
		case ':':
			if child.Type() == selector[1:] {
				return child
			}
		default:
			if child.Role() == selector {
				return child
			}
		}
	}
	return found
}

func (n Node) below() (first, end uint32) {
	if n.t == nil {
		return 0, 0
	}
	return n.i + 1, uint32(n.t.nodes[n.i].after)
}
