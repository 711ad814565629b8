// Package goal keeps the main agent at work until a check passes: --until and /goal.
// The goal is in the log, so it outlasts a summary and a restart.
package goal

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/usershell"
	"lathe/internal/sys/wording"
	"lathe/internal/tamper"
	"lathe/internal/window"
)

//go:embed goal.md
var rules string

// Options are the flags, and a way to run commands.
type Options struct {
	// Until, if set, is the check that becomes the goal with the first message.
	Until string
	// AcceptChanges counts a pass as a success even if existing tests were changed.
	AcceptChanges bool
	Supervisor    *proc.Supervisor
	// Env gives more variables for the check.
	Env func() []string
	// User has the aliases and exports of the main agent's shell.
	User *usershell.State
}

// keeper holds one conversation to its goal.
type keeper struct {
	Options
	agent *agent.Agent
	// flagTaken is shared by a session's conversations, since Until is for the first alone.
	flagTaken *atomic.Bool
	// exports is User as it was when the goal was set. A variable that the model exports later could turn the tests off.
	exports *atomic.Pointer[usershell.State]
}

// Feature must come after any other that can send the model back to work, so that nothing changes after the check.
func Feature(o Options) agent.Feature {
	flagTaken := new(atomic.Bool)
	exports := new(atomic.Pointer[usershell.State])
	exports.Store(o.User.Fork())
	return func(a *agent.Agent) agent.Parts {
		k := &keeper{Options: o, agent: a, flagTaken: flagTaken, exports: exports}
		if !a.IsMain() { // it has a goal only if its log began as a branch of the main agent's
			return agent.Parts{Facts: k.facts, AfterCall: countCall, BeforeStop: k.beforeStop}
		}
		return agent.Parts{
			Commands: agent.Offer(agent.Command{
				Name: "goal", Hint: "[!COMMAND | WORDS | accept | clear]", Description: "Work until a command passes, or until a goal in words is met",
				Redirects: true, Replaceable: true, Run: k.command,
			}),
			Facts: k.facts, OnBegin: k.onBegin, OnPrompt: k.onPrompt, AfterCall: countCall, BeforeStop: k.beforeStop, AfterTurn: k.afterTurn, Close: k.close,
		}
	}
}

func (k *keeper) goal() conversation.Goal { return k.agent.Log.State().Goal }

func (k *keeper) set(goal conversation.Goal) { k.agent.Log.Append(conversation.Record{Goal: &goal}) }

// describe completes "The goal is".
func describe(goal conversation.Goal) string {
	if goal.Command != "" {
		return "that " + wording.Code(goal.Command) + " passes"
	}
	return "this: " + strings.TrimRight(goal.Words, ".")
}

func (k *keeper) facts(int) []conversation.Fact {
	goal := k.goal()
	if !goal.IsSet() {
		return nil
	}
	return []conversation.Fact{{Key: "the goal", Text: "The user's goal is " + describe(goal) + ".\n" + strings.TrimSpace(rules)}}
}

func (k *keeper) onBegin(_ context.Context, why agent.Beginning) {
	if goal := k.goal(); why == agent.Resumed && goal.IsSet() && k.Until == "" {
		k.agent.Emit(protocol.Notice{Text: "The goal is still " + describe(goal) + ". `/goal clear` drops it."})
	}
}

func (k *keeper) onPrompt(ctx context.Context, t *agent.Turn, input *conversation.Input) error {
	if k.Until == "" || k.flagTaken.Load() {
		return nil
	}
	first, err := k.start(ctx, t, conversation.Goal{Command: k.Until})
	if err != nil {
		return err
	}
	input.Attached = append(input.Attached, first.briefing())
	return nil
}

// afterTurn keeps a script from taking exit 0 for a pass, when its prompt was a command that never reached the model.
func (k *keeper) afterTurn(t *agent.Turn, ended *protocol.TurnEnded) {
	if k.Until != "" && !k.flagTaken.Load() && ended.Outcome == protocol.Done && !t.Session.Abilities().Approves {
		ended.Outcome = protocol.Failed
		ended.Text = ""
		ended.Error = "--until was not checked, since the prompt gave the model nothing to do"
	}
}

// close removes the baseline of a conversation that has no message, and so is not kept.
func (k *keeper) close(string) {
	if k.goal().IsSet() && len(k.agent.Log.State().Messages) == 0 {
		_ = os.Remove(k.goal().Baseline)
		_ = os.Remove(k.agent.Log.Folder())
	}
}

