// Package graph joins what the index knows of single files: which file an import names, which
// definition a name stands for, and so what depends on what. It works on demand, because one
// changed file can change the answer for any other; store.go says when earlier work can be used again.
package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
	"lathe/internal/sys/parallel"
)

// Graph answers questions about one snapshot. It is for one goroutine.
type Graph struct {
	snap        *index.Snapshot
	files       []*File // by FileID, once loaded
	resolvers   map[lang.Family]resolver
	definers    map[string][]Def
	callers     map[Def][]caller
	byBase      map[string][]string
	folderNames map[string]bool
	active      map[step]bool
	fruitless   map[step]meaning // within the outermost active step
	required    map[string][]Def
	fitting     map[[2]Def]bool                   // whether a type satisfies an interface
	byLanguage  map[*lang.Language][]index.FileID // the files that suspects has not given yet
	byPattern   []*File                           // those that import by a pattern; nil until asked for
	restored    bool                              // the store has been read
	*shared
}

// shared is what the graphs that work side by side have in common.
type shared struct {
	facts []atomic.Pointer[syntax.File] // by FileID
	reads sync.Map                      // the text of each build file that was asked for, by path
}

// New returns the graph of a snapshot. It costs nothing until it is asked something.
func New(snap *index.Snapshot) *Graph {
	return sharing(snap, &shared{facts: make([]atomic.Pointer[syntax.File], snap.Cap())})
}

// Beside returns a graph for another goroutine, which reads no file that this one has read.
func (g *Graph) Beside() *Graph { return sharing(g.snap, g.shared) }

func sharing(snap *index.Snapshot, common *shared) *Graph {
	return &Graph{snap: snap, shared: common, files: make([]*File, snap.Cap()), resolvers: map[lang.Family]resolver{},
		definers: map[string][]Def{}, required: map[string][]Def{}, fitting: map[[2]Def]bool{}, active: map[step]bool{},
		fruitless: map[step]meaning{}, callers: map[Def][]caller{}}
}

// File is a node of the graph.
type File struct {
	ID   index.FileID
	Role index.Role
	Path string

	snap     *index.Snapshot
	dir      string
	language *lang.Language
	shared   *atomic.Pointer[syntax.File]
	parsed   *syntax.File
	lines    *syntax.Lines

	byName    map[string]int32 // one more than the first symbol of each name
	namesakes []int32          // and than the next one, for each symbol
	byLine    []syntax.Use
	names     []*meaning
	imports   []*imported

	linkage
	edges, importers []Edge
	resolved         bool // edges is complete
	listed           bool // its edges are among their targets' importers
	vetted, hidden   bool
}

// File returns the node of a file.
func (g *Graph) File(id index.FileID) *File {
	if g.files[id] == nil {
		p := g.snap.Path(id)
		g.files[id] = &File{ID: id, Path: p, Role: g.snap.Role(id), snap: g.snap, shared: &g.facts[id], dir: path.Dir(p), language: lang.Of(p)}
	}
	return g.files[id]
}

// Files returns the files below a folder that may be shown, in the order of their paths.
func (g *Graph) Files(dir string) []*File {
	ids, _ := g.snap.Under(dir)
	files := make([]*File, len(ids))
	parallel.Each(len(ids)/manyFiles+1, func(run int) {
		for i := run * manyFiles; i < min((run+1)*manyFiles, len(ids)); i++ {
			files[i] = g.File(ids[i])
			files[i].Hidden()
		}
	})
	return slices.DeleteFunc(files, (*File).Hidden)
}

func (g *Graph) nodes(ids []index.FileID) []*File {
	files := make([]*File, len(ids))
	for i, id := range ids {
		files[i] = g.File(id)
	}
	return files
}

// loaded is nodes for files whose syntax is about to be read.
func (g *Graph) loaded(ids []index.FileID) []*File {
	files := g.nodes(ids)
	load(files)
	return files
}

// load reads the files' syntax on every processor. No file may come twice.
func load(files []*File) {
	files = slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return f.parsed != nil })
	parallel.Each(len(files), func(i int) { files[i].Syntax() })
}

func (f *File) has(trait lang.Traits) bool { return f.language.Has(trait) }

// kin reports whether two files can use each other's names.
func (f *File) kin(other *File) bool { return f.language.Family == other.language.Family }

// Syntax returns what the parser found in the file.
func (f *File) Syntax() *syntax.File {
	if f.parsed == nil {
		if f.shared.Load() == nil {
			f.shared.CompareAndSwap(nil, f.snap.Facts(f.ID))
		}
		f.parsed = f.shared.Load()
	}
	return f.parsed
}

// Lines returns the file's text.
func (f *File) Lines() *syntax.Lines {
	if f.lines == nil {
		f.lines = f.snap.Lines(f.ID)
	}
	return f.lines
}

// Hidden reports whether the file must stay out of results.
func (f *File) Hidden() bool {
	if !f.vetted {
		f.vetted, f.hidden = true, f.snap.Hidden(f.ID)
	}
	return f.hidden
}

// Def is a symbol with its file.
type Def struct {
	File  *File
	Index int32
}

// Symbol returns the definition itself.
func (d Def) Symbol() *syntax.Symbol { return &d.File.Syntax().Symbols[d.Index] }

// members returns the definitions of a name that d's own file gives to d, less any constructor.
func (d Def) members(name string) []Def {
	owner := d.Symbol()
	return d.File.named(name, func(s *syntax.Symbol) bool {
		return s.Parent == d.Index && s.Name != owner.Name || receiver(d.File, s) == owner.Name
	})
}

func compareDefs(a, b Def) int {
	return cmp.Or(cmp.Compare(a.File.Role, b.File.Role), strings.Compare(a.File.Path, b.File.Path), cmp.Compare(a.Index, b.Index))
}

func (f *File) defines(name string) bool {
	if f.byName == nil {
		symbols := f.Syntax().Symbols
		f.byName = make(map[string]int32, len(symbols))
		f.namesakes = make([]int32, len(symbols))
		for i := len(symbols) - 1; i >= 0; i-- {
			f.namesakes[i] = f.byName[symbols[i].Name]
			f.byName[symbols[i].Name] = int32(i + 1)
		}
	}
	return f.byName[name] > 0
}

// named returns the file's symbols of one name that accept lets through.
func (f *File) named(name string, accept func(*syntax.Symbol) bool) (defs []Def) {
	if !f.defines(name) {
		return nil
	}
	symbols := f.parsed.Symbols
	for i := f.byName[name] - 1; i >= 0; i = f.namesakes[i] - 1 {
		if accept == nil || accept(&symbols[i]) {
			defs = append(defs, Def{f, i})
		}
	}
	return defs
}

// one makes a list of a file that may be nil.
func one(f *File) []*File {
	if f == nil {
		return nil
	}
	return []*File{f}
}

func lastPart(dotted string) string { return dotted[strings.LastIndexAny(dotted, ".:")+1:] }
