package command

import (
	"context"
	"fmt"

	"lathe/internal/agent"
	"lathe/internal/protocol"
)

func (c *commands) model(ctx context.Context, name string) (response agent.Response, err error) {
	if name == "" {
		choice := protocol.Choice{Title: "Choose a model", Options: c.Models(ctx), Other: true, OtherLabel: "Another, by its name"}
		name, err = c.agent.Choose(ctx, choice)
		if err != nil {
			return response, err
		}
	}
	if err := c.Session.SetModel(ctx, name); err != nil {
		return response, err
	}
	return agent.Response{Markdown: fmt.Sprintf("The model is now `%s`.", c.Session.Status().Model)}, nil
}

func (c *commands) effort(ctx context.Context, effort string) (response agent.Response, err error) {
	if effort == "" {
		choice := protocol.Choice{Title: "Choose an effort"}
		for _, level := range protocol.Efforts {
			choice.Options = append(choice.Options, protocol.Option{Value: level, Label: level})
		}
		effort, err = c.agent.Choose(ctx, choice)
		if err != nil {
			return response, err
		}
	}
	if err := c.Session.SetEffort(effort); err != nil {
		return response, err
	}
	return agent.Response{Markdown: "The effort is now " + effort + "."}, nil
}
