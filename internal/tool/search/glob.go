package search

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

//go:embed glob.md
var globDescription string

const globSchema = `{"type": "object", "properties": {
	"pattern": {"type": "string"},
	"path": {"type": "string"}
}, "required": ["pattern"]}`

type globArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

func globTool(ws *tool.Workspace, index *git.Index) *tool.Tool {
	return tool.New("Glob", globDescription, globSchema, func(a globArgs) (tool.Call, error) {
		a.Pattern = paths.SlashGlob(a.Pattern)
		if err := checkGlob(a.Pattern); err != nil {
			return tool.Call{}, err
		}
		// The folders that a pattern starts with are part of where it looks, which
		// the gate must know.
		root := ws.Abs(a.Path)
		pattern := "**/" + a.Pattern
		if strings.Contains(a.Pattern, "/") {
			var base string
			base, pattern = doublestar.SplitPattern(a.Pattern)
			if !filepath.IsAbs(base) && !strings.HasPrefix(a.Pattern, "~/") {
				base = filepath.Join(root, base)
			}
			root = ws.Abs(base)
		}
		if pattern == "" || strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		return tool.Call{
			Title:   a.Pattern,
			Effects: []tool.Effect{{Action: tool.Search, Target: root}},
			Run: func(ctx context.Context, g tool.Grant) (tool.Result, error) {
				return glob(ctx, &survey{ws: ws, git: index, grant: g}, root, pattern)
			},
		}, nil
	})
}

func checkGlob(pattern string) error {
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%q is not a glob; check that each [ and { is closed", pattern)
	}
	return nil
}

func glob(ctx context.Context, s *survey, root, pattern string) (tool.Result, error) {
	info, err := s.stat(ctx, root)
	if err != nil {
		return tool.Result{}, err
	}
	if !info.IsDir() {
		return tool.Result{}, fmt.Errorf("%s is not a folder", s.show(root))
	}
	anyDepth := strings.Contains(pattern, "**")
	depth := strings.Count(pattern, "/")
	name, byName := strings.CutPrefix(pattern, "**/")
	skip := func(e walk.Entry) bool {
		switch {
		case e.Kind == walk.Dir:
			return !anyDepth && strings.Count(e.Path, "/") >= depth
		case byName && depth == 1:
			return !paths.MatchGlob(name, path.Base(e.Path))
		default:
			return !paths.MatchGlob(pattern, e.Path)
		}
	}
	if err := s.walk(ctx, root, skip, func(file string, _ walk.Kind) { s.add(file, 1) }); err != nil {
		return tool.Result{}, err
	}
	p := page{limit: defaultLimit}
	notes := s.notes()
	for _, h := range s.found {
		if p.next() {
			p.write(s.show(h.path))
		}
	}
	text := p.String()
	if p.full {
		notes = append(notes, fmt.Sprintf("The first %d of %d files. Narrow the pattern or the path.", p.shown(), len(s.found)))
	} else if text == "" {
		text = "No files match."
	}
	return tool.Result{Text: tool.WithNotes(text, notes...), Summary: wording.Count(len(s.found), "file")}, nil
}
