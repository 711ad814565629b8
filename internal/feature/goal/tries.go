package goal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tamper"
	"lathe/internal/tool"
)

// A turn ends after mostStalls tries in a row that made no progress, and after mostTries in any case.
const (
	mostStalls = 3
	mostTries  = 30
)

// verdict is the outcome of one test of the goal.
type verdict struct {
	met bool
	// report says what is wrong, for the model and the user.
	report string
	// failure is the same for two runs that failed alike. It is empty if that cannot be told.
	failure string
	// tests counts those that ran, and is 0 if the output does not say.
	tests int
}

// tries is one turn's progress. A try ends each time that the model says it has finished.
type tries struct {
	// calls counts those of the current try.
	calls         atomic.Int32
	count, stalls int
	failures      []string
	// objected says that the model has had its chance to put the tests back.
	objected bool
}

func countCall(_ context.Context, t *agent.Turn, _ []tool.Effect, _ *tool.Result) {
	agent.StateOf[tries](t).calls.Add(1)
}

func (k *keeper) beforeStop(ctx context.Context, t *agent.Turn, final string) (goOn bool, err error) {
	goal := k.goal()
	if !goal.IsSet() {
		return false, nil
	}
	progress := agent.StateOf[tries](t)
	idle := progress.calls.Load() == 0

	var v verdict
	if goal.Command != "" {
		v, err = k.run(ctx, t, goal.Command)
	} else {
		v, err = judge(ctx, t, goal.Words, final)
	}
	if err != nil {
		return false, err
	}
	progress.calls.Store(0)
	if v.met {
		return k.afterPass(ctx, t, goal, v, final)
	}
	if reason, givesUp := reasonToGiveUp(final); givesUp {
		return false, unmet("the model gave up: "+reason, v)
	}
	if why := progress.note(v, idle); why != "" {
		return false, unmet(why, v)
	}
	t.Window.Remind("The goal is not met. Go on, or give up and say why.\n" + v.report)
	return true, nil
}

// note counts a try that failed, and says why there will be no other, if so.
func (p *tries) note(v verdict, idle bool) (why string) {
	p.count++
	p.stalls++
	if !idle && (v.failure == "" || !slices.Contains(p.failures, v.failure)) {
		p.stalls = 0
	}
	p.failures = append(p.failures, v.failure)
	switch {
	case p.stalls == mostStalls:
		return fmt.Sprintf("%d tries in a row made no progress", mostStalls)
	case p.count == mostTries:
		return fmt.Sprintf("it has had %d tries, which is the limit", mostTries)
	default:
		return ""
	}
}

func reasonToGiveUp(final string) (reason string, givesUp bool) {
	for line := range strings.Lines(final) {
		if reason, found := strings.CutPrefix(strings.TrimLeft(line, "*#> "), "GIVING UP"); found {
			_, after, _ := strings.Cut(final, line)
			return strings.TrimSpace(strings.TrimLeft(reason, "*: ") + after), true
		}
	}
	return "", false
}

func unmet(why string, last verdict) error {
	return &agent.Halt{Outcome: protocol.Failed, Reason: "the goal is not met, and " + why + "\n" + textfile.Tail(last.report, 2000)}
}

// afterPass ends the goal, unless the pass may be owed to a change in the tests.
func (k *keeper) afterPass(ctx context.Context, t *agent.Turn, goal conversation.Goal, v verdict, final string) (goOn bool, err error) {
	findings, err := changesSince(ctx, t, goal, v)
	if err != nil {
		return false, err
	}
	var lines []string
	for _, finding := range findings {
		lines = append(lines, finding.String()+".")
	}
	list := wording.Lines(lines, 20)
	progress := agent.StateOf[tries](t)
	switch {
	case !t.IsMain() && (len(findings) == 0 || k.AcceptChanges): // the user hears of it once the work is merged
	case len(findings) == 0:
		t.Emit(protocol.Notice{Text: "The goal is met."})
	case k.AcceptChanges:
		t.Warn("The goal is met, with changes to existing tests that you have accepted:\n" + list)
	case !progress.objected:
		progress.objected = true
		t.Window.Remind("The goal is met only with these changes to the tests, so it does not count as success:\n" + list + "\n" + diffs(t, findings) +
			"Put them back and mend the code. If the task itself calls for them, leave them and tell the user why.")
		return true, nil
	default:
		return false, objection(t, findings, list, final)
	}
	k.set(conversation.Goal{})
	return false, nil
}

func changesSince(ctx context.Context, t *agent.Turn, goal conversation.Goal, v verdict) ([]tamper.Finding, error) {
	baseline, err := tamper.Load(goal.Baseline)
	if err != nil {
		return nil, fmt.Errorf("the record of the tests is lost, so changes to them cannot be ruled out; `/goal accept` takes them as they are: %w", err)
	}
	findings, err := projectOf(t, goal).Since(ctx, baseline)
	// Code outside the tests can skip them too.
	if len(findings) == 0 && v.tests > 0 && v.tests < goal.Tests {
		findings = append(findings, tamper.Finding{Path: "The check", What: fmt.Sprintf("ran %s, and %d at the start", wording.Count(v.tests, "test"), goal.Tests)})
	}
	return findings, err
}

// objection ends the turn, and shows the user what was changed.
func objection(t *agent.Turn, findings []tamper.Finding, list, final string) error {
	reason := "the goal is met only after existing tests were changed:\n" + list + "\n"
	if !t.Session.Abilities().Dialogs || !t.IsMain() {
		reason += diffs(t, findings) + "The model says: " + final + "\nPass --accept-test-changes if they are right."
		return &agent.Halt{Outcome: protocol.TestsChanged, Reason: reason}
	}
	var shown protocol.Output
	for _, f := range findings {
		if f.Old != f.New {
			shown.Changes = append(shown.Changes, protocol.Change{Path: t.Workspace().Abs(f.Path), Old: f.Old, New: f.New})
		}
	}
	t.Emit(shown)
	return &agent.Halt{Outcome: protocol.TestsChanged, Reason: reason + "`/goal accept` accepts them."}
}

func diffs(t *agent.Turn, findings []tamper.Finding) string {
	var all strings.Builder
	for _, f := range findings {
		all.WriteString(udiff.Unified("a/"+f.Path, "b/"+f.Path, f.Old, f.New))
	}
	if all.Len() == 0 {
		return ""
	}
	return strings.TrimSuffix(t.Workspace().Fit(all.String(), 2*reportBytes), "\n") + "\n"
}
