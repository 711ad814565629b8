package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"lathe/internal/agent"
	"lathe/internal/protocol"
)

// queued is a prompt that waits its turn.
type queued struct {
	protocol.Prompt
	// isMessage says that it is for the model as it stands, and no command.
	isMessage bool
	// redirects says that later messages must wait behind it.
	redirects bool
}

func (s *Session) submitPrompt(p protocol.Prompt) error {
	if strings.TrimSpace(p.Text) == "" && len(p.Media) == 0 {
		return errors.New("the prompt is empty")
	}
	if len(p.Text) > protocol.MostPromptBytes {
		return protocol.ErrPromptTooLong
	}
	p.ID = cmp.Or(p.ID, uuid.NewString())
	if !p.Shell {
		p.Text = s.withoutKeys(p.Text)
	}
	command, args, unknown := s.commandIn(p)
	q := queued{Prompt: p, isMessage: command == nil && unknown == nil && !p.Shell, redirects: command != nil && command.Redirects}
	return s.do(func() error {
		if s.life.Err() != nil {
			return errClosed
		}
		if command != nil && command.Instant && p.Steer && s.active != nil {
			s.runAside(&q, command, args)
			return nil
		}
		s.queue = append(s.queue, q)
		if s.active != nil {
			s.active.Wake()
		}
		s.startNext()
		return nil
	})
}

func (s *Session) withoutKeys(text string) string {
	const shortestKey = 12 // a shorter one is a placeholder, and may be a common word
	for _, key := range s.options.Keys {
		if len(key) >= shortestKey {
			text = strings.ReplaceAll(text, key, "[key]")
		}
	}
	return text
}

// commandIn finds the command that a prompt calls, if it is one. A prompt that only starts with a path is not.
func (s *Session) commandIn(p protocol.Prompt) (command *agent.Command, args string, err error) {
	name, isSlashed := strings.CutPrefix(strings.TrimSpace(p.Text), "/")
	if !isSlashed || p.Shell {
		return nil, "", nil
	}
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, args = name[:end], strings.TrimSpace(name[end:])
	}
	if command := s.Main().Command(name); command != nil {
		return command, args, nil
	}
	if _, err := os.Lstat("/" + name); err == nil || strings.ContainsAny(name, "/*.") {
		return nil, "", nil
	}
	return nil, "", fmt.Errorf("there is no command /%s; /help lists them", name)
}

// startNext begins a turn for the first prompt in the queue, unless one is running.
func (s *Session) startNext() {
	if s.active != nil || len(s.queue) == 0 || s.life.Err() != nil {
		return
	}
	prompt := s.queue[0].Prompt
	s.queue = s.queue[1:]
	turn := s.Main().NewTurn(s.life, prompt.ID)
	modelSettled := s.modelSettled
	s.active = turn
	s.tasks.Go(func() {
		select {
		case <-modelSettled:
		case <-turn.Context().Done():
		}
		ended := s.runTurn(turn, prompt)
		s.update(func() {
			s.active = nil
			s.sendStatus()
			s.Emit(ended)
			s.startNext()
		})
	})
}

// runAside runs an instant command while a turn goes on.
func (s *Session) runAside(q *queued, command *agent.Command, args string) {
	ctx, stop := context.WithCancel(s.life)
	s.asides[q] = stop
	s.Emit(protocol.Said{ID: q.ID, Text: q.Text})
	s.tasks.Go(func() {
		defer stop()
		response, err := command.Run(ctx, args)
		s.show(response)
		if err != nil && !errors.Is(err, agent.ErrCancelled) && ctx.Err() == nil {
			s.Warn(err.Error())
		}
		s.update(func() {
			delete(s.asides, q)
			s.sendStatus()
		})
	})
}

// interrupt stops the turn with this id or, with none, whatever is running.
func (s *Session) interrupt(turnID string) {
	if s.active != nil && (turnID == "" || turnID == s.active.ID) {
		s.active.Stop(nil)
	}
	if turnID == "" {
		for _, stop := range s.asides {
			stop()
		}
	}
}

// Steering implements agent.Session. A message overtakes the commands that wait for the turn to end.
func (s *Session) Steering() (prompt protocol.Prompt, waiting bool) {
	s.update(func() {
		i := slices.IndexFunc(s.queue, func(q queued) bool { return q.isMessage || q.redirects })
		if i >= 0 && s.queue[i].isMessage && s.queue[i].Steer {
			prompt, waiting = s.queue[i].Prompt, true
		}
	})
	return prompt, waiting
}

// Dequeue implements agent.Session.
func (s *Session) Dequeue(id string) (found bool) {
	s.update(func() {
		if i := slices.IndexFunc(s.queue, func(q queued) bool { return q.ID == id }); i >= 0 {
			s.queue = slices.Delete(s.queue, i, i+1)
			found = true
		}
	})
	return found
}
