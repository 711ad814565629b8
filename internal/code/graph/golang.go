package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
	"lathe/internal/sys/filepath"
)

// goResolver follows modules, workspaces, replacements and vendor folders. A file depends on the
// files that define the names it uses, in every build variant.
type goResolver struct {
	plain
	modules  []goModule
	declared bool // some go.mod names a module
	folders  map[string][]*File
	asked    map[string]bool // folders, of mayUse
	tables   map[[2]string]table
	found    map[[2]string]imported // by module folder and import path
}

type goModule struct {
	path, dir string
	only      string // for a replacement, the folder of the module that it holds in
}

func newGoResolver(base plain) *goResolver {
	r := &goResolver{plain: base, asked: map[string]bool{}, folders: map[string][]*File{}, tables: map[[2]string]table{}, found: map[[2]string]imported{}}
	for _, file := range slices.Concat(r.called("go.mod"), r.called("go.work")) {
		dir := path.Dir(file)
		for line := range strings.Lines(r.read(file)) {
			if old, local, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "replace"), "=>"); ok && word(old) != "//" && strings.HasPrefix(word(local), ".") {
				r.modules = append(r.modules, goModule{word(old), path.Join(dir, word(local)), dir})
			}
		}
		if name := modulePath(r.read(file)); name != "" {
			r.modules = append(r.modules, goModule{path: name, dir: dir})
			r.declared = true
		}
	}
	// lathe may have started below a module's top.
	for up, below := ".", ""; r.at("go.mod") == nil; up += "/.." {
		top := filepath.Join(r.snap.Root(), up)
		if name := modulePath(r.read(up + "/go.mod")); name != "" || top == filepath.Dir(top) {
			r.modules = append(r.modules, goModule{path: strings.TrimPrefix(path.Join(name, below), "std/"), dir: "."})
			r.declared = r.declared || name != ""
			break
		}
		below = path.Join(filepath.Base(top), below)
	}
	return r
}

func modulePath(goMod string) string {
	for line := range strings.Lines(goMod) {
		if word(line) == "module" {
			return word(strings.TrimSpace(line)[len("module"):])
		}
	}
	return ""
}

// word returns the first word of text, unquoted.
func word(text string) string {
	for field := range strings.FieldsSeq(text) {
		return strings.Trim(field, `"'`)
	}
	return ""
}

// folder returns the Go files directly in dir.
func (r *goResolver) folder(dir string) []*File {
	files, ok := r.folders[dir]
	if !ok {
		ids, paths := r.snap.Under(dir)
		for i, p := range paths {
			if lang.Of(p).Family == r.family && path.Dir(p) == dir {
				files = append(files, r.File(ids[i]))
			}
		}
		r.folders[dir] = files
	}
	return files
}

func (r *goResolver) table(dir, name string) table {
	t := r.tables[[2]string{dir, name}]
	if t == nil {
		t = table{}
		load(r.folder(dir))
		for _, f := range r.folder(dir) {
			if f.Syntax().Package == name {
				t.add(f)
			}
		}
		r.tables[[2]string{dir, name}] = t
	}
	return t
}

func isGoTest(f *File) bool { return strings.HasSuffix(f.Path, "_test.go") }

func (r *goResolver) resolve(f *File, imp *syntax.Import) imported {
	home := "."
	for _, m := range r.modules {
		if m.only == "" && strings.HasPrefix(f.Path, m.dir+"/") && len(m.dir) >= len(home) {
			home = m.dir
		}
	}
	found, ok := r.found[[2]string{home, imp.Path}]
	if !ok {
		found = r.find(home, imp.Path)
		r.found[[2]string{home, imp.Path}] = found
	}
	found.binding = cmp.Or(imp.Alias, found.binding)
	if imp.Alias == "_" && found.found() {
		one := found.modules[0]
		found.targets = slices.DeleteFunc(slices.Clone(r.folder(one.dir)), func(f *File) bool { return isGoTest(f) || f.Syntax().Package != one.parsed.Package })
	}
	return found
}

