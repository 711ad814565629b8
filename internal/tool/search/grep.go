package search

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

//go:embed grep.md
var grepDescription string

const grepSchema = `{"type": "object", "properties": {
	"pattern": {"type": "string"},
	"path": {"type": "string"},
	"glob": {"type": "string", "description": "As *.go or !*_test.go"},
	"type": {"type": "string", "description": "As py or rust"},
	"output_mode": {"type": "string", "enum": ["content", "files_with_matches", "count"]},
	"-i": {"type": "boolean"},
	"-o": {"type": "boolean"},
	"-A": {"type": "integer"},
	"-B": {"type": "integer"},
	"-C": {"type": "integer"},
	"multiline": {"type": "boolean"},
	"head_limit": {"type": "integer"},
	"offset": {"type": "integer"}
}, "required": ["pattern"]}`

// The values of output_mode.
const (
	contentMode = "content"
	filesMode   = "files_with_matches"
	countMode   = "count"
)

type grepArgs struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path"`
	Glob       string `json:"glob"`
	Type       string `json:"type"`
	Mode       string `json:"output_mode"`
	IgnoreCase bool   `json:"-i"`
	OnlyMatch  bool   `json:"-o"`
	Numbers    *bool  `json:"-n"`
	After      int    `json:"-A"`
	Before     int    `json:"-B"`
	Around     int    `json:"-C"`
	Context    int    `json:"context"`
	Multiline  bool   `json:"multiline"`
	Limit      *int   `json:"head_limit"`
	Offset     int    `json:"offset"`
}

// grep is a checked call.
type grep struct {
	grepArgs
	root    string
	limit   int
	matcher *matcher
	filter  *filter
	// outline may be nil.
	outline Outliner
}

func grepTool(ws *tool.Workspace, index *git.Index, newOutliner func() Outliner) *tool.Tool {
	description := strings.Replace(grepDescription, "{limit}", strconv.Itoa(defaultLimit), 1)
	return tool.New("Grep", description, grepSchema, func(a grepArgs) (tool.Call, error) {
		g, err := newGrep(ws, a)
		if err != nil {
			return tool.Call{}, err
		}
		title := a.Pattern
		if g.root != ws.Root {
			title += " in " + ws.Rel(g.root)
		}
		action := tool.Search
		if e, err := walk.Lstat(ws.Disk(g.root)); err == nil && e.Kind == walk.File {
			action = tool.Read
		}
		return tool.Call{
			Title:   title,
			Effects: []tool.Effect{{Action: action, Target: g.root}},
			Run: func(ctx context.Context, grant tool.Grant) (tool.Result, error) {
				s := &survey{ws: ws, git: index, grant: grant}
				if err := g.find(ctx, s, action == tool.Read); err != nil {
					return tool.Result{}, err
				}
				if newOutliner != nil {
					g.outline = newOutliner()
				}
				return g.report(ctx, s), ctx.Err()
			},
		}, nil
	})
}

func newGrep(ws *tool.Workspace, a grepArgs) (g *grep, err error) {
	g = &grep{grepArgs: a, root: ws.Abs(a.Path), limit: defaultLimit}
	if a.Limit != nil {
		g.limit = cmp.Or(*a.Limit, maxBytes) // zero asks for all that fits
	}
	g.Before = cmp.Or(a.Before, a.Around, a.Context)
	g.After = cmp.Or(a.After, a.Around, a.Context)
	if g.Mode == "" && (g.Before > 0 || g.After > 0 || a.OnlyMatch || a.Numbers != nil && *a.Numbers) {
		g.Mode = contentMode // these mean nothing in any other
	}
	g.Mode = cmp.Or(g.Mode, filesMode)
	switch {
	case a.Pattern == "":
		return nil, errors.New("the pattern is empty; to list files, use Glob")
	case !slices.Contains([]string{contentMode, filesMode, countMode}, g.Mode):
		return nil, errors.New("output_mode must be content, files_with_matches or count")
	case min(g.limit, g.Offset, g.Before, g.After) < 0:
		return nil, errors.New("head_limit, offset, -A, -B and -C cannot be negative")
	}
	if g.matcher, err = newMatcher(a.Pattern, a.IgnoreCase, a.Multiline); err != nil {
		return nil, err
	}
	// An absolute glob into the project means the same as one from its root.
	globs := strings.ReplaceAll(paths.SlashGlob(a.Glob), ws.Root+"/", "./")
	if drive := filepath.Volume(ws.Root); drive != "" { // which editors write in lower case
		globs = strings.ReplaceAll(globs, strings.ToLower(drive)+ws.Root[len(drive):]+"/", "./")
	}
	g.filter, err = newFilter(globs, a.Type, ws.Rel(g.root))
	return g, err
}

