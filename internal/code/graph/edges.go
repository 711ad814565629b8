package graph

import (
	"path"
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// Edge says that one file depends on another.
type Edge struct {
	From, To *File
	// Through is set if From only calls this declaration, which To implements. Only a step backwards
	// finds such an edge.
	Through *syntax.Symbol
	Line    int32 // of the import, or of the first use where the language needs none
	via     int32 // one more than the index of that import
}

func compareSources(a, b Edge) int { return strings.Compare(a.From.Path, b.From.Path) }

// Statement is the import, or else the line of the first use.
func (e Edge) Statement() string {
	if imports := e.From.Syntax().Imports; e.via > 0 && int(e.via) <= len(imports) {
		return imports[e.via-1].Statement
	}
	return syntax.OneLine(e.From.Lines().Trimmed(e.Line), 200)
}

// Imports returns what f depends on, one edge for each file, in the order of their lines.
func (g *Graph) Imports(f *File) []Edge {
	if f.resolved {
		return f.edges
	}
	f.resolved = true
	links := g.linksOf(f)
	f.edges = make([]Edge, 0, len(links))
	for _, l := range links {
		if to := g.File(l.to); !to.Hidden() {
			f.edges = append(f.edges, Edge{From: f, To: to, Line: l.line, via: l.via})
		}
	}
	return f.edges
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
			if !g.snap.Sketched(ids[i]) {
				g.byLanguage[lang.Of(p)] = append(g.byLanguage[lang.Of(p)], ids[i])
			}
		}
	}
	if g.snap.Sketches > 0 {
		files = slices.DeleteFunc(g.naming(target), func(f *File) bool { return !wanted(f.language) })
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

// naming returns the sketched files that hold the name of the target or of something in it, or that can
// import it as "." or "..". Parsing all the others would take as long as the build.
func (g *Graph) naming(target *File) []*File {
	stem := index.Stem(target.Path)
	ids := g.snap.Using(stem)
	if stem == path.Base(target.dir) || target.dir == "." && !strings.HasPrefix(target.Path, stem+".") {
		below, _ := g.snap.Under(target.dir)
		ids = append(ids, below...)
	}
	for _, s := range target.Syntax().Symbols {
		standsAlone := s.Kind.HasMembers() || s.Parent == syntax.Top
		if !s.Private && (standsAlone || target.has(lang.EdgesFromUses) && compound(s.Name)) {
			ids = append(ids, g.snap.Using(s.Name)...)
		}
	}
	slices.Sort(ids)
	return g.nodes(slices.DeleteFunc(slices.Compact(ids), func(id index.FileID) bool { return !g.snap.Sketched(id) }))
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
				s.First = !seen[s.Far]
				if s.First {
					seen[s.Far] = true
					next = append(next, s.Far)
				}
				steps = append(steps, s)
			}
		}
		start = next
	}
	return steps
}
