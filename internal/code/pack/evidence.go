package pack

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/code/graph"
	"lathe/internal/code/index"
	"lathe/internal/code/rank"
	"lathe/internal/code/syntax"
	"lathe/internal/sys/wording"
)

// Evidence gathers what a model needs to answer a question in one request: the project's structure,
// who depends on the files and definitions that the question names, and the code that matches it.
func Evidence(snap *index.Snapshot, question string, tokens int) string {
	const mostSubjects = 4
	g, page := graph.New(snap), NewPage(tokens)
	files := g.Files(".")
	hits := make(chan []rank.Hit, 1)
	go func(beside *graph.Graph) { hits <- WithCallees(beside, rank.Search(snap, question, 20, nil)) }(g.Beside())
	page.Add(fmt.Sprintf("## Structure\n\n%s, by folder:\n", wording.Count(len(files), "file")))
	page.Add(Folders(pathsOf(files), min(tokens/12, 800)))
	if unseen := Unseen(snap.Unseen); unseen != "" {
		page.Add(unseen + "\n")
	}
	for _, name := range missingFiles(g, question) {
		if isLeftOut(snap, name) {
			page.Add("\n" + name + " is not in the index, so nothing is known of it.\n")
		} else {
			page.Add("\n" + NoSuchFile(g, name) + ".\n")
		}
	}

	ids, names := rank.Mentions(snap, question)
	var subjects []*graph.File
	for _, id := range ids {
		subjects = append(subjects, g.File(id))
	}
	named := len(subjects) > 0
	for _, name := range names[:min(len(names), mostSubjects)] {
		defs := g.Definitions(name)
		for _, d := range defs {
			if d.Symbol().Kind.HasMembers() && !slices.Contains(subjects, d.File) {
				subjects = append(subjects, d.File)
			}
		}
		if len(defs) > 0 && !defs[0].Symbol().Kind.HasMembers() {
			named = page.Add(uses(g, name, defs, page.Left()/6)) || named
		}
	}
	subjects = subjects[:min(len(subjects), mostSubjects)]
	share := page.Left() * 2 / 3 / max(len(subjects), 1)
	if !named { // a question about the design often names a type in passing
		share /= 2
	}
	for _, f := range subjects {
		page.Add(dependencies(g, f, share))
	}
	if !named {
		outline, _ := Map(g, files, min(page.Left()/4, 3000))
		page.Add("\n## Main files\n\n" + outline)
	}
	page.Add("\n## Code\n\n")
	code, _ := Context(g, <-hits, page.Left())
	page.Add(code)
	return page.String()
}

// uses accounts for every mention of a name.
func uses(g *graph.Graph, name string, defs []graph.Def, tokens int) string {
	refs := g.Refs(name, defs)
	doubts, _ := g.Account(name, defs, refs)
	rest := Implementations(g.Implementations(defs), tokens/6) + Doubts(doubts, tokens/4)
	return fmt.Sprintf("\n## Uses of %s (%d)\n\n", name, len(refs)) + Refs(refs, tokens-Tokens(rest)) + rest
}

// callers returns the edges that reach f through what it implements, and a line on those that are
// too many to be of use.
func callers(g *graph.Graph, f *graph.File) (edges []graph.Edge, leftOut string) {
	const many = 150
	var common []string
	contracts := slices.DeleteFunc(g.Contracts(f), func(c graph.Contract) bool {
		s := c.Declared.Symbol()
		tooMany := g.Spread(s.Name) > many
		if tooMany && !slices.Contains(common, s.Qualified()) {
			common = append(common, s.Qualified())
		}
		return tooMany
	})
	if len(common) > 0 {
		leftOut = "Callers through " + some(common) + " are left out.\n"
	}
	return g.Callers(contracts), leftOut
}

