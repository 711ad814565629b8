package graph

import (
	"slices"
	"strings"
)

// Cycles returns the groups of files, reachable from the given ones, in which each depends on all the
// others. A group starts at its first path and follows the edges from there.
func (g *Graph) Cycles(files []*File) (cycles [][]*File) {
	g.Link(files)
	// Tarjan's algorithm.
	type mark struct {
		order, low   int32 // 0 until it is visited
		open, inRing bool
	}
	marks := make([]mark, len(g.files))
	visited := int32(0)
	var stack, ring []*File
	var follow func(f *File)
	follow = func(f *File) {
		if m := &marks[f.ID]; m.inRing {
			m.inRing, ring = false, append(ring, f)
			for _, l := range g.linksOf(f) {
				follow(g.File(l.to))
			}
		}
	}
	var visit func(f *File)
	visit = func(f *File) {
		m, from := &marks[f.ID], len(stack)
		visited++
		*m, stack = mark{order: visited, low: visited, open: true}, append(stack, f)
		for _, l := range g.linksOf(f) {
			switch other := &marks[l.to]; {
			case other.open:
				m.low = min(m.low, other.order)
			case other.order == 0 && !g.File(l.to).Hidden():
				visit(g.File(l.to))
				m.low = min(m.low, other.low)
			}
		}
		if m.low < m.order {
			return
		}
		group := stack[from:]
		for _, member := range group {
			marks[member.ID].open, marks[member.ID].inRing = false, len(group) > 1
		}
		if len(group) > 1 {
			ring = nil
			follow(slices.MinFunc(group, func(a, b *File) int { return strings.Compare(a.Path, b.Path) }))
			cycles = append(cycles, ring)
		}
		stack = stack[:from]
	}
	for _, f := range files {
		if marks[f.ID].order == 0 {
			visit(f)
		}
	}
	slices.SortFunc(cycles, func(a, b []*File) int { return strings.Compare(a[0].Path, b[0].Path) })
	return cycles
}
