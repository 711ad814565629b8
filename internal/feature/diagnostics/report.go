package diagnostics

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/lsp"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

const (
	// mostShown bounds the errors that one report spells out.
	mostShown = 8
	// mostBytes bounds a message, and a line of source.
	mostBytes = 240
)

// told is what an agent has heard in one turn. An error is known by its file, message and text, since lines move.
type told struct {
	mu sync.Mutex
	// standing are the errors that it takes to be there still, and others those that are not its business.
	standing, others map[[3]string]bool
}

func identity(p lsp.Problem) [3]string { return [3]string{p.Path, p.Message, p.Text} }

func (t *told) ignore(problems []lsp.Problem) {
	t.others = map[[3]string]bool{}
	for _, problem := range problems {
		t.others[identity(problem)] = true
	}
}

// update takes the errors that there are now. It gives those that are news, and counts those that are not and those that have gone.
func (t *told) update(problems []lsp.Problem) (fresh []lsp.Problem, remaining, gone int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	standing := map[[3]string]bool{}
	for _, problem := range problems {
		id := identity(problem)
		switch {
		case t.others[id]:
			continue
		case !t.standing[id]:
			fresh = append(fresh, problem)
		case !standing[id]:
			remaining++
		}
		standing[id] = true
	}
	gone = len(t.standing) - remaining
	t.standing = standing
	return fresh, remaining, gone
}

// news words what has changed since the agent last heard.
func (r *reporter) news(t *agent.Turn) (report string, hasErrors bool) {
	fresh, remaining, gone := agent.StateOf[told](t).update(r.tree.introduced())
	var sentences []string
	if len(fresh) > 0 {
		sentences = append(sentences, "Your edits introduced "+list(t.Workspace(), fresh, true))
	}
	switch {
	case remaining > 0 && len(fresh)+gone > 0:
		sentences = append(sentences, fmt.Sprintf("Still there: %s reported earlier.", wording.Count(remaining, "error")))
	case gone > 0:
		sentences = append(sentences, "The errors reported earlier are gone.")
	}
	return strings.Join(sentences, "\n"), len(fresh) > 0
}

// shown is what the user has seen in one turn of a tree's owner, whichever agent made the errors.
type shown struct{ told }

// show tells the user of new errors. It is called between replies, so that they come below the edit that made them.
func (r *reporter) show(t *agent.Turn) {
	if fresh, _, _ := agent.StateOf[shown](r.tree.owner.Turn()).update(r.tree.introduced()); len(fresh) > 0 {
		t.Warn("The edits introduced " + list(t.Workspace(), fresh, false))
	}
}

// list gives the first errors in full, and the files of the rest. With its line of source, an error can be mended without a Read.
func list(ws *tool.Workspace, problems []lsp.Problem, withSource bool) string {
	text := wording.Count(len(problems), "error") + ":"
	shown := min(len(problems), mostShown)
	for _, problem := range problems[:shown] {
		text += "\n" + describe(ws, problem)
		if withSource && problem.Text != "" {
			text += "\n\t" + shorten(ws, problem.Text)
		}
	}
	var files []string
	for _, problem := range problems[shown:] {
		files = append(files, tool.ShowPath(ws.Rel(problem.Path)))
	}
	if len(files) > 0 {
		text += fmt.Sprintf("\nand %d more, in %s", len(files), wording.List(slices.Compact(files), 10))
	}
	return text
}

func describe(ws *tool.Workspace, p lsp.Problem) string {
	message, _, _ := strings.Cut(p.Message, "\ninfo: ") // ty goes on to explain itself at length
	return fmt.Sprintf("%s:%d: %s", tool.ShowPath(ws.Rel(p.Path)), p.Line, shorten(ws, strings.Join(strings.Fields(message), " ")))
}

func shorten(ws *tool.Workspace, text string) string {
	text = textfile.Printable(ws.Masked(text))
	if len(text) > mostBytes {
		return textfile.Head(text, mostBytes) + "…"
	}
	return text
}
