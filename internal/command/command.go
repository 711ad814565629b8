// Package command is the slash commands that are about the session itself. A feature brings its own.
package command

import (
	"context"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
)

// Session is what commands need of the session besides what agents do.
type Session interface {
	Status() protocol.Status
	SetModel(ctx context.Context, name string) error
	SetEffort(effort string) error
	// Switch makes another conversation the current one, and Announce shows the current one afresh.
	Switch(ctx context.Context, log *conversation.Log, why agent.Beginning) error
	Announce()
}

// Options are the commands' parts.
type Options struct {
	Session Session
	Store   conversation.Store
	// Models lists those that the user can pick.
	Models func(context.Context) []protocol.Option
}

// commands are those of one conversation.
type commands struct {
	Options
	agent *agent.Agent
}

// Feature gives the main agent the commands.
func Feature(o Options) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		if !a.IsMain() {
			return agent.Parts{}
		}
		c := &commands{Options: o, agent: a}
		return agent.Parts{Commands: c.table, Handle: c.handle, Status: c.preferences}
	}
}

func (c *commands) table() []agent.Command {
	return []agent.Command{
		{Name: "help", Description: "List the commands", Instant: true, Run: c.help},
		{Name: "clear", Aliases: []string{"new"}, Description: "Start a new conversation", Redirects: true, Run: c.clear},
		{Name: "resume", Hint: "[id or title]", Description: "Go back to an earlier conversation", Redirects: true, Run: c.resume},
		{Name: "branch", Aliases: []string{"fork"}, Hint: "[title]", Description: "Go on in a copy of this conversation", Redirects: true, Replaceable: true, Run: c.branch},
		{Name: "btw", Hint: "QUESTION", Description: "Ask on the side, leaving nothing in the conversation", Instant: true, Replaceable: true, Run: c.btw},
		{Name: "rename", Hint: "TITLE", Description: "Name this conversation", Instant: true, Run: c.rename},
		{Name: "model", Hint: "[name]", Description: "Change the model", Instant: true, Run: c.model},
		{Name: "effort", Hint: "[level]", Description: "Change how hard the model thinks", Instant: true, Run: c.effort},
		{Name: "export", Hint: "[file]", Description: "Save the conversation as Markdown", Instant: true, Replaceable: true, Run: c.export},
		{Name: "copy", Description: "Copy the last reply", Instant: true, Replaceable: true, Run: c.copy},
		{Name: "status", Description: "Show the model, mode, folders and set-up", Instant: true, Replaceable: true, Run: c.status},
		{Name: "compact", Hint: "[focus]", Description: "Summarise the conversation to make room", Run: c.compact},
		{Name: "context", Description: "Show what fills the window", Instant: true, Replaceable: true, Run: c.context},
		{Name: "cost", Aliases: []string{"usage"}, Description: "Show tokens, cache hits and money by model", Instant: true, Replaceable: true, Run: c.cost},
		{Name: "config", Aliases: []string{"settings"}, Hint: "[name [value]]", Description: "Change the common settings", Instant: true, Replaceable: true, Run: c.config},
		{Name: "permissions", Hint: permissionsHint, Description: "List and edit the rules", Instant: true, Run: c.permissions},
		{Name: "add-dir", Hint: "FOLDER", Description: "Add a working folder", Instant: true, Run: c.addDir},
		{Name: "rewind", Aliases: []string{"undo"}, Hint: "[number] [files | conversation]", Description: "Go back to before an earlier message", Redirects: true, Run: c.rewind},
		{Name: "exit", Aliases: []string{"quit"}, Description: "Leave lathe", Instant: true, Run: c.exit},
	}
}

// handle takes the submissions with which a program does what these commands do.
func (c *commands) handle(_ context.Context, submission protocol.Submission) (handled bool, err error) {
	switch s := submission.(type) {
	case protocol.Permit:
		return true, c.permit(s)
	case protocol.RewindFiles:
		c.agent.Background(func(ctx context.Context) { c.rewindFiles(ctx, s) })
		return true, nil
	default:
		return false, nil
	}
}

// hasDialogs reports whether a person is there to pick from a list.
func (c *commands) hasDialogs() bool { return c.agent.Session.Abilities().Dialogs }

func (c *commands) help(context.Context, string) (agent.Response, error) {
	var rows [][]string
	for _, command := range c.agent.Commands() {
		rows = append(rows, []string{"`" + strings.TrimSpace("/"+command.Name+" "+command.Hint) + "`", command.Description})
	}
	help := wording.Table([]string{"Command", "Does"}, rows)
	if c.hasDialogs() {
		help += "\n\nPress `?` at an empty prompt for the keys."
	}
	return agent.Response{Markdown: help}, nil
}

func (c *commands) exit(context.Context, string) (agent.Response, error) {
	c.agent.Emit(protocol.Quit{})
	return agent.Response{}, nil
}
