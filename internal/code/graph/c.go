package graph

import (
	"path"
	"slices"
	"strings"

	"lathe/internal/code/syntax"
)

// cResolver does not know the compiler's include path, so it takes the nearest file that fits.
type cResolver struct {
	plain
	reached map[*File]map[*File]bool
}

func (r *cResolver) resolve(f *File, imp *syntax.Import) imported {
	if beside := r.at(path.Join(f.dir, imp.Path)); beside != nil && imp.Kind == syntax.ByPath {
		return imported{targets: one(beside)}
	}
	suffix := strings.TrimLeft(path.Clean(imp.Path), "./")
	files := slices.DeleteFunc(r.Ending(suffix), func(header *File) bool {
		// <string.h> is the system's, even if some folder here has a string.h.
		dir := path.Base(path.Clean(strings.TrimSuffix(header.Path, suffix)))
		return header == f || imp.Kind != syntax.ByPath && !strings.Contains(suffix, "/") && !strings.HasPrefix(dir, "inc") && dir != "."
	})
	files = nearest(files, f, filePath)
	if len(files) > 1 {
		files = one(slices.MinFunc(files, func(a, b *File) int { return 1000*(int(a.Role)-int(b.Role)) + len(a.Path) - len(b.Path) }))
	}
	system := imp.Kind != syntax.ByPath && len(r.Ending(suffix)) == 0
	return imported{meaning: meaning{outside: system}, targets: files}
}

func (r *cResolver) scattered(d Def, name string) []Def { return r.byContainer(d, name) }

// included returns f and all that it includes, however indirectly.
func (r *cResolver) included(f *File) map[*File]bool {
	if r.reached[f] == nil {
		seen := map[*File]bool{f: true}
		for queue := one(f); len(queue) > 0; queue = queue[1:] {
			for i := range queue[0].Syntax().Imports {
				for _, header := range r.importOf(queue[0], i).targets {
					if !seen[header] {
						seen[header] = true
						queue = append(queue, header)
					}
				}
			}
		}
		r.reached[f] = seen
	}
	return r.reached[f]
}

// global finds what f or its headers declare, and the bodies of what is only declared there.
func (r *cResolver) global(f *File, name string) meaning {
	var seen, linked []Def
	for _, d := range r.own(name) {
		switch s := d.Symbol(); {
		case s.Kind == syntax.Method || s.Kind == syntax.Field && s.Parent != syntax.Top && d.File.parsed.Symbols[s.Parent].Kind != syntax.Enum:
		case r.included(f)[d.File]:
			seen = append(seen, d)
		case !s.Private && !s.Declared:
			linked = append(linked, d)
		}
	}
	if slices.ContainsFunc(seen, func(d Def) bool { return d.Symbol().Declared && !d.Symbol().Private }) {
		seen = append(seen, linked...)
	}
	return meaning{defs: seen}
}
