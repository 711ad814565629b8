// Package bash gives each agent a shell, and runs the command lines that the user types.
package bash

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/usershell"
	"lathe/internal/task"
	"lathe/internal/tool"
	"lathe/internal/tool/file/patch"
	"lathe/internal/tool/shell"
)

// Options are what the shells of a session share.
type Options struct {
	Supervisor *proc.Supervisor
	// Env gives more variables for each command.
	Env func() []string
	// User is the main agent's state. A sub-agent starts with a copy of it.
	User  *usershell.State
	Tasks *task.List
}

// Feature gives the tools.
func Feature(o Options) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		s := shell.New(a.Workspace(), o.Supervisor, shell.Options{
			DefaultTimeout: milliseconds(a.Settings.Getenv("BASH_DEFAULT_TIMEOUT_MS")),
			MaxTimeout:     milliseconds(a.Settings.Getenv("BASH_MAX_TIMEOUT_MS")),
		})
		s.Env, s.OnEnd = o.Env, a.Session.StatusChanged
		if a.IsMain() {
			s.User, s.OnBackground = o.User, o.Tasks.Add
		} else {
			s.User = o.User.Fork()
		}
		b := &bash{agent: a, shell: s, tools: s.Tools()}
		b.tools[0].Forward = b.asPatch
		return agent.Parts{
			Tools: b.tools, Facts: b.facts, Status: b.status, Handle: b.handle, OnTurn: b.onTurn, BeforeStep: b.beforeStep,
			Close: func(string) { s.Close() },
		}
	}
}

type bash struct {
	agent *agent.Agent
	shell *shell.Shell
	tools []*tool.Tool
}

// asPatch takes a command that only applies a patch for a call of that tool. GPT models learnt to send them either way.
func (b *bash) asPatch(input json.RawMessage) (name string, arguments json.RawMessage) {
	const patchTool = "apply_patch"
	text, isPatch := patch.FromCommand(gjson.GetBytes(input, "command").Str, b.shell.Dir())
	if !isPatch || b.agent.Tool(patchTool) == nil {
		return "", nil
	}
	return patchTool, llm.JSON(map[string]string{"input": text})
}

func milliseconds(value string) time.Duration {
	n, _ := strconv.Atoi(value)
	return time.Duration(max(n, 0)) * time.Millisecond
}

const folderKey = "the working folder"

// facts names the working folder once it has changed. A summary may lose a cd,
// and a resumed conversation starts in the root again.
func (b *bash) facts(int) []conversation.Fact {
	dir := b.shell.Dir()
	told := slices.ContainsFunc(b.agent.Log.State().Facts, func(f conversation.Fact) bool { return f.Key == folderKey })
	if dir == b.agent.Workspace().Root && !told {
		return nil
	}
	return []conversation.Fact{{Key: folderKey, Text: "Commands run in " + dir + "."}}
}

func (b *bash) status(status *protocol.Status) {
	for _, job := range b.shell.Jobs() {
		if job.Running {
			status.Jobs++
			status.Running = append(status.Running, protocol.Option{Value: job.ID, Detail: job.Command})
		}
	}
}

// onTurn reads the user's profile while the model thinks, if a person is waiting. Any other run pays only once it runs a command.
func (b *bash) onTurn(context.Context, *agent.Turn) {
	if b.agent.Session.Abilities().Dialogs {
		b.shell.User.Loader.Start()
	}
}

func (b *bash) beforeStep(context.Context, *agent.Turn) error {
	if ended := b.shell.Finished(); len(ended) > 0 {
		b.agent.Window.Remind(strings.Join(ended, "\n"))
	}
	return nil
}

func (b *bash) handle(ctx context.Context, submission protocol.Submission) (handled bool, err error) {
	switch s := submission.(type) {
	case protocol.Prompt:
		return true, b.runTyped(ctx, s.Text)
	case protocol.Background:
		if !b.shell.Background() {
			return true, errors.New("no command is running")
		}
		return true, nil
	default:
		return false, nil
	}
}

// runTyped runs the user's own command line, which needs nobody's approval.
func (b *bash) runTyped(ctx context.Context, line string) error {
	a, bashTool := b.agent, b.tools[0]
	block := llm.Block{ID: llm.NewCallID(), Name: bashTool.Name, Input: llm.JSON(map[string]string{"command": line})}
	var lend shell.Lend
	if a.Session.Abilities().Dialogs {
		lend = b.lend
	}
	call, err := b.shell.PrepareTyped(line, lend)
	if err != nil {
		return err
	}
	a.Emit(agent.Started(block, bashTool))
	result, err := call.Run(ctx, tool.Grant{
		ID:       block.ID,
		Progress: func(tail string) { a.Emit(protocol.CallProgress{ID: block.ID, Tail: tail}) },
		Hidden:   func(string) bool { return false },
		Wrap:     func(argv []string, _ string) []string { return argv },
		Approved: true,
	})
	if err != nil {
		result = tool.Failure("%v", err)
	}
	a.Emit(agent.Ended(block.ID, result))
	a.Window.Sync()
	a.Window.Remind(fmt.Sprintf("The user ran this command:\n%s\nIts output:\n%s", line, result.Text))
	return nil
}

func (b *bash) lend(ctx context.Context, work func(keyboard, display *os.File) error) error {
	answer, err := b.agent.Session.Ask(ctx, protocol.Asked{Lend: work})
	if err == nil && !answer.Allow {
		return agent.ErrCancelled
	}
	return err
}
