package graph

import (
	"path"
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/syntax"
)

// rubyResolver takes each lib folder to be on the load path. Constants are global once loaded.
type rubyResolver struct{ plain }

func (r rubyResolver) resolve(f *File, imp *syntax.Import) imported {
	file := strings.TrimSuffix(imp.Path, ".rb") + ".rb"
	if imp.Kind == syntax.ByPath {
		return imported{targets: one(r.at(path.Join(f.dir, file)))}
	} else if strings.HasPrefix(file, ".") {
		return imported{targets: one(r.at(file, path.Join(f.dir, file)))}
	}
	files := slices.DeleteFunc(r.Ending(file), func(other *File) bool {
		dir := path.Base(path.Clean(strings.TrimSuffix(other.Path, file)))
		return other == f || dir != "lib" && dir != "." && (f.Role != index.Test || dir != "test" && dir != "spec")
	})
	files = nearest(files, f, filePath)
	return imported{meaning: meaning{outside: len(r.Ending(file)) == 0}, targets: files[:min(len(files), 1)]}
}

func (r rubyResolver) scattered(d Def, name string) []Def { return r.byContainer(d, name) }

func (r rubyResolver) global(_ *File, name string) meaning {
	return meaning{defs: slices.DeleteFunc(r.own(name), func(d Def) bool { return d.Symbol().Container != "" })}
}
