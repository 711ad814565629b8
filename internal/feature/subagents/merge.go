package subagents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/agent/merge"
	"lathe/internal/guard/replica"
	"lathe/internal/tool"
)

// merge brings a copy's changes into the parent's files, and says what came of it.
func (p *parent) merge(ctx context.Context, t *agent.Turn, private *privateCopy) tool.Result {
	p.merging.Lock()
	defer p.merging.Unlock()
	outcome, err := merge.Into(ctx, t, private.Replica, private.written, private.call)
	for _, change := range outcome.Changes {
		p.noteWritten(change.Path)
	}
	result := merge.Report(t, private.Label, outcome, err == nil)
	if len(outcome.Changes) > 0 {
		result.Text = tool.WithNotes(result.Text, "They were made apart from other agents' changes, so review and test the whole.")
	}
	if err != nil {
		t.Warn(err.Error())
		result.Text = tool.WithNotes(result.Text, err.Error())
		return result
	}
	t.Main().Background(func(context.Context) { private.Remove() })
	return result
}

func (p *parent) reportAbandoned(_ context.Context, why agent.Beginning) {
	if why == agent.Startup || why == agent.Resumed {
		for _, line := range p.abandoned() {
			p.agent.Session.WarnOnce(line)
		}
	}
}

// abandoned describes the work that a lathe which was killed had not merged.
func (p *parent) abandoned() (lines []string) {
	for _, r := range replica.Abandoned(p.agent.Workspace().Root, p.agent.Gate.Copies()) {
		lines = append(lines, fmt.Sprintf("The sub-agent %q has work that was never merged, in %s. Run `/agents merge %[3]s` or `/agents discard %[3]s`.", r.Label, r.Tree(), r.Name()))
		r.Release()
	}
	return lines
}

// settleAbandoned merges or discards one of them, or all.
func (p *parent) settleAbandoned(ctx context.Context, args string) (response agent.Response, err error) {
	verb, name, _ := strings.Cut(args, " ")
	name = strings.TrimSpace(name)
	if verb != "merge" && verb != "discard" || name == "" {
		return response, errors.New("usage: /agents " + commandHint + `, where NAME may be "all"`)
	}
	var said []string
	for _, r := range replica.Abandoned(p.agent.Workspace().Root, p.agent.Gate.Copies()) {
		switch {
		case name != r.Name() && name != "all":
			r.Release()
		case verb == "discard":
			r.Remove()
			said = append(said, "Discarded the work of "+r.Label+".")
		default:
			result := p.merge(ctx, p.agent.Turn(), &privateCopy{Replica: r})
			said = append(said, r.Label+": "+cmp.Or(result.Summary, "nothing merged")+".")
			response.Changes = append(response.Changes, result.Changes...)
		}
	}
	if len(said) == 0 {
		return response, fmt.Errorf("no unmerged work is named %s; /agents lists it", name)
	}
	response.Markdown = strings.Join(said, "\n\n")
	return response, nil
}
