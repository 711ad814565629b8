package receipt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lathe/internal/agent"
	"lathe/internal/code"
	"lathe/internal/code/index"
	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
)

// patience bounds the search for tests, which the end of the turn waits for.
const patience = 2 * time.Second

type reminder struct{ project *code.Project }

// beforeStop spends a request only where the model has tests to run, and may run them.
func (r reminder) beforeStop(ctx context.Context, t *agent.Turn, _ string) (goOn bool, err error) {
	w := agent.StateOf[work](t)
	w.settle(t.Workspace())
	if w.reminded || len(w.untested) == 0 || t.Log.State().Goal.IsSet() || !mayRunCommands(t) {
		return false, nil
	}
	tests := r.testsThatReach(ctx, w.untested)
	if len(tests) == 0 {
		return false, nil
	}
	w.reminded = true
	t.Window.Remind(fmt.Sprintf("You have run nothing since you edited %s. These tests reach that code: %s.\n"+
		"Run them, unless the user asked you not to or the edit cannot affect them. Then give your final message again in full, with what you ran.",
		wording.List(w.untested, 10), wording.List(tests, 10)))
	return true, nil
}

// testsThatReach gives each file's nearest first.
func (r reminder) testsThatReach(ctx context.Context, files []string) (tests []string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, file := range files {
		role := index.RoleOf(file)
		if role == index.Document || role == index.Data || index.IsTestInput(file) {
			continue
		}
		// A file that has gone, or an index that is not ready, has no tests to name.
		answer, err := r.project.Ask(ctx, code.Request{Op: code.Deps, Path: file, Reverse: true, Data: true})
		found, ok := answer.Data.(code.Dependencies)
		if err != nil || !ok {
			continue
		}
		if role == index.Test {
			tests = appendNew(tests, file)
		}
		for _, test := range found.Tests {
			tests = appendNew(tests, test)
		}
	}
	return tests
}

// mayRunCommands reports whether a command that does more than read stands any chance at the gate.
func mayRunCommands(t *agent.Turn) bool {
	bash, mode := t.Tool("Bash"), t.Gate.Mode()
	switch {
	case bash == nil || !t.Offers(bash) || !t.Scope().Permits(bash) || mode == protocol.ModePlan:
		return false
	case mode == protocol.ModeBypass, mode == protocol.ModeAuto && t.Gate.Sandbox() == nil:
		return true
	case t.Session.Abilities().Approves && mode != protocol.ModeDontAsk:
		return true
	default:
		return slices.ContainsFunc(slices.Concat(t.Gate.Rules(), t.Scope().Grants), func(r *rule.Rule) bool {
			return r.Behavior == rule.Allow && bash.Named(r.Tool)
		})
	}
}
