package code

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/code/graph"
	"lathe/internal/code/index"
	"lathe/internal/code/pack"
	"lathe/internal/code/syntax"
	"lathe/internal/sys/wording"
)

// Definition is one symbol. Its lines include its doc comment; Line is that of its name.
type Definition struct {
	Path      string `json:"path"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Container string `json:"container"`
	Signature string `json:"signature"`
	Doc       string `json:"doc"`
	Line      int32  `json:"line"`
	StartLine int32  `json:"start_line"`
	EndLine   int32  `json:"end_line"`
	ByName    bool   `json:"by_name,omitzero"` // for a callee
}

func definitionOf(path string, s *syntax.Symbol) Definition {
	return Definition{Path: path, Name: s.Name, Kind: s.Kind.String(), Container: s.Container, Signature: s.Signature,
		Doc: s.Doc, Line: s.Line, StartLine: s.Start, EndLine: s.End}
}

func definitions(defs []graph.Def) []Definition {
	all := make([]Definition, len(defs))
	for i, d := range defs {
		all[i] = definitionOf(d.File.Path, d.Symbol())
	}
	return all
}

func describe(d graph.Def) string {
	s := d.Symbol()
	text := fmt.Sprintf("%s:%d-%d %s %s\n  %s\n", d.File.Path, s.Start, s.End, s.Kind, s.Qualified(), s.Signature)
	if s.Doc != "" {
		text += "  " + s.Doc + "\n"
	}
	return text
}

// defined returns the definitions of the query within the request's path.
func (q *question) defined() ([]graph.Def, error) {
	keep, err := q.scope()
	return slices.DeleteFunc(q.Definitions(q.Query), func(d graph.Def) bool { return keep != nil && !keep(d.File.Path) }), err
}

// symbols finds a name, or outlines a path. A name that nothing has exactly is looked for inside others.
func (q *question) symbols() (Answer, error) {
	defs, err := q.defined()
	if err != nil {
		return Answer{}, err
	}
	if len(defs) == 0 && q.Path == "" && q.Query != "" {
		if _, err := q.files(q.Query); err == nil {
			q.Path, q.Query = q.Query, ""
		} else if strings.Contains(q.Query, "/") || len(q.Ending(q.Query)) > 1 {
			return Answer{}, err
		}
	}
	page := pack.NewPage(q.Tokens)
	if len(defs) == 0 {
		files, err := q.files(q.Path)
		if err != nil {
			return Answer{}, err
		}
		part := strings.ToLower(q.Query)
		for _, f := range files {
			if q.snap.Sketched(f.ID) && !strings.Contains(strings.ToLower(q.snap.Text(f.ID)), part) {
				continue // not worth a parse
			}
			for i, s := range q.snap.Outline(f.ID).Symbols {
				if strings.Contains(strings.ToLower(s.Name), part) {
					defs = append(defs, graph.Def{File: f, Index: int32(i)})
				}
			}
		}
		if q.Query == "" && len(defs) > 0 {
			files = slices.DeleteFunc(files, func(f *graph.File) bool { return len(f.Syntax().Symbols) == 0 })
			page.List(len(files), "files", func(i int) string {
				return files[i].Path + "\n" + pack.Outline(files[i].Syntax(), page.Left()-100)
			})
		}
	}
	if q.Query != "" {
		slices.SortStableFunc(defs, func(a, b graph.Def) int { return cmp.Compare(a.File.Role, b.File.Role) })
		page.List(len(defs), "definitions", func(i int) string { return describe(defs[i]) })
	}
	a := Answer{Text: page.String(), Summary: wording.Count(len(defs), "definition"), Data: definitions(defs)}
	if len(defs) == 0 && q.Query != "" { // a file that was not parsed may define it
		doubts, _ := q.Account(q.Query, nil, nil)
		doubts = slices.DeleteFunc(doubts, func(d graph.Doubt) bool { return d.File.Role == index.Document })
		a.Unseen = pack.Doubts(doubts, 300) + pack.Unseen(q.snap.Unseen)
	}
	return a, nil
}
