package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
	"lathe/internal/window"
)

// mostCutOff bounds the replies in a row that may end at a limit, or in a pause.
const mostCutOff = 5

// loop is the state of Turn.Loop.
type loop struct {
	*Turn
	futility futility
	// broken and cutOff count the replies in a row that ended so.
	broken, cutOff int
	// carried is the start of a final message that the output limit cut.
	carried string
}

// Loop works until the model has nothing more to do, or must stop. The user's message is already in the log.
func (t *Turn) Loop(ctx context.Context) error {
	err := (&loop{Turn: t}).run(ctx)
	outcome := protocol.Done
	if err != nil {
		outcome, _ = Ending(err)
	}
	if outcome == protocol.Interrupted {
		t.Window.Remind("The user interrupted you here.")
	}
	t.Log.Append(conversation.Record{Ended: outcome})
	return err
}

func (l *loop) run(ctx context.Context) error {
	for {
		done, err := l.step(ctx)
		switch {
		case done:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return err
		}
	}
}

// step is one request, and the calls that it brings.
func (l *loop) step(ctx context.Context) (done bool, err error) {
	if err := l.beforeStep(ctx); err != nil {
		return false, err
	}
	calls := newBatch(ctx, l.Turn)
	answer, err := l.ask(ctx, calls.observer())

	// Of a reply that failed, only what was acted on is kept. One that the user
	// interrupted keeps its text too, since they have read it.
	if err != nil && ctx.Err() == nil || answer.Stop == llm.StopRefusal {
		answer.Blocks = answer.Blocks[:calls.committed]
	}
	if err == nil || len(answer.Blocks) > 0 {
		l.keep(answer)
	}
	results := calls.finish(answer.Reply)

	if failure, ok := errors.AsType[*llm.Error](err); ok && len(results) > 0 {
		l.broken++
		l.Window.Remind("Your reply broke off after the calls above. Go on from there.")
		return false, l.Model().Client.Retry.Pause(ctx, l.broken, failure, func(r llm.Retry) { l.Emit(window.Retrying(r)) })
	}
	l.broken = 0
	if err != nil || ctx.Err() != nil {
		return false, err
	}
	return l.react(ctx, answer.Reply, results)
}

// beforeStep adds to the log what has happened since the last request.
func (l *loop) beforeStep(ctx context.Context) error {
	if !l.HasStepsLeft() {
		return &Halt{protocol.OutOfTurns, fmt.Sprintf("reached the limit of %s (--max-turns)", wording.Count(l.MaxSteps, "turn"))}
	}
	l.Session.Pace(ctx)
	for _, p := range l.parts {
		if p.BeforeStep == nil {
			continue
		}
		if err := p.BeforeStep(ctx, l.Turn); err != nil {
			return err
		}
	}
	l.deliver()
	l.steer(ctx)
	return context.Cause(ctx)
}

func (l *loop) ask(ctx context.Context, observer llm.Observer) (window.Answer, error) {
	none := window.Answer{Reply: &llm.Reply{}}
	if !l.IsMain() {
		release, err := Acquire(ctx, l.Agent.Scope.Budget.places)
		if err != nil {
			return none, err
		}
		defer release()
	}
	for {
		tries, giveUp := context.WithCancel(ctx)
		watching := l.giveUpOnSwitch(tries, giveUp, observer)
		answer, err := none, l.ChooseModel(ctx)
		if err == nil {
			asked := time.Now()
			answer, err = l.Window.Ask(tries, watching)
			l.end.APITime += time.Since(asked)
		}
		switched := err != nil && tries.Err() != nil && ctx.Err() == nil
		giveUp()
		if !switched {
			return answer, err
		}
	}
}

// react decides what follows a whole reply.
func (l *loop) react(ctx context.Context, reply *llm.Reply, results []outcome) (done bool, err error) {
	text := l.carried + llm.TextOf(reply.Blocks)
	l.carried = ""
	switch reply.Stop {
	case llm.StopRefusal:
		return false, &Halt{protocol.Refused, strings.TrimSpace("the model declined to answer; another model may. " + reply.Detail)}
	case llm.StopOffSchema:
		return false, &Halt{protocol.OffSchema, "the model's output did not fit its schema"}
	case llm.StopLength, llm.StopWindow, llm.StopPause:
		l.cutOff++
		if l.cutOff > mostCutOff {
			return false, fmt.Errorf("%d replies in a row ended early (%s)", l.cutOff, reply.Stop)
		}
		if len(results) == 0 {
			l.carried = text
		}
		return false, l.resume(ctx, reply.Stop, len(results) > 0)
	}
	l.cutOff = 0
	if len(results) > 0 {
		return false, l.checkProgress(results)
	}
	if goOn, err := l.beforeStop(ctx, text); goOn || err != nil {
		return false, err
	}
	l.end.Text = text
	return true, nil
}

func (l *loop) checkProgress(results []outcome) error {
	warning, err := l.futility.check(results)
	if warning != "" {
		l.Warn("The model keeps repeating a call to no effect, and has been warned.")
		l.Window.Remind(warning)
	}
	return err
}

// beforeStop reports whether anything has more for the model to do.
func (l *loop) beforeStop(ctx context.Context, final string) (goOn bool, err error) {
	if news, err := l.awaitNews(ctx); news || err != nil {
		return news, err
	}
	for _, p := range l.parts {
		if p.BeforeStop == nil {
			continue
		}
		if goOn, err := p.BeforeStop(ctx, l.Turn, final); goOn || err != nil {
			return goOn, err
		}
	}
	return false, nil
}

// resume lets the model carry on with a reply that ended early.
func (l *loop) resume(ctx context.Context, stop llm.Stop, hadCalls bool) error {
	if stop == llm.StopPause {
		return nil
	}
	if stop == llm.StopLength {
		l.Warn("The reply reached the output limit; asking the model to go on.")
	}
	if !hadCalls {
		l.Window.Remind("Your reply was cut off at a length limit. Continue from exactly where it stopped, without repeating any of it.")
	}
	if stop == llm.StopWindow {
		return l.Window.Shrink(ctx)
	}
	return nil
}

func (l *loop) keep(answer window.Answer) {
	l.Window.Keep(answer)
	l.end.Steps++
	l.end.Stop = string(answer.Stop)
	l.end.Usage = l.end.Usage.Plus(answer.Usage)
	blocks := slices.Clone(answer.Blocks)
	for i := range blocks {
		blocks[i] = l.resolve(blocks[i])
	}
	l.Emit(protocol.Replied{ID: answer.ID, Model: answer.Model, Stop: string(answer.Stop), Usage: answer.Usage, Blocks: blocks})
	l.showUsage()
}
