package command

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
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
	choice := protocol.Choice{Title: "Resume a conversation", Search: true, Find: c.findConversations, WideLabel: "other projects"}
	for _, entry := range entries {
		if entry.ID != c.agent.Log.ID() {
			choice.Options = append(choice.Options, optionFor(entry))
		}
	}
	if len(choice.Options) == 0 && !c.othersExist() {
		return "", errors.New("there is no other conversation")
	}
	return c.agent.Choose(ctx, choice)
}

func (c *commands) othersExist() bool {
	entries, _ := c.Store.List(true)
	return slices.ContainsFunc(entries, func(e conversation.Entry) bool { return e.ID != c.agent.Log.ID() })
}

func optionFor(e conversation.Entry) protocol.Option {
	return protocol.Option{Value: e.ID, Label: e.Title, Detail: e.Modified.Format("Jan 2 15:04")}
}

func (c *commands) findConversations(ctx context.Context, words string, everywhere bool) (found []protocol.Found) {
	matches, err := c.Store.Search(ctx, words, everywhere, c.agent.Gate.Mask)
	if err != nil && ctx.Err() == nil {
		c.agent.Session.WarnOnce("The conversations could not be searched: " + err.Error())
	}
	for _, m := range matches {
		option := optionFor(m.Entry)
		if everywhere {
			option.Detail = filepath.Base(m.Root) + " · " + option.Detail
		}
		if m.Line == m.Title {
			m.Line = ""
		}
		if m.ID != c.agent.Log.ID() {
			found = append(found, protocol.Found{Option: option, Excerpt: m.Line})
		}
	}
	return found
}

func (c *commands) branch(ctx context.Context, title string) (response agent.Response, err error) {
	original := c.agent.Log
	if len(original.State().Said) == 0 {
		return response, errors.New("this conversation has nothing to branch from yet")
	}
	fork, _, err := c.Store.Fork(original.Path(), "")
	if err != nil {
		return response, err
	}
	title = cleanTitle(title)
	if title != "" {
		fork.Append(conversation.Record{Title: title})
	}
	response.Markdown = "You are now in a branch, which shares its files with the original. `/resume " + original.ID() + "` goes back."
	return response, c.Session.Switch(ctx, fork, agent.Resumed)
}

func cleanTitle(typed string) string {
	return textfile.Head(strings.Join(strings.Fields(typed), " "), 200)
}

func (c *commands) rename(_ context.Context, title string) (agent.Response, error) {
	title = cleanTitle(title)
	if title == "" {
		return agent.Response{}, errors.New("give the new title: /rename TITLE")
	}
	c.agent.Log.Append(conversation.Record{Title: title})
	return agent.Response{Markdown: "Renamed."}, nil
}
