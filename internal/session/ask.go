package session

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"lathe/internal/agent"
	"lathe/internal/protocol"
)

// Ask implements agent.Session.
func (s *Session) Ask(ctx context.Context, question protocol.Asked) (protocol.Answer, error) {
	needsPerson := question.Choice != nil || question.Page != nil || question.Edit != ""
	if !s.abilities.Approves || needsPerson && !s.abilities.Dialogs {
		return protocol.Answer{}, agent.ErrNobodyToAsk
	}
	question.ID = uuid.NewString()
	answered := make(chan protocol.Answer, 1)
	s.update(func() {
		s.asks[question.ID] = answered
		s.Emit(question)
	})
	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		s.update(func() {
			delete(s.asks, question.ID)
			s.Emit(protocol.Withdrawn{ID: question.ID})
		})
		return protocol.Answer{}, context.Cause(ctx)
	}
}

// AskPermission is Ask as the gate needs it.
func (s *Session) AskPermission(ctx context.Context, p protocol.Permission) (protocol.Verdict, error) {
	answer, err := s.Ask(ctx, protocol.Asked{Permission: &p})
	return answer.Verdict, err
}

func (s *Session) answer(a protocol.Answer) error {
	answered, waiting := s.asks[a.ID]
	if !waiting {
		return fmt.Errorf("nothing is waiting for the answer %s", a.ID)
	}
	delete(s.asks, a.ID)
	answered <- a
	return nil
}
