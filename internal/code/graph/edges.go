package graph

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// Edge says that one file depends on another.
type Edge struct {
	From, To *File
	Line     int32 // of the import, or of the first use where the language needs none
	// Through is set if From only calls this declaration, which To implements. Only a step backwards
	// finds such an edge.
	Through   *syntax.Symbol
	statement string
}

func compareSources(a, b Edge) int { return strings.Compare(a.From.Path, b.From.Path) }

// Statement is the import, or else the line of the first use.
func (e Edge) Statement() string {
	if e.statement == "" {
		return syntax.OneLine(e.From.Lines().Trimmed(e.Line), 200)
	}
	return e.statement
}

// Imports returns what f depends on, one edge for each file, in the order of their lines.
func (g *Graph) Imports(f *File) []Edge {
	if f.resolved || !f.language.Linked() {
		return f.edges
	}
	f.resolved = true
	parsed, r, linked := f.Syntax(), g.resolver(f), map[*File]bool{f: true}
	link := func(to *File, line int32, imp *syntax.Import) {
		if linked[to] || to.Hidden() {
			return
		}
		if imp == nil {
			imp = r.importFor(f, to)
		}
		e := Edge{From: f, To: to, Line: line}
		if imp != nil {
			e.Line, e.statement = imp.Line, imp.Statement
		}
		linked[to], f.edges = true, append(f.edges, e)
	}
	f.outlined = !parsed.Parsed
	for i := range parsed.Imports {
		f.dangling = f.dangling || g.importOf(f, i).dangles()
		for _, to := range g.importOf(f, i).targets {
			link(to, 0, &parsed.Imports[i])
		}
	}
	if f.has(lang.EdgesFromUses) {
		done := make([]bool, len(parsed.Names))
		for _, use := range parsed.Uses {
			if !done[use.Name] {
				done[use.Name] = true
				m := g.meaningOf(f, use.Name)
				for _, to := range r.needs(f, parsed.Names[use.Name], m) {
					link(to, use.Line, m.via)
				}
			}
		}
	}
	slices.SortFunc(f.edges, func(a, b Edge) int { return cmp.Or(cmp.Compare(a.Line, b.Line), strings.Compare(a.To.Path, b.To.Path)) })
	return f.edges
}

// Link works out the edges from many files at once. Each processor takes runs of neighbours, in a
// graph of its own.
func (g *Graph) Link(files []*File) {
	const run = 64
	files = slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return f.resolved || !f.language.Linked() })
	workers := min(runtime.GOMAXPROCS(0), len(files)/(4*run), 8)
	if load(files); workers < 2 {
		return // Imports does the rest when it is asked
	}
	found, taken := make([]*File, len(files)), atomic.Int64{}
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			own := sharing(g.snap, g.facts)
			for start := int(taken.Add(run)) - run; start < len(files); start = int(taken.Add(run)) - run {
				for i := start; i < min(start+run, len(files)); i++ {
					found[i] = own.File(files[i].ID)
					own.Imports(found[i])
				}
			}
		})
	}
	group.Wait()
	for i, f := range files {
		f.edges, f.outlined, f.dangling, f.resolved = found[i].edges, found[i].outlined, found[i].dangling, true
		for j := range f.edges {
			f.edges[j].From, f.edges[j].To = f, g.File(f.edges[j].To.ID)
		}
	}
}

// Importers returns the edges that lead to f, in the order of their sources.
func (g *Graph) Importers(f *File) []Edge {
	g.listImporters(one(f))
	slices.SortFunc(f.importers, compareSources)
	return f.importers
}

// listImporters follows the edges of every file that may depend on one of the targets.
func (g *Graph) listImporters(targets []*File) {
	var sources []*File
	for _, f := range targets {
		var candidates []*File
		if f.language.Linked() {
			candidates = g.resolver(f).mayUse(f)
		} else { // a style sheet, some JSON or an included table
			candidates = g.suspects(f, func(l *lang.Language) bool { return l.Has(lang.ImportsAssets) })
		}
		for _, from := range candidates {
			if !from.listed && !from.Hidden() {
				from.listed, sources = true, append(sources, from)
			}
		}
	}
	g.Link(sources)
	for _, from := range sources {
		for _, e := range g.Imports(from) {
			e.To.importers = append(e.To.importers, e)
		}
	}
}

