package agent

import (
	"context"

	"lathe/internal/conversation"
	"lathe/internal/guard"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

// Feature equips a new agent. What it keeps for that agent lives in the
// closures that it returns, and what it keeps for one turn in StateOf.
type Feature func(*Agent) Parts

// Parts are what a feature adds to one agent. Any field may be nil.
type Parts struct {
	// What it offers. These may be called from any goroutine.

	Tools []*tool.Tool
	// FindTool gives a tool that is not known in advance, or nil.
	FindTool func(ctx context.Context, name string) (*tool.Tool, error)
	// Commands are the main agent's slash commands. FindCommand gives one that cannot be listed yet, or nil.
	Commands    func() []Command
	FindCommand func(name string) *Command
	// Facts are what the model should know now, given a window of this size. It is told of each change.
	Facts func(window int) []conversation.Fact
	// Status adds to the main agent's status.
	Status func(*protocol.Status)
	// Handle takes a kind of submission. Work that takes time belongs in Agent.Background.
	Handle func(context.Context, protocol.Submission) (handled bool, err error)

	// Where it joins a turn, in order.

	OnTurn func(context.Context, *Turn)
	// Screen sees a message as it was typed, before anything in it has run. It may refuse it, or add to it.
	Screen func(ctx context.Context, t *Turn, typed string) ([]llm.Block, error)
	// OnPrompt may attach to a message that is about to enter the log.
	OnPrompt func(context.Context, *Turn, *conversation.Input) error
	// BeforeStep comes before each request. It may remind the model, and its error ends the turn.
	BeforeStep func(context.Context, *Turn) error
	// Hooks have a say in each call at the gate. Only one feature may have them.
	Hooks func(*Turn) guard.Hooks
	// AfterCall follows each call that ran, and may add to its result. Calls run side by side.
	AfterCall func(context.Context, *Turn, []tool.Effect, *tool.Result)
	// BeforeStop comes when the model has finished. It may remind the model, and have it go on.
	BeforeStop func(ctx context.Context, t *Turn, final string) (goOn bool, err error)
	AfterTurn  func(*Turn, *protocol.TurnEnded)

	// Where it follows the history.

	OnBegin func(context.Context, Beginning)
	// BeforeSummary may refuse a compaction.
	BeforeSummary func(ctx context.Context, manual bool, focus string) error
	// OutOfView says that the model can no longer see some earlier output, and
	// will never see all of that of the calls named.
	OutOfView func(cutShort ...string)
	Close     func(why string)
}

// Beginning is a reason for a history to begin.
type Beginning string

// The reasons, by the names that hooks know.
const (
	Startup   Beginning = "startup"
	Resumed   Beginning = "resume"
	Cleared   Beginning = "clear"
	Compacted Beginning = "compact"
	Rewound   Beginning = "rewind"
)

// StateOf gives a feature's own state for a turn, which starts as T's zero value.
func StateOf[T any](t *Turn) *T {
	key := (*T)(nil)
	state, _ := t.states.LoadOrStore(key, new(T))
	return state.(*T)
}
