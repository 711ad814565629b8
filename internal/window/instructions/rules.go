package instructions

import (
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/frontmatter"
	"lathe/internal/sys/paths"
)

// rule is a file that applies only to paths that match its globs.
type rule struct {
	File
	globs          []string
	base, boundary string
}

func (r rule) matches(path string) bool {
	rel, err := filepath.Rel(r.base, path)
	return err == nil && filepath.IsLocal(rel) && slices.ContainsFunc(r.globs, func(glob string) bool {
		glob = strings.TrimSuffix(strings.TrimPrefix(paths.SlashGlob(glob), "./"), "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(glob, "/")
		return paths.MatchGlob(glob, rel) || paths.MatchGlob(glob+"/**", rel)
	})
}

// addRules loads the Markdown files under dir. Their globs are relative to base.
func (s *Set) addRules(dir, base, boundary string) {
	entries, _ := os.ReadDir(dir)
	if len(entries) == 0 {
		return
	}
	real, err := filepath.EvalSymlinks(dir)
	if err != nil || s.visited[real+"/"] { // links can form a loop
		return
	}
	s.visited[real+"/"] = true
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !strings.EqualFold(filepath.Ext(path), ".md") {
			s.addRules(path, base, boundary)
			continue
		}
		text, ok := s.read(path, boundary)
		if !ok {
			continue
		}
		fields, body := frontmatter.Parse(text)
		if globs := fields.List("paths"); len(globs) > 0 {
			s.waiting = append(s.waiting, rule{File{Path: path, Scope: "for work on " + strings.Join(globs, ", "), Text: body}, globs, base, boundary})
		} else {
			s.keep(File{Path: path, Scope: "a standing rule", Text: body}, boundary, 0)
		}
	}
}