// find is the first pass: which files match. Lines are shown by a second pass
// over the few files that fit the page, which keeps memory small and the order fixed.
// Admitted says that the gate was asked about the root as a file.
func (g *grep) find(ctx context.Context, s *survey, admitted bool) error {
	info, err := s.stat(ctx, g.root)
	switch {
	case err != nil:
		return err
	case info.IsDir() && admitted:
		return fmt.Errorf("%s has just become a folder; try again", s.show(g.root))
	case info.IsDir():
		return s.walk(ctx, g.root, g.filter.skips, func(path string, kind walk.Kind) { g.visit(ctx, s, path, kind) })
	case !info.Mode().IsRegular():
		err = textfile.ErrSpecial
	case !admitted && s.grant.Hidden(g.root): // a symbolic link to a file
		s.leaveOut(&s.hidden, g.root)
	default:
		err = g.search(ctx, s, g.root)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.show(g.root), err)
	}
	return nil
}

func (g *grep) visit(ctx context.Context, s *survey, path string, kind walk.Kind) {
	switch kind {
	case walk.Dir:
	case walk.Symlink:
		if target, err := os.Stat(s.ws.Disk(path)); err == nil && !target.IsDir() { // the walk counts links to folders
			s.leaveOut(&s.links, path)
		}
	case walk.Special:
		s.fail(path, textfile.ErrSpecial)
	case walk.File:
		if err := g.search(ctx, s, path); errors.Is(err, textfile.ErrBinary) {
			s.leaveOut(&s.binary, path)
		} else if err != nil {
			s.fail(path, err)
		}
	}
}

func (g *grep) search(ctx context.Context, s *survey, path string) error {
	count := 0
	err := g.withText(s.ws, path, func(text []byte) {
		s.mu.Lock()
		s.searched++
		s.mu.Unlock()
		if g.matcher.beyondASCII && undecoded(text, s.ws.Encodings.Of(path)) {
			s.leaveOut(&s.undecoded, path)
		}
		for range g.matcher.lines(ctx, text) {
			count++
			if g.Mode != countMode {
				break
			}
		}
	})
	if count > 0 {
		s.add(path, count)
	}
	return err
}

// undecoded reports whether some of a file's bytes meant nothing in the encoding that it was read in.
func undecoded(text []byte, encoding textfile.Encoding) bool {
	if encoding.IsUTF8() {
		return !utf8.Valid(text)
	}
	return bytes.Contains(text, []byte(textfile.StandIn))
}

func (g *grep) withText(ws *tool.Workspace, path string, use func([]byte)) error {
	var binary error
	err := withContents(ws.Disk(path), func(raw []byte) {
		var text []byte
		text, binary = ws.Encodings.Of(path).Text(raw)
		if binary == nil {
			use(g.matcher.prepare(text))
		}
	})
	return cmp.Or(err, binary)
}

func (g *grep) report(ctx context.Context, s *survey) tool.Result {
	p := printer{grep: g, mask: s.ws.Masked, page: page{offset: g.Offset, limit: g.limit}}
	total := 0
	for _, h := range s.found {
		total += h.count
		switch {
		case p.full:
		case g.Mode == contentMode:
			if err := g.withText(s.ws, h.path, func(text []byte) { p.file(ctx, s.show(h.path), text) }); err != nil {
				s.fail(h.path, err)
			}
		case !p.next():
		case g.Mode == countMode:
			p.write(s.show(h.path) + ":" + strconv.Itoa(h.count))
		default:
			p.write(s.show(h.path))
		}
	}
	text := p.String()
	notes := s.notes()
	files := wording.Count(len(s.found), "file")
	summary := files
	switch {
	case len(s.found) == 0:
		text = "No matches in " + wording.Count(s.searched, "file") + "."
		summary = "no matches"
		notes = append(notes, grepOperatorNote(g.Pattern)...)
		if s.searched == 0 && g.Glob+g.Type != "" {
			notes = append(notes, "No file fits that glob or type. A glob with a slash starts at the searched folder; put **/ before it for any depth.")
		}
	case text == "":
		text = fmt.Sprintf("Offset %d is past the last of %s.", g.Offset, wording.Count(p.passed, "result"))
	case g.Mode == countMode:
		summary = wording.Count(total, "matching line") + " in " + files
		notes = append(notes, summary+".")
	case g.Mode == contentMode:
		summary = wording.Count(p.shown(), "match") + " shown, of " + files
	}
	if p.cut {
		summary += ", long lines cut"
		notes = append(notes, "Long lines were cut at each …")
	}
	if p.full {
		notes = append(notes, fmt.Sprintf("There are more, in %s in all. Narrow the search, or set offset to %d.", files, p.passed))
	}
	return tool.Result{Text: tool.WithNotes(text, notes...), Summary: summary}
}
