package graph

import (
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// A resolver holds one family's rules for finding things in other files.
type resolver interface {
	// resolve finds what an import names. It says outside only if that is surely not in the project.
	resolve(f *File, imp *syntax.Import) imported
	// global finds a name that f neither defines nor imports by name.
	global(f *File, name string) meaning
	// within finds a name in a module or a space.
	within(f *File, m meaning, name string) meaning
	// scattered finds the members of a type that are written outside it, in other files.
	scattered(d Def, name string) []Def
	// extension finds what `x.name` may mean if the type of x has no such member.
	extension(f *File, name string) meaning
	// tracesUses reports whether a file can depend on another for a use alone, so that needs is worth asking.
	tracesUses(f *File) bool
	// needs returns the files that f depends on for using a name, imported or not.
	needs(f *File, name syntax.Name, m meaning) []*File
	// importFor returns the import through which f reaches a file that it needs, or nil.
	importFor(f, to *File) *syntax.Import
	// mayUse returns the files of the family that can depend on f, less those that it gave before.
	mayUse(f *File) []*File
}

func newResolver(base plain) resolver {
	switch base.family {
	case lang.Go:
		return newGoResolver(base)
	case lang.Python:
		return &pythonResolver{plain: base, roots: map[string][]string{}}
	case lang.JavaScript:
		return newScriptResolver(base)
	case lang.JVM:
		return &jvmResolver{packages{base, map[string]table{}}}
	case lang.PHP:
		return &phpResolver{packages: packages{base, map[string]table{}}}
	case lang.Rust:
		return newRustResolver(base)
	case lang.C:
		return &cResolver{base, map[*File]map[*File]bool{}}
	case lang.Ruby:
		return newRubyResolver(base)
	case lang.CSharp, lang.Scala:
		return newSpaceResolver(base)
	case lang.Swift:
		return &swiftResolver{byName{base}, map[string]string{}}
	case lang.Dart:
		return newDartResolver(base)
	}
	return base
}

func (g *Graph) resolver(f *File) resolver {
	family := f.language.Family
	if g.resolvers[family] == nil {
		g.resolvers[family] = newResolver(plain{g, family})
	}
	return g.resolvers[family]
}

// plain is the usual behaviour: a file sees what it imports, and depends on nothing else.
type plain struct {
	*Graph
	family lang.Family
}

func (plain) resolve(*File, *syntax.Import) imported    { return imported{} }
func (plain) global(*File, string) meaning              { return meaning{} }
func (plain) scattered(Def, string) []Def               { return nil }
func (plain) extension(*File, string) meaning           { return meaning{} }
func (plain) needs(*File, syntax.Name, meaning) []*File { return nil }
func (plain) importFor(_, _ *File) *syntax.Import       { return nil }

func (plain) tracesUses(f *File) bool { return f.has(lang.EdgesFromUses) }

func (p plain) within(_ *File, m meaning, name string) meaning {
	for _, module := range m.modules {
		if found := p.offered(module, name, syntax.Top); found.found() || found.outside {
			return found
		}
	}
	return meaning{}
}

func (p plain) mayUse(f *File) []*File {
	return p.suspects(f, func(l *lang.Language) bool { return l.Family == p.family })
}

// own returns the family's definitions of a name.
func (p plain) own(name string) (defs []Def) {
	for _, d := range p.defining(name) {
		if d.File.language.Family == p.family {
			defs = append(defs, d)
		}
	}
	return defs
}

// byContainer finds the members that other files give to a type of d's name.
func (p plain) byContainer(d Def, name string) (defs []Def) {
	for _, other := range p.defining(name) {
		if other.File != d.File && other.File.kin(d.File) && lastPart(other.Symbol().Container) == d.Symbol().Name {
			defs = append(defs, other)
		}
	}
	return defs
}
