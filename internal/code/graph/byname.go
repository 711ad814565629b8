package graph

import (
	"slices"

	"lathe/internal/code/syntax"
)

// byName is for languages that are read by tokens, where many a member's receiver has no known type.
type byName struct{ plain }

// needs takes such a member for the project's only one of its name, if there is just one.
func (r byName) needs(f *File, name syntax.Name, m meaning) []*File {
	if m.found() || name.Of == syntax.Bare {
		return filesOf(m.defs)
	}
	if extension := r.resolver(f).extension(f, name.Text); extension.found() {
		return filesOf(extension.defs)
	}
	if !compound(name.Text) || r.ofForeignType(f, name.Of) {
		return nil // libraries use the short names too
	}
	files := filesOf(slices.DeleteFunc(r.own(name.Text), func(d Def) bool {
		return d.Symbol().Container == "" || d.Symbol().Private || d.File.Role > f.Role || len(r.overridden(d)) > 0
	}))
	if len(files) > 1 {
		return nil
	}
	return files
}

// ofForeignType reports whether ref is known to be of a type that the project does not define.
func (r byName) ofForeignType(f *File, ref syntax.Ref) bool {
	f, ref = r.origin(f, ref)
	return ref >= 0 && f.parsed.Names[ref].Of == syntax.Bare && !r.meaningOf(f, ref).found()
}
