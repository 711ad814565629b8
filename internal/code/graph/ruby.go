package graph

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"lathe/internal/code/index"
	"lathe/internal/code/syntax"
)

// rubyResolver takes each lib folder to be on the load path. Constants are global once loaded.
type rubyResolver struct {
	plain
	autoloads bool // a constant loads the file that is named after it, as in Rails
}

func newRubyResolver(base plain) rubyResolver {
	r := rubyResolver{plain: base, autoloads: len(base.Ending("config/application.rb")) > 0}
	for _, file := range slices.Concat(r.called("Gemfile"), r.called("Gemfile.lock")) {
		gems := r.read(file)
		r.autoloads = r.autoloads || strings.Contains(gems, "zeitwerk") || strings.Contains(gems, `"rails"`) || strings.Contains(gems, "'rails'")
	}
	return r
}

func (r rubyResolver) tracesUses(*File) bool { return r.autoloads }

func (r rubyResolver) needs(_ *File, name syntax.Name, m meaning) (files []*File) {
	for _, d := range m.defs {
		if d.Symbol().Kind.HasMembers() && strings.EqualFold(strings.ReplaceAll(index.Stem(d.File.Path), "_", ""), name.Text) {
			files = append(files, d.File)
		}
	}
	return files
}

// within serves a module that no file defines, which an autoloader makes from a folder.
func (r rubyResolver) within(_ *File, m meaning, name string) meaning {
	return meaning{defs: slices.DeleteFunc(r.own(name), func(d Def) bool { return lastPart(d.Symbol().Container) != m.space })}
}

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
	defs := slices.DeleteFunc(r.own(name), func(d Def) bool { return d.Symbol().Container != "" })
	if len(defs) == 0 && unicode.IsUpper(rune(name[0])) {
		return meaning{space: name}
	}
	return meaning{defs: defs}
}
