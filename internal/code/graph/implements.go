package graph

import (
	"slices"
	"sync"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// Implementations returns the types that implement or extend a type, the methods that override a
// method, or the bodies of a prototype.
func (g *Graph) Implementations(defs []Def) (found []Def) {
	var members []Def
	for _, d := range defs {
		switch s := d.Symbol(); {
		case !s.Kind.HasMembers():
			members = append(members, d)
		case !d.File.has(lang.ImplicitInterfaces):
			found = append(found, g.subtypes(d)...)
		case s.Kind == syntax.Interface:
			found = append(found, g.satisfiers(d)...)
		}
	}
	found = append(found, g.overriding(members)...)
	found = slices.DeleteFunc(found, func(d Def) bool { return d.File.Hidden() })
	slices.SortFunc(found, compareDefs)
	return slices.Compact(found)
}

// overriding returns what overrides any of the members. It looks at each name once, as a common one has a thousand definitions.
func (g *Graph) overriding(members []Def) (found []Def) {
	wanted := map[Def]bool{}
	var names []string
	for _, d := range members {
		wanted[d] = true
		names = append(names, d.Symbol().Name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		for _, other := range g.defining(name) {
			if slices.ContainsFunc(g.overridden(other), func(d Def) bool { return wanted[d] && other.File.kin(d.File) }) {
				found = append(found, other)
			}
		}
	}
	return found
}

// owners returns the type that a member belongs to. Build variants and partial types give several.
func (g *Graph) owners(d Def) []Def {
	s := d.Symbol()
	if name := receiver(d.File, s); name != "" {
		return g.lookUp(d.File, name, s.Parent).defs
	}
	if s.Parent == syntax.Top || !d.File.parsed.Symbols[s.Parent].Kind.HasMembers() {
		return nil
	}
	return []Def{{d.File, s.Parent}}
}

// bases returns the project's types that d names as its own bases.
func (g *Graph) bases(d Def) (types []Def) {
	for _, ref := range d.Symbol().Bases {
		for _, base := range g.meaningOf(d.File, ref).defs {
			if base.Symbol().Kind.HasMembers() {
				types = append(types, base)
			}
		}
	}
	return types
}

// withSupertypes adds to the types all that they inherit from.
func (g *Graph) withSupertypes(types []Def) []Def {
	types = slices.Clone(types)
	for i := 0; i < len(types); i++ {
		for _, base := range g.bases(types[i]) {
			if !slices.Contains(types, base) {
				types = append(types, base)
			}
		}
	}
	return types
}

// subtypes returns the types that inherit from root, however indirectly.
func (g *Graph) subtypes(root Def) []Def {
	types, seen := []Def{root}, map[Def]bool{root: true}
	for i := 0; i < len(types); i++ {
		base := types[i]
		for _, f := range g.using(base.Symbol().Name, []Def{base}) {
			for j := range f.Syntax().Symbols {
				d := Def{f, int32(j)}
				if !slices.Contains(g.bases(d), base) {
					continue
				}
				heirs := []Def{d}
				if !d.Symbol().Kind.HasMembers() { // a member of a block that implements base
					heirs = g.owners(d)
				}
				for _, heir := range heirs {
					if !seen[heir] {
						seen[heir] = true
						types = append(types, heir)
					}
				}
			}
		}
	}
	return types[1:]
}

// overridden returns the declarations whose callers may end up in d.
func (g *Graph) overridden(d Def) (declared []Def) {
	s := d.Symbol()
	if s.Kind.Callable() && !s.Declared && !s.Private && d.File.has(lang.SplitDefinitions) {
		for _, other := range g.defining(s.Name) {
			if o := other.Symbol(); o.Declared && !o.Private && other.File.kin(d.File) && lastPart(o.Container) == lastPart(s.Container) {
				declared = append(declared, other)
			}
		}
	}
	if !overridable(d) {
		return declared
	}
	owners := g.owners(d)
	if d.File.has(lang.ImplicitInterfaces) {
		return g.satisfied(owners, s.Name)
	}
	for _, base := range g.withSupertypes(append(g.bases(d), owners...)) {
		if slices.Contains(owners, base) {
			continue
		}
		for _, member := range base.members(s.Name) {
			if overridable(member) && !member.Symbol().Private {
				declared = append(declared, member)
			}
		}
	}
	return declared
}

// overridable counts properties too, except where a field is only something that a method assigns.
func overridable(d Def) bool {
	s := d.Symbol()
	return s.Kind.Callable() || s.Kind == syntax.Field && d.File.has(lang.ImplicitSelf) && d.File.has(lang.FixedMembers)
}

// A Contract is a declaration in another file that a file's definition implements.
type Contract struct {
	Declared, Body Def
}

// Contracts returns the interface methods, base methods and prototypes that f implements.
func (g *Graph) Contracts(f *File) (contracts []Contract) {
	if !f.language.Linked() {
		return nil
	}
	for i := range f.Syntax().Symbols {
		body := Def{f, int32(i)}
		for _, declared := range g.overridden(body) {
			if declared.File != f && !declared.File.Hidden() {
				contracts = append(contracts, Contract{declared, body})
			}
		}
	}
	return contracts
}

// Callers returns an edge from each file that calls one of the contracts, which belong to one file,
// and has no edge to that file otherwise.
func (g *Graph) Callers(contracts []Contract) (edges []Edge) {
	linked := map[*File]bool{}
	for _, c := range contracts {
		target := c.Body.File
		for _, caller := range g.possibleCallers(c.Declared) {
			f := caller.file
			// With its links at hand, a file that has an edge already need not have its names traced.
			if f == target || linked[f] || f.known && g.linksTo(f, target) {
				continue
			}
			calls := caller.calls()
			first := slices.IndexFunc(calls, func(use syntax.Use) bool { return g.mayReceive(f, use, c.Body) })
			if first < 0 {
				continue
			}
			linked[f] = true
			if !g.linksTo(f, target) {
				edges = append(edges, Edge{From: f, To: target, Line: calls[first].Line, Through: c.Declared.Symbol()})
			}
		}
	}
	slices.SortFunc(edges, compareSources)
	return edges
}

// caller is a file that uses a declaration's name. Its calls are the uses that mean that declaration.
type caller struct {
	file  *File
	calls func() []syntax.Use
}

// possibleCallers is kept, since hundreds of files may implement one declaration.
func (g *Graph) possibleCallers(declared Def) []caller {
	callers, ok := g.callers[declared]
	if ok {
		return callers
	}
	files := g.using(declared.Symbol().Name, []Def{declared})
	if len(files) >= someFiles {
		g.restore()
	}
	for _, f := range files {
		calls := sync.OnceValue(func() []syntax.Use { return g.usesMeaning(f, declared) })
		callers = append(callers, caller{f, calls})
	}
	g.callers[declared] = callers
	return callers
}

func (g *Graph) usesMeaning(f *File, d Def) (uses []syntax.Use) {
	name := d.Symbol().Name
	for _, use := range f.Syntax().Uses {
		if f.parsed.Names[use.Name].Text == name && slices.Contains(g.meaningOf(f, use.Name).defs, d) {
			uses = append(uses, use)
		}
	}
	return uses
}

// mayReceive reports whether the receiver of a call can be of the type that has the method. It cannot
// if it is known to be another heir of the same base.
func (g *Graph) mayReceive(f *File, use syntax.Use, method Def) bool {
	owners := g.owners(method)
	if len(owners) == 0 || f.has(lang.ImplicitInterfaces) {
		return true
	}
	var types []Def
	if name := f.parsed.Names[use.Name]; name.Of != syntax.Bare {
		types = g.meaningOf(g.origin(f, name.Of)).defs
	} else if name.Scope != syntax.Top {
		types = g.owners(Def{f, name.Scope})
	}
	possible := g.withSupertypes(append(g.bases(method), owners...))
	return len(types) == 0 || slices.ContainsFunc(types, func(t Def) bool {
		return t.Symbol().Kind == syntax.Interface || t.Symbol().Kind == syntax.Type || slices.Contains(possible, t)
	})
}

// origin follows variables and functions to the name of the type that they yield, or as far as it can.
func (g *Graph) origin(f *File, ref syntax.Ref) (*File, syntax.Ref) {
	for range 8 {
		defs := g.meaningOf(f, ref).defs
		if len(defs) == 0 || defs[0].Symbol().Kind.HasMembers() {
			break
		}
		f, ref = defs[0].File, defs[0].Symbol().Type
	}
	return f, ref
}

// Types returns the types that a file defines.
func (f *File) Types() (types []Def) {
	for i, s := range f.Syntax().Symbols {
		if s.Kind < syntax.Module {
			types = append(types, Def{f, int32(i)})
		}
	}
	return types
}

// Spread is about how many files use a name, whatever they mean by it.
func (g *Graph) Spread(name string) int { return len(g.snap.Using(name)) }
