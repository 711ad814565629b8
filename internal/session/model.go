package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// Models is where a session gets the user's model.
type Models interface {
	// Connect finds a model by id or alias. An empty name is the default.
	Connect(ctx context.Context, name string) (*llm.Client, error)
	// Renew gives the same model at the same endpoint, under the settings as they are now.
	Renew(ctx context.Context, client *llm.Client) *llm.Client
}

// Choice implements agent.Session.
func (s *Session) Choice() agent.Choice { return *s.choice.Load() }

func (s *Session) changeChoice(change func(*agent.Choice)) {
	s.update(func() {
		choice := s.Choice()
		change(&choice)
		s.choice.Store(&choice)
		s.sendStatus()
	})
}

// SetModel changes the model from the next step on. It may have to ask a server first.
func (s *Session) SetModel(ctx context.Context, name string) error {
	client, err := s.options.Models.Connect(ctx, name)
	if err != nil {
		return err
	}
	s.changeChoice(func(choice *agent.Choice) { choice.Client, choice.Err = client, nil })
	return nil
}

// queueModel makes a change of model after those before it, and ahead of any later turn.
func (s *Session) queueModel(request protocol.SetModel) error {
	if s.life.Err() != nil {
		return errClosed
	}
	earlier := s.modelSettled
	settled := make(chan struct{})
	s.modelSettled = settled
	s.tasks.Go(func() {
		defer close(settled)
		<-earlier
		handled := protocol.Handled{ID: request.ID}
		if err := s.SetModel(s.life, request.Name); err != nil {
			handled.Error = err.Error()
		}
		s.Emit(handled)
	})
	return nil
}

// renewModel takes up any change to the settings of the user's model.
func (s *Session) renewModel(ctx context.Context) {
	old := s.Choice().Client
	if old == nil {
		return
	}
	renewed := s.options.Models.Renew(ctx, old)
	if renewed == old {
		return
	}
	s.changeChoice(func(choice *agent.Choice) {
		if choice.Client == old { // the user may have chosen another meanwhile
			choice.Client = renewed
		}
	})
}

// SetEffort changes how hard the model thinks, from the next step on.
func (s *Session) SetEffort(effort string) error {
	if err := CheckEffort(effort); err != nil {
		return err
	}
	s.changeChoice(func(choice *agent.Choice) { choice.Effort = effort })
	return nil
}

// CheckEffort refuses a level that no model has. None at all leaves it to the model.
func CheckEffort(effort string) error {
	if effort != "" && !slices.Contains(protocol.Efforts, effort) {
		return fmt.Errorf("the effort must be one of %s, not %q", strings.Join(protocol.Efforts, ", "), effort)
	}
	return nil
}