// suspects returns the files of some languages that may depend on target, less those that it gave before.
func (g *Graph) suspects(target *File, wanted func(*lang.Language) bool) (files []*File) {
	if g.byLanguage == nil {
		g.byLanguage = map[*lang.Language][]index.FileID{}
		ids, paths := g.snap.All()
		for i, p := range paths {
			g.byLanguage[lang.Of(p)] = append(g.byLanguage[lang.Of(p)], ids[i])
		}
	}
	for language, ids := range g.byLanguage {
		if wanted(language) {
			files = append(files, g.nodes(ids)...)
			delete(g.byLanguage, language)
		}
	}
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

// Step is an edge met on the way out from some files.
type Step struct {
	Edge
	Depth int   // 1 for an edge that touches a starting file
	Far   *File // the end that lies further out
	First bool  // no earlier step reached Far
}

// Reach follows edges from the start, breadth first, for at most depth steps; 0 is no limit.
// Backwards, it finds what a change to the start can break.
func (g *Graph) Reach(start []*File, backwards bool, depth int) (steps []Step) {
	seen := map[*File]bool{}
	for _, f := range start {
		seen[f] = true
	}
	prepare, edges := g.Link, g.Imports
	if backwards {
		prepare, edges = g.listImporters, g.Importers
		if len(start) < g.snap.Files-len(g.snap.Withheld) { // or else nothing is left to reach
			edges = func(f *File) []Edge { return slices.Concat(g.Importers(f), g.Callers(g.Contracts(f))) }
		}
	}
	for level := 1; len(start) > 0 && (depth == 0 || level <= depth); level++ {
		var next []*File
		prepare(start)
		for _, f := range start {
			for _, e := range edges(f) {
				s := Step{Edge: e, Depth: level, Far: e.To}
				if backwards {
					s.Far = e.From
				}
				if s.First = !seen[s.Far]; s.First {
					seen[s.Far], next = true, append(next, s.Far)
				}
				steps = append(steps, s)
			}
		}
		start = next
	}
	return steps
}

// Cycles returns the groups of files, reachable from the given ones, in which each depends on all the
// others. A group starts at its first path and follows the edges from there.
func (g *Graph) Cycles(files []*File) (cycles [][]*File) {
	g.Link(files)
	// Tarjan's algorithm.
	type mark struct{ order, low int }
	marks, open := map[*File]*mark{}, map[*File]bool{}
	var stack []*File
	var visit func(f *File) *mark
	visit = func(f *File) *mark {
		m, from := &mark{len(marks), len(marks)}, len(stack)
		marks[f], open[f], stack = m, true, append(stack, f)
		for _, e := range g.Imports(f) {
			if other := marks[e.To]; other == nil {
				m.low = min(m.low, visit(e.To).low)
			} else if open[e.To] {
				m.low = min(m.low, other.order)
			}
		}
		if m.low == m.order {
			if group := g.ring(stack[from:]); len(group) > 1 {
				cycles = append(cycles, group)
			}
			for _, member := range stack[from:] {
				open[member] = false
			}
			stack = stack[:from]
		}
		return m
	}
	for _, f := range files {
		if marks[f] == nil {
			visit(f)
		}
	}
	slices.SortFunc(cycles, func(a, b []*File) int { return strings.Compare(a[0].Path, b[0].Path) })
	return cycles
}

func (g *Graph) ring(group []*File) (ordered []*File) {
	left := map[*File]bool{}
	for _, f := range group {
		left[f] = true
	}
	var follow func(*File)
	follow = func(f *File) {
		if left[f] {
			left[f], ordered = false, append(ordered, f)
			for _, e := range g.Imports(f) {
				follow(e.To)
			}
		}
	}
	follow(slices.MinFunc(group, func(a, b *File) int { return strings.Compare(a.Path, b.Path) }))
	return ordered
}

// Importance ranks files by PageRank, in which a file matters if files that matter depend on it, and
// by how much they hold. Tests and examples vote, as they show what is public, but do not win.
func (g *Graph) Importance(files []*File) map[*File]float64 {
	g.Link(files)
	const damping = 0.6 // low, or all weight drains into leaf utilities
	rank := make([]float64, len(g.files))
	for range 12 {
		next := make([]float64, len(rank))
		for _, f := range files {
			next[f.ID]++
			edges := g.Imports(f)
			for _, e := range edges {
				next[e.To.ID] += damping * rank[f.ID] / float64(len(edges))
			}
		}
		rank = next
	}
	importance := make(map[*File]float64, len(files))
	for _, f := range files {
		if importance[f] = math.Sqrt(rank[f.ID]) * math.Cbrt(float64(1+f.definitions())); f.Role != index.Source {
			importance[f] /= 8
		}
	}
	return importance
}

func (f *File) definitions() (n int) {
	if f.language.Family >= lang.Other {
		for i := range f.Syntax().Symbols {
			n += btoi(f.parsed.Symbols[i].Kind <= syntax.Macro)
		}
	}
	return n
}