// start runs the check for the first time, records the tests as they are, and sets the goal.
func (k *keeper) start(ctx context.Context, t *agent.Turn, goal conversation.Goal) (first verdict, err error) {
	k.exports.Store(k.User.Fork())
	project := projectOf(t, goal)
	baseline, err := project.Snapshot(ctx)
	if err != nil {
		return first, err
	}
	if goal.Command != "" {
		if first, err = k.run(ctx, t, goal.Command); err != nil {
			return first, err
		}
		beforeRun := baseline
		if baseline, err = project.Snapshot(ctx); err != nil {
			return first, err
		}
		baseline.ForgetOutput(beforeRun)
	}
	k.flagTaken.Store(true)
	agent.StateOf[tries](t).calls.Store(0) // that run was none of the model's
	// A script that repeats its command line with --continue must not make changed tests the new baseline.
	if standing := k.goal(); standing.Command == goal.Command && standing.Words == goal.Words {
		return first, nil
	}
	goal.Baseline = filepath.Join(t.Log.Folder(), "tests-"+rand.Text()+".json")
	goal.Tests = first.tests
	if err := baseline.Save(goal.Baseline); err != nil {
		return first, fmt.Errorf("record the tests as they are: %w", err)
	}
	k.set(goal)
	return first, nil
}

func projectOf(t *agent.Turn, goal conversation.Goal) tamper.Project {
	ws := t.Workspace()
	return tamper.Project{
		Root: ws.Root, Disk: ws.Disk, Command: goal.Command, Mask: t.Gate.Mask,
		Hidden: func(name string) bool { return t.Gate.HiddenThroughLinks(ws.Abs(name)) },
	}
}

// briefing tells the model of the first run.
func (v verdict) briefing() llm.Block {
	if v.met {
		return llm.Text(window.Reminder("lathe has just run the check, and it passes. It must still pass when you finish."))
	}
	return llm.Text(window.Reminder("lathe has just run the check, and it fails:\n" + v.report))
}

func (k *keeper) command(ctx context.Context, args string) (agent.Response, error) {
	standing := k.goal()
	switch {
	case args == "" && standing.IsSet():
		return agent.Response{Markdown: "The goal is " + describe(standing) + "."}, nil
	case args == "" || (args == "clear" || args == "accept") && !standing.IsSet():
		return agent.Response{Markdown: "There is no goal. `/goal !COMMAND` sets a command that must pass, and `/goal WORDS` a goal in words."}, nil
	case args == "clear":
		k.set(conversation.Goal{})
		return agent.Response{Markdown: "The goal is dropped."}, nil
	case args == "accept":
		return k.accept(ctx, k.agent.Turn(), standing)
	}
	line, isCommand := strings.CutPrefix(args, "!")
	if !isCommand {
		_, err := k.start(ctx, k.agent.Turn(), conversation.Goal{Words: args})
		return agent.Response{Prompt: args}, err
	}
	line = strings.TrimSpace(line)
	if line == "" {
		return agent.Response{}, errors.New("usage: /goal !COMMAND")
	}
	first, err := k.start(ctx, k.agent.Turn(), conversation.Goal{Command: line})
	if err != nil {
		return agent.Response{}, err
	}
	if first.met && standing.Command != line { // otherwise the tests may have been changed since it was set
		return agent.Response{Markdown: wording.Code(line) + " passes already. It will be run again after your next request."}, nil
	}
	return agent.Response{Prompt: "Make " + wording.Code(line) + " pass.", Attached: []llm.Block{first.briefing()}}, nil
}

// accept takes the tests as they now are for the baseline. The goal ends if its check passes with them.
func (k *keeper) accept(ctx context.Context, t *agent.Turn, standing conversation.Goal) (agent.Response, error) {
	k.set(conversation.Goal{})
	first, err := k.start(ctx, t, standing)
	switch {
	case err != nil:
		k.set(standing)
		return agent.Response{}, err
	case first.met:
		k.set(conversation.Goal{})
		return agent.Response{Markdown: "The tests are accepted as they are, and the goal is met."}, nil
	default:
		return agent.Response{Markdown: "The tests are accepted as they are. The goal is still " + describe(standing) + "."}, nil
	}
}
