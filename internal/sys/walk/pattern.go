package walk

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// pattern is one line of an ignore file.
type pattern struct {
	glob       string // in doublestar's syntax; empty when head and tail decide alone
	head, tail string // the literal text before the first wildcard and after the last
	literal    bool   // head is the whole pattern
	anchored   bool   // matched against the path below the ignore file, not the name
	dirOnly    bool
	negated    bool
}

// parsePatterns reads an ignore file as gitignore(5) describes it.
func parsePatterns(text string) []pattern {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		line = strings.TrimPrefix(line, "/")

		const wild = `*?[]\`
		first := strings.IndexAny(line, wild)
		last := strings.LastIndexAny(line, wild)
		if first < 0 {
			p.head, p.literal = line, true
		} else {
			p.head = line[:first]
			p.tail = strings.TrimPrefix(line[last+1:], "/")
			if p.anchored || first != last || line[first] != '*' {
				p.glob = toDoublestar(line)
				if !doublestar.ValidatePattern(p.glob) {
					continue
				}
			}
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// toDoublestar bridges three differences: git has no braces, git has named classes, and git's
// "a/**" does not match "a" itself.
func toDoublestar(glob string) string {
	if strings.HasSuffix(glob, "/**") {
		glob += "/*"
	}
	if !strings.ContainsAny(glob, "{}:") {
		return glob
	}
	return strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
		"[:digit:]", "0-9", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9", "[:upper:]", "A-Z",
		"[:lower:]", "a-z", "[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t", "[:blank:]", " \t").Replace(glob)
}

func (p *pattern) matches(s string) bool {
	if p.literal {
		return s == p.head
	}
	rest, ok := strings.CutPrefix(s, p.head)
	return ok && strings.HasSuffix(rest, p.tail) && (p.glob == "" || doublestar.MatchUnvalidated(p.glob, s))
}
