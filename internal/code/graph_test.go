package code

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"lathe/internal/sys/filepath"
)

// TestGraphs reads the projects in testdata. Each starts with all of its edges, as "FROM:LINE TO", and
// with lines "refs NAME: PATH:LINE ...", where a ? marks a use that is matched by name alone.
func TestGraphs(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range archives {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			f := setUp(t, nil)
			f.must(err)
			for _, file := range archive.Files {
				f.write(file.Name, string(file.Data))
			}
			var want, got []string
			for line := range strings.Lines(string(archive.Comment)) {
				line = strings.TrimSpace(line)
				if rest, ok := strings.CutPrefix(line, "refs "); ok {
					query, _, _ := strings.Cut(rest, ":")
					got = append(got, "refs "+query+":"+uses(f, query))
				}
				if line != "" && line[0] != '#' {
					want = append(want, line)
				}
			}
			edges := f.ask(Request{Op: Deps, Data: true}).Data.(Dependencies).Edges
			for _, e := range edges {
				got = append(got, fmt.Sprintf("%s:%d %s", e.From, e.Line, e.To))
				if back := f.ask(Request{Op: Deps, Path: e.To, Reverse: true, Depth: 1, Data: true}).Data.(Dependencies).Edges; !slices.Contains(back, e) || e.Statement == "" {
					t.Errorf("%v is not among %v", e, back)
				}
			}
			for _, line := range slices.Concat(got, want) {
				if !slices.Contains(want, line) {
					t.Errorf("extra: %s", line)
				} else if !slices.Contains(got, line) {
					t.Errorf("missing: %s", line)
				}
			}
		})
	}
}

func uses(f fixture, name string) (list string) {
	for _, r := range f.ask(Request{Op: Refs, Query: name, Data: true}).Data.(References).References {
		list += fmt.Sprintf(" %s:%d", r.Path, r.Line)
		if r.ByName {
			list += "?"
		}
	}
	return list
}
