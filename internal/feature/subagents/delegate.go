package subagents

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// mostSteps bounds a sub-agent's replies, unless its definition has maxTurns.
const mostSteps = 200

//go:embed subagent.md
var briefing string

// delegate runs a task to its end. If others may write meanwhile, one that writes is kept apart from them.
// It calls begun once the sub-agent has its files, or has to wait for a place.
func (p *parent) delegate(ctx context.Context, t *agent.Turn, job task, othersMayWrite bool, begun func()) tool.Result {
	release, err := p.takePlace(ctx, begun)
	if err != nil {
		return tool.Failure("It did not start: %v.", err)
	}
	defer release()

	spec := p.specFor(t, job)
	var private *privateCopy
	apart := ""
	if t.CanWrite(spec.Scope) && (othersMayWrite || job.Isolation != "") {
		private, apart = p.isolate(ctx, t, &spec.Scope, job)
	}
	spec.Facts = append(spec.Facts, conversation.Fact{Key: "your task", Text: strings.TrimSpace(briefing + apart)})
	begun()

	child := t.NewChild(spec)
	stoppable, ended := p.list(ctx, child, job)
	result := work(stoppable, child, job)
	ended(result.Summary)
	if err := child.Close(""); err != nil { // which stops its commands, before their files are merged
		t.Warn("A sub-agent's log could not be saved: " + err.Error())
	}
	result.Text = t.Workspace().Fit(result.Text, t.PageBytes()/2)
	if private != nil {
		p.copies.Delete(private.Tree())
		merged := p.merge(context.WithoutCancel(ctx), t, private)
		result.Text += "\n\n" + merged.Text
		result.Changes = merged.Changes
		result.Summary = strings.TrimSuffix(result.Summary+", "+merged.Summary, ", ")
	}
	return result
}

// takePlace calls waiting if the agent's places are all taken.
func (p *parent) takePlace(ctx context.Context, waiting func()) (release func(), err error) {
	select {
	case p.places <- struct{}{}:
	default:
		waiting()
		if _, err := agent.Acquire(ctx, p.places); err != nil {
			return nil, errors.New("it was interrupted")
		}
	}
	release = func() {
		p.working.Add(-1)
		<-p.places
	}
	if p.working.Add(1) > mostWorking {
		release()
		return nil, fmt.Errorf("%d sub-agents are at work already, which is the limit; do this task yourself", mostWorking)
	}
	return release, nil
}

// specFor starts from a copy of the turn's scope. A skill's model and effort are for that turn alone.
func (p *parent) specFor(t *agent.Turn, job task) agent.Spec {
	id, own := uuid.NewString(), t.Workspace()
	scope := narrow(t.Scope(), job.role).Child(job.callID)
	scope.Model, scope.Effort = t.Agent.Scope.Model, ""
	if model := cmp.Or(t.Settings.Getenv("CLAUDE_CODE_SUBAGENT_MODEL"), job.Model, job.role.Model); model != "" && model != "inherit" {
		scope.Model = model
	}
	scope.Hooks = childHooks(t, job.role)
	scope.Workspace = own.Sibling(id[:8])
	spec := agent.Spec{
		Log:      conversation.New(filepath.Join(t.Main().Log.Folder(), id+".jsonl"), id, own.Root),
		Scope:    scope,
		MaxSteps: cmp.Or(max(job.role.MaxTurns, 0), mostSteps),
	}
	return p.describe(spec, job.role, t.Settings.Config(), t.Gate, t.Session.WarnOnce)
}

// work is a sub-agent's one turn.
func work(ctx context.Context, child *agent.Agent, job task) tool.Result {
	turn := child.NewTurn(ctx, job.callID)
	ended := turn.Run(func(ctx context.Context) error {
		if err := turn.ChooseModel(ctx); err != nil {
			return err
		}
		if err := turn.Hear(ctx, conversation.Input{ID: job.callID, Text: job.Prompt}, nil); err != nil {
			return err
		}
		return turn.Loop(ctx)
	})
	result := tool.Result{Text: cmp.Or(ended.Text, "The agent ended with no report."), Summary: bill(child, ended)}
	if ended.Outcome == protocol.Done {
		result.Text += earlierReport(child, ended.Text)
		return result
	}
	if ended.Outcome == protocol.OutOfTurns && ctx.Err() == nil { // otherwise the limit was its parent's
		ended.Error = "it reached its limit of " + wording.Count(child.MaxSteps, "turn")
	}
	result.IsError = true
	result.Text = "The agent did not finish: " + ended.Error + ". What it changed so far is kept." + lastWords(child)
	return result
}

// bill says what a sub-agent's own requests took.
func bill(child *agent.Agent, ended protocol.TurnEnded) string {
	text := fmt.Sprintf("%s, %d tokens", wording.Count(ended.Steps, "turn"), ended.Usage.Prompt()+ended.Usage.Output)
	dollars := 0.0
	for _, total := range child.Log.State().Totals {
		if total.Unpriced {
			return text
		}
		dollars += total.Cost
	}
	return fmt.Sprintf("%s, $%.4f", text, dollars)
}

// leastReport is the size in bytes from which a message is more than a remark between calls.
const leastReport = 400

// earlierReport gives a message that dwarfs the last one. A model may write its report,
// make one more call, and end with "see above", which its parent cannot.
func earlierReport(child *agent.Agent, last string) string {
	for _, message := range slices.Backward(child.Log.State().Messages) {
		text := llm.TextOf(message.Blocks)
		if message.Role == llm.Assistant && len(text) >= max(leastReport, 2*len(last)) {
			return "\n\nEarlier in its work it wrote:\n" + text
		}
	}
	return ""
}

func lastWords(child *agent.Agent) string {
	for _, message := range slices.Backward(child.Log.State().Messages) {
		if text := llm.TextOf(message.Blocks); message.Role == llm.Assistant && text != "" {
			return " Its last words:\n" + text
		}
	}
	return ""
}
