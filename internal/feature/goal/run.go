package goal

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/internal/agent"
	"lathe/internal/guard/rule"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
	"lathe/internal/tool/shell"
)

// brokenPipe is how a command ends when a filter after it, such as head, stops reading.
const brokenPipe = "exit code 141"

// run takes the check through the gate, so that deny rules, hooks, masking and undo cover it.
func (k *keeper) run(ctx context.Context, t *agent.Turn, command string) (verdict, error) {
	// A shell of its own starts in the project's root, wherever the model's has gone.
	limit, _ := strconv.Atoi(t.Settings.Getenv("BASH_MAX_TIMEOUT_MS"))
	own := shell.New(t.Workspace(), k.Supervisor, shell.Options{MaxTimeout: time.Duration(max(limit, 0)) * time.Millisecond, Pipefail: !judgesOutput(command)})
	own.Env = k.Env
	own.User = k.exports.Load().Fork()
	defer own.Close()
	bash := own.Tools()[0]
	bash.Added, bash.Essential = true, true // the user chose this command, whatever tools the model has
	defer approve(t)()

	ran := false
	observed := *bash
	observed.Prepare = noteRun(bash, &ran)
	args := map[string]any{"command": command, "timeout": math.MaxInt32} // the shell lowers that to its maximum
	var result tool.Result
	if t.Session.Abilities().Dialogs {
		result = t.CallInView(ctx, &observed, args)
	} else {
		result = t.CallAs(ctx, llm.NewCallID(), &observed, llm.JSON(args))
	}
	if ctx.Err() != nil {
		return verdict{}, context.Cause(ctx)
	}
	if !ran {
		return verdict{}, fmt.Errorf("the check %s could not be run: %s", wording.Code(command), result.Text)
	}
	if strings.HasPrefix(result.Summary, brokenPipe) && strings.Contains(command, "|") {
		return verdict{}, fmt.Errorf("the check %s was killed by a broken pipe, so its result is unknown; use a filter that reads to the end, such as `tail`", wording.Code(command))
	}
	if !t.Session.Abilities().Dialogs && t.IsMain() {
		t.Emit(protocol.Notice{Text: fmt.Sprintf("Ran %s: %s.", wording.Code(command), result.Summary)})
	}
	v := verdict{met: !result.IsError, report: shorten(t.Workspace(), result.Text) + result.Context, failure: fingerprint(result.Text)}
	if !strings.HasSuffix(result.Summary, "cut") { // a count of part of the output would be too low
		v.tests = countTests(result.Text)
	}
	return v, nil
}

// approve lets the next command run unasked, since the user typed it, and gives a function that ends this.
//
// Approval lifts the sandbox, and a check runs code that the model wrote. So where
// the mode would run that in the sandbox, it is left to the mode.
func approve(t *agent.Turn) (end func()) {
	if t.Gate.Mode() == protocol.ModeAuto && t.Gate.Sandbox() == nil {
		return func() {}
	}
	var before rule.Set
	t.ChangeScope(func(scope *agent.Scope) {
		before = scope.Grants
		scope.Grants = slices.Concat(before, t.Gate.ParseGrants("the goal", []string{"Bash"}))
	})
	return func() { t.ChangeScope(func(scope *agent.Scope) { scope.Grants = before }) }
}

// noteRun tells a command that failed from one that was refused, or could not start.
func noteRun(bash *tool.Tool, ran *bool) func(json.RawMessage) (tool.Call, error) {
	return func(input json.RawMessage) (tool.Call, error) {
		call, err := bash.Prepare(input)
		run := call.Run
		call.Run = func(ctx context.Context, grant tool.Grant) (tool.Result, error) {
			result, err := run(ctx, grant)
			*ran = err == nil
			return result, err
		}
		return call, err
	}
}
