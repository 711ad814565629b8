// Package tasks shows the user the commands and agents that work in the background, and stops them.
package tasks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
	"lathe/internal/task"
)

// Feature gives /tasks.
func Feature(list *task.List) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		c := command{agent: a, list: list}
		return agent.Parts{Commands: agent.Offer(agent.Command{
			Name: "tasks", Aliases: []string{"bashes"}, Hint: "[ID | stop ID]", Instant: true, Replaceable: true,
			Description: "List background commands and agents, see their output, or stop one", Run: c.run,
		})}
	}
}

type command struct {
	agent *agent.Agent
	list  *task.List
}

func (c command) run(ctx context.Context, args string) (agent.Response, error) {
	all := c.list.All()
	switch {
	case len(all) == 0:
		return agent.Response{Markdown: "Nothing has run in the background."}, nil
	case args == "" && c.agent.Session.Abilities().Dialogs:
		return c.browse(ctx, all)
	case args == "":
		var rows [][]string
		for _, t := range all {
			rows = append(rows, []string{t.ID, t.State(), wording.Code(t.Title)})
		}
		return agent.Response{Markdown: wording.Table([]string{"Task", "State", "What"}, rows)}, nil
	}
	id, stops := strings.CutPrefix(args, "stop ")
	t, err := find(all, strings.TrimSpace(id))
	switch {
	case err != nil:
		return agent.Response{}, err
	case stops:
		return stop(t), nil
	}
	return agent.Response{Markdown: describe(t, t.Output())}, nil
}

// find prefers the newest, since ids start again after /clear.
func find(all []task.Task, id string) (found task.Task, err error) {
	var ids []string
	for _, t := range all {
		ids = append(ids, t.ID)
		if t.ID == id {
			found = t
		}
	}
	if found.ID == "" {
		return found, fmt.Errorf("there is no task %q; the tasks are %s", id, wording.List(ids, 20))
	}
	return found, nil
}

// previewLines is how much output fits above the choice of what to do.
const previewLines = 10

func (c command) browse(ctx context.Context, all []task.Task) (agent.Response, error) {
	choice := protocol.Choice{Title: "Background tasks"}
	for _, t := range all {
		choice.Options = append(choice.Options, protocol.Option{Value: t.ID, Label: t.Title, Detail: t.ID + " · " + t.State()})
	}
	id, err := c.agent.Choose(ctx, choice)
	if err != nil {
		return agent.Response{}, err
	}
	t, err := find(all, id)
	if err != nil {
		return agent.Response{}, err
	}
	action := "show"
	if t.State() == task.Running {
		lines := strings.Split(strings.TrimRight(t.Output(), "\n"), "\n")
		action, err = c.agent.Choose(ctx, protocol.Choice{
			Title: t.ID, Body: describe(t, strings.Join(lines[max(len(lines)-previewLines, 0):], "\n")),
			Options: []protocol.Option{{Value: "show", Label: "Show its output"}, {Value: "stop", Label: "Stop it"}},
		})
	}
	if action == "stop" {
		return stop(t), nil
	}
	return agent.Response{Markdown: describe(t, t.Output())}, err
}

func describe(t task.Task, output string) string {
	return fmt.Sprintf("%s · %s\n\n%s", wording.Code(t.Title), t.State(), wording.Verbatim(cmp.Or(output, "(no output)")))
}

func stop(t task.Task) agent.Response {
	if state := t.State(); state != task.Running {
		return agent.Response{Markdown: fmt.Sprintf("%s has ended already: %s.", t.ID, state)}
	}
	t.Stop()
	return agent.Response{Markdown: "Stopped " + t.ID + "."}
}
