package graph

import (
	"path"
	"slices"
	"strings"

	"lathe/internal/code/syntax"
)

// swiftResolver knows modules as the folders that a Package.swift names. Files outside any, as in an
// Xcode project, see each other, and the nearest definition wins.
type swiftResolver struct {
	byName
	modules map[string]string // by folder; empty for none
}

// resolve finds nothing, as a file depends only on the files of a module that it uses.
func (r *swiftResolver) resolve(*File, *syntax.Import) imported {
	return imported{meaning: meaning{outside: true}}
}

func (r *swiftResolver) moduleOf(dir string) string {
	module, ok := r.modules[dir]
	if ok || dir == "." {
		return module
	}
	parent := path.Dir(dir)
	name := path.Base(dir)
	holdsTargets := slices.Contains([]string{"Sources", "Source", "Tests", "Plugins"}, path.Base(parent))
	if holdsTargets && strings.Contains(r.read(path.Join(path.Dir(parent), "Package.swift")), `"`+name+`"`) {
		module = name
	} else {
		module = r.moduleOf(parent)
	}
	r.modules[dir] = module
	return module
}

// visible returns the definitions that f can see, among those of a name that accept lets through.
func (r *swiftResolver) visible(f *File, name string, accept func(Def) bool) []Def {
	own := r.moduleOf(f.dir)
	return slices.DeleteFunc(r.own(name), func(d Def) bool {
		module := r.moduleOf(d.File.dir)
		imported := slices.ContainsFunc(f.Syntax().Imports, func(imp syntax.Import) bool { return imp.Path == module })
		seen := module == own && (own != "" || d.File.Role <= f.Role) || imported || module == "" && d.File.Role < f.Role
		return !seen || d.Symbol().Private && d.File != f || !accept(d)
	})
}

func (r *swiftResolver) global(f *File, name string) meaning {
	defs := r.visible(f, name, func(d Def) bool { return d.Symbol().Container == "" })
	if len(defs) == 0 && slices.ContainsFunc(f.parsed.Imports, func(imp syntax.Import) bool { return imp.Path == name }) {
		return meaning{space: name}
	}
	return meaning{defs: nearest(defs, f, defPath)}
}

// within serves Module.Name.
func (r *swiftResolver) within(f *File, _ meaning, name string) meaning { return r.global(f, name) }

func (r *swiftResolver) scattered(d Def, name string) []Def {
	return slices.DeleteFunc(r.byContainer(d, name), func(other Def) bool { return other.Symbol().Private || !slices.Contains(r.owners(other), d) })
}

// extension finds the members that the project gives to types from outside it.
func (r *swiftResolver) extension(f *File, name string) meaning {
	return meaning{defs: r.visible(f, name, func(d Def) bool { return receiver(d.File, d.Symbol()) != "" && len(r.owners(d)) == 0 })}
}
