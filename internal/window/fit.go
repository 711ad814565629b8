package window

import (
	"context"
	"fmt"

	"lathe/internal/conversation"
	"lathe/internal/llm"
)

const (
	// A trim costs one cache miss, so it waits until it frees 1/trimShare of the
	// window. It keeps the newest 1/keptShare: the working set.
	trimShare = 4
	keptShare = 10
	// A compaction is hurried if it comes within fewRequests of the last, and
	// mostHurried of those in a row mean that the window is too small for the work.
	fewRequests = 2
	mostHurried = 3
)

// revision is a new history. It has no effect until it is committed.
type revision struct {
	reason conversation.Reason
	state  conversation.State
	// announce, if set, tells the user once it has been.
	announce func()
}

// edited gives a state with an edited copy of its history. Signed reasoning
// binds everything before it, some servers refuse a history that has lost its
// reasoning, and all accept a new one. So a history with reasoning is folded.
// The cache is lost anyway, so the prompt is brought up to date too.
func (w *Window) edited(reason conversation.Reason, state conversation.State, messages []*llm.Message, limits limits) *revision {
	if reasons(messages) {
		messages = foldedHistory(messages, agenda(&state))
	}
	state.Messages = messages
	state.Prompt = w.host.Setting(limits.window).Prompt()
	state.Facts = state.Prompt.Facts
	return &revision{reason: reason, state: state}
}

func (w *Window) commit(r *revision) {
	w.record(r)
	w.followSummary()
}

// followSummary lets the host add to the history after a summary. That must not happen
// between a request and its reply, which is bound to the history as it was sent.
func (w *Window) followSummary() {
	if w.summaryIsNew {
		w.summaryIsNew = false
		w.host.AfterSummary()
	}
}

func (w *Window) record(r *revision) {
	w.summaryIsNew = w.summaryIsNew || r.reason == conversation.Compacted
	r.state.Counted, r.state.CountedMessages, w.carried = 0, 0, 0
	w.log.Append(conversation.Record{Restate: &conversation.Restate{Reason: r.reason, State: r.state}})
	w.host.OutOfView(cutShort(r.state.Messages)...)
	if r.announce != nil {
		r.announce()
	}
}

// trimmed gives a state with stubs for all but the newest keep tokens of tool output, and the tokens that this frees.
func (w *Window) trimmed(state conversation.State, keep int, limits limits) (*revision, int) {
	messages, freed := trim(state.Messages, keep, limits.input/3)
	freed = w.meter.scaled(freed)
	r := w.edited(conversation.Trimmed, state, messages, limits)
	r.announce = func() { w.notice("Cleared about %d tokens of tool output from view; the model can recall it.", freed) }
	return r, freed
}

// trimmedEnough gives a trim that leaves a quarter of a full window free, or nil if none does.
func (w *Window) trimmedEnough(state conversation.State, used int, limits limits) *revision {
	r, freed := w.trimmed(state, limits.window/keptShare, limits)
	if freed <= 0 || used-freed > min(used, limits.input)*3/4 {
		return nil
	}
	return r
}

// fit makes room if the window needs it: by a trim where that is enough, and
// otherwise by a summary. Full says that the server has run out of window, whatever the meter reads.
func (w *Window) fit(ctx context.Context, client *llm.Client, full bool) error {
	state := w.log.State()
	limits := w.limits(client.Model)
	now := w.meter.read(&state)
	if !full && now.used <= limits.input {
		w.economise(ctx, client, state, now, limits)
		return context.Cause(ctx)
	}
	if r := w.trimmedEnough(state, now.used, limits); r != nil {
		w.commit(r)
		return nil
	}

	w.hurried++
	if w.sinceSummary > fewRequests {
		w.hurried = 0
	}
	if w.hurried >= mostHurried {
		w.hurried, w.sinceSummary = 0, fewRequests+1
		return fmt.Errorf("the window of %d tokens filled again straight after each of %d summaries (the prompt, instructions and tools alone take %d); use a model with a larger window, or ask for a smaller step",
			limits.window, mostHurried, promptSize(state.Prompt))
	}
	summary, err := w.summarise(ctx, &state, limits, false, "")
	if err == nil {
		w.commit(w.summarised(state, summary, limits, false))
	}
	return err
}

// Rewind takes the conversation back to just before one of the user's messages.
func (w *Window) Rewind(turnID string) error {
	w.stopWarming()
	defer w.host.OutOfView()
	return w.log.Rewind(turnID)
}

// Shrink makes room after a reply ran into the end of the window.
func (w *Window) Shrink(ctx context.Context) error {
	client, _, err := w.host.Model(llm.ForTurn)
	if err != nil {
		return err
	}
	return w.fit(ctx, client, true)
}
