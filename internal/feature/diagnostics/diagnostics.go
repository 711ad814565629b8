// Package diagnostics tells the model of the errors that its edits introduce, as language servers see them.
//
// For each file that a turn changes it keeps the text from before. A server is asked about the files as
// they are and, only if it finds errors, about the files as they were. The difference is the turn's doing.
package diagnostics

import (
	"context"
	"slices"
	"sync"
	"time"

	"lathe/internal/agent"
	"lathe/internal/code"
	"lathe/internal/lsp"
	"lathe/internal/protocol"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/usershell"
	"lathe/internal/tool"
)

const (
	// replyWait is the longest that a reply's results wait for servers. A later answer is a reminder.
	replyWait = 2 * time.Second
	// lastWait is the longest that the end of a turn waits for them.
	lastWait = 45 * time.Second
)

// Options are what the feature needs of the session.
type Options struct {
	Supervisor *proc.Supervisor
	// Index knows which files depend on which.
	Index *code.Project
	// Servers, if set, gives more servers, such as those of plugins. They come after
	// those of the settings and before lathe's own, and the first for an extension wins.
	Servers func() []lsp.Server
	// Shell, if set, knows which Python environment commands have activated.
	Shell *usershell.State
}

// Feature starts nothing until work reaches a language.
func Feature(o Options) agent.Feature {
	trees := new(sync.Map) // by agent, so that a sub-agent can find its parent's
	return func(a *agent.Agent) agent.Parts {
		r := &reporter{agent: a}
		if parent, found := trees.Load(a.Parent); found {
			r.above = parent.(*tree)
		}
		r.tree = r.above
		if r.above == nil || r.above.Workspace.Copy != a.Workspace().Copy {
			r.tree = newTree(o, a)
		}
		trees.Store(a, r.tree)
		return agent.Parts{
			OnTurn: r.onTurn, AfterCall: r.afterCall, BeforeStep: r.beforeStep, BeforeStop: r.beforeStop, AfterTurn: r.afterTurn,
			Close: func(string) {
				trees.Delete(a)
				if r.tree.owner == a {
					r.tree.stopServers()
				}
			},
		}
	}
}

// reporter tells one agent what the servers of its tree have found.
type reporter struct {
	agent *agent.Agent
	// above is the parent's tree, which is also this agent's unless it has a private copy.
	tree, above *tree
}

// onTurn keeps from a sub-agent the errors that others have made in a tree that it shares.
func (r *reporter) onTurn(_ context.Context, t *agent.Turn) {
	if r.tree.owner != r.agent {
		agent.StateOf[told](t).ignore(r.tree.introduced())
	}
}

func (r *reporter) afterCall(ctx context.Context, t *agent.Turn, effects []tool.Effect, result *tool.Result) {
	for _, effect := range effects {
		if effect.Action == tool.Read && !result.IsError && mayEdit(t) {
			r.tree.warm(effect.Target)
		}
	}
	r.tree.rebase(result.Touched)
	for _, file := range result.Touched {
		if file.Origin != tool.Edited {
			continue
		}
		r.tree.follow(file)
		if t.MoreChangesFollow() { // the server can load the project while those run
			r.tree.warm(file.Path)
		}
	}
	ran := slices.ContainsFunc(effects, func(e tool.Effect) bool { return e.Action == tool.Run })
	if t.MoreChangesFollow() || len(result.Touched) == 0 && !ran {
		return
	}
	if r.tree.check(ran) {
		r.tree.await(ctx, replyWait)
	}
	if report, _ := r.news(t); report != "" {
		result.Text += "\n" + report
	}
}

// mayEdit reports whether an edit stands a chance, and so whether a server is worth starting ahead of one.
func mayEdit(t *agent.Turn) bool {
	switch t.Gate.Mode() {
	case protocol.ModePlan:
		return false
	case protocol.ModeDefault, protocol.ModeDontAsk:
		return t.Session.Abilities().Approves && t.CanWrite(t.Scope())
	default:
		return t.CanWrite(t.Scope())
	}
}

// beforeStep passes on late answers, and checks what no call's result covered, such as a merge.
func (r *reporter) beforeStep(ctx context.Context, t *agent.Turn) error {
	if r.tree.check(false) {
		r.tree.await(ctx, replyWait)
	}
	if report, _ := r.news(t); report != "" {
		t.Window.Remind(report)
	}
	r.show(t)
	return nil
}

// beforeStop has the model go on only for errors that it has not heard of.
func (r *reporter) beforeStop(ctx context.Context, t *agent.Turn, _ string) (goOn bool, err error) {
	r.tree.check(false)
	late := r.tree.await(ctx, replyWait)
	if late != "" && t.Session.Abilities().Dialogs {
		t.Emit(protocol.Notice{Text: "Waiting for " + late + " to check the edits."})
	}
	late = r.tree.await(ctx, lastWait)
	if late != "" && ctx.Err() == nil {
		t.Warn("The last edits are unchecked, since " + late + " has not answered.")
	}
	report, hasErrors := r.news(t)
	r.show(t)
	if !hasErrors || !t.HasStepsLeft() {
		return false, nil
	}
	t.Window.Remind(report + "\nMend them, or say why they can stay. Then give your final message again in full.")
	return true, nil
}

// afterTurn leaves the errors that remain for the receipt, and for whoever started a sub-agent.
func (r *reporter) afterTurn(t *agent.Turn, end *protocol.TurnEnded) {
	r.show(t)
	for _, problem := range r.tree.introduced() {
		end.Problems = append(end.Problems, describe(t.Workspace(), problem))
	}
	if r.above != nil && r.above != r.tree { // its files may now be merged
		for _, path := range r.tree.followed() {
			r.above.followFromNow(path)
		}
	}
}