func (r *goResolver) find(home, importPath string) imported {
	var dirs []string
	modules := slices.Clone(r.modules)
	slices.SortStableFunc(modules, func(a, b goModule) int {
		return cmp.Or(len(b.path)-len(a.path), btoi(b.dir == home || b.only == home)-btoi(a.dir == home || a.only == home))
	})
	for _, m := range modules {
		if rest, ok := strings.CutPrefix(importPath+"/", m.path+"/"); ok && (m.only == "" || m.only == home || m.only == ".") {
			dirs = append(dirs, path.Join(m.dir, rest))
		} else if m.path == "std" {
			dirs = append(dirs, path.Join(m.dir, importPath))
		}
	}
	for _, dir := range append(dirs, path.Join(home, "vendor", importPath)) {
		if file := r.representative(dir); file != nil {
			return imported{meaning: meaning{modules: one(file)}, binding: file.parsed.Package}
		}
	}
	name := path.Base(importPath)
	if len(name) > 1 && strings.Trim(name, "0123456789") == "v" {
		name = path.Base(path.Dir(importPath))
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "go-"), ".")
	// Without a go.mod, nothing tells the project's own import paths from those of libraries.
	unsure := !r.declared && strings.Contains(importPath, "/") && r.hasFolder(path.Base(importPath))
	return imported{meaning: meaning{outside: !unsure}, binding: name}
}

// representative returns one file of the package that a folder offers, which stands for all of them. A
// stray file that is never built may name another package.
func (r *goResolver) representative(dir string) (first *File) {
	for _, f := range r.folder(dir) {
		switch {
		case isGoTest(f) || f.Syntax().Package == "main":
		case f.parsed.Package == path.Base(dir):
			return f
		case first == nil:
			first = f
		}
	}
	return first
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (r *goResolver) global(f *File, name string) meaning {
	return r.within(f, meaning{modules: []*File{f}}, name)
}

func (r *goResolver) within(f *File, m meaning, name string) meaning {
	defs := r.table(m.modules[0].dir, m.modules[0].parsed.Package)[[2]string{"", name}]
	if unseen := func(d Def) bool { return !sees(f, d.File) }; slices.ContainsFunc(defs, unseen) {
		defs = slices.DeleteFunc(slices.Clone(defs), unseen)
	}
	return meaning{defs: defs}
}

func (r *goResolver) scattered(d Def, name string) []Def {
	return r.table(d.File.dir, d.File.parsed.Package)[[2]string{d.Symbol().Name, name}]
}

// sees is false for a test file, except from the tests beside it.
func sees(f, other *File) bool { return !isGoTest(other) || isGoTest(f) && f.dir == other.dir }

func (r *goResolver) needs(f *File, _ syntax.Name, m meaning) []*File {
	return slices.DeleteFunc(filesOf(m.defs), func(to *File) bool {
		return !sees(f, to) || r.importFor(f, to) == nil && (to.dir != f.dir || to.parsed.Package != f.parsed.Package)
	})
}

// importFor returns f's import of the package that holds to.
func (r *goResolver) importFor(f, to *File) *syntax.Import {
	for i := range f.parsed.Imports {
		if m := r.importOf(f, i); len(m.modules) > 0 && m.modules[0].dir == to.dir {
			return m.via
		}
	}
	return nil
}

// mayUse narrows the files that can depend on the target: its neighbours, and those that import a
// path that ends as its package's might. It gives them the first time that it is asked.
func (r *goResolver) mayUse(target *File) []*File {
	dir := target.dir
	if r.asked[dir] {
		return nil
	}
	r.asked[dir] = true
	files := slices.Clone(r.folder(dir))
	ends := []string{dir}
	for _, m := range r.modules {
		if m.dir == dir {
			ends = append(ends, m.path)
		}
	}
	for _, end := range ends {
		files = append(files, r.nodes(r.snap.Importing(index.Stem(end)))...)
	}
	return slices.DeleteFunc(files, func(f *File) bool { return !f.kin(target) })
}
