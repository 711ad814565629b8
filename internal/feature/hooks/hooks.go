// Package hooks runs the user's hooks at their points of a conversation, and keeps their status line.
package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/agent"
	"lathe/internal/config/plugin"
	"lathe/internal/conversation"
	"lathe/internal/extend/hook"
	"lathe/internal/extend/skill"
	"lathe/internal/guard"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/window"
)

const (
	// mostText is how much of a hook's text reaches the model. The rest is in a file.
	mostText = 10_000
	// mostStopBlocks bounds how often hooks may keep one turn from ending.
	mostStopBlocks = 8
	// idleAfter is how long after a turn the user is taken to have looked away.
	idleAfter = time.Minute
)

type fields = map[string]any

// Hooks are a session's.
type Hooks struct {
	Runner     *hook.Runner
	Supervisor *proc.Supervisor
	// Submit queues a message, Consult runs an agent of a given definition, and CallServer calls an MCP server's tool.
	Submit     func(protocol.Submission) error
	Consult    func(ctx context.Context, t *agent.Turn, prompt string, role *skill.Agent) (report string, err error)
	CallServer func(ctx context.Context, server, tool string, input json.RawMessage) (string, error)

	// main is the main agent's part.
	main atomic.Pointer[agentHooks]
	// exports are the variables that SessionStart hooks have set.
	exports atomic.Pointer[[]string]
}

// agentHooks are Hooks as they apply to one agent.
type agentHooks struct {
	*Hooks
	agent *agent.Agent
	// transcript is the agent's log as hooks read it. Only the main agent has a waker.
	transcript *conversation.Mirror
	waker      *waker
	// starting delivers what the SessionStart hooks said. That waits in greeting for a message to ride with.
	starting <-chan hook.Outcome
	greeting string
	idle     *time.Timer
	// trigger says what set off the last compaction.
	trigger string
}

// Feature equips an agent.
func (h *Hooks) Feature(a *agent.Agent) agent.Parts {
	x := &agentHooks{Hooks: h, agent: a, transcript: conversation.NewMirror(a.Log)}
	parts := agent.Parts{
		Hooks:      func(t *agent.Turn) guard.Hooks { return callHooks{x, t} },
		BeforeStop: x.beforeStop, BeforeSummary: x.beforeSummary,
	}
	if !a.IsMain() {
		parts.OnPrompt = x.startSubagent
		return parts
	}
	x.waker = &waker{agent: a, submit: h.Submit, ended: make(chan struct{}, 1)}
	h.main.Store(x)
	parts.OnBegin = x.onBegin
	parts.Screen = x.screen
	parts.Close = x.endSession
	parts.Commands = agent.Offer(agent.Command{Name: "hooks", Description: "List the hooks, and where each is set", Instant: true, Run: x.list})
	parts.OnTurn, parts.AfterTurn = x.onTurn, x.afterTurn
	parts.BeforeStep = func(context.Context, *agent.Turn) error {
		x.waker.deliver()
		return nil
	}
	return parts
}

func (x *agentHooks) onTurn(context.Context, *agent.Turn) {
	x.stopIdling()
	x.waker.update(func() { x.waker.busy = true })
}

func (x *agentHooks) afterTurn(t *agent.Turn, ended *protocol.TurnEnded) {
	if ended.Outcome == protocol.APIFailed {
		x.reportFailure(context.Cause(t.Context()), ended.Error)
	}
	x.waker.update(func() { x.waker.busy = false })
	if ended.Outcome == protocol.Done {
		x.waker.wake()
	}
	if x.agent.Session.Abilities().Dialogs {
		x.stopIdling()
		x.idle = time.AfterFunc(idleAfter, func() { x.notify("idle_prompt", "lathe is waiting for your input") })
	}
}

func (x *agentHooks) stopIdling() {
	if x.idle != nil {
		x.idle.Stop()
	}
}

// scoped gives the hooks that hold for this agent alone, as of now.
func (x *agentHooks) scoped() []hook.Hook {
	if t := x.agent.Turn(); t != nil {
		return t.Scope().Hooks
	}
	return x.agent.Scope.Hooks
}

// fire runs an event's hooks. More gives the event's own input, and is called only if a hook runs.
func (x *agentHooks) fire(ctx context.Context, event hook.Event, more func() fields) hook.Outcome {
	ws := x.agent.Workspace()
	event.Scoped = x.scoped()
	if ws.Unmounted { // a hook must see the files that the agent does
		event.Copy = ws.Copy
	} else if ws.Copy != "" {
		if wrap, err := x.agent.Gate.Mount(ws); err == nil {
			event.Wrap = wrap
		}
	}
	event.Ask = x.ask
	event.Call = x.callServer
	event.Begin = x.main.Load().waker.begin
	event.Input = func() fields {
		x.main.Load().updateTranscript()
		input := x.commonInput(x.agent)
		maps.Copy(input, more())
		return input
	}
	outcome := x.Runner.Fire(ctx, event)
	outcome.Reason = ws.Fit(outcome.Reason, mostText)
	outcome.Context = ws.Fit(outcome.Context, mostText)
	return outcome
}

