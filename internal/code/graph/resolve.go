package graph

import (
	"slices"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// meaning is what a name or an import stands for. The zero value is "cannot tell".
type meaning struct {
	defs    []Def
	modules []*File
	space   string         // a package, a namespace or a folder of modules
	outside bool           // it comes from outside the project
	steps   int8           // how many members lie between it and the outside name that was imported
	via     *syntax.Import // what brought it into the file that asked
}

func (m meaning) found() bool { return len(m.defs) > 0 || len(m.modules) > 0 }

// imported is a resolved import.
type imported struct {
	meaning
	binding string  // the name that it gives the file
	targets []*File // what the statement by itself makes the file depend on
}

// dangles reports whether the import led nowhere, although what it names may be in the project.
func (r *imported) dangles() bool {
	return r.via.Path != "" && len(r.targets) == 0 && !r.found() && !r.outside && r.space == ""
}

// step is a look-up in progress. Meeting it again means that the code is circular.
type step struct {
	file  *File
	name  string
	scope int32
}

func (g *Graph) once(s step, find func() meaning) meaning {
	if g.active[s] || len(g.active) > 64 {
		return meaning{}
	}
	if m, ok := g.fruitless[s]; ok {
		return m
	}
	g.active[s] = true
	m := find()
	delete(g.active, s)
	// Types that inherit from each other, as a template's specialisations do, would otherwise be tried in every order.
	if len(g.active) == 0 {
		clear(g.fruitless)
	} else if !m.found() {
		g.fruitless[s] = m
	}
	return m
}

// meaningOf resolves one of a file's names.
func (g *Graph) meaningOf(f *File, ref syntax.Ref) meaning {
	names := f.Syntax().Names
	if ref < 0 {
		return meaning{}
	} else if f.names == nil {
		f.names = make([]*meaning, len(names))
	}
	if f.names[ref] == nil {
		m := &meaning{} // what a circular look-up finds
		f.names[ref] = m
		if name := names[ref]; name.Of == syntax.Bare {
			*m = g.lookUp(f, name.Text, name.Scope)
		} else {
			*m = g.member(f, g.meaningOf(f, name.Of), name.Text)
		}
	}
	return *f.names[ref]
}

func (g *Graph) importOf(f *File, i int) *imported {
	imports := f.Syntax().Imports
	if f.imports == nil {
		f.imports = make([]*imported, len(imports))
	}
	if f.imports[i] == nil {
		r := &imported{}
		f.imports[i] = r
		*r = g.resolver(f).resolve(f, &imports[i])
		r.via = &imports[i]
		if r.binding == "" {
			r.binding = imports[i].Alias
		}
		if r.outside && imports[i].Name == "" && !f.has(lang.DeclaresPackage) {
			r.steps = -1 // a module, whose members are the outside names
		}
	}
	return f.imports[i]
}

// lookUp finds a bare name, from the scope outwards.
func (g *Graph) lookUp(f *File, name string, scope int32) meaning {
	symbols := f.Syntax().Symbols
	r := g.resolver(f)
	implicitSelf := f.has(lang.ImplicitSelf)
	for s := scope; s != syntax.Top; s = symbols[s].Parent {
		m, symbol := meaning{}, &symbols[s]
		switch {
		case symbol.Kind.HasMembers() && implicitSelf:
			m = g.memberOf(Def{f, s}, name)
		case symbol.Kind >= syntax.Module || s == scope:
			m = g.offered(f, name, s)
		}
		if owner := receiver(f, symbol); !m.found() && owner != "" && implicitSelf && owner != name {
			m = g.member(f, g.lookUp(f, owner, symbol.Parent), name)
		}
		if len(m.defs) == 1 && namedAfterItsType(m.defs[0]) {
			m.defs = slices.Concat(g.lookUp(f, name, symbol.Parent).defs, m.defs)
		}
		if m.found() || m.via != nil {
			return m
		} else if symbol.Kind == syntax.Module && f.has(lang.ClosedModules) {
			return r.global(f, name)
		}
	}
	m := g.bound(f, name, syntax.Top)
	if m.via != nil || m.found() && !f.has(lang.SplitDefinitions) {
		return m
	}
	// A package's own names hide those of wildcard imports.
	global := r.global(f, name)
	if !global.found() {
		m = g.wildcard(f, name, syntax.Top)
		if m.found() {
			return m
		}
	}
	return global
}

// namedAfterItsType reports whether d is a field such as `Color Color`, whose name may mean either.
func namedAfterItsType(d Def) bool {
	s := d.Symbol()
	return s.Kind == syntax.Field && s.Type >= 0 && d.File.parsed.Names[s.Type].Text == s.Name && d.File.has(lang.FixedMembers)
}

// receiver returns the type that a symbol belongs to without standing inside it.
func receiver(f *File, s *syntax.Symbol) string {
	if s.Container == "" || s.Parent != syntax.Top && f.parsed.Symbols[s.Parent].Name == lastPart(s.Container) {
		return ""
	}
	return lastPart(s.Container)
}

// offered finds a name that one scope defines or imports.
func (g *Graph) offered(f *File, name string, scope int32) meaning {
	if m := g.bound(f, name, scope); m.found() || m.via != nil {
		return m
	}
	return g.wildcard(f, name, scope)
}

func (g *Graph) bound(f *File, name string, scope int32) meaning {
	if defs := f.named(name, func(s *syntax.Symbol) bool { return s.Parent == scope && receiver(f, s) == "" }); defs != nil {
		return meaning{defs: defs}
	}
	var m meaning
	for i := range f.parsed.Imports {
		imp := &f.parsed.Imports[i]
		if imp.Scope != scope || imp.Name == syntax.Wildcard || imp.Alias != "" && imp.Alias != name {
			continue
		}
		if r := g.importOf(f, i); r.binding == name {
			m = r.meaning
			if m.found() {
				break
			}
		}
	}
	return m
}

func (g *Graph) wildcard(f *File, name string, scope int32) meaning {
	for i := range f.Syntax().Imports {
		if imp := &f.parsed.Imports[i]; imp.Name == syntax.Wildcard && imp.Scope == scope {
			m := g.once(step{f, name, -2 - int32(i)}, func() meaning { return g.member(f, g.importOf(f, i).meaning, name) })
			if m.found() {
				m.via = imp
				return m
			}
		}
	}
	return meaning{}
}

// member finds a name among the members of what of stands for, on behalf of f.
func (g *Graph) member(f *File, of meaning, name string) meaning {
	m := meaning{outside: of.outside}
	if len(of.modules) > 0 || of.space != "" {
		m = g.resolver(f).within(f, of, name)
	}
	if of.outside {
		m.steps = min(of.steps+1, 100)
	}
	// Of a class and its companion, the one that has the member itself goes before what the other inherits.
	defs := of.defs
	if len(defs) == 2 && defs[0].File == defs[1].File && defs[1].Symbol().Kind.HasMembers() && defs[0].members(name) == nil {
		defs = []Def{defs[1], defs[0]}
	}
	for _, d := range defs {
		if !m.found() {
			m = g.memberOf(d, name)
		}
	}
	m.via = nil
	return m
}

// memberOf finds a member of a type, or of the type of a variable or of a function's result.
func (g *Graph) memberOf(d Def, name string) meaning {
	f, owner := d.File, d.Symbol()
	if !owner.Kind.Callable() {
		defs := d.members(name)
		if owner.Kind.HasMembers() && (defs == nil || f.has(lang.SplitDefinitions)) && name != owner.Name {
			defs = append(defs, g.resolver(f).scattered(d, name)...)
		}
		if defs != nil {
			return meaning{defs: defs}
		}
	}
	return g.once(step{f, name, d.Index}, func() (m meaning) {
		if owner.Kind == syntax.Module {
			m = g.offered(f, name, d.Index)
		}
		sources := []syntax.Ref{owner.Type}
		if owner.Kind.HasMembers() {
			sources = append(slices.Clip(owner.Bases), owner.Type)
		}
		for _, ref := range sources {
			if ref >= 0 && !m.found() {
				m = g.member(f, g.meaningOf(f, ref), name)
			}
		}
		m.outside = m.outside && !owner.Kind.HasMembers()
		return m
	})
}

// defining returns every definition of a name.
func (g *Graph) defining(name string) []Def {
	defs, ok := g.definers[name]
	if !ok {
		for _, f := range g.loaded(g.snap.Defining(name)) {
			defs = append(defs, f.named(name, nil)...)
		}
		g.definers[name] = defs
	}
	return defs
}

// table finds a package's definitions by container and name.
type table map[[2]string][]Def

func (t table) add(f *File) {
	for i := range f.Syntax().Symbols {
		if s := &f.parsed.Symbols[i]; s.Parent == syntax.Top && !s.Private {
			key := [2]string{s.Container, s.Name}
			t[key] = append(t[key], Def{f, int32(i)})
		}
	}
}

func filesOf(defs []Def) (files []*File) {
	for _, d := range defs {
		if !slices.Contains(files, d.File) {
			files = append(files, d.File)
		}
	}
	return files
}
