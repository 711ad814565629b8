package session

import (
	"context"
	"errors"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/protocol"
)

// runTurn does all that one prompt asks for.
func (s *Session) runTurn(t *agent.Turn, prompt protocol.Prompt) protocol.TurnEnded {
	s.Emit(protocol.TurnStarted{ID: prompt.ID})
	s.Emit(protocol.Said{ID: prompt.ID, Text: prompt.Text, Media: prompt.Media, Shell: prompt.Shell})
	s.renewModel(t.Context())
	ended := t.Run(func(ctx context.Context) error {
		err := s.dispatch(ctx, t, prompt)
		if errors.Is(err, agent.ErrCancelled) {
			return nil
		}
		return err
	})
	ended.Error = s.mask(ended.Error)
	return ended
}

func (s *Session) dispatch(ctx context.Context, t *agent.Turn, prompt protocol.Prompt) error {
	if prompt.Shell {
		_, err := t.Handle(ctx, prompt)
		return err
	}
	input, err := s.inputFor(ctx, t, prompt)
	if err != nil || input == nil {
		return err
	}
	if err := t.ChooseModel(ctx); err != nil {
		return err
	}
	if err := t.Hear(ctx, *input, prompt.Media); err != nil {
		return err
	}
	return t.Loop(ctx)
}

// inputFor gives the message that a prompt stands for. A command that has none for the model gives nil.
func (s *Session) inputFor(ctx context.Context, t *agent.Turn, prompt protocol.Prompt) (*conversation.Input, error) {
	input := &conversation.Input{ID: prompt.ID, Text: prompt.Text}
	command, args, err := s.commandIn(prompt)
	if err != nil {
		return nil, err
	}
	// Hooks see a message before any command line that it holds has run.
	screenFirst := command == nil || command.Prompts
	if screenFirst {
		input.Attached, err = t.Screen(ctx, prompt.Text)
	}
	if err != nil || command == nil {
		return input, err
	}

	response, err := command.Run(ctx, args)
	s.show(response)
	if err != nil || response.Prompt == "" {
		t.Conclude(s.mask(response.Markdown))
		return nil, err
	}
	if !screenFirst {
		input.Attached, err = t.Screen(ctx, prompt.Text)
	}
	input.Typed, input.Text = prompt.Text, response.Prompt
	input.Attached = append(input.Attached, response.Attached...)
	return input, err
}

func (s *Session) show(r agent.Response) {
	if r.Markdown != "" || len(r.Changes) > 0 {
		s.Emit(protocol.Output{Markdown: r.Markdown, Changes: r.Changes})
	}
}