// commonInput is the fields that every hook gets.
func (h *Hooks) commonInput(a *agent.Agent) fields {
	input := fields{"session_id": a.Main().Log.ID(), "transcript_path": h.main.Load().transcript.Path(), "cwd": a.Workspace().Root, "permission_mode": a.Gate.Mode()}
	if !a.IsMain() {
		input["agent_id"], input["agent_type"] = a.Log.ID(), a.Type
	}
	return input
}

func (x *agentHooks) updateTranscript() {
	if err := x.transcript.Update(); err != nil {
		x.agent.Session.WarnOnce("The transcript for hooks could not be written: " + err.Error())
	}
}

// callServer takes the name of a plugin's server with or without the plugin's.
func (x *agentHooks) callServer(ctx context.Context, h *hook.Hook, input json.RawMessage) ([]byte, error) {
	server := h.Server
	if p := h.Plugin; p != nil && slices.ContainsFunc(p.Servers, func(d plugin.Declaration) bool { return gjson.GetBytes(d.JSON, gjson.Escape(server)).Exists() }) {
		server = "plugin:" + p.Qualify(server)
	}
	text, err := x.CallServer(ctx, server, h.Tool, input)
	return []byte(text), err
}

// halt is a hook's order to end the turn, or nil.
func halt(outcome hook.Outcome) error {
	if outcome.Halt == "" {
		return nil
	}
	return &agent.Halt{Outcome: protocol.Failed, Reason: outcome.Halt}
}

func (x *agentHooks) startSubagent(ctx context.Context, _ *agent.Turn, input *conversation.Input) error {
	outcome := x.fire(ctx, hook.Event{Name: hook.SubagentStart, Subjects: []string{x.agent.Type}}, func() fields { return nil })
	if outcome.Context != "" {
		input.Attached = append(input.Attached, llm.Text(window.Reminder("The user's SubagentStart hook adds:\n"+outcome.Context)))
	}
	return halt(outcome)
}

// stopBlocks counts the times that hooks have kept a turn from ending.
type stopBlocks int

// beforeStop asks the Stop hooks whether the model should go on.
func (x *agentHooks) beforeStop(ctx context.Context, t *agent.Turn, final string) (goOn bool, err error) {
	blocks := agent.StateOf[stopBlocks](t)
	event := hook.Event{Name: hook.Stop}
	input := fields{"stop_hook_active": *blocks > 0, "last_assistant_message": final}
	if !t.IsMain() {
		event = hook.Event{Name: hook.SubagentStop, Subjects: []string{t.Type}}
	}
	outcome := x.fire(ctx, event, func() fields {
		if !t.IsMain() {
			x.updateTranscript()
			input["agent_transcript_path"] = x.transcript.Path()
		}
		return input
	})
	if outcome.Halt != "" { // the model had finished anyway
		t.Warn(outcome.Halt)
		return false, nil
	}
	if !outcome.Blocked() {
		reported := t.IsMain() && *blocks < mostStopBlocks && x.waker.await(ctx) // the next step delivers it
		if reported {
			*blocks++
		}
		return reported, nil
	}
	*blocks++
	if *blocks > mostStopBlocks {
		t.Warn(fmt.Sprintf("A %s hook has sent the model back %d times, which is the limit, so the turn ends. It still says: %s", event.Name, mostStopBlocks, outcome.Reason))
		return false, nil
	}
	t.Emit(protocol.Notice{Text: fmt.Sprintf("A %s hook sent the model back: %s", event.Name, textfile.Head(outcome.Reason, 200))})
	t.Window.Remind(strings.TrimSpace(fmt.Sprintf("The user's %s hook says that you are not done:\n%s\n%s", event.Name, outcome.Reason, outcome.Context)))
	return true, nil
}

func (x *agentHooks) beforeSummary(ctx context.Context, manual bool, focus string) error {
	trigger := "auto"
	if manual {
		trigger = "manual"
	}
	x.trigger = trigger
	outcome := x.fire(ctx, hook.Event{Name: hook.PreCompact, Subjects: []string{trigger}}, func() fields {
		return fields{"trigger": trigger, "custom_instructions": focus}
	})
	if outcome.Blocked() {
		return errors.New("a hook blocked the compaction: " + outcome.Reason)
	}
	return halt(outcome)
}

// notify fires Notification, and does not wait for it.
func (x *agentHooks) notify(kind, message string) {
	if !x.Runner.Has(hook.Notification, x.scoped()) {
		return
	}
	x.agent.Main().Background(func(ctx context.Context) {
		x.fire(ctx, hook.Event{Name: hook.Notification, Subjects: []string{kind}}, func() fields {
			return fields{"notification_type": kind, "message": message, "title": "lathe"}
		})
	})
}

func (x *agentHooks) list(context.Context, string) (agent.Response, error) {
	var rows [][]string
	for _, h := range x.Runner.Hooks(x.scoped()) {
		matches := strings.TrimSpace(h.Matcher + " " + h.If)
		rows = append(rows, []string{h.Event, wording.Code(matches), wording.Code(h.String()), x.agent.Workspace().Rel(h.Source)})
	}
	_, problems := hook.Configured(x.agent.Settings.Config())
	return x.agent.Listing([]string{"Event", "Matches", "Runs", "From"}, rows, "No hooks are in force.", problems), nil
}
