package patch

import (
	"regexp"
	"strings"
	"sync"

	"lathe/internal/sys/filepath"
)

// command is how Codex's shell takes a patch: an optional cd, and a here-document. Its groups are the folder, the delimiter and the rest.
var command = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:cd +([\pL\pN_./:@-]+|'[^']+'|"[^"$]+") *&& *)?apply_?patch *<< *['"]?(\w+)['"]? *\n(.*)$`)
})

// FromCommand gives the patch in a shell line that does nothing but apply one, with its paths
// made absolute from dir. The text is taken as it stands, even if the delimiter is not quoted.
func FromCommand(line, dir string) (text string, ok bool) {
	if !strings.Contains(line, "patch") { // most commands need not wait for the pattern to compile
		return "", false
	}
	parts := command().FindStringSubmatch(strings.TrimSpace(line))
	if parts == nil {
		return "", false
	}
	body, after, closed := strings.Cut(parts[3], "\n"+parts[2])
	if !closed || after != "" {
		return "", false
	}
	dir = from(dir, strings.Trim(parts[1], `'"`))
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		if label, path, named := strings.Cut(line, ": "); named && strings.HasPrefix(label, "*** ") {
			lines[i] = label + ": " + from(dir, strings.TrimSpace(path))
		}
	}
	return strings.Join(lines, "\n"), true
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
