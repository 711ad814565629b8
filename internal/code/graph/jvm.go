package graph

import (
	"slices"
	"strings"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// packages finds names by the package that their file declares, wherever that file is.
type packages struct {
	plain
	tables map[string]table
}

// in returns a package's definitions of a name. Of several modules that have one, f's nearest wins.
func (p packages) in(f *File, space, name string) []Def {
	t := p.tables[space]
	if t == nil {
		t = table{}
		for _, member := range p.loaded(p.snap.InPackage(space)) {
			if member.language.Family == p.family && member.Syntax().Package == space {
				t.add(member)
			}
		}
		p.tables[space] = t
	}
	defs := t[[2]string{"", name}]
	if len(defs) > 1 && defs[0].Symbol().Kind.HasMembers() {
		return nearest(defs, f, defPath)
	}
	return defs
}

func (p packages) within(f *File, m meaning, name string) meaning {
	if defs := p.in(f, m.space, name); defs != nil {
		return meaning{defs: defs}
	} else if isFacade(f, name) {
		return meaning{space: m.space}
	}
	return meaning{space: strings.TrimPrefix(m.space+"."+name, "."), outside: m.outside}
}

func (p packages) resolve(f *File, imp *syntax.Import) (r imported) {
	for i, part := range strings.Split(imp.Path, ".") {
		if i == 0 {
			r.meaning = p.within(f, meaning{}, part)
		} else {
			r.meaning = p.member(f, r.meaning, part)
		}
		if r.targets == nil {
			r.targets = filesOf(r.defs)
		}
	}
	r.outside = r.targets == nil
	return r
}

// jvmResolver serves Java and Kotlin, which see each other's names.
type jvmResolver struct{ packages }

func (r *jvmResolver) global(f *File, name string) meaning {
	if defs := r.in(f, f.parsed.Package, name); defs != nil {
		return meaning{defs: defs}
	} else if isFacade(f, name) {
		return meaning{space: f.parsed.Package}
	}
	return meaning{space: name} // perhaps the start of a qualified name
}

func (r *jvmResolver) needs(f *File, name syntax.Name, m meaning) []*File {
	if !m.found() && name.Of != syntax.Bare {
		m = r.extension(f, name.Text)
	}
	// As in a class file, a member counts towards the type that it was reached through.
	defs := slices.DeleteFunc(slices.Clone(m.defs), func(d Def) bool {
		return d.Symbol().Parent != syntax.Top && !d.Symbol().Kind.HasMembers() && m.via == nil
	})
	if name.Of >= 0 && m.found() {
		if owners := r.meaningOf(f, name.Of).defs; len(owners) > 0 {
			defs = append(defs, r.meaningOf(owners[0].File, owners[0].Symbol().Type).defs...)
		}
	}
	return filesOf(defs)
}

// isFacade reports whether name is a class such as UtilKt, through which Java reaches the top level
// of a Kotlin package.
func isFacade(f *File, name string) bool {
	return !f.has(lang.Extensions) && strings.HasSuffix(name, "Kt")
}

func (r *jvmResolver) extension(f *File, name string) meaning {
	if !f.has(lang.Extensions) {
		return meaning{}
	}
	m := r.lookUp(f, name, syntax.Top)
	m.defs = slices.DeleteFunc(slices.Clone(m.defs), func(d Def) bool { return !strings.Contains(d.Symbol().Signature, "."+name) })
	return m
}
