package pack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/code/graph"
	"lathe/internal/code/index"
	"lathe/internal/sys/wording"
)

// Doubts lists the files that an answer could not account for. However small the budget, it tries to
// say how many there are.
func Doubts(doubts []graph.Doubt, tokens int) string {
	if len(doubts) == 0 {
		return ""
	}
	page := NewPage(tokens)
	if !page.AddLeaving(noteRoom, "Not analysed, so the list may be incomplete; read or search these:\n") {
		page.Add(fmt.Sprintf("[%d not analysed]\n", len(doubts)))
		return page.String()
	}
	page.List(len(doubts), "places", func(i int) string {
		d := doubts[i]
		if d.Line == 0 {
			return fmt.Sprintf("  %s (%s)\n", d.File.Path, d.Reason)
		}
		return strings.TrimRight(fmt.Sprintf("  %s:%d (%s) %s", d.File.Path, d.Line, d.Reason, d.Text), " ") + "\n"
	})
	return page.String()
}

// Implementations lists the types and methods that implement something.
func Implementations(defs []graph.Def, tokens int) string {
	page := NewPage(tokens)
	if len(defs) > 0 && page.AddLeaving(noteRoom, "Implemented by:\n") {
		page.List(len(defs), "implementations", func(i int) string {
			return fmt.Sprintf("  %s:%d %s\n", defs[i].File.Path, defs[i].Symbol().Line, defs[i].Symbol().Qualified())
		})
	}
	return page.String()
}

// Unseen is a sentence on what the index did not look at, or nothing if it looked at everything. It
// only counts secret and denied files.
func Unseen(unseen index.Unseen) string {
	var parts []string
	if unseen.Above != "" {
		parts = append(parts, "the rest of the repository ("+unseen.Above+")")
	}
	if len(unseen.Ignored) > 0 {
		parts = append(parts, "what is ignored ("+some(unseen.Ignored)+")")
	}
	if len(unseen.Unreadable) > 0 {
		parts = append(parts, "what cannot be read ("+some(unseen.Unreadable)+")")
	}
	if len(unseen.Links) > 0 {
		parts = append(parts, "links that lead out of the project ("+some(unseen.Links)+")")
	}
	if n := len(unseen.Withheld); n > 0 {
		parts = append(parts, wording.Count(n, "secret or denied file"))
	}
	if parts == nil {
		return ""
	}
	return "Not looked at: " + strings.Join(parts, "; ") + "."
}

// some names a few paths, those nearest to the top first.
func some(paths []string) string {
	const most = 5
	depth := func(p string) int { return strings.Count(strings.TrimSuffix(p, "/"), "/") }
	paths = slices.SortedFunc(slices.Values(paths), func(a, b string) int { return cmp.Or(depth(a)-depth(b), strings.Compare(a, b)) })
	return wording.List(paths, most)
}
