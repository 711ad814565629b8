// Package agent is one agent and its turns: ask the model, run its calls, repeat.
//
// State is split by how long it lives. Services last for the session, an Agent
// for its conversation, and a Turn for one prompt. Nothing is reset: what should
// end with a turn is kept in the Turn, and goes when that does.
package agent

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/guard"
	"lathe/internal/protocol"
	"lathe/internal/tool"
	"lathe/internal/window"
)

// Services are what all the agents of a session share. The fields never change.
type Services struct {
	Session  Session
	Settings *config.Live
	Gate     *guard.Gate
	Models   Models
	// Features equip every agent, in this order.
	Features []Feature
}

// Session is the conversation's owner, as an agent sees it. It is safe for concurrent use.
type Session interface {
	Abilities() protocol.Abilities
	// Emit never waits for the front end. Pace does, while that is far behind.
	Emit(protocol.Event)
	Pace(context.Context)
	// WarnOnce tells the user of a problem, unless they have been told already.
	WarnOnce(text string)
	// Ask puts a question to the front end, and waits for its answer.
	Ask(context.Context, protocol.Asked) (protocol.Answer, error)
	StatusChanged()
	SetMode(protocol.Mode) error
	// Choice is the model that the user has chosen.
	Choice() Choice
	// Steering gives the first queued message that may join the running turn. It stays queued until Dequeue.
	Steering() (protocol.Prompt, bool)
	// Dequeue reports false for one that the user has withdrawn meanwhile.
	Dequeue(id string) bool
}

// Spec is what sets one agent apart.
type Spec struct {
	// Type names its definition, if it has one.
	Type string
	Log  *conversation.Log
	// Scope is what each of its turns starts with.
	Scope Scope
	// OwnTools narrows the Scope's tools for this agent alone, and not for its sub-agents.
	OwnTools tool.Set
	// Prompt, if not nil, replaces lathe's own system prompt. Facts end it in either case.
	Prompt *string
	Facts  []conversation.Fact
	// MaxSteps, if set, bounds the replies in a turn.
	MaxSteps int
}

// Agent is a conversation with a model: a log, a window onto it, and tools.
// It has one turn at a time. Its exported fields never change.
type Agent struct {
	*Services
	Spec
	// Parent is nil for the main agent.
	Parent *Agent
	Window *window.Window

	parts []Parts
	// equipment is every tool that the features offer, and tools are those that the agent has.
	equipment, tools []*tool.Tool
	turn             atomic.Pointer[Turn]
	// used is the window's last reading, for goroutines that may not take one.
	used atomic.Int64

	// life ends at Close, which waits for the tasks. The lock orders Background with that.
	life  context.Context
	end   context.CancelFunc
	mu    sync.Mutex
	tasks sync.WaitGroup
}

// New makes the main agent of a conversation. It owns the log from then on.
func New(services *Services, spec Spec) *Agent { return newAgent(services, spec, nil) }

// NewChild makes a sub-agent.
func (a *Agent) NewChild(spec Spec) *Agent { return newAgent(a.Services, spec, a) }

func newAgent(services *Services, spec Spec, parent *Agent) *Agent {
	a := &Agent{Services: services, Spec: spec, Parent: parent}
	a.life, a.end = context.WithCancel(context.Background())
	a.Log.Mask = a.Gate.Mask
	a.Window = window.New(a.Log, windowHost{a})
	for _, equip := range a.Features {
		parts := equip(a)
		a.parts = append(a.parts, parts)
		a.equipment = append(a.equipment, parts.Tools...)
	}
	a.tools = slices.DeleteFunc(slices.Clone(a.equipment), func(t *tool.Tool) bool { return !a.Has(t) })
	a.measure()
	return a
}

// IsMain reports whether the agent is the one that talks with the user.
func (a *Agent) IsMain() bool { return a.Parent == nil }

// Main is the agent at the top, which may be a itself.
func (a *Agent) Main() *Agent {
	for !a.IsMain() {
		a = a.Parent
	}
	return a
}

// Workspace is where the agent's tools work.
func (a *Agent) Workspace() *tool.Workspace { return a.Scope.Workspace }

// Turn is the one that is running, or nil. A tool's call always has one.
func (a *Agent) Turn() *Turn { return a.turn.Load() }

// Emit tells the front end of an event, as coming from this agent.
func (a *Agent) Emit(event protocol.Event) {
	a.Session.Emit(protocol.From(a.Scope.callID(), event))
}

// Warn tells the user of a problem.
func (a *Agent) Warn(text string) { a.Emit(protocol.Notice{Text: text, Warning: true}) }

// Background runs a task that may outlast a turn, but not the agent.
func (a *Agent) Background(task func(context.Context)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.life.Err() == nil {
		a.tasks.Go(func() { task(a.life) })
	}
}

// Close ends the agent's tasks and commands, and saves its log. Why is for the user's hooks.
func (a *Agent) Close(why string) error {
	a.mu.Lock()
	a.end()
	a.mu.Unlock()
	a.tasks.Wait()
	a.Window.Close()
	for _, p := range slices.Backward(a.parts) {
		if p.Close != nil {
			p.Close(why)
		}
	}
	return a.Log.Close()
}

// Begin tells the features why the history has begun, or begun afresh.
func (a *Agent) Begin(ctx context.Context, why Beginning) {
	a.measure()
	for _, p := range a.parts {
		if p.OnBegin != nil {
			p.OnBegin(ctx, why)
		}
	}
}

// Rewind takes the conversation back to just before one of the user's messages.
func (a *Agent) Rewind(ctx context.Context, turnID string) error {
	if err := a.Window.Rewind(turnID); err != nil {
		return err
	}
	a.Begin(ctx, Rewound)
	return nil
}

// Describe fills in the agent's part of a status.
func (a *Agent) Describe(status *protocol.Status) {
	status.Used = int(a.used.Load())
	for _, spec := range a.Listed(status.Window) {
		status.Tools = append(status.Tools, spec.Name)
	}
	if t := a.Turn(); t != nil {
		status.Jobs += t.Children()
	}
	for _, p := range a.parts {
		if p.Status != nil {
			p.Status(status)
		}
	}
}

// Handle offers a submission to each feature, and reports whether one took it.
func (a *Agent) Handle(ctx context.Context, submission protocol.Submission) (handled bool, err error) {
	for _, p := range a.parts {
		if p.Handle == nil {
			continue
		}
		if handled, err := p.Handle(ctx, submission); handled {
			return true, err
		}
	}
	return false, nil
}

// measure may be called only by the goroutine that uses the window.
func (a *Agent) measure() { a.used.Store(int64(a.Window.Used())) }
