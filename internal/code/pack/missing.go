package pack

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"lathe/internal/code/graph"
	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/term"
	"lathe/internal/sys/filepath"
)

// missingFiles returns what looks like the name of a source file in a question, but names none.
func missingFiles(g *graph.Graph, question string) (missing []string) {
	const most = 4
	apart := func(r rune) bool {
		return term.Ideograph(r) || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./-", r)
	}
	for _, word := range strings.FieldsFunc(question, apart) {
		name := strings.Trim(word, "./")
		if lang.Of(name).Family < lang.Other || slices.Contains(missing, name) || len(missing) == most {
			continue
		}
		// A stack trace gives more of a path than the project has.
		if !slices.ContainsFunc(g.Ending(path.Base(name)), func(f *graph.File) bool {
			return !f.Hidden() && (strings.HasSuffix("/"+f.Path, "/"+name) || strings.HasSuffix(name, "/"+f.Path))
		}) {
			missing = append(missing, name)
		}
	}
	return missing
}

// NamesAMissingFile reports whether a question names a source file that the project does not have.
func NamesAMissingFile(g *graph.Graph, question string) bool { return missingFiles(g, question) != nil }

// isLeftOut reports whether a name that the index lacks is that of a file which is there all the same.
func isLeftOut(snap *index.Snapshot, name string) bool {
	paths := slices.Concat(snap.Ignored, snap.Withheld, snap.Unreadable)
	for _, id := range snap.Unsearchable() {
		paths = append(paths, snap.Path(id))
	}
	_, err := os.Lstat(filepath.Join(snap.Root(), name))
	return err == nil || slices.ContainsFunc(paths, func(p string) bool { return strings.HasSuffix("/"+p, "/"+name) })
}

// NoSuchFile says that the project has no file of a name, and which names come nearest.
func NoSuchFile(g *graph.Graph, name string) string {
	const most = 3
	type near struct {
		file  *graph.File
		score float64
	}
	stem := func(p string) string { return strings.ToLower(strings.TrimSuffix(path.Base(p), path.Ext(p))) }
	var found []near
	for _, f := range g.Files(".") {
		if score := likeness(stem(name), stem(f.Path)); score >= 0.5 {
			found = append(found, near{f, score + likeness(name, f.Path)/10})
		}
	}
	slices.SortStableFunc(found, func(a, b near) int { return cmp.Compare(b.score, a.score) })
	var paths []string
	for _, n := range found[:min(len(found), most)] {
		paths = append(paths, n.file.Path)
	}
	text := "The project has no file or folder " + name
	if paths != nil {
		text += "; the nearest: " + strings.Join(paths, ", ")
	}
	return text
}

// likeness is the share of neighbouring pairs of letters that two names have in common.
func likeness(a, b string) float64 {
	a, b = "^"+a+"$", "^"+b+"$"
	shared := 0
	for i := range len(a) - 1 {
		if strings.Contains(b, a[i:i+2]) {
			shared++
		}
	}
	return float64(2*min(shared, len(b)-1)) / float64(len(a)+len(b)-2)
}
