package acp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lathe/internal/protocol"
)

// Session is a conversation whose model the editor can choose.
type Session interface {
	protocol.Session
	Choices(context.Context) []protocol.Option
	SetModel(ctx context.Context, name string) error
}

// ErrNoKey is wrapped by Open's error when no model has been set up.
var ErrNoKey = errors.New("authentication is required")

// authMethods tell an editor's user what to do about that. There is nothing for lathe to do when one is chosen.
var authMethods = []object{{
	"id": "api-key", "name": "Set an API key",
	"description": "Set ANTHROPIC_API_KEY in the editor's settings for lathe, or run `lathe provider add` in a terminal.",
}}

const modelOption = "model"

// configOptions gives the choice of model.
func (s *session) configOptions(ctx context.Context) []object {
	current := s.Status().Model
	choices := s.Choices(ctx)
	isCurrent := func(o protocol.Option) bool { return o.Value == current || strings.HasSuffix(o.Value, "/"+current) }
	if chosen := s.chosen.Load(); chosen != nil && chosen.model == current {
		current = chosen.name
	} else if i := slices.IndexFunc(choices, isCurrent); i >= 0 {
		current = choices[i].Value
	}
	if !slices.ContainsFunc(choices, func(o protocol.Option) bool { return o.Value == current }) {
		choices = slices.Insert(choices, 0, protocol.Option{Value: current, Label: current})
	}
	var options []object
	for _, choice := range choices {
		options = append(options, object{"value": choice.Value, "name": choice.Label, "description": choice.Detail})
	}
	return []object{{"id": modelOption, "name": "Model", "category": "model", "type": "select", "currentValue": current, "options": options}}
}

// chosenModel is a name that the editor chose, such as a profile's, and the model that it led to.
type chosenModel struct{ name, model string }

func (s *session) setOption(ctx context.Context, id, value string) (any, error) {
	if id != modelOption {
		return nil, invalid("there is no option %q, only %q", id, modelOption)
	}
	// The model in use may be listed without its provider, and that name could lead elsewhere.
	if value != s.Status().Model {
		if err := s.SetModel(ctx, value); err != nil {
			return nil, invalid("%v", err)
		}
	}
	s.chosen.Store(&chosenModel{value, s.Status().Model})
	return object{"configOptions": s.configOptions(ctx)}, nil
}
