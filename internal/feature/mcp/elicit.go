package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// field is one property of a form that a server wants filled in.
type field struct {
	Type, Title, Description string
	Default                  any
	Enum                     []string
	OneOf, AnyOf             []struct{ Const, Title string }
	Items                    *field
}

// elicit puts a server's form to the user, a field at a time.
func (s *server) elicit(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	var form struct {
		Properties map[string]field
		Required   []string
	}
	if err := json.Unmarshal(llm.JSON(request.Params.RequestedSchema), &form); err != nil {
		return nil, err
	}
	answer, err := s.hub.Ask(ctx, protocol.Choice{
		Title: "The MCP server " + s.Name + " asks", Body: request.Params.Message,
		Options: []protocol.Option{{Value: "accept", Label: "Go on"}, {Value: "decline", Label: "Decline"}},
	})
	if err != nil || !answer.Allow {
		return &sdk.ElicitResult{Action: "cancel"}, err
	}
	if !slices.Contains(answer.Picked, "accept") {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	result := &sdk.ElicitResult{Action: "accept", Content: map[string]any{}}
	for _, name := range slices.Sorted(maps.Keys(form.Properties)) {
		f := form.Properties[name]
		answer, err := s.hub.Ask(ctx, f.choice(name, slices.Contains(form.Required, name)))
		if err != nil || !answer.Allow {
			return &sdk.ElicitResult{Action: "cancel"}, err
		}
		if value := f.value(slices.DeleteFunc(answer.Picked, func(picked string) bool { return picked == "" })); value != nil {
			result.Content[name] = value
		}
	}
	return result, nil
}

func (f *field) choice(name string, required bool) protocol.Choice {
	choice := protocol.Choice{Title: cmp.Or(f.Title, name), Body: f.Description, Multiple: f.Type == "array"}
	if f.Default != nil {
		choice.Options = []protocol.Option{{Label: fmt.Sprint(f.Default), Detail: "the default"}}
	} else if !required {
		choice.Options = []protocol.Option{{Label: "Leave it empty"}}
	}
	fixed := len(choice.Options)
	values := cmp.Or(f.Items, f)
	if f.Type == "boolean" {
		choice.Options = append(choice.Options, protocol.Option{Value: "true", Label: "Yes"}, protocol.Option{Value: "false", Label: "No"})
	}
	for _, value := range values.Enum {
		choice.Options = append(choice.Options, protocol.Option{Value: value, Label: value})
	}
	for _, value := range slices.Concat(values.OneOf, values.AnyOf) {
		choice.Options = append(choice.Options, protocol.Option{Value: value.Const, Label: cmp.Or(value.Title, value.Const)})
	}
	choice.Other = len(choice.Options) == fixed
	return choice
}

func (f *field) value(picked []string) (value any) {
	switch {
	case len(picked) == 0:
		return f.Default
	case f.Type == "array":
		return picked
	case f.Type == "string" || json.Unmarshal([]byte(picked[0]), &value) != nil:
		return picked[0]
	default:
		return value
	}
}
