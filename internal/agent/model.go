package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/window"
)

// Models finds the models that stand in for the user's. Each is looked up from
// the user's own at the time, so none keeps to an endpoint that the user has left.
type Models interface {
	// Beside finds another model at main's endpoint, or gives main if the name means nothing there.
	Beside(ctx context.Context, main *llm.Client, name string) (*llm.Client, error)
	// Fallback gives the model that takes over when main is overloaded, or nil.
	Fallback(ctx context.Context, main *llm.Client) (*llm.Client, error)
	// For gives the model that does a side job, such as a summary, for main.
	For(purpose llm.Purpose, main *llm.Client) *llm.Client
}

// Choice is a model and how hard it is to think. Without a Client, Err says why.
type Choice struct {
	Client *llm.Client
	Effort string
	Err    error
}

// Model is the agent's model: that of the step it is in, or else the user's.
func (a *Agent) Model() Choice {
	if t := a.Turn(); t != nil {
		return *t.model.Load()
	}
	return a.Session.Choice()
}

// WindowSize is that of the agent's model, in tokens.
func (a *Agent) WindowSize() int {
	choice := a.Model()
	if choice.Err != nil {
		return llm.Lookup("").Window
	}
	return window.Size(choice.Client.Model, a.Log.State().Ledger)
}

// PageBytes is the most text that one result should bring into the window.
func (a *Agent) PageBytes() int { return min(a.WindowSize()/2, 60_000) }

// ListingBytes is how much a list of skills, agents or tools may take in a window.
func ListingBytes(window int) int { return min(max(window/20, 1500), 8000) }

// ChooseModel settles the model for the next request, or says why none may be made. It is called before each
// step, so that a step is fitted to the window of the model that it goes to.
func (t *Turn) ChooseModel(ctx context.Context) error {
	choice := t.Session.Choice()
	scope := t.Scope()
	choice.Effort = cmp.Or(scope.Effort, choice.Effort)
	if choice.Err == nil && scope.Model != "" {
		choice.Client, choice.Err = t.Models.Beside(ctx, choice.Client, scope.Model)
	}
	if rescue := t.root.rescue.Load(); rescue != nil && rescue.overloaded == choice.Client {
		choice.Client = rescue.fallback
	}
	t.model.Store(&choice)
	if choice.Err != nil {
		return choice.Err
	}
	return scope.Budget.afford(choice.Client.Model)
}

// giveUpOnSwitch has an observer end a request's tries if the user picks another model while it waits for the next.
func (t *Turn) giveUpOnSwitch(tries context.Context, giveUp func(), observer llm.Observer) llm.Observer {
	chosen := t.Session.Choice().Client
	announce := observer.Retry
	switched := func() bool { return t.Session.Choice().Client != chosen }
	observer.Retry = func(r llm.Retry) {
		announce(r)
		if switched() {
			giveUp()
			return
		}
		go func() {
			for end := time.Now().Add(r.Wait); tries.Err() == nil && time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
				if switched() {
					giveUp()
				}
			}
		}()
	}
	return observer
}

// rescue says that the user's model was found overloaded in this turn, and which one takes over.
type rescue struct{ overloaded, fallback *llm.Client }

// fallBack changes from the user's model to its fallback, for every agent of
// this turn, and reports whether there is one to change to.
func (t *Turn) fallBack() bool {
	failing := t.model.Load().Client
	if failing != t.Session.Choice().Client {
		return false
	}
	fallback, err := t.Models.Fallback(t.ctx, failing)
	if err != nil {
		t.Session.WarnOnce("The fallback model cannot be used: " + err.Error())
	}
	if err != nil || fallback == nil || fallback == failing {
		return false
	}
	if earlier := t.root.rescue.Swap(&rescue{failing, fallback}); earlier == nil || earlier.overloaded != failing {
		t.Warn(fmt.Sprintf("%s is overloaded, so %s takes over for this turn.", failing.Model.ID, fallback.Model.ID))
	}
	return t.ChooseModel(t.ctx) == nil
}

// Setting is the prompt as it would be written now, for a window of this size.
func (a *Agent) Setting(tokens int) window.Setting {
	setting := window.Setting{Window: tokens, Base: window.Habits(tokens), Tools: a.Listed(tokens)}
	if a.Prompt != nil {
		setting.Base = *a.Prompt
	}
	for _, p := range a.parts {
		if p.Facts != nil {
			setting.Facts = append(setting.Facts, p.Facts(tokens)...)
		}
	}
	setting.Facts = a.Log.MaskFacts(slices.Concat(setting.Facts, a.Facts))
	return setting
}

// windowHost is an agent as its window sees it.
type windowHost struct{ *Agent }

func (h windowHost) Model(purpose llm.Purpose) (*llm.Client, string, error) {
	choice := h.Agent.Model()
	if choice.Err != nil {
		return nil, "", choice.Err
	}
	if purpose != llm.ForTurn {
		choice.Effort = "low"
	}
	if purpose != llm.ForTurn && purpose != llm.ForSearch {
		choice.Client = h.Models.For(purpose, choice.Client)
	}
	return choice.Client, choice.Effort, h.Scope.Budget.afford(choice.Client.Model)
}

func (h windowHost) FallBack() bool { return h.Turn().fallBack() }

func (h windowHost) Spent(spent conversation.Spent) {
	if !h.IsMain() {
		h.Main().Log.Append(conversation.Record{Spent: &spent})
	}
	if spent.Cost != nil {
		h.Scope.Budget.spend(*spent.Cost)
	}
}

func (h windowHost) OutOfView(cutShort ...string) {
	for _, p := range h.parts {
		if p.OutOfView != nil {
			p.OutOfView(cutShort...)
		}
	}
}

func (h windowHost) BeforeSummary(ctx context.Context, manual bool, focus string) error {
	for _, p := range h.parts {
		if p.BeforeSummary == nil {
			continue
		}
		if err := p.BeforeSummary(ctx, manual, focus); err != nil {
			return err
		}
	}
	return nil
}

func (h windowHost) AfterSummary() {
	h.Begin(h.Turn().ctx, Compacted)
	h.showUsage()
}

// showUsage brings the meter and the cost up to date, for a person who is watching them.
func (a *Agent) showUsage() {
	a.measure()
	if a.Session.Abilities().Dialogs {
		a.Session.StatusChanged()
	}
}

// ValidEffort reports whether a definition's effort is one that lathe knows.
func ValidEffort(effort string) bool { return slices.Contains(protocol.Efforts, effort) }
