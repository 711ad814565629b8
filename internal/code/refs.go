package code

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/code/graph"
	"lathe/internal/code/pack"
	"lathe/internal/code/syntax"
	"lathe/internal/sys/wording"
)

// References is a name's definitions, their uses, and what they call.
type References struct {
	Definitions     []Definition `json:"definitions"`
	References      []Reference  `json:"references"`
	Callees         []Definition `json:"callees"`
	Implementations []Definition `json:"implementations"`
	Unanalysed      []Mention    `json:"unanalysed"`
	Unrelated       []Mention    `json:"unrelated"` // the files that hold the name but mean something else by it
}

// Reference is one use. The In of a call is its caller.
type Reference struct {
	Path   string `json:"path"`
	Line   int32  `json:"line"`
	In     string `json:"in"`
	Kind   string `json:"kind"` // call, import or use
	ByName bool   `json:"by_name"`
	Text   string `json:"text"`
}

func (q *question) refs() (Answer, error) {
	defs, err := q.defined()
	if err != nil {
		return Answer{}, err
	}
	if len(defs) == 0 {
		defs = nil
	}
	name := strings.TrimSuffix(q.Query[strings.LastIndexAny(q.Query, `.:#\`)+1:], "()")
	if defs != nil {
		name = defs[0].Symbol().Name
	}
	refs := q.Refs(name, defs)
	callees := q.callees(defs)
	implementations := q.Implementations(defs)
	doubts, settled := q.Account(name, defs, refs)
	a := Answer{
		Summary: wording.Count(len(defs), "definition") + ", " + wording.Count(len(refs), "use") + doubted(doubts),
		Unseen:  pack.Unseen(q.snap.Unseen),
	}
	if q.Data {
		data := References{definitions(defs), []Reference{}, []Definition{}, definitions(implementations), mentions(doubts), mentions(settled)}
		for _, r := range refs {
			data.References = append(data.References, referenceOf(r))
		}
		for _, c := range callees {
			callee := definitionOf(c.File.Path, c.Symbol())
			callee.ByName = c.ByName
			data.Callees = append(data.Callees, callee)
		}
		a.Data = data
	}
	if len(defs)+len(refs)+len(doubts) == 0 {
		return a, nil
	}

	page := pack.NewPage(q.Tokens)
	defined := pack.NewPage(q.Tokens / 4)
	if len(defs) == 0 {
		page.Add("The index has no definition of " + q.Query + ".\n")
	}
	defined.List(len(defs), "definitions", func(i int) string { return describe(defs[i]) })
	page.Add(defined.String())
	page.Add(wording.Count(len(refs), "use") + doubted(doubts) + ":\n")
	rest := pack.Doubts(doubts, q.Tokens/5) + pack.Implementations(implementations, q.Tokens/8) + listCallees(callees, q.Tokens/6)
	page.Add(pack.Refs(refs, page.Left()-pack.Tokens(rest)))
	page.Add(rest)
	a.Text = page.String()
	return a, nil
}

func (q *question) callees(defs []graph.Def) (callees []graph.Callee) {
	for _, d := range defs {
		if !d.Symbol().Kind.Callable() {
			continue
		}
		for _, c := range q.Callees(d) {
			if !slices.ContainsFunc(callees, func(seen graph.Callee) bool { return seen.Def == c.Def }) {
				callees = append(callees, c)
			}
		}
	}
	return callees
}

func listCallees(callees []graph.Callee, tokens int) string {
	page := pack.NewPage(tokens)
	if len(callees) > 0 {
		page.Add("It calls:\n")
	}
	page.List(len(callees), "callees", func(i int) string {
		c, mark := callees[i], ""
		if c.ByName {
			mark = " (by name alone)"
		}
		return fmt.Sprintf("  %s:%d %s%s\n", c.File.Path, c.Symbol().Line, c.Symbol().Qualified(), mark)
	})
	return page.String()
}

func referenceOf(r graph.Ref) Reference {
	ref := Reference{Path: r.File.Path, Line: r.Line, Kind: "use", ByName: r.ByName, Text: syntax.OneLine(r.File.Lines().Trimmed(r.Line), 200)}
	if s := r.File.Syntax().Enclosing(r.Line); s != nil {
		ref.In = s.Qualified()
	}
	if r.Import {
		ref.Kind = "import"
	} else if r.Call {
		ref.Kind = "call"
	}
	return ref
}
