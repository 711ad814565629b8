package command

import (
	"context"
	"errors"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
)

func (c *commands) clear(ctx context.Context, _ string) (agent.Response, error) {
	log, err := c.Store.Create("")
	if err != nil {
		return agent.Response{}, err
	}
	return agent.Response{}, c.Session.Switch(ctx, log, agent.Cleared)
}

func (c *commands) resume(ctx context.Context, name string) (response agent.Response, err error) {
	if name == "" {
		name, err = c.pickConversation(ctx)
		if err != nil {
			return response, err
		}
	}
	path, err := c.Store.FindResumable(name)
	if err != nil {
		return response, err
	}
	if path == c.agent.Log.Path() {
		return agent.Response{Markdown: "You are in that conversation already."}, nil
	}
	log, notices, err := c.Store.Resume(path, false, "", c.agent.Gate.Mask)
	if err != nil {
		return response, err
	}
	for _, notice := range notices {
		defer c.agent.Warn(notice)
	}
	return response, c.Session.Switch(ctx, log, agent.Resumed)
}

func (c *commands) pickConversation(ctx context.Context) (string, error) {
	entries, err := c.Store.List(false)
	if err != nil {
		return "", err
	}
	choice := protocol.Choice{Title: "Resume a conversation", Search: true}
	for _, entry := range entries {
		if entry.ID != c.agent.Log.ID() {
			choice.Options = append(choice.Options, protocol.Option{Value: entry.ID, Label: entry.Title, Detail: entry.Modified.Format("Jan 2 15:04")})
		}
	}
	if len(choice.Options) == 0 {
		return "", errors.New("this project has no other conversation")
	}
	return c.agent.Choose(ctx, choice)
}

func (c *commands) rename(_ context.Context, title string) (agent.Response, error) {
	title = textfile.Head(strings.Join(strings.Fields(title), " "), 200)
	if title == "" {
		return agent.Response{}, errors.New("give the new title: /rename TITLE")
	}
	c.agent.Log.Append(conversation.Record{Title: title})
	return agent.Response{Markdown: "Renamed."}, nil
}
