package agent

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"lathe/internal/extend/hook"
	"lathe/internal/guard/rule"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

// Scope is what one agent may use. It is a value: a turn has a copy of its
// agent's, which a skill may change, and a sub-agent a copy of that turn's. So
// nothing that an agent is granted reaches its parent, a sibling or a later turn.
//
// Copies share their slices, so replace one and never append to it in place.
type Scope struct {
	// Path holds the ids of the calls that lead from the main agent to this one.
	Path []string
	// Model and Effort, if set, stand in for the user's. The name is looked up beside the user's model.
	Model, Effort string
	Tools         tool.Set
	// ReadOnly refuses every call that may change something.
	ReadOnly bool
	// Grants are allow rules, and Hooks are hooks, besides those of the settings.
	Grants rule.Set
	Hooks  []hook.Hook
	// Workspace is the project, or a private copy of it.
	Workspace *tool.Workspace
	// WriteLock, if set, is held during each call that may change something,
	// because other agents are changing the same files.
	WriteLock chan struct{}
	Budget    *Budget
}

// Child is the scope of a sub-agent that a call starts.
func (s Scope) Child(callID string) Scope {
	s.Path = append(slices.Clip(s.Path), callID)
	return s
}

// Depth is 0 for the main agent, 1 for its sub-agents, and so on.
func (s Scope) Depth() int { return len(s.Path) }

func (s Scope) callID() string {
	if len(s.Path) == 0 {
		return ""
	}
	return s.Path[len(s.Path)-1]
}

// Permits reports whether an agent in this scope may have a tool.
func (s Scope) Permits(t *tool.Tool) bool {
	if s.ReadOnly && t.Does == tool.Write {
		return false
	}
	return s.Tools.Has(t)
}

// MostRequests bounds the requests that sub-agents have under way at once.
const MostRequests = 16

// Budget is what all the agents of a session draw on. It is safe for concurrent use.
type Budget struct {
	dollars float64
	// places has an item for each sub-agent's request. A place is not held
	// between requests, so an agent that waits for its own sub-agents blocks none.
	places chan struct{}

	mu    sync.Mutex
	spent float64
}

// NewBudget allows so many dollars, or any number if that is zero.
func NewBudget(dollars float64) *Budget {
	return &Budget{dollars: dollars, places: make(chan struct{}, MostRequests)}
}

// afford says why no further request may be made, if the money is spent.
func (b *Budget) afford(model llm.Model) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.dollars <= 0:
		return nil
	case model.Price == nil:
		return &Halt{protocol.OutOfBudget, fmt.Sprintf("--max-budget-usd cannot be kept, because the price of %s is unknown", model.ID)}
	case b.spent >= b.dollars:
		return &Halt{protocol.OutOfBudget, fmt.Sprintf("spent $%.4f, which reaches the budget of $%g (--max-budget-usd)", b.spent, b.dollars)}
	}
	return nil
}

func (b *Budget) spend(dollars float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent += dollars
}

// Acquire waits for room in a channel that serves as a lock or a semaphore.
func Acquire(ctx context.Context, room chan struct{}) (release func(), err error) {
	select {
	case room <- struct{}{}:
		return func() { <-room }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
