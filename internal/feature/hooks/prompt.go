package hooks

import (
	"context"
	"errors"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/extend/hook"
	"lathe/internal/llm"
	"lathe/internal/window"
)

// screen shows hooks a message as it was typed, and gives what they add to it.
func (x *agentHooks) screen(ctx context.Context, t *agent.Turn, typed string) (added []llm.Block, err error) {
	if err := x.awaitStart(ctx); err != nil {
		return nil, err
	}
	if typed == wakeMessage {
		return nil, nil
	}
	x.waker.update(func() { x.waker.wakes = 0 })
	expansion, err := x.screenCommand(ctx, t, typed)
	if err != nil {
		return nil, err
	}
	submission, err := x.screenWith(ctx, hook.Event{Name: hook.UserPromptSubmit}, fields{"prompt": typed})
	if err != nil {
		return nil, err
	}
	for _, text := range []string{x.greeting, expansion, submission} {
		if text != "" {
			added = append(added, llm.Text(window.Reminder(text)))
		}
	}
	x.greeting = ""
	return added, nil
}

// screenCommand fires UserPromptExpansion, if the message is a command that stands for a prompt.
func (x *agentHooks) screenCommand(ctx context.Context, t *agent.Turn, typed string) (added string, err error) {
	line, isSlashed := strings.CutPrefix(strings.TrimSpace(typed), "/")
	words := strings.Fields(line)
	if !isSlashed || len(words) == 0 {
		return "", nil
	}
	command := t.Command(words[0])
	if command == nil || !command.Prompts {
		return "", nil
	}
	input := fields{"expansion_type": "slash_command", "command_name": command.Name, "prompt": typed}
	input["command_args"] = strings.TrimSpace(strings.TrimPrefix(line, words[0]))
	if strings.HasPrefix(command.Name, "mcp__") {
		input["expansion_type"] = "mcp_prompt"
	}
	return x.screenWith(ctx, hook.Event{Name: hook.UserPromptExpansion, Subjects: []string{command.Name}}, input)
}

func (x *agentHooks) screenWith(ctx context.Context, event hook.Event, input fields) (added string, err error) {
	outcome := x.fire(ctx, event, func() fields { return input })
	switch {
	case outcome.Halt != "":
		return "", halt(outcome)
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case outcome.Blocked():
		return "", errors.New(strings.TrimSuffix("a hook blocked the prompt: "+outcome.Reason, ": "))
	case outcome.Context == "":
		return "", nil
	default:
		return "The user's " + event.Name + " hook adds:\n" + outcome.Context, nil
	}
}
