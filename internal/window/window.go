// Package window decides what the model sees. It compiles each request from the
// log, keeps it inside the model's window, and records every exchange.
package window

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// Host is what a window needs from the agent that it belongs to.
type Host interface {
	// Model gives the model for a purpose, or says why no request may be made.
	Model(llm.Purpose) (client *llm.Client, effort string, err error)
	// FallBack changes to the fallback model, if there is one and it is not in use.
	FallBack() bool
	// Setting gives the prompt as it would be written now, for a window of this size.
	Setting(tokens int) Setting
	// Spent is told the price of each request.
	Spent(conversation.Spent)
	// OutOfView says that the model can no longer see some earlier tool output,
	// and will never see all of that of the calls named.
	OutOfView(cutShort ...string)
	// BeforeSummary may veto a compaction.
	BeforeSummary(ctx context.Context, manual bool, focus string) error
	// AfterSummary follows one, and may put back what it took away.
	AfterSummary()
	Emit(protocol.Event)
}

// Window is one agent's view of its conversation. One goroutine at a time may use it.
type Window struct {
	log     *conversation.Log
	host    Host
	encoded llm.Memo[[]byte]
	meter   meter
	// sinceSummary counts requests since the last compaction, and hurried the
	// compactions in a row that bought almost none.
	sinceSummary, hurried int
	// stopWarming ends the refreshes that follow the last request, and life those in flight.
	stopWarming func()
	life        context.Context
	end         func()
	// carried adds up the old tool output that each request since the last trim has held, in tokens.
	carried int
	// pastStep says that the history could not be kept under a price step.
	pastStep bool
	// summaryIsNew says that the host has yet to follow up the last summary.
	summaryIsNew bool
	// checked says that it has been searched for quoted reasoning.
	checked bool
}

// New makes the window onto a log.
func New(log *conversation.Log, host Host) *Window {
	life, end := context.WithCancel(context.Background())
	return &Window{log: log, host: host, sinceSummary: fewRequests + 1, stopWarming: func() {}, life: life, end: end}
}

// Close stops looking after the cache.
func (w *Window) Close() {
	w.stopWarming()
	w.end()
}

// Compile is the one way that a state becomes a request.
func Compile(state *conversation.State, params llm.Params) *llm.Request {
	params.Shared = state.Prompt.Shared
	return &llm.Request{Params: params, System: state.Prompt.System, Tools: state.Prompt.Tools, Messages: state.Messages}
}

// Answer is a reply, and who gave it.
type Answer struct {
	*llm.Reply
	Model, Origin string
}

// An overloaded model gets triesBeforeFallback, since changing model loses the cache.
const triesBeforeFallback = 2

// Ask sends the conversation to the model, shrinking or repairing it as needed.
// The answer is not part of the history until Keep. With an error it holds what arrived.
func (w *Window) Ask(ctx context.Context, observer llm.Observer) (Answer, error) {
	w.stopWarming()
	w.followSummary()
	for {
		client, effort, err := w.host.Model(llm.ForTurn)
		if err == nil {
			w.sync(w.limits(client.Model))
			err = w.fit(ctx, client, false)
		}
		if err != nil {
			return Answer{Reply: &llm.Reply{}}, err
		}
		state := w.log.State()
		request := Compile(&state, llm.Params{Purpose: llm.ForTurn, Effort: effort})
		request.Encoded = &w.encoded
		w.sinceSummary++
		fellBack := false
		observer.GiveUp = func(try int, failure *llm.Error) bool {
			fellBack = try >= triesBeforeFallback && failure.Overloaded() && w.host.FallBack()
			return fellBack
		}
		observer.Remedies = (&repairs{Window: w, model: client.Model}).remedies
		reply, err := w.sendTo(ctx, client, request, observer)
		if err == nil {
			w.keepWarm(client, request, reply)
		}
		failure, failed := errors.AsType[*llm.Error](err)
		if !failed || !fellBack {
			return Answer{reply, request.Model, request.Origin}, err
		}
		if observer.Retry != nil {
			observer.Retry(llm.Retry{Try: 1, Tries: client.Retry.Tries, Cause: failure})
		}
	}
}

