// Package merge brings the work in a private copy into an agent's own files, and words what came of that.
package merge

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/agent"
	"lathe/internal/guard/replica"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// Into merges a copy. Written are the files to merge even if they are ignored, and startedBy is the
// call whose sub-agent the changes are put down to, if there is one. After an error the copy is released, and kept.
func Into(ctx context.Context, t *agent.Turn, private *replica.Replica, written []string, startedBy string) (outcome replica.Outcome, err error) {
	merge := func(restorable func(string) bool) (err error) {
		outcome, err = private.Merge(ctx, written, filepath.Join(t.Gate.Conflicts(), private.Name()), restorable)
		return err
	}
	if t.Workspace().Copy == "" {
		origin := t.Checkpoints()
		origin.Agent = cmp.Or(origin.Agent, startedBy)
		err = t.Gate.Checkpoint(ctx, origin, merge)
	} else { // undo never needs to reach into a copy
		err = merge(func(string) bool { return true })
	}
	if err != nil {
		private.Release()
		err = fmt.Errorf("not all of the work of %q could be merged (%w). It is kept in %s; `/agents merge %s` tries again", private.Label, err, private.Tree(), private.Name())
	}
	return outcome, err
}

// Report words an outcome for the model, and tells the user what they must know of it. Whole says that Into gave no error.
func Report(t *agent.Turn, label string, outcome replica.Outcome, whole bool) tool.Result {
	result := describeChanges(t, outcome.Changes)
	if len(outcome.Changes) == 0 && (len(outcome.Conflicts)+len(outcome.Built)+len(outcome.Direct) > 0 || !whole) {
		result.Text = "[None of its changes are merged.]"
	}
	if len(outcome.Conflicts) > 0 {
		result.Summary = strings.TrimPrefix(result.Summary+", "+wording.Count(len(outcome.Conflicts), "conflict"), ", ")
		result.Text += tellOfConflicts(t, outcome.Conflicts)
	}
	if len(outcome.Built) > 0 {
		result.Text = tool.WithNotes(result.Text, "What it built or installed in "+wording.List(outcome.Built, 8)+" is not merged.")
	}
	if len(outcome.Direct) > 0 {
		changed := fmt.Sprintf("%s changed while %q worked. That is shared with it, so the change is in the project already.", wording.List(outcome.Direct, 8), label)
		t.Emit(protocol.Notice{Text: changed})
		result.Text = tool.WithNotes(result.Text, changed)
	}
	if len(outcome.Refs) > 0 {
		kept := fmt.Sprintf("%q made commits or a stash, which are on none of your branches. They are kept as %s.", label, wording.List(outcome.Refs, 20))
		t.Emit(protocol.Notice{Text: kept})
		result.Text = tool.WithNotes(result.Text, kept)
	}
	return result
}

func describeChanges(t *agent.Turn, changes []replica.Change) tool.Result {
	if len(changes) == 0 {
		return tool.Result{Text: "[It changed no files.]"}
	}
	ws := t.Workspace()
	result := tool.Result{Summary: wording.Count(len(changes), "file") + " merged"}
	var diffs strings.Builder
	for _, change := range changes {
		diffs.WriteString(diff(t, change))
		shown := change.Change
		shown.Path = ws.Abs(change.Path)
		if change.Text && !t.Gate.Hidden(shown.Path) {
			result.Changes = append(result.Changes, shown)
		}
	}
	result.Text = "[Its changes are merged into the project.]\n" +
		ws.Fit(diffs.String(), t.PageBytes()/3)
	return result
}

func tellOfConflicts(t *agent.Turn, conflicts []replica.Conflict) string {
	var lines []string
	var diffs strings.Builder
	for _, c := range conflicts {
		theirs := "The agent deleted it."
		if c.Kept != "" {
			theirs = "The agent's version is " + c.Kept
		}
		lines = append(lines, tool.ShowPath(c.Path)+" "+c.Why+", and is left as it was. "+theirs)
		diffs.WriteString(diff(t, c.Change))
	}
	summary := wording.Lines(lines, 20)
	t.Warn(summary)
	return "\n[CONFLICT: " + summary + "\nThis part of its work is not in the project. Apply it by hand:]\n" +
		t.Workspace().Fit(diffs.String(), t.PageBytes()/3)
}

func diff(t *agent.Turn, c replica.Change) string {
	before, after := "a/"+c.Path, "b/"+c.Path
	header := "diff --git " + before + " " + after + "\n"
	showable := c.Text && c.Old != c.New && !t.Gate.Hidden(t.Workspace().Abs(c.Path))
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
