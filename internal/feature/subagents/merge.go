package subagents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/agent"
	"lathe/internal/guard/replica"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// merge brings a copy's changes into the parent's files, and says what came of it.
func (p *parent) merge(ctx context.Context, t *agent.Turn, private *privateCopy) tool.Result {
	outcome, err := p.mergeFiles(ctx, t, private)
	result := p.describeChanges(outcome.Changes)
	if len(outcome.Changes) == 0 && (len(outcome.Conflicts)+len(outcome.Built)+len(outcome.Direct) > 0 || err != nil) {
		result.Text = "[None of its changes are merged.]"
	}
	if len(outcome.Conflicts) > 0 {
		result.Summary = strings.TrimPrefix(result.Summary+", "+wording.Count(len(outcome.Conflicts), "conflict"), ", ")
		result.Text += p.tellOfConflicts(outcome.Conflicts)
	}
	if len(outcome.Built) > 0 {
		result.Text = tool.WithNotes(result.Text, "What it built or installed in "+wording.List(outcome.Built, 8)+" is not merged.")
	}
	if len(outcome.Direct) > 0 {
		changed := fmt.Sprintf("%s changed while %q worked. That is shared with it, so the change is in the project already.", wording.List(outcome.Direct, 8), private.Label)
		t.Emit(protocol.Notice{Text: changed})
		result.Text = tool.WithNotes(result.Text, changed)
	}
	if len(outcome.Refs) > 0 {
		kept := fmt.Sprintf("%q made commits or a stash, which are on none of your branches. They are kept as %s.", private.Label, wording.List(outcome.Refs, 20))
		t.Emit(protocol.Notice{Text: kept})
		result.Text = tool.WithNotes(result.Text, kept)
	}
	if err != nil {
		private.Release()
		failure := fmt.Sprintf("Not all of the work of %q could be merged (%v). It is kept in %s; `/agents merge %s` tries again.", private.Label, err, private.Tree(), private.Name())
		t.Warn(failure)
		result.Text = tool.WithNotes(result.Text, failure)
		return result
	}
	t.Main().Background(func(context.Context) { private.Remove() })
	return result
}

// mergeFiles takes a checkpoint only for the real project. Undo never needs to reach into a copy.
func (p *parent) mergeFiles(ctx context.Context, t *agent.Turn, private *privateCopy) (outcome replica.Outcome, err error) {
	p.merging.Lock()
	defer p.merging.Unlock()
	merge := func(restorable func(string) bool) (err error) {
		outcome, err = private.Merge(ctx, private.written, filepath.Join(t.Gate.Conflicts(), private.Name()), restorable)
		return err
	}
	if t.Workspace().Copy == "" {
		origin := t.Checkpoints()
		origin.Agent = cmp.Or(origin.Agent, private.call)
		err = t.Gate.Checkpoint(ctx, origin, merge)
	} else {
		err = merge(func(string) bool { return true })
	}
	for _, change := range outcome.Changes {
		p.noteWritten(change.Path)
	}
	return outcome, err
}

func (p *parent) describeChanges(changes []replica.Change) tool.Result {
	if len(changes) == 0 {
		return tool.Result{Text: "[It changed no files.]"}
	}
	ws := p.agent.Workspace()
	result := tool.Result{Summary: wording.Count(len(changes), "file") + " merged"}
	var diffs strings.Builder
	for _, change := range changes {
		diffs.WriteString(p.diff(change))
		shown := change.Change
		shown.Path = ws.Abs(change.Path)
		if change.Text && !p.agent.Gate.Hidden(shown.Path) {
			result.Changes = append(result.Changes, shown)
		}
	}
	result.Text = "[Its changes are merged into the project. They were made apart from other agents' changes, so review and test the whole.]\n" +
		ws.Fit(diffs.String(), p.agent.PageBytes()/3)
	return result
}

func (p *parent) tellOfConflicts(conflicts []replica.Conflict) string {
	var lines []string
	var diffs strings.Builder
	for _, c := range conflicts {
		theirs := "The agent deleted it."
		if c.Kept != "" {
			theirs = "The agent's version is " + c.Kept
		}
		lines = append(lines, tool.ShowPath(c.Path)+" "+c.Why+", and is left as it was. "+theirs)
		diffs.WriteString(p.diff(c.Change))
	}
	summary := wording.Lines(lines, 20)
	p.agent.Warn(summary)
	return "\n[CONFLICT: " + summary + "\nThis part of its work is not in the project. Apply it by hand:]\n" +
		p.agent.Workspace().Fit(diffs.String(), p.agent.PageBytes()/3)
}

func (p *parent) diff(c replica.Change) string {
	before, after := "a/"+c.Path, "b/"+c.Path
	header := "diff --git " + before + " " + after + "\n"
	showable := c.Text && c.Old != c.New && !p.agent.Gate.Hidden(p.agent.Workspace().Abs(c.Path))
	switch {
	case c.Deleted:
		return header + "deleted\n"
	case c.Created && showable:
		return header + udiff.Unified("/dev/null", after, c.Old, c.New)
	case c.Created:
		return header + "created\n"
	case showable:
		return header + udiff.Unified(before, after, c.Old, c.New)
	default:
		return header + "changed\n"
	}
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
