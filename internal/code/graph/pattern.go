package graph

import (
	"path"
	"strings"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// patternImporters returns the imports by pattern that may take in the target.
func (g *Graph) patternImporters(target *File) (doubts []Doubt) {
	if target.language.Linked() && !target.has(lang.DefaultExport) {
		return nil
	}
	if g.byPattern == nil {
		g.byPattern = append([]*File{}, g.loaded(g.snap.ImportingByPattern())...)
	}
	for _, f := range g.byPattern {
		fits := func(imp *syntax.Import) bool { return imp.Kind == syntax.ByPattern && mayFit(f, imp.Path, target) }
		if f != target && !f.Hidden() {
			doubts = append(doubts, g.unresolved(f, fits)...)
		}
	}
	return doubts
}

// mayFit goes by the folder that a pattern starts in and by its extension, as tools differ on the rest.
func mayFit(from *File, pattern string, target *File) bool {
	const wildcards = "*?[{("
	extension := path.Ext(pattern)
	scripts := lang.Of(pattern).Has(lang.DefaultExport) && target.has(lang.DefaultExport) // .js may stand for .ts
	if !scripts && !strings.ContainsAny(extension, wildcards) && !strings.Contains(target.Path, extension) {
		return false
	}
	fixed := pattern
	if i := strings.IndexAny(pattern, wildcards); i >= 0 {
		fixed = pattern[:i]
	}
	folder, _ := path.Split(fixed)
	if strings.HasPrefix(folder, ".") {
		folder = path.Join(from.dir, folder)
		return folder == "." || strings.HasPrefix(target.Path, folder+"/")
	}
	// The first part is an alias or the root of a package, and may stand for any folder.
	_, below, _ := strings.Cut(folder, "/")
	return strings.Contains("/"+target.Path, "/"+below)
}
