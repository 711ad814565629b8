package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/syntax"
)

// rustResolver follows the tree of modules that `mod` declares. A path depends on the last module
// that it goes through.
type rustResolver struct {
	plain
	parents map[*File]*File
	crates  map[string][]*File // library roots, by name
}

func newRustResolver(base plain) *rustResolver {
	r := &rustResolver{base, map[*File]*File{}, map[string][]*File{}}
	for _, file := range r.called("Cargo.toml") {
		values, section := map[string]string{}, ""
		for line := range strings.Lines(r.read(file)) {
			if key, value, ok := strings.Cut(line, "="); ok {
				values[section+word(key)] = word(value)
			} else if strings.HasPrefix(line, "[") {
				section = word(line)
			}
		}
		name := strings.ReplaceAll(cmp.Or(values["[lib]name"], values["[package]name"]), "-", "_")
		r.crates[name] = append(r.crates[name], one(r.at(path.Join(path.Dir(file), cmp.Or(values["[lib]path"], "src/lib.rs"))))...)
	}
	return r
}

// parent returns the file whose `mod` declares f, or nil for a crate's root.
func (r *rustResolver) parent(f *File) *File {
	parent, ok := r.parents[f]
	if ok {
		return parent
	}
	r.parents[f] = nil
	for _, other := range r.loaded(r.snap.Importing(index.Stem(f.Path))) {
		for i := range other.parsed.Imports {
			if other != f && other.kin(f) && r.declared(other, &other.parsed.Imports[i]) == f {
				r.parents[f] = other
				return other
			}
		}
	}
	return nil
}

// scattered finds the methods of other files' impl blocks. Two types may share a name.
func (r *rustResolver) scattered(d Def, name string) []Def {
	return slices.DeleteFunc(r.byContainer(d, name), func(other Def) bool { return !slices.Contains(r.owners(other), d) })
}

// declared returns the file that a `mod name;` stands for.
func (r *rustResolver) declared(f *File, imp *syntax.Import) *File {
	if imp.Kind == syntax.ByName {
		return nil
	}
	inline := ""
	if imp.Scope != syntax.Top {
		inline = strings.ReplaceAll(f.parsed.Symbols[imp.Scope].Qualified(), ".", "/")
	}
	own := path.Join(strings.TrimSuffix(f.Path, ".rs"), inline, imp.Path)
	beside := path.Join(f.dir, inline, imp.Path)
	if imp.Kind == syntax.ByPath {
		return r.at(beside, own)
	}
	// The modules of a mod.rs or of a crate's root, which can have any name, are beside it.
	return r.at(own+".rs", own+"/mod.rs", beside+".rs", beside+"/mod.rs")
}

func (r *rustResolver) resolve(f *File, imp *syntax.Import) (result imported) {
	if imp.Kind != syntax.ByName {
		child := one(r.declared(f, imp))
		return imported{meaning: meaning{modules: child}, targets: child}
	}
	parts := strings.Split(imp.Path, "::")
	scope := imp.Scope
	for scope != syntax.Top && (parts[0] == "self" || parts[0] == "super") { // out of functions and inline modules
		if s := &f.parsed.Symbols[scope]; s.Kind != syntax.Module {
			scope = s.Parent
		} else if parts[0] == "super" {
			scope, parts = s.Parent, parts[1:]
			if len(parts) == 0 || parts[0] != "super" {
				parts = append([]string{"self"}, parts...)
			}
		} else {
			break
		}
	}
	switch {
	case parts[0] == "self" && scope != syntax.Top:
		result.defs = []Def{{f, scope}}
	case parts[0] == "" && len(parts) > 1:
		parts = parts[1:]
		fallthrough
	case parts[0] == "self" || parts[0] == "super" || parts[0] == "crate":
		result.meaning = r.global(f, parts[0])
	default:
		result.meaning = r.lookUp(f, parts[0], scope)
		if !result.found() {
			result.meaning = r.global(f, parts[0])
		}
	}
	result.outside = !result.found() && parts[0] != "super"
	for _, part := range append(parts[1:], "") {
		if len(result.modules) > 0 {
			result.targets = result.modules
		}
		if part != "" {
			result.meaning = r.member(f, result.meaning, part)
		}
	}
	return result
}

func (r *rustResolver) global(f *File, name string) meaning {
	switch name {
	case "self":
		return meaning{modules: one(f)}
	case "super":
		return meaning{modules: one(r.parent(f))}
	case "crate":
		for range 64 {
			f = cmp.Or(r.parent(f), f)
		}
		return meaning{modules: one(f)}
	}
	return meaning{modules: nearest(r.crates[name], f, filePath)}
}

func (r *rustResolver) within(f *File, m meaning, name string) meaning {
	if name == "super" {
		return r.global(m.modules[0], name)
	}
	return r.plain.within(f, m, name)
}

func (r *rustResolver) needs(f *File, name syntax.Name, m meaning) []*File {
	if name.Of < 0 || len(m.modules) > 0 {
		return nil
	}
	if of := f.parsed.Names[name.Of]; of.Text == "super" && of.Scope != syntax.Top && !m.found() {
		return nil // an inline module's parent, which is this file
	}
	return r.meaningOf(f, name.Of).modules
}
