// Package review shows the user what has changed, takes parts of it back, and tells the model of that.
package review

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"lathe/internal/agent"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// reviewer works for one agent.
type reviewer struct {
	*agent.Agent
	// environ is the environment for git.
	environ func() []string
	// unread is the history from which the sets were made, until the first of them is listed from it too.
	unread atomic.Pointer[checkpoint.History]
}

// Feature gives the main agent /diff. With a person to read them, every agent's commands list what they changed.
func Feature(environ func() []string) agent.Feature {
	return func(a *agent.Agent) (parts agent.Parts) {
		r := &reviewer{Agent: a, environ: environ}
		if a.Session.Abilities().Dialogs {
			parts.AfterCall = r.tally
		}
		if a.IsMain() {
			news := &news{reviewer: r}
			parts.OnBegin, parts.BeforeStep = news.begin, news.tell
			parts.Commands = agent.Offer(agent.Command{Name: "diff", Description: "Review what has changed, and take parts back", Instant: true, Replaceable: true, Run: r.diff})
		}
		return parts
	}
}

func (r *reviewer) store() *checkpoint.Store { return r.Gate.Checkpoints() }

func (r *reviewer) diff(ctx context.Context, _ string) (response agent.Response, err error) {
	if !r.Session.Abilities().Dialogs {
		return r.dump(ctx)
	}
	sets, err := r.changeSets(ctx)
	if err != nil {
		return response, err
	}
	if len(sets) == 0 {
		return agent.Response{Markdown: "This conversation has changed no file, and the project is not a git repository."}, nil
	}
	r.Emit(protocol.Review{Sets: sets, Redo: r.redo})
	return response, nil
}

func (r *reviewer) redo(ctx context.Context) error {
	plan, err := r.store().Redo(ctx)
	if err != nil {
		return err
	}
	if plan.Clashes() {
		return errors.New("the file has changed since; `lathe redo` can ask you about it")
	}
	return apply(plan, false)
}

// apply fails if anything is left as it was.
func apply(plan *checkpoint.Plan, overwrite bool) error {
	outcome, err := plan.Apply(overwrite)
	if err == nil && len(outcome.Left) > 0 {
		return errors.New("left " + strings.Join(outcome.Left, "; "))
	}
	return err
}

// mostDumped bounds the files that are shown to a front end that cannot browse them.
const mostDumped = 100

// dump gives all that is not committed, whoever changed it.
func (r *reviewer) dump(ctx context.Context) (response agent.Response, err error) {
	files, err := r.uncommitted(ctx)
	if err != nil {
		return response, err
	}
	if len(files) == 0 {
		return agent.Response{Markdown: "Nothing has changed since the last commit."}, nil
	}
	response.Markdown = wording.Count(len(files), "file") + " changed since the last commit."
	if len(files) > mostDumped {
		response.Markdown += fmt.Sprintf(" These are the first %d.", mostDumped)
		files = files[:mostDumped]
	}
	var unshown []string
	for _, f := range files {
		d := f.Open(ctx)
		if len(d.Hunks) == 0 {
			unshown = append(unshown, r.Workspace().Rel(f.Path)+": "+strings.Join(d.Notes, " "))
			continue
		}
		response.Changes = append(response.Changes, protocol.Change{Path: f.Path, Old: strings.Join(d.Old, ""), New: strings.Join(d.New, ""), Created: f.Created})
	}
	if len(unshown) > 0 {
		response.Markdown += " Not shown:\n\n" + wording.Verbatim(strings.Join(unshown, "\n"))
	}
	return response, nil
}

// mostCounted bounds the files whose lines are counted as a call ends, and so the time that this adds to it.
const mostCounted = 20

// tally lists the files that a call changed, unless it shows its own diffs.
func (r *reviewer) tally(ctx context.Context, _ *agent.Turn, _ []tool.Effect, result *tool.Result) {
	if len(result.Changes) > 0 {
		return
	}
	for i, touched := range editedFirst(r.Workspace(), result.Touched, func(t tool.Touched) string { return t.Path }) {
		f := r.touched(touched)
		if i < mostCounted {
			f.ChangedFile = f.count(ctx)
		}
		result.Files = append(result.Files, f.ChangedFile)
	}
}
