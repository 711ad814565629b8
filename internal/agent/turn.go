package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lathe/internal/guard/checkpoint"
	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// Turn is an agent's work on one prompt. It owns its cancellation and its
// children, and nothing that it started is still running once Run has returned.
type Turn struct {
	*Agent
	ID string
	// root is the main agent's turn that this one is part of, which may be itself.
	root   *Turn
	ctx    context.Context
	cancel context.CancelCauseFunc
	// news wakes a turn that waits for its children or for the user.
	news   chan struct{}
	model  atomic.Pointer[Choice]
	states sync.Map
	// delegating counts the calls of the current reply that may start a sub-agent which writes.
	delegating atomic.Int32
	// changing counts the calls of the current reply that may change files, and have yet to start.
	changing atomic.Int32
	// end is filled in by the loop.
	end protocol.TurnEnded

	// rescue and denials are kept in the root.
	rescue  atomic.Pointer[rescue]
	denials []protocol.Denial

	mu       sync.Mutex
	scope    Scope
	children int
	// reports are those of children that the model has yet to get.
	reports []string
}

// NewTurn makes a turn, and starts nothing. A sub-agent's is part of the one that its parent is in.
func (a *Agent) NewTurn(ctx context.Context, id string) *Turn {
	t := &Turn{Agent: a, ID: id, scope: a.Scope, news: make(chan struct{}, 1)}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	t.root = t
	if !a.IsMain() {
		t.root = a.Parent.Turn().root
	}
	t.model.Store(new(a.Session.Choice()))
	return t
}

// Run does the turn's work, and then stops whatever is left of it.
func (t *Turn) Run(work func(context.Context) error) protocol.TurnEnded {
	began := time.Now()
	t.turn.Store(t)
	defer t.turn.Store(nil)
	t.end.Outcome = protocol.Done

	err := t.prepare(t.ctx)
	if err == nil {
		err = work(t.ctx)
	}
	t.cancel(err)
	t.outlastChildren()
	if err == nil {
		err = t.Log.Err()
	}
	if err != nil {
		t.end.Text = ""
		t.end.Outcome, t.end.Error = Ending(err)
	}
	for _, p := range t.parts {
		if p.AfterTurn != nil {
			p.AfterTurn(t, &t.end)
		}
	}
	t.end.ID, t.end.Elapsed, t.end.Denials = t.ID, time.Since(began), t.denials
	return t.end
}

// prepare has the features look again at what may have changed since the last turn.
func (t *Turn) prepare(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if t.IsMain() {
		t.Gate.BeginTurn()
		for _, problem := range t.Gate.Idle(t.equipment) {
			t.Session.WarnOnce(problem)
		}
	}
	t.model.Store(new(t.Session.Choice()))
	for _, p := range t.parts {
		if p.OnTurn != nil {
			p.OnTurn(ctx, t)
		}
	}
	return context.Cause(ctx)
}

// Context ends when the turn does.
func (t *Turn) Context() context.Context { return t.ctx }

// Stop ends the turn, with its calls and its children. A Halt says how; nil means that the user interrupted.
func (t *Turn) Stop(cause error) { t.cancel(cause) }

// Conclude sets the result of a turn that the model has no part in.
func (t *Turn) Conclude(text string) { t.end.Text = text }

// Scope is what the agent may use at this point of the turn.
func (t *Turn) Scope() Scope {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.scope
}

// ChangeScope changes that for the rest of the turn, and for the sub-agents that it starts from now on.
func (t *Turn) ChangeScope(change func(*Scope)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.scope)
}

// Checkpoints says whose the turn's changes are. Undo takes back together all that one prompt led to.
func (t *Turn) Checkpoints() checkpoint.Origin {
	origin := checkpoint.Origin{Turn: checkpoint.Turn{Conversation: t.root.Log.ID(), ID: t.root.ID}}
	if !t.IsMain() {
		origin.Agent = t.Agent.Scope.Path[0]
	}
	return origin
}

// Go starts a child that the turn goes on beside. Its report reaches the model,
// and the turn does not end before it does. Only one of the turn's own calls may use it.
func (t *Turn) Go(child func(context.Context) (report string)) {
	t.mu.Lock()
	t.children++
	t.mu.Unlock()
	t.Session.StatusChanged()
	go func() {
		report := child(t.ctx)
		t.mu.Lock()
		t.children--
		t.reports = append(t.reports, report)
		t.mu.Unlock()
		t.Session.StatusChanged()
		t.Wake()
	}()
}

// Children counts those that are running.
func (t *Turn) Children() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.children
}

// OthersMayWrite reports whether a sub-agent that starts now may have others changing the project beside it.
func (t *Turn) OthersMayWrite() bool { return t.delegating.Load() > 1 || t.Children() > 0 }

// MoreChangesFollow reports whether the reply has edits or commands still to run. Until then its work is half done.
func (t *Turn) MoreChangesFollow() bool { return t.changing.Load() > 0 }

// HasStepsLeft reports whether the turn may make another request. It is for the points between steps.
func (t *Turn) HasStepsLeft() bool { return t.MaxSteps == 0 || t.end.Steps < t.MaxSteps }

// Wake has a turn that is waiting look for news.
func (t *Turn) Wake() {
	select {
	case t.news <- struct{}{}:
	default:
	}
}

// deliver gives the model its children's reports, and says whether there were any.
func (t *Turn) deliver() bool {
	t.mu.Lock()
	reports := t.reports
	t.reports = nil
	t.mu.Unlock()
	for _, report := range reports {
		t.Window.Remind(report)
	}
	return len(reports) > 0
}

// awaitNews waits while children run, until one reports or the user speaks. It says whether there was news.
func (t *Turn) awaitNews(ctx context.Context) (bool, error) {
	for {
		running := t.Children() > 0
		if t.deliver() || t.steer(ctx) {
			return true, nil
		}
		if !running {
			return false, nil
		}
		select {
		case <-t.news:
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

// outlastChildren waits for those of a turn that has been cancelled, and logs their reports.
func (t *Turn) outlastChildren() {
	for t.Children() > 0 {
		<-t.news
	}
	t.deliver()
}

func (t *Turn) noteDenial(denial protocol.Denial) {
	t.root.mu.Lock()
	defer t.root.mu.Unlock()
	t.root.denials = append(t.root.denials, denial)
}

func (t *Turn) wasDenied(callID string) bool {
	t.root.mu.Lock()
	defer t.root.mu.Unlock()
	return slices.ContainsFunc(t.root.denials, func(d protocol.Denial) bool { return d.CallID == callID })
}

// Halt is an error that ends a turn with a particular outcome.
type Halt struct {
	Outcome protocol.Outcome
	Reason  string
}

func (h *Halt) Error() string { return h.Reason }

// Ending says what an error means for a turn.
func Ending(err error) (outcome protocol.Outcome, reason string) {
	if halt, ok := errors.AsType[*Halt](err); ok {
		return halt.Outcome, halt.Reason
	}
	if errors.Is(err, context.Canceled) {
		return protocol.Interrupted, "interrupted"
	}
	if _, ok := errors.AsType[*llm.Error](err); ok {
		return protocol.APIFailed, err.Error()
	}
	return protocol.Failed, err.Error()
}
