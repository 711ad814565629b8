package walk

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
)

// rules is one ignore file, linked to those that it overrides. A nil *rules ignores nothing.
type rules struct {
	outer    *rules
	patterns []pattern
	// A path in the walk is above+path[below:] as seen from the ignore file's folder.
	above string
	below int
}

// IsIgnored reports whether a walk of root would leave path out: it, or a folder between the two, is
// ignored or is .git. The path is absolute or relative to root, and need not exist. A path outside
// root is not ignored.
func IsIgnored(root, path string, isDir bool) bool {
	root, err := filepath.Abs(root)
	if err == nil && filepath.IsAbs(path) {
		path, err = filepath.Rel(root, path)
	}
	path = filepath.Clean(path)
	if err != nil || path == "." || !filepath.IsLocal(path) {
		return false
	}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	_, ignored := inherited(root).descend(root, path, isDir)
	return ignored
}

// TopRules is a value that differs once the ignore rules for the top of a walk do, those from
// git's excludes and from the folders above included.
func TopRules(root string) string {
	dir := withSlash(root)
	var all strings.Builder
	for r := inherited(root).enter(dir, "", func(name string) bool { return exists(dir + name) }); r != nil; r = r.outer {
		fmt.Fprintln(&all, r.above, r.patterns)
	}
	return all.String()
}

// inherited returns the rules that reach the folder root from outside it. When they ignore root
// itself it returns only the global ones: whoever names an ignored folder wants to see inside it.
func inherited(root string) *rules {
	top := root
	for !exists(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			top = root
			break
		}
		top = filepath.Dir(top)
	}
	if top == root && exists(filepath.Join(root, ".git")) {
		return nil // entering a repository starts afresh
	}
	if top == root {
		return (*rules)(nil).with(git.Repository{}.ExcludesFile(), 0)
	}
	path := strings.TrimPrefix(root, withSlash(top))
	r, ignored := (*rules)(nil).descend(top, path, true)
	if ignored {
		return (*rules)(nil).with(git.Repository{}.ExcludesFile(), 0)
	}
	for file := r; file != nil; file = file.outer {
		file.above, file.below = path[file.below:]+"/", 0
	}
	return r
}

// descend gathers the rules of each folder from top down to the one that holds path.
func (r *rules) descend(top, path string, isDir bool) (_ *rules, ignored bool) {
	prefix := ""
	for name := range strings.SplitSeq(path, "/") {
		dir := withSlash(top) + prefix
		r = r.enter(dir, prefix, func(name string) bool { return exists(dir + name) })
		if name == ".git" || r.ignores(prefix+name, name, isDir || prefix+name != path) {
			return r, true
		}
		prefix += name + "/"
	}
	return r, false
}

// enter adds the rules of the folder dir, whose entries' paths start with prefix. A repository
// starts afresh, as in git.
func (r *rules) enter(dir, prefix string, has func(name string) bool) *rules {
	if has(".git") {
		repository := git.At(dir)
		r = (*rules)(nil).with(repository.ExcludesFile(), len(prefix))
		r = r.with(filepath.Join(repository.Common, "info", "exclude"), len(prefix))
	}
	for _, name := range [...]string{".gitignore", ".ignore"} {
		if has(name) {
			r = r.with(dir+name, len(prefix))
		}
	}
	return r
}

func (r *rules) with(file string, below int) *rules {
	patterns := parsePatterns(readSmall(file))
	if len(patterns) == 0 {
		return r
	}
	return &rules{outer: r, patterns: patterns, below: below}
}

// ignores applies the last matching pattern of the innermost file that has one.
func (r *rules) ignores(path, name string, isDir bool) bool {
	for ; r != nil; r = r.outer {
		local := ""
		for i := range slices.Backward(r.patterns) {
			p, subject := &r.patterns[i], name
			if p.dirOnly && !isDir {
				continue
			}
			if p.anchored {
				if local == "" {
					local = r.above + path[r.below:]
				}
				subject = local
			}
			if p.matches(subject) {
				return !p.negated
			}
		}
	}
	return false
}

// readSmall returns a regular file's text. Anything else, such as a FIFO that would block, is empty.
func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 16<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
