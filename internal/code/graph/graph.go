// Package graph joins what the index knows of single files: which file an import names, which
// definition a name stands for, and so what depends on what. It works on demand, because one
// changed file can change the answer for any other; store.go says when earlier work can be used again.
package graph

import (
	"cmp"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
	"lathe/internal/sys/textfile"
)

// Graph answers questions about one snapshot. It is for one goroutine.
type Graph struct {
	snap        *index.Snapshot
	files       []*File // by FileID, once loaded
	resolvers   map[lang.Family]resolver
	definers    map[string][]Def
	byBase      map[string][]string
	folderNames map[string]bool
	active      map[step]bool
	fruitless   map[step]meaning // within the outermost active step
	required    map[string][]Def
	fitting     map[[2]Def]bool                   // whether a type satisfies an interface
	byLanguage  map[*lang.Language][]index.FileID // the files that suspects has not given yet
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
		fruitless: map[step]meaning{}}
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
	inParallel(len(ids)/manyFiles+1, func(run int) {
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
	inParallel(len(files), func(i int) { files[i].Syntax() })
}

// inParallel calls work for each number below n, on every processor.
func inParallel(n int, work func(i int)) {
	var taken atomic.Int64
	run := func() {
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			work(i)
		}
	}
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n/4) - 1 {
		group.Go(run)
	}
	run()
	group.Wait()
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
		f.byName, f.namesakes = make(map[string]int32, len(symbols)), make([]int32, len(symbols))
		for i := len(symbols) - 1; i >= 0; i-- {
			f.namesakes[i], f.byName[symbols[i].Name] = f.byName[symbols[i].Name], int32(i+1)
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

// at returns the first of the paths that is a file of the project, or nil.
func (g *Graph) at(paths ...string) *File {
	for _, p := range paths {
		if id := g.snap.Find(path.Clean(p)); id != index.None {
			return g.File(id)
		}
	}
	return nil
}

// called returns the paths of the files with one base name.
func (g *Graph) called(base string) []string {
	if g.byBase == nil {
		_, paths := g.snap.All()
		g.byBase = make(map[string][]string, len(paths))
		for _, p := range paths {
			g.byBase[path.Base(p)] = append(g.byBase[path.Base(p)], p)
		}
	}
	return g.byBase[base]
}

// hasFolder reports whether some folder of the project has this name.
func (g *Graph) hasFolder(name string) bool {
	if g.folderNames == nil {
		g.folderNames = map[string]bool{}
		_, paths := g.snap.All()
		for _, p := range paths {
			g.folderNames[path.Base(path.Dir(p))] = true
		}
	}
	return g.folderNames[name]
}

// Ending returns the files whose paths end with the parts of suffix.
func (g *Graph) Ending(suffix string) (files []*File) {
	for _, p := range g.called(path.Base(suffix)) {
		if p == suffix || strings.HasSuffix(p, "/"+suffix) {
			files = append(files, g.at(p))
		}
	}
	return files
}

// read returns a build file, which may be ignored or lie above the project. A missing one is empty.
func (g *Graph) read(file string) string {
	known, ok := g.reads.Load(file)
	if !ok {
		text, _ := textfile.ReadText(filepath.Join(g.snap.Root(), file))
		known, _ = g.reads.LoadOrStore(file, text)
	}
	return known.(string)
}

// ancestors lists dir and the folders above it, up to the project's root.
func ancestors(dir string) (dirs []string) {
	for ; dir != "." && dir != "/"; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return append(dirs, ".")
}

// nearest keeps the items whose paths share the most folders with from.
func nearest[T any](items []T, from *File, pathOf func(T) string) (best []T) {
	if len(items) < 2 {
		return items
	}
	most := -1
	for _, item := range items {
		p, shared := pathOf(item), 0
		for i := 0; i < min(len(p), len(from.Path)) && p[i] == from.Path[i]; i++ {
			if p[i] == '/' {
				shared++
			}
		}
		if shared > most {
			best, most = nil, shared
		}
		if shared == most {
			best = append(best, item)
		}
	}
	return best
}

func filePath(f *File) string { return f.Path }
func defPath(d Def) string    { return d.File.Path }
func itself(p string) string  { return p }

// one makes a list of a file that may be nil.
func one(f *File) []*File {
	if f == nil {
		return nil
	}
	return []*File{f}
}

func lastPart(dotted string) string { return dotted[strings.LastIndexAny(dotted, ".:")+1:] }