// dependencies lists every dependent before it spends anything on their uses.
func dependencies(g *graph.Graph, f *graph.File, tokens int) string {
	throughInterfaces, leftOut := callers(g, f)
	importers := slices.Concat(g.Importers(f), throughInterfaces)
	imports := g.Imports(f)
	var steps []graph.Step
	for _, e := range importers {
		steps = append(steps, graph.Step{Edge: e, Far: e.From})
	}
	account := leftOut + Doubts(g.HiddenDependents([]*graph.File{f}, steps, false), tokens/5) + Implementations(g.Implementations(f.Types()), tokens/10)
	statement := func(e graph.Edge) string {
		return fmt.Sprintf("%s:%d: %s%s\n", e.From.Path, e.Line, e.Statement(), through(e))
	}
	page := NewPage(tokens - Tokens(account))
	page.Add(fmt.Sprintf("\n## %s\n\nDirect dependents (%d):\n", f.Path, len(importers)))
	if unread := g.HiddenDependencies([]*graph.File{f}); len(unread) > 0 && unread[0].Reason == graph.NotParsed {
		page.Add("This file was not parsed, so its edges in both directions are unknown.\n")
	}
	spare := page.Left() * 3 / 4
	for _, e := range importers {
		spare -= Tokens(statement(e))
	}
	page.List(len(importers), "dependents", func(i int) string {
		e := importers[i]
		uses := slices.DeleteFunc(g.UsesAcross(e), func(r graph.Ref) bool { return r.Line == e.Line })
		some := NewPage(spare / (len(importers) - i))
		some.List(len(uses), "uses", func(i int) string { return "  " + use(uses[i]) })
		spare -= Tokens(some.String())
		return statement(e) + some.String()
	})
	direct := page.String() + account
	page = NewPage(page.Left())
	// One step past many files is most of a project: slow to work out, and too long to list.
	const many, farthest = 25, 3
	var indirect []graph.Step
	depth := 1
	for ; depth < farthest && leftOut == "" && len(importers)+len(indirect) <= many; depth++ {
		indirect = slices.DeleteFunc(g.Reach([]*graph.File{f}, true, depth+1), func(s graph.Step) bool { return s.Depth == 1 || !s.First })
	}
	page.Add(fmt.Sprintf("It depends on (%d):\n", len(imports)))
	page.List(len(imports), "dependencies", func(i int) string { return fmt.Sprintf("%s (line %d)\n", imports[i].To.Path, imports[i].Line) })
	for _, d := range g.HiddenDependencies([]*graph.File{f}) {
		if d.Reason == graph.Unresolved {
			page.Add(fmt.Sprintf("not resolved (line %d): %s\n", d.Line, d.Text))
		}
	}
	if len(indirect) > 0 && page.Add(fmt.Sprintf("Indirect dependents, up to %d steps away (%d):\n", depth, len(indirect))) {
		some := NewPage(min(page.Left(), 600))
		some.List(len(indirect), "files", func(i int) string { return fmt.Sprintf("%s (through %s)\n", indirect[i].Far.Path, indirect[i].To.Path) })
		page.Add(some.String())
	}
	if depth < farthest {
		page.Add("Dependents further away are left out.\n")
	}
	return direct + page.String()
}

// use is one line: where, inside what, and the source.
func use(r graph.Ref) string {
	inside := ""
	if s := r.File.Syntax().Enclosing(r.Line); s != nil && !r.Import {
		inside = " in " + s.Qualified()
	}
	return fmt.Sprintf("%d%s: %s\n", r.Line, inside, syntax.OneLine(r.File.Lines().Trimmed(r.Line), 160))
}

// Refs lists uses by file, with those matched by name alone under their own heading.
func Refs(refs []graph.Ref, tokens int) string {
	page := NewPage(tokens)
	page.List(len(refs), "uses", func(i int) string {
		var b strings.Builder
		r := refs[i]
		turns := r.ByName && (i == 0 || !refs[i-1].ByName)
		if turns {
			b.WriteString("Matched by name alone, so these may be something else:\n")
		}
		if turns || i == 0 || refs[i-1].File != r.File {
			b.WriteString(r.File.Path + "\n")
		}
		return b.String() + "  " + use(r)
	})
	return page.String()
}
