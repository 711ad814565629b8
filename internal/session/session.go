// Package session owns one running conversation: its queue, its open questions,
// its model and its current turn. Front ends reach it only as a protocol.Session.
//
// One goroutine, run, touches that state. Others hand it short functions through
// an inbox. It never waits for anything slow: turns and other work get goroutines
// of their own, and events go to an outbox that is never full.
package session

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
)

// Options are a session's parts.
type Options struct {
	Models Models
	// Choice is the model to start with.
	Choice agent.Choice
	// NewAgent makes the main agent of a conversation.
	NewAgent func(*conversation.Log) *agent.Agent
	// Discard, if set, is given each conversation once it is closed.
	Discard func(*conversation.Log) error
	// Keys are kept out of the log even when the user pastes one.
	Keys []string
	// MayBypass offers the bypassPermissions mode.
	MayBypass bool
	// Release frees what the agents shared. It is called last.
	Release func()
}

// Session implements protocol.Session for front ends, and agent.Session for its agents.
type Session struct {
	abilities protocol.Abilities
	options   Options // set by Start
	out       *outbox
	warnOnce  func(string)
	closed    func() error

	inbox     chan func()
	statusDue chan struct{}
	// life ends when Close begins, and stopped is closed when run has to.
	life    context.Context
	end     context.CancelFunc
	stopped chan struct{}
	// tasks are the goroutines that Close waits for. Only run starts one.
	tasks sync.WaitGroup

	// Only run writes these, and anyone may read them.
	main   atomic.Pointer[agent.Agent]
	choice atomic.Pointer[agent.Choice]

	// Only run touches these.
	queue  []queued
	active *agent.Turn
	asks   map[string]chan protocol.Answer
	// asides stops each command that runs beside a turn.
	asides map[*queued]context.CancelFunc
	// modelSettled is closed once the last change of model has been made, or has failed.
	modelSettled chan struct{}
}

// New makes a session that takes notices, so that its parts can be built. It does nothing until Start.
func New(abilities protocol.Abilities) *Session {
	s := &Session{
		abilities: abilities, out: newOutbox(),
		inbox: make(chan func()), statusDue: make(chan struct{}, 1), stopped: make(chan struct{}),
		asks: map[string]chan protocol.Answer{}, asides: map[*queued]context.CancelFunc{}, modelSettled: make(chan struct{}),
	}
	close(s.modelSettled)
	s.life, s.end = context.WithCancel(context.Background())
	s.warnOnce = wording.Once(s.Warn)
	s.closed = sync.OnceValue(s.close)
	return s
}

// Start opens a conversation. The session owns the log from then on.
func (s *Session) Start(o Options, log *conversation.Log) {
	s.options = o
	s.choice.Store(&o.Choice)
	main := o.NewAgent(log)
	s.main.Store(main)
	why := agent.Startup
	if len(log.State().Messages) > 0 {
		why = agent.Resumed
	}
	s.out.open(append(s.introduction(), protocol.StatusChanged{Status: s.Status()})...)
	if o.Choice.Err != nil {
		s.Emit(protocol.Notice{Text: "Before you begin: " + o.Choice.Err.Error() + "\nOr pick one that can be reached now with /model."})
	}
	main.Begin(s.life, why)
	go s.run()
}

func (s *Session) run() {
	for {
		select {
		case work := <-s.inbox:
			work()
		case <-s.statusDue:
			s.sendStatus()
		case <-s.stopped:
			return
		}
	}
}

var errClosed = errors.New("the session is closed")

// do has run call a function, and waits for that.
func (s *Session) do(work func() error) error {
	result := make(chan error, 1)
	select {
	case s.inbox <- func() { result <- work() }:
		return <-result
	case <-s.stopped:
		return errClosed
	}
}

// update is do for work that cannot fail, and that a closed session has no need of.
func (s *Session) update(work func()) {
	_ = s.do(func() error {
		work()
		return nil
	})
}

// Submit implements protocol.Session.
func (s *Session) Submit(submission protocol.Submission) error {
	if s.life.Err() != nil {
		return errClosed
	}
	switch sub := submission.(type) {
	case protocol.Prompt:
		return s.submitPrompt(sub)
	case protocol.Interrupt:
		s.update(func() { s.interrupt(sub.Turn) })
		return nil
	case protocol.Unqueue:
		if !s.Dequeue(sub.ID) {
			return errors.New("that message has been sent already")
		}
		return nil
	case protocol.Answer:
		return s.do(func() error { return s.answer(sub) })
	case protocol.SetMode:
		return s.SetMode(sub.Mode)
	case protocol.SetModel:
		return s.do(func() error { return s.queueModel(sub) })
	}
	handled, err := s.Main().Handle(s.life, submission)
	if !handled {
		return fmt.Errorf("%T is not supported", submission)
	}
	return err
}

// Abilities implements agent.Session.
func (s *Session) Abilities() protocol.Abilities { return s.abilities }

// Main is the agent that talks with the user.
func (s *Session) Main() *agent.Agent { return s.main.Load() }

// Switch makes another conversation the current one. Only a command with a turn of its own may call it.
func (s *Session) Switch(ctx context.Context, log *conversation.Log, why agent.Beginning) error {
	err := s.closeAgent(string(why))
	next := s.options.NewAgent(log)
	s.update(func() { s.main.Store(next) })
	s.Announce()
	next.Begin(ctx, why)
	return err
}

// Announce tells the front end again which conversation it is in, and what that holds.
func (s *Session) Announce() {
	for _, event := range s.introduction() {
		s.Emit(event)
	}
	s.update(s.sendStatus)
}

func (s *Session) introduction() []protocol.Event {
	main := s.Main()
	opened := protocol.Opened{ID: main.Log.ID()}
	state := main.Log.State()
	if s.abilities.Replays && len(state.Messages) > 0 {
		opened.History = main.Replay()
	}
	return []protocol.Event{opened, protocol.TodosChanged{Todos: state.Todos}}
}

// Close implements protocol.Session. It does not wait for the front end to read.
func (s *Session) Close() error { return s.closed() }

func (s *Session) close() error {
	s.update(s.end) // from here on, run starts no task
	s.tasks.Wait()
	why := "other"
	if s.abilities.Dialogs {
		why = "prompt_input_exit"
	}
	err := s.closeAgent(why)
	s.options.Release()
	close(s.stopped)
	s.out.close()
	return err
}

func (s *Session) closeAgent(why string) error {
	main := s.Main()
	err := main.Close(why)
	if s.options.Discard != nil {
		return s.options.Discard(main.Log)
	}
	return err
}