// Keep makes an answer part of the history.
func (w *Window) Keep(a Answer) {
	w.log.Append(conversation.Record{Assistant: &conversation.Answer{
		ID: a.ID, Model: a.Model, Tokens: a.Usage.Prompt() + a.Usage.Output,
		Message: llm.Message{Role: llm.Assistant, Blocks: a.Blocks, Origin: a.Origin},
	}})
	w.followSummary()
}

// Aside asks one question outside the history, and gives the text of the reply.
// Unlike the other methods, it may run beside them.
func (w *Window) Aside(ctx context.Context, purpose llm.Purpose, system, question string, observer llm.Observer) (string, error) {
	return w.aside(ctx, nil, purpose, system, question, observer)
}

// AsideTo is Aside for a model of the caller's choice.
func (w *Window) AsideTo(ctx context.Context, client *llm.Client, purpose llm.Purpose, system, question string) (string, error) {
	return w.aside(ctx, client, purpose, system, question, llm.Observer{})
}

func (w *Window) aside(ctx context.Context, chosen *llm.Client, purpose llm.Purpose, system, question string, observer llm.Observer) (string, error) {
	reply, err := w.replyAside(ctx, chosen, purpose, system, question, observer)
	if err != nil {
		return "", err
	}
	return llm.TextOf(reply.Blocks), nil
}

func (w *Window) replyAside(ctx context.Context, chosen *llm.Client, purpose llm.Purpose, system, question string, observer llm.Observer) (*llm.Reply, error) {
	usual, effort, err := w.host.Model(purpose)
	if err != nil {
		return nil, err
	}
	reply, err := w.sendTo(ctx, cmp.Or(chosen, usual), &llm.Request{
		Params: llm.Params{Purpose: purpose, Effort: effort}, System: system,
		Messages: []*llm.Message{{Role: llm.User, Blocks: []llm.Block{llm.Text(question)}}},
	}, observer)
	if err != nil {
		return nil, err
	}
	if reply.Stop == llm.StopRefusal {
		return nil, errors.New("the model declined")
	}
	return reply, nil
}

// send makes a request outside the history, of the model for its purpose.
func (w *Window) send(ctx context.Context, request *llm.Request, observer llm.Observer) (*llm.Reply, error) {
	client, effort, err := w.host.Model(request.Purpose)
	if err != nil {
		return &llm.Reply{}, err
	}
	request.Effort = effort
	return w.sendTo(ctx, client, request, observer)
}

// sendTo makes a request, and records every attempt at it.
func (w *Window) sendTo(ctx context.Context, client *llm.Client, request *llm.Request, observer llm.Observer) (*llm.Reply, error) {
	if err := w.log.Err(); err != nil { // nothing is paid for, or done, that could not be recorded
		return &llm.Reply{}, err
	}
	request.MaxTokens = cmp.Or(request.MaxTokens, w.limits(client.Model).output)
	request.Session = w.log.ID()
	if request.Shared > 0 { // conversations that begin alike are sent to the same cache
		request.Session = fmt.Sprintf("lathe-%08x", crc32.ChecksumIEEE([]byte(request.System[:request.Shared])))
	}
	observer.Attempt = func(attempt llm.Attempt, reply *llm.Reply) {
		record := &conversation.Request{Attempt: attempt}
		isTurn := request.Purpose == llm.ForTurn
		if !isTurn {
			record.Messages = request.Messages[request.Fork:]
		}
		if !request.Continues() {
			record.System = request.System
		}
		if !isTurn || attempt.Error != "" || attempt.Stop == llm.StopRefusal {
			record.Reply = reply.Blocks
		}
		w.log.Append(conversation.Record{Request: record})
		if spent, paid := record.Spent(); paid {
			w.host.Spent(spent)
		}
	}
	observer.Dropped = func(feature string) {
		w.notice("The server does not take %s; going on without it.", feature)
	}
	return client.Send(ctx, request, observer)
}

func (w *Window) notice(format string, args ...any) {
	w.host.Emit(protocol.Notice{Text: fmt.Sprintf(format, args...)})
}
