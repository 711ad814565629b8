package rank

import (
	"cmp"
	"math"
	"path"
	"slices"

	"lathe/internal/code/graph"
	"lathe/internal/code/index"
	"lathe/internal/code/term"
)

// noteNeighbours follows the graph one step from what matches the report, as the fault is often there.
func (l lineup) noteNeighbours(files []*file) {
	if len(files) == 0 {
		return
	}
	const mostOfAKind = 5
	g := graph.New(l.snap)
	// A test is never the answer, but it is as good a lead as any file.
	match := func(f *file) float64 { return f.score / l.prior(f.role) }
	leads := slices.SortedStableFunc(slices.Values(files), func(x, y *file) int { return cmp.Compare(match(y), match(x)) })
	tests, sources := 0, 0
	for _, lead := range leads {
		strength := math.Pow(match(lead)/match(leads[0]), 3)
		switch {
		case (lead.role == index.Test || lead.role == index.Example) && tests < mostOfAKind:
			tests++
			l.followImports(g, lead, testedByMatch, strength)
			l.followTestName(lead, strength)
		case lead.role == index.Source && sources < mostOfAKind:
			sources++
			l.followImports(g, lead, nearMatch, strength)
			l.followFolder(lead, strength)
		}
	}
	l.followCalls(g)
}

func (l lineup) followImports(g *graph.Graph, lead *file, signal Signal, strength float64) {
	edges := g.Imports(g.File(lead.id))
	for _, e := range edges {
		l.add(e.To.ID, signal, strength/math.Sqrt(float64(len(edges))))
	}
}

// followTestName leads from test_cart.py or CartTest.java to the file called cart.
func (l lineup) followTestName(test *file, strength float64) {
	subject := slices.DeleteFunc(term.Parts(nil, index.Stem(test.path)), func(part string) bool {
		return part == "test" || part == "tests" || part == "spec"
	})
	for _, suspect := range l.suspects {
		if suspect.file != test && slices.Equal(term.Parts(nil, index.Stem(suspect.Path)), subject) {
			l.add(suspect.file.id, testedByMatch, strength/2)
		}
	}
}

func (l lineup) followFolder(lead *file, strength float64) {
	for _, suspect := range l.suspects {
		if suspect.file != lead && path.Dir(suspect.Path) == path.Dir(lead.path) {
			l.add(suspect.file.id, nearMatch, strength/3)
		}
	}
}

// followCalls leads from the definitions that the report names to the files that they call.
func (l lineup) followCalls(g *graph.Graph) {
	const mostNames, mostDefinitions = 12, 4
	for _, name := range l.named[:min(len(l.named), mostNames)] {
		definers := 0
		for p := range name.postings {
			if p.Role == index.Source {
				definers++
			}
		}
		if definers > mostDefinitions { // so common a name leads everywhere
			continue
		}
		defs := slices.DeleteFunc(g.Definitions(name.text), func(d graph.Def) bool { return d.File.Role != index.Source })
		for _, d := range defs[:min(len(defs), mostDefinitions)] {
			var called []index.FileID
			for _, callee := range g.Callees(d) {
				if callee.File != d.File && !slices.Contains(called, callee.File.ID) {
					called = append(called, callee.File.ID)
				}
			}
			for _, id := range called {
				l.add(id, calledByNamed, name.weight/math.Sqrt(float64(len(called))))
			}
		}
	}
}
