package hooks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"lathe/internal/agent"
	"lathe/internal/extend/hook"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/usershell"
)

// envFile names a script whose variables reach every command. The user may set it, and SessionStart hooks are given one.
const envFile = "CLAUDE_ENV_FILE"

// onBegin fires SessionStart. After a summary it is part of the turn, and may
// put back what that took away. Otherwise it runs in the background, and the next message waits for it.
func (x *agentHooks) onBegin(ctx context.Context, why agent.Beginning) {
	if why == agent.Compacted {
		x.fire(ctx, hook.Event{Name: hook.PostCompact, Subjects: []string{x.trigger}}, func() fields {
			summary := x.agent.Log.State().Messages[0].Blocks[0] // the history now starts with it
			return fields{"trigger": x.trigger, "compact_summary": summary.Text}
		})
	}
	if why == agent.Rewound || !x.Runner.Has(hook.SessionStart, x.scoped()) && x.agent.Settings.Getenv(envFile) == "" {
		return
	}
	if why != agent.Compacted {
		starting := make(chan hook.Outcome, 1)
		x.starting = starting
		x.agent.Background(func(ctx context.Context) { starting <- x.startSession(ctx, why) })
		return
	}
	outcome := x.startSession(ctx, why)
	if outcome.Context != "" {
		x.agent.Window.Remind(outcome.Context)
	}
	if err := halt(outcome); err != nil {
		x.agent.Turn().Stop(err)
	}
}

// awaitStart waits for the SessionStart hooks, if they are still running.
func (x *agentHooks) awaitStart(ctx context.Context) error {
	if x.starting == nil {
		return nil
	}
	select {
	case outcome := <-x.starting:
		x.starting, x.greeting = nil, outcome.Context
		return halt(outcome)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (x *agentHooks) startSession(ctx context.Context, why agent.Beginning) hook.Outcome {
	if script := x.agent.Settings.Getenv(envFile); script != "" && why != agent.Compacted {
		x.applyExports(ctx, script)
	}
	exports := filepath.Join(x.agent.Workspace().Spill, "exports.sh")
	if err := textfile.Write(exports, nil, 0o600); err != nil {
		x.agent.Warn("CLAUDE_ENV_FILE: " + err.Error())
	}
	defer func() { _ = os.Remove(exports) }()
	event := hook.Event{Name: hook.SessionStart, Subjects: []string{string(why)}, Env: []string{"CLAUDE_ENV_FILE=" + exports}}
	outcome := x.fire(ctx, event, func() fields {
		input := fields{"source": why, "model": ""}
		if choice := x.agent.Session.Choice(); choice.Err == nil {
			input["model"] = choice.Client.Model.ID
		}
		return input
	})
	if outcome.Context != "" {
		outcome.Context = "The user's SessionStart hook says:\n" + outcome.Context
	}
	if info, err := os.Stat(exports); err == nil && info.Size() > 0 && ctx.Err() == nil {
		x.applyExports(ctx, exports)
	}
	return outcome
}

// applyExports runs a script of the user's or of a hook's, and keeps the variables that it changed.
func (x *agentHooks) applyExports(ctx context.Context, script string) {
	command := proc.Command{Argv: usershell.Sourcing(script)}
	command.Dir = x.agent.Workspace().Root
	command.Env = x.exported()
	out, err := x.Supervisor.Run(ctx, command, 30*time.Second)
	if err != nil || out.Code != 0 {
		x.agent.Warn(fmt.Sprintf("%s (%s) could not be applied: %s", envFile, script, cmp.Or(strings.TrimSpace(string(out.Stderr)), fmt.Sprint(err))))
		return
	}
	before := append(x.Supervisor.Environ(), x.exported()...)
	changed := slices.DeleteFunc(strings.Split(string(out.Stdout), "\x00"), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"", "_", "PWD", "OLDPWD", "SHLVL"}, name) || slices.Contains(before, entry)
	})
	x.exports.Store(new(slices.Concat(x.exported(), changed)))
}

// Exported is the variables for commands: the conversation's id, and what scripts have set.
func (h *Hooks) Exported() []string {
	if main := h.main.Load(); main != nil {
		return append(h.exported(), "CLAUDE_CODE_SESSION_ID="+main.agent.Log.ID())
	}
	return h.exported()
}

func (h *Hooks) exported() []string {
	if env := h.exports.Load(); env != nil {
		return slices.Clip(*env)
	}
	return nil
}

func (x *agentHooks) endSession(why string) {
	x.stopIdling()
	x.fire(context.Background(), hook.Event{Name: hook.SessionEnd, Subjects: []string{why}}, func() fields { return fields{"reason": why} })
}
