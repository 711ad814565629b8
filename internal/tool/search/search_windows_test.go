package search

import (
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
)

func TestABackslashInAGlobSeparatesFolders(t *testing.T) {
	k := setup(t, map[string]string{"a.go": "needle", "src/b.go": "needle", "src/[id]/c.tsx": "needle"})
	root := filepath.FromSlash(k.Root)
	for glob, want := range map[string]string{
		`src\*.go`:         "src/b.go",
		`.\src\b.go`:       "src/b.go",
		`**\*.tsx`:         "src/[id]/c.tsx",
		`src\[id]\*`:       "src/[id]/c.tsx",
		`src/\[id\]/*`:     "src/[id]/c.tsx",
		root + `\src\*.go`: "src/b.go",
		strings.ToLower(root[:1]) + root[1:] + `\src\*.go`: "src/b.go",
	} {
		k.Gives("Glob", args{"pattern": glob}, want)
		k.Gives("Grep", args{"pattern": "needle", "glob": glob}, want)
	}
	k.Gives("Grep", args{"pattern": "needle", "glob": `!src\`}, "a.go")
}

func TestALongPathIsSearched(t *testing.T) {
	name := strings.Repeat("a folder with a long name/", 20) + "a.txt"
	k := setup(t, map[string]string{name: "needle"})
	k.Gives("Glob", args{"pattern": "*.txt"}, name)
	k.Gives("Grep", args{"pattern": "needle"}, name)
}
