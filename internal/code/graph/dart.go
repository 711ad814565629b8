package graph

import (
	"path"
	"slices"
	"strings"

	"lathe/internal/code/syntax"
)

// dartResolver follows paths, and `package:` through each pubspec.yaml.
type dartResolver struct {
	plain
	packages map[string][]string // name to its pubspec.yaml files
}

func newDartResolver(base plain) *dartResolver {
	r := &dartResolver{base, map[string][]string{}}
	for _, file := range r.called("pubspec.yaml") {
		for line := range strings.Lines(r.read(file)) {
			if name, ok := strings.CutPrefix(line, "name:"); ok {
				r.packages[word(name)] = append(r.packages[word(name)], file)
			}
		}
	}
	return r
}

func (r *dartResolver) resolve(f *File, imp *syntax.Import) imported {
	file := r.at(path.Join(f.dir, imp.Path))
	if scheme, rest, ok := strings.Cut(imp.Path, ":"); ok {
		name, below, _ := strings.Cut(rest, "/")
		pubspecs := nearest(r.packages[name], f, itself)
		if scheme != "package" || len(pubspecs) == 0 {
			return imported{meaning: meaning{outside: scheme != "package" || len(r.packages) > 0}}
		}
		file = r.at(path.Join(path.Dir(pubspecs[0]), "lib", below))
	}
	result := imported{meaning: meaning{modules: one(file)}, targets: one(file)}
	if imp.Name != "" && imp.Name != syntax.Wildcard {
		result.meaning = r.within(f, result.meaning, imp.Name)
	}
	return result
}

// within follows a library's exports and parts, but not its imports.
func (r *dartResolver) within(f *File, m meaning, name string) meaning {
	for _, library := range m.modules {
		if defs := library.named(name, func(s *syntax.Symbol) bool { return s.Container == "" }); defs != nil {
			return meaning{defs: defs}
		}
		for i := range library.parsed.Imports {
			imp := &library.parsed.Imports[i]
			passedOn := !strings.HasPrefix(imp.Statement, "import") || isPartOf(f, library)
			if passedOn && (imp.Name == syntax.Wildcard || imp.Alias == name) {
				found := r.once(step{library, name, int32(i)}, func() meaning {
					if imp.Name == syntax.Wildcard {
						return r.within(f, r.importOf(library, i).meaning, name)
					}
					return r.importOf(library, i).meaning
				})
				if found.found() {
					return found
				}
			}
		}
	}
	return meaning{}
}

// isPartOf reports whether f is a part, which sees what its library imports, and library has parts.
func isPartOf(f, library *File) bool {
	starts := func(prefix string) func(syntax.Import) bool {
		return func(imp syntax.Import) bool { return strings.HasPrefix(imp.Statement, prefix) }
	}
	return slices.ContainsFunc(f.parsed.Imports, starts("part of")) && slices.ContainsFunc(library.parsed.Imports, starts("part "))
}
