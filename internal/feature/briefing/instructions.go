package briefing

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
	"lathe/internal/window/instructions"
)

const (
	fileKey   = "the instructions in "
	memoryKey = "your memory"
)

// guidance is one agent's instruction files and memory.
type guidance struct {
	agent  *agent.Agent
	set    instructions.Set
	memory atomic.Pointer[string]
}

// Instructions loads them, unless the run is bare, and gives /memory.
func Instructions(bare bool) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		g := &guidance{agent: a}
		g.set = instructions.Set{Config: a.Settings.Config, Hidden: a.Gate.HiddenThroughLinks, Mask: a.Gate.Mask, Warn: a.Session.WarnOnce}
		g.memory.Store(new(""))
		parts := agent.Parts{Commands: agent.Offer(agent.Command{
			Name: "memory", Hint: "[edit | allow FILE]", Description: "Show or edit instructions and memory", Replaceable: true, Run: g.memoryCommand,
		})}
		if bare {
			return parts
		}
		for _, fact := range a.Log.State().Facts {
			if path, ok := strings.CutPrefix(fact.Key, fileKey); ok {
				g.set.Resume(path)
			}
			if fact.Key == memoryKey { // an agent that starts from another's history keeps what that was told
				g.memory.Store(&fact.Text)
			}
		}
		parts.OnTurn, parts.AfterCall, parts.Facts = g.load, g.reach, g.facts
		return parts
	}
}

func (g *guidance) load(context.Context, *agent.Turn) {
	g.set.Load()
	if g.agent.IsMain() {
		g.memory.Store(new(instructions.Memory(g.agent.Settings.Config())))
	}
}

// reach loads what applies to the files that a call has touched.
func (g *guidance) reach(_ context.Context, _ *agent.Turn, effects []tool.Effect, _ *tool.Result) {
	for _, effect := range effects {
		if effect.Action == tool.Read || effect.Action == tool.Write {
			g.set.Reach(effect.Target)
		}
	}
}

// facts lets the instructions take a quarter of the window. The short ones are sent whole.
func (g *guidance) facts(window int) []conversation.Fact {
	facts := []conversation.Fact{{Key: memoryKey, Text: *g.memory.Load()}}
	files := g.set.Files()
	var sizes []int
	for _, file := range files {
		sizes = append(sizes, file.Tokens)
	}
	room := wording.FairShare(sizes, window/4)
	for _, file := range files {
		name := g.agent.Workspace().Rel(file.Path)
		text := file.Text
		if file.Tokens > room {
			head := textfile.Head(text, len(text)*room/file.Tokens)
			g.agent.Session.WarnOnce(fmt.Sprintf("%s is too long for this model's window: only its first %d of %d bytes are sent.", name, len(head), len(text)))
			text = fmt.Sprintf("%s\n[The last %d bytes of this file do not fit the window. Read it for the rest.]", head, len(text)-len(head))
		}
		facts = append(facts, conversation.Fact{Shared: true, Key: fileKey + file.Path, Text: fmt.Sprintf("Follow these instructions from %s (%s):\n%s", name, file.Scope, text)})
	}
	return facts
}
