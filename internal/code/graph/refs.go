package graph

import (
	"cmp"
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// Definitions finds a name, which may be qualified by its container, package or file, as in
// Server.Close or http::Server. Source comes before tests, and bodies before prototypes.
func (g *Graph) Definitions(name string) []Def {
	parts := strings.FieldsFunc(strings.TrimSuffix(name, "()"), func(r rune) bool { return strings.ContainsRune(`.:#\()*`, r) })
	if len(parts) == 0 {
		return nil
	}
	// A # either joins a class to its method, or starts the name of a private member.
	named := g.defining(parts[len(parts)-1])
	if private := "#" + parts[len(parts)-1]; strings.Contains(name, private) && len(g.defining(private)) > 0 {
		named = g.defining(private)
	}
	defs := slices.DeleteFunc(slices.Clone(named), func(d Def) bool {
		around := strings.FieldsFunc(d.File.Path+"."+d.File.parsed.Package+"."+d.Symbol().Container, func(r rune) bool { return strings.ContainsRune("./:", r) })
		return d.File.Hidden() || slices.ContainsFunc(parts[:len(parts)-1], func(part string) bool { return !slices.Contains(around, part) })
	})
	// A name that fits the container does not also mean everything else in the type's file.
	if inner := func(d Def) bool { return len(parts) > 1 && lastPart(d.Symbol().Container) == parts[len(parts)-2] }; slices.ContainsFunc(defs, inner) {
		defs = slices.DeleteFunc(defs, func(d Def) bool { return !inner(d) })
	}
	slices.SortStableFunc(defs, func(a, b Def) int {
		return cmp.Or(cmp.Compare(a.File.Role, b.File.Role), btoi(a.Symbol().Declared)-btoi(b.Symbol().Declared),
			cmp.Compare(a.Symbol().Kind, b.Symbol().Kind))
	})
	return defs
}

// Ref is one use of a definition.
type Ref struct {
	File   *File
	Line   int32
	Call   bool
	Import bool
	// ByName marks a use that has the right name but could not be traced to the definition: the
	// receiver's type is unknown, or the call goes through an interface or a base class.
	ByName bool
}

// Refs returns the uses of the definitions, which share one name: the traced ones first. With no
// definitions it returns every use of the name.
func (g *Graph) Refs(name string, defs []Def) (refs []Ref) {
	member := slices.ContainsFunc(defs, func(d Def) bool { return d.Symbol().Container != "" })
	wanted := func(m meaning) bool { return m.isAnyOf(defs) }
	var declared []Def
	for _, d := range defs {
		declared = append(declared, g.overridden(d)...)
	}
	for _, d := range declared { // a prototype that was not asked about
		if d.Symbol().Declared && !slices.Contains(defs, d) && !d.File.Hidden() {
			refs = append(refs, Ref{File: d.File, Line: d.Symbol().Line})
		}
	}
	files, spellings := g.usingUnderAnyName(name, defs)
	for _, f := range files {
		for i, imp := range f.Syntax().Imports {
			if g.importsFrom(f, i, defs) {
				refs = append(refs, Ref{File: f, Line: imp.Line, Import: true})
			}
			if imp.Path == "" || imp.Alias == "" {
				continue
			}
			if r := g.importOf(f, i); wanted(r.meaning) {
				refs = append(refs, Ref{File: f, Line: imp.Line, Import: true})
			} else if imp.Name == name && !r.found() && !r.outside {
				refs = append(refs, Ref{File: f, Line: imp.Line, Import: true, ByName: true})
			}
		}
		for _, use := range f.parsed.Uses {
			n := f.parsed.Names[use.Name]
			if !slices.Contains(spellings, n.Text) {
				continue
			}
			m := g.meaningOf(f, use.Name)
			if !m.found() && n.Of != syntax.Bare {
				if extension := g.resolver(f).extension(f, n.Text); extension.found() {
					m = extension
				}
			}
			ref := Ref{File: f, Line: use.Line, Call: use.Call, ByName: !wanted(m)}
			switch {
			case !ref.ByName, defs == nil:
			case n.Text != name:
				continue
			case m.found():
				if !g.dispatches(f, use, defs, declared) {
					continue
				}
			case !mayBeOwn(f, n, m, member):
				continue
			}
			refs = append(refs, ref)
		}
	}
	return tidy(refs)
}

// importsFrom reports whether an import takes members from one of the types, as `import static a.B.c` does.
func (g *Graph) importsFrom(f *File, i int, defs []Def) bool {
	return !f.has(lang.ImportsByPath) && slices.ContainsFunc(defs, func(d Def) bool {
		path := f.parsed.Imports[i].Path
		return d.Symbol().Kind.HasMembers() && slices.Contains(index.PathParts(path), d.Symbol().Name) && slices.Contains(g.importOf(f, i).targets, d.File)
	})
}

// using returns the files, fit to be shown, that may use the definitions, which share one name.
func (g *Graph) using(name string, defs []Def) []*File {
	files := g.nodes(g.snap.Using(name))
	for _, d := range defs {
		if g.isDefault(d) {
			for _, e := range g.Importers(d.File) {
				if !slices.Contains(files, e.From) {
					files = append(files, e.From)
				}
			}
		}
	}
	homes := filesOf(defs)
	files = slices.DeleteFunc(files, func(f *File) bool { return len(homes) > 0 && !slices.ContainsFunc(homes, f.kin) || f.Hidden() })
	load(files)
	return files
}

// usingUnderAnyName is using, with the other names that imports give the definitions and the files that
// use those: what one file renames, others may import from it.
func (g *Graph) usingUnderAnyName(name string, defs []Def) (files []*File, spellings []string) {
	files = g.using(name, defs)
	spellings = []string{name}
	listed := map[*File]bool{}
	for _, f := range files {
		listed[f] = true
	}
	for next := 0; next < len(files); next++ {
		f := files[next]
		for i, imp := range f.Syntax().Imports {
			if imp.Alias == "" || imp.Alias == name || !g.importOf(f, i).isAnyOf(defs) {
				continue
			}
			var users []*File
			if imp.Alias == "default" && f.has(lang.DefaultExport) {
				for _, e := range g.Importers(f) {
					users = append(users, e.From)
				}
			} else if !slices.Contains(spellings, imp.Alias) {
				users = g.using(imp.Alias, defs)
				spellings = append(spellings, imp.Alias)
			}
			for _, user := range users {
				if !listed[user] {
					listed[user] = true
					files = append(files, user)
				}
			}
		}
	}
	return files, spellings
}

func (m meaning) isAnyOf(defs []Def) bool {
	return slices.ContainsFunc(m.defs, func(d Def) bool { return slices.Contains(defs, d) })
}

// isDefault reports whether d is its file's default export, which is imported under any name.
func (g *Graph) isDefault(d Def) bool {
	return d.File.has(lang.DefaultExport) && slices.Contains(g.offered(d.File, "default", syntax.Top).defs, d)
}

// mayBeOwn reports whether a name that was traced to nothing in the project may still stand for one
// of its definitions. What comes from outside can hold the project's values, as in list.get(0).save().
func mayBeOwn(f *File, n syntax.Name, m meaning, member bool) bool {
	switch {
	case m.outside && f.has(lang.FixedMembers):
		return member && m.steps > 1
	case m.outside:
		return member && m.steps > 0
	case f.has(lang.FixedMembers) && !f.has(lang.ImplicitSelf):
		return member == (n.Of != syntax.Bare)
	}
	return true
}

// dispatches reports whether a call may end up in one of the methods, which override those declared,
// or is of something that overrides or overloads one of them.
func (g *Graph) dispatches(f *File, use syntax.Use, methods, declared []Def) bool {
	return slices.ContainsFunc(g.meaningOf(f, use.Name).defs, func(called Def) bool {
		return slices.ContainsFunc(methods, func(d Def) bool {
			if f.has(lang.DuckTyped) && d.Symbol().Kind == syntax.Method && called.File.parsed.InInterface(called.Symbol()) {
				return true
			}
			return slices.Contains(declared, called) && g.mayReceive(f, use, d) || slices.Contains(g.overridden(called), d)
		})
	})
}

// tidy sorts refs, and keeps one for each line.
func tidy(refs []Ref) []Ref {
	slices.SortStableFunc(refs, func(a, b Ref) int {
		return cmp.Or(btoi(a.ByName)-btoi(b.ByName), cmp.Compare(a.File.Role, b.File.Role), strings.Compare(a.File.Path, b.File.Path),
			cmp.Compare(a.Line, b.Line), btoi(b.Call)-btoi(a.Call))
	})
	return slices.CompactFunc(refs, func(a, b Ref) bool { return a.File == b.File && a.Line == b.Line })
}

// Callee is something that a definition calls.
type Callee struct {
	Def
	Line   int32 // of the first call
	ByName bool  // the only method of that name, called on a receiver of unknown type
}

// Callees returns the project's definitions that d calls, in the order of the calls.
func (g *Graph) Callees(d Def) (callees []Callee) {
	f, s := d.File, d.Symbol()
	for _, use := range f.parsed.Uses {
		if !use.Call || use.Line < s.Line || use.Line > s.End {
			continue
		}
		m := g.meaningOf(f, use.Name)
		name := f.parsed.Names[use.Name]
		defs := m.defs
		if !m.found() && !m.outside && name.Of != syntax.Bare {
			if all := g.defining(name.Text); len(all) == 1 && all[0].File.kin(f) && all[0].Symbol().Kind == syntax.Method {
				defs = all
			}
		}
		hasBody := slices.ContainsFunc(defs, func(d Def) bool { return !d.Symbol().Declared })
		for _, target := range defs {
			if (!hasBody || !target.Symbol().Declared) && !target.File.Hidden() && !slices.ContainsFunc(callees, func(c Callee) bool { return c.Def == target }) {
				callees = append(callees, Callee{target, use.Line, !m.found()})
			}
		}
	}
	return callees
}

// UsesAcross returns the places where the source of an edge uses what its target defines.
func (g *Graph) UsesAcross(e Edge) (refs []Ref) {
	for _, use := range e.From.Syntax().Uses {
		if slices.ContainsFunc(g.meaningOf(e.From, use.Name).defs, func(d Def) bool { return d.File == e.To }) {
			refs = append(refs, Ref{File: e.From, Line: use.Line, Call: use.Call})
		}
	}
	return tidy(refs)
}
