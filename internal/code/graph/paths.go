package graph

import (
	"path"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// at returns the first of the paths that is a file of the project, or nil.
func (g *Graph) at(paths ...string) *File {
	for _, p := range paths {
		if id := g.snap.Find(path.Clean(p)); id != index.None {
			return g.File(id)
		}
	}
	return nil
}

// called returns the paths of the files with one base name.
func (g *Graph) called(base string) []string {
	if g.byBase == nil {
		_, paths := g.snap.All()
		g.byBase = make(map[string][]string, len(paths))
		for _, p := range paths {
			g.byBase[path.Base(p)] = append(g.byBase[path.Base(p)], p)
		}
	}
	return g.byBase[base]
}

// hasFolder reports whether some folder of the project has this name.
func (g *Graph) hasFolder(name string) bool {
	if g.folderNames == nil {
		g.folderNames = map[string]bool{}
		_, paths := g.snap.All()
		for _, p := range paths {
			g.folderNames[path.Base(path.Dir(p))] = true
		}
	}
	return g.folderNames[name]
}

// Ending returns the files whose paths end with the parts of suffix.
func (g *Graph) Ending(suffix string) (files []*File) {
	for _, p := range g.called(path.Base(suffix)) {
		if p == suffix || strings.HasSuffix(p, "/"+suffix) {
			files = append(files, g.at(p))
		}
	}
	return files
}

// read returns a build file, which may be ignored or lie above the project. A missing one is empty.
func (g *Graph) read(file string) string {
	known, ok := g.reads.Load(file)
	if !ok {
		text, _ := textfile.ReadText(filepath.Join(g.snap.Root(), file))
		known, _ = g.reads.LoadOrStore(file, text)
	}
	return known.(string)
}

// ancestors lists dir and the folders above it, up to the project's root.
func ancestors(dir string) (dirs []string) {
	for ; dir != "." && dir != "/"; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return append(dirs, ".")
}

// nearest keeps the items whose paths share the most folders with from.
func nearest[T any](items []T, from *File, pathOf func(T) string) (best []T) {
	if len(items) < 2 {
		return items
	}
	most := -1
	for _, item := range items {
		p, shared := pathOf(item), 0
		for i := 0; i < min(len(p), len(from.Path)) && p[i] == from.Path[i]; i++ {
			if p[i] == '/' {
				shared++
			}
		}
		if shared > most {
			best, most = nil, shared
		}
		if shared == most {
			best = append(best, item)
		}
	}
	return best
}

func filePath(f *File) string { return f.Path }
func defPath(d Def) string    { return d.File.Path }
func itself(p string) string  { return p }
