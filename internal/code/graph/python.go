package graph

import (
	"path"
	"slices"
	"strings"

	"lathe/internal/code/syntax"
	"lathe/internal/sys/filepath"
)

// pythonResolver searches the folders that would be on sys.path. A meaning's space is the folder
// that holds the module's submodules.
type pythonResolver struct {
	plain
	roots map[string][]string // by the importer's folder
}

// searchPath lists the folders above dir that are no part of a package, then the project's other
// distributions, each with its src and lib.
func (r *pythonResolver) searchPath(dir string) []string {
	roots, ok := r.roots[dir]
	if ok {
		return roots
	}
	bases := ancestors(dir)
	for i, base := range slices.Backward(bases) {
		if r.at(base+"/__init__.py") != nil && (base != "." || r.at("pyproject.toml", "setup.py") == nil) {
			bases = bases[i+1:]
			break
		}
	}
	manifests := slices.Concat(r.called("pyproject.toml"), r.called("setup.py"), r.called("setup.cfg"))
	for _, file := range manifests {
		bases = append(bases, path.Dir(file))
	}
	for _, base := range bases {
		for _, root := range []string{base, path.Join(base, "src"), path.Join(base, "lib")} {
			if ids, _ := r.snap.Under(root); len(ids) > 0 && !slices.Contains(roots, root) && (root == base || r.at(root+"/__init__.py") == nil) {
				roots = append(roots, root)
			}
		}
	}
	r.roots[dir] = roots
	return roots
}

// module finds the module, package or namespace package at a path with no extension.
func (r *pythonResolver) module(stem string) meaning {
	m := meaning{modules: one(r.at(stem+"/__init__.py", stem+".py", stem+"/__init__.pyi", stem+".pyi", stem+".pyx"))}
	if ids, _ := r.snap.Under(stem); len(ids) > 0 {
		m.space = stem
	}
	return m
}

func (r *pythonResolver) find(f *File, dotted string) (found meaning) {
	name := strings.TrimLeft(dotted, ".")
	below := strings.ReplaceAll(name, ".", "/")
	if dots := len(dotted) - len(name); dots > 0 {
		return r.module(path.Join(f.dir, strings.Repeat("../", dots-1), below))
	}
	for _, root := range r.searchPath(f.dir) {
		if m := r.module(path.Join(root, below)); m.found() {
			return m
		} else if found.space == "" {
			found = m
		}
	}
	// lathe may have started inside the package.
	if rest, ok := strings.CutPrefix(below+"/", filepath.Base(r.snap.Root())+"/"); ok && r.at("__init__.py") != nil {
		return r.module(path.Clean(rest))
	}
	found.outside = found.space == "" && !r.mayBeOnPath(below)
	return found
}

// mayBeOnPath reports whether the project has a module that a change to sys.path would offer.
func (r *pythonResolver) mayBeOnPath(module string) bool {
	for _, suffix := range []string{module + ".py", module + "/__init__.py"} {
		for _, f := range r.Ending(suffix) {
			if r.at(strings.TrimSuffix(f.Path, suffix)+"__init__.py") == nil {
				return true
			}
		}
	}
	return false
}

func (r *pythonResolver) resolve(f *File, imp *syntax.Import) imported {
	m := r.find(f, imp.Path)
	result := imported{meaning: m, targets: m.modules}
	switch {
	case imp.Name == "" && imp.Alias == "": // `import a.b` binds a
		result.binding, _, _ = strings.Cut(imp.Path, ".")
		result.meaning = r.find(f, result.binding)
	case imp.Name != "" && imp.Name != syntax.Wildcard && !m.outside:
		if sub := r.submodule(m, imp.Name); sub.found() {
			result.targets = sub.modules
		}
		result.meaning = r.within(f, m, imp.Name)
	}
	return result
}

func (r *pythonResolver) submodule(m meaning, name string) meaning {
	if m.space == "" {
		return meaning{}
	}
	return r.module(path.Join(m.space, name))
}

func (r *pythonResolver) within(f *File, m meaning, name string) meaning {
	if found := r.plain.within(f, m, name); found.found() || found.outside {
		return found
	}
	return r.submodule(m, name)
}
