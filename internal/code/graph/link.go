package graph

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// linkage is what resolving one file gives. It holds no pointer into a graph, so it can pass between
// processors and be stored.
type linkage struct {
	links       []link
	definitions int32
	known       bool // all of this is filled in
	outlined    bool // the file could not be parsed
	dangling    bool // an import of it led nowhere
}

// link is an edge, even to a file that is hidden.
type link struct {
	to        index.FileID
	line, via int32
}

func (g *Graph) linksOf(f *File) []link {
	if !f.known {
		f.linkage = g.resolveFile(f)
	}
	return f.links
}

func (g *Graph) linksTo(from, to *File) bool {
	return slices.ContainsFunc(g.linksOf(from), func(l link) bool { return l.to == to.ID })
}

func (g *Graph) resolveFile(f *File) linkage {
	result := linkage{known: true}
	if f.language.Family < lang.Other {
		return result
	}
	parsed := f.Syntax()
	r := g.resolver(f)
	linked := map[*File]bool{f: true}
	result.outlined = !parsed.Parsed
	for i := range parsed.Symbols {
		if parsed.Symbols[i].Kind <= syntax.Macro {
			result.definitions++
		}
	}
	add := func(to *File, line int32, imp *syntax.Import) {
		if linked[to] {
			return
		}
		l := link{to: to.ID, line: line}
		if imp == nil {
			imp = r.importFor(f, to)
		}
		for i := range parsed.Imports {
			if imp == &parsed.Imports[i] {
				l.line, l.via = imp.Line, int32(i+1)
			}
		}
		linked[to] = true
		result.links = append(result.links, l)
	}
	for i := range parsed.Imports {
		result.dangling = result.dangling || g.importOf(f, i).dangles()
		for _, to := range g.importOf(f, i).targets {
			add(to, 0, &parsed.Imports[i])
		}
	}
	done := make([]bool, len(parsed.Names))
	traces := r.tracesUses(f)
	for _, use := range parsed.Uses {
		if done[use.Name] || !traces {
			continue
		}
		done[use.Name] = true
		m := g.meaningOf(f, use.Name)
		for _, to := range r.needs(f, parsed.Names[use.Name], m) {
			add(to, use.Line, m.via)
		}
	}
	slices.SortFunc(result.links, func(a, b link) int {
		return cmp.Or(cmp.Compare(a.line, b.line), strings.Compare(g.File(a.to).Path, g.File(b.to).Path))
	})
	return result
}

// So many files are worth reading the store, and so many are worth several processors and writing it.
const (
	someFiles = 16
	manyFiles = 256
)

// Link works out the edges from many files at once, or takes them from the store.
func (g *Graph) Link(files []*File) {
	known := func(f *File) bool { return f.known }
	files = slices.DeleteFunc(slices.Clone(files), known)
	if len(files) >= someFiles {
		g.restore()
	}
	asked := len(files)
	files = slices.DeleteFunc(files, known)
	if asked < manyFiles || len(files) == 0 {
		load(slices.DeleteFunc(files, func(f *File) bool { return f.language.Family < lang.Other }))
		return // linksOf does the rest when it is asked
	}
	g.resolveAll(files)
	g.store()
}

// resolveAll gives each processor runs of neighbours, in a graph of its own.
func (g *Graph) resolveAll(files []*File) {
	const run = 64
	var taken atomic.Int64
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)/manyFiles+1, 8) {
		group.Go(func() {
			own := g.Beside()
			for start := int(taken.Add(run)) - run; start < len(files); start = int(taken.Add(run)) - run {
				for _, f := range files[start:min(start+run, len(files))] {
					f.linkage = own.resolveFile(own.File(f.ID))
				}
			}
		})
	}
	group.Wait()
}
