package code

import (
	"fmt"
	"slices"
	"strconv"

	"lathe/internal/code/graph"
	"lathe/internal/code/index"
	"lathe/internal/code/pack"
	"lathe/internal/sys/wording"
)

// Dependencies is part of the graph. An edge always runs from the file that depends to the one that
// it depends on.
type Dependencies struct {
	Edges  []Edge     `json:"edges"`
	Cycles [][]string `json:"cycles"`
	Tests  []string   `json:"tests,omitempty"` // that were reached in reverse
	// Implementations are those of one file's types.
	Implementations []Definition `json:"implementations"`
	Unanalysed      []Mention    `json:"unanalysed"`
}

// Edge is one dependency, with the line of From that makes it.
type Edge struct {
	From      string `json:"from"`
	To        string `json:"to"`
	Line      int32  `json:"line"`
	Statement string `json:"statement"`
	Through   string `json:"through,omitempty"` // the declaration that From calls and To implements
}

func edgeOf(e graph.Edge) Edge {
	edge := Edge{From: e.From.Path, To: e.To.Path, Line: e.Line, Statement: e.Statement()}
	if e.Through != nil {
		edge.Through = e.Through.Qualified()
	}
	return edge
}

func (q *question) deps() (Answer, error) {
	files, err := q.files(q.Path)
	if err != nil {
		return Answer{}, err
	}
	var steps []graph.Step
	if q.Data || !q.Request.Cycles {
		steps = q.Reach(files, q.Reverse, q.Depth)
	}
	data := Dependencies{Edges: []Edge{}, Cycles: [][]string{}}
	var edges []graph.Edge
	seen := map[*graph.File]bool{}
	for _, s := range steps {
		edges = append(edges, s.Edge)
		if seen[s.Far] {
			continue
		}
		seen[s.Far] = true
		if q.Reverse && s.Far.Role == index.Test {
			data.Tests = append(data.Tests, s.Far.Path)
		}
	}
	if q.Data {
		for _, e := range edges {
			data.Edges = append(data.Edges, edgeOf(e))
		}
	}

	summary := wording.Count(len(seen), "file") + " imported"
	if q.Reverse {
		summary = wording.Count(len(seen), "dependent")
	}
	var lines []string
	if q.Request.Cycles || q.Data && q.Path == "" {
		data.Cycles, edges, lines = q.cycles(files)
		summary = wording.Count(len(data.Cycles), "cycle")
	}
	var implementations []graph.Def
	if len(files) == 1 && !q.Request.Cycles && (q.Reverse || q.Data) {
		implementations = q.Implementations(files[0].Types())
	}
	doubts := q.doubtsAbout(files, steps)
	data.Implementations = definitions(implementations)
	data.Unanalysed = mentions(doubts)
	a := Answer{Summary: summary + doubted(doubts), Data: data}
	if q.Reverse {
		a.Unseen = pack.Unseen(q.snap.Unseen)
	}

	switch {
	case q.Data:
	case q.Format == "mermaid":
		a.Text = pack.Mermaid(edges)
		a.Unseen = pack.Doubts(doubts, briefly) + a.Unseen
	case q.Format == "dot":
		a.Text = pack.DOT(edges)
		a.Unseen = pack.Doubts(doubts, briefly) + a.Unseen
	case q.Request.Cycles:
		a.Text = list(lines, "", q.Tokens)
		a.Unseen = pack.Doubts(doubts, briefly) + a.Unseen
	default:
		lines = pack.Tree(files, steps)
		rest := pack.Doubts(doubts, q.Tokens/4) + pack.Implementations(implementations, q.Tokens/8) + q.listTests(data.Tests)
		if len(lines) == 0 && rest != "" {
			lines = []string{a.Summary + "\n"}
		}
		a.Text = list(lines, rest, q.Tokens)
	}
	return a, nil
}

// briefly is the budget of a note beside an answer.
const briefly = 200

// list gives the lines what rest leaves of the budget.
func list(lines []string, rest string, tokens int) string {
	page := pack.NewPage(tokens - pack.Tokens(rest))
	page.List(len(lines), "edges", func(i int) string { return lines[i] })
	return page.String() + rest
}

// doubtsAbout returns the files whose edges, if they were known, might add to the steps from start.
func (q *question) doubtsAbout(start []*graph.File, steps []graph.Step) []graph.Doubt {
	if q.Reverse && !q.Request.Cycles && !q.wholeProject() {
		return q.HiddenDependents(start, steps, q.Depth != 1)
	}
	opened := slices.Clone(start)
	for _, s := range steps {
		if s.First && s.Depth != q.Depth {
			opened = append(opened, s.Far)
		}
	}
	return q.HiddenDependencies(opened)
}

func (q *question) wholeProject() bool {
	p, _ := q.local(q.Path)
	return p == "."
}

// listTests says in its title how far the search went, as a test further away may reach the code too.
func (q *question) listTests(tests []string) string {
	title := "Tests that reach it:\n"
	if q.Depth == 1 {
		title = "Tests that use it directly (more depth may find others):\n"
	} else if q.Depth > 1 {
		title = fmt.Sprintf("Tests that reach it within %d steps:\n", q.Depth)
	}
	page := pack.NewPage(q.Tokens / 4)
	if len(tests) > 0 && page.Add(title) {
		page.List(len(tests), "tests", func(i int) string { return "  " + tests[i] + "\n" })
	}
	return page.String()
}

// cycles returns the cycles that go through any of the files, their edges, and those as text.
func (q *question) cycles(files []*graph.File) (cycles [][]string, edges []graph.Edge, lines []string) {
	cycles = [][]string{}
	asked := make(map[*graph.File]bool, len(files))
	ring := map[*graph.File]int{}
	line := make([]byte, 0, 4<<10)
	for _, f := range files {
		asked[f] = true
	}
	for _, group := range q.Graph.Cycles(files) {
		if !slices.ContainsFunc(group, func(f *graph.File) bool { return asked[f] }) {
			continue
		}
		var paths []string
		for _, f := range group {
			paths = append(paths, f.Path)
			ring[f] = len(cycles) + 1
		}
		cycles = append(cycles, paths)
		lines = append(lines, fmt.Sprintf("Cycle of %d files:\n", len(group)))
		for _, f := range group {
			line := append(line[:0], "  "+f.Path...)
			separator := " → "
			for _, e := range q.Imports(f) {
				if ring[e.To] == len(cycles) {
					line = append(append(line, separator...), e.To.Path...)
					line = append(strconv.AppendInt(append(line, " (line "...), int64(e.Line), 10), ')')
					edges, separator = append(edges, e), ", "
				}
			}
			lines = append(lines, string(line)+"\n")
		}
	}
	return cycles, edges, lines
}
