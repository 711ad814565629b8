package pack

import (
	"fmt"
	"strconv"
	"strings"

	"lathe/internal/code/graph"
)

// Tree draws the steps out from each root, with the line and statement of every edge. A file is
// opened up once, where it is nearest to a root.
func Tree(roots []*graph.File, steps []graph.Step) (lines []string) {
	below := map[*graph.File][]graph.Step{}
	for _, s := range steps {
		near := s.From
		if near == s.Far {
			near = s.To
		}
		below[near] = append(below[near], s)
	}
	var draw func(f *graph.File, indent string)
	draw = func(f *graph.File, indent string) {
		var shown []graph.Step
		for _, s := range below[f] {
			if s.First || s.Depth == 1 {
				shown = append(shown, s)
			}
		}
		for i, s := range shown {
			branch, under := "├─ ", "│  "
			if i == len(shown)-1 {
				branch, under = "└─ ", "   "
			}
			where := fmt.Sprintf("%s  (line %d: %s)", s.To.Path, s.Line, s.Statement())
			if s.Far == s.From {
				where = fmt.Sprintf("%s:%d  %s%s", s.From.Path, s.Line, s.Statement(), through(s.Edge))
			}
			lines = append(lines, indent+branch+where+"\n")
			if s.First {
				draw(s.Far, indent+under)
			}
		}
	}
	for _, root := range roots {
		if len(below[root]) > 0 {
			lines = append(lines, root.Path+"\n")
			draw(root, "")
		}
	}
	return lines
}

func through(e graph.Edge) string {
	if e.Through == nil {
		return ""
	}
	return "  (through " + e.Through.Qualified() + ")"
}

// Mermaid draws edges as a flowchart.
func Mermaid(edges []graph.Edge) string {
	var b strings.Builder
	ids := map[*graph.File]string{}
	node := func(f *graph.File) string {
		if ids[f] == "" {
			ids[f] = "n" + strconv.Itoa(len(ids))
			b.WriteString("  " + ids[f] + `["`)
			for _, r := range f.Path {
				if r < ' ' || strings.ContainsRune("\"#<>&`%", r) {
					fmt.Fprintf(&b, "#%d;", r)
				} else {
					b.WriteRune(r)
				}
			}
			b.WriteString("\"]\n")
		}
		return ids[f]
	}
	b.WriteString("graph LR\n")
	for _, e := range edges {
		b.WriteString("  " + node(e.From) + " --> " + node(e.To) + "\n")
	}
	return b.String()
}

// DOT draws edges for Graphviz.
func DOT(edges []graph.Edge) string {
	var b strings.Builder
	b.WriteString("digraph deps {\n  rankdir=LR;\n  node [shape=box];\n")
	for _, e := range edges {
		fmt.Fprintf(&b, "  %q -> %q;\n", e.From.Path, e.To.Path)
	}
	return b.String() + "}\n"
}
