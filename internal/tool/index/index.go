// Package index gives the model the project's index, as one tool.
package index

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"fmt"
	"strings"

	"lathe/internal/code"
	"lathe/internal/tool"
)

//go:embed code.md
var description string

const schema = `{"type":"object","properties":{
	"op":{"type":"string","enum":["search","symbols","refs","deps","dependents","map"],"description":"Default search"},
	"query":{"type":"string"},
	"path":{"type":"string","description":"File or folder"},
	"depth":{"type":"integer","description":"Steps for deps and dependents; default 1"},
	"tokens":{"type":"integer","description":"Size of the answer; default 2500"}}}`

const (
	defaultTokens = 2500
	leastTokens   = 200
	mostTokens    = 12_000
)

type arguments struct {
	Op, Query, Path string
	Depth, Tokens   int
}

// Tool returns the Code tool. The project holds the files that ws shows.
func Tool(ws *tool.Workspace, project *code.Project) *tool.Tool {
	return tool.New("Code", description, schema, func(a arguments) (tool.Call, error) {
		op := cmp.Or(a.Op, "search")
		r := code.Request{Op: code.Op(op), Query: a.Query, Depth: max(a.Depth, 1), Tokens: min(max(cmp.Or(a.Tokens, defaultTokens), leastTokens), mostTokens)}
		switch op {
		case "deps", "dependents":
			r.Op = code.Deps
			r.Reverse = op == "dependents"
			a.Path = cmp.Or(a.Path, a.Query)
			if a.Path == "" {
				return tool.Call{}, fmt.Errorf("%s needs a path", op)
			}
		case "search", "refs":
			if strings.TrimSpace(a.Query) == "" {
				return tool.Call{}, fmt.Errorf("%s needs a query", op)
			}
		case "symbols", "map":
		default:
			return tool.Call{}, fmt.Errorf("op must be search, symbols, refs, deps, dependents or map, not %q", op)
		}
		if a.Path != "" {
			r.Path = ws.Rel(ws.Abs(a.Path))
		}
		title, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(a.Query, a.Path)), "\n")
		return tool.Call{
			Title:   strings.TrimSpace(op + " " + title),
			Effects: []tool.Effect{{Action: tool.Search, Target: ws.Root}},
			Run: func(ctx context.Context, _ tool.Grant) (tool.Result, error) {
				answer, err := project.Ask(ctx, r)
				return tool.Result{Text: answer.String(), Summary: answer.Summary}, err
			},
		}, nil
	})
}
