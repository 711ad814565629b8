package subagents

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
	tasks "lathe/internal/task"
)

var errStopped = errors.New("the user stopped it")

// list puts a sub-agent among the user's tasks. The context ends if they stop it.
func (team *Team) list(ctx context.Context, child *agent.Agent, job task) (_ context.Context, ended func(summary string)) {
	ctx, cancel := context.WithCancelCause(ctx)
	var mu sync.Mutex
	state, output := tasks.Running, func() string { return recentWork(child) }
	team.Tasks.Add(tasks.Task{
		ID: fmt.Sprint("agent_", team.lastID.Add(1)), Title: job.title(), Stop: func() { cancel(errStopped) },
		State: func() string {
			mu.Lock()
			defer mu.Unlock()
			return state
		},
		Output: func() string {
			mu.Lock()
			defer mu.Unlock()
			return output()
		},
	})
	return ctx, func(summary string) {
		cancel(nil)
		last := recentWork(child) // so that the list does not keep the whole agent in memory
		mu.Lock()
		defer mu.Unlock()
		state, output = "ended after "+summary, func() string { return last }
	}
}

// recentWork is what an agent has lately said and called.
func recentWork(child *agent.Agent) string {
	const messages, callBytes, allBytes = 40, 160, 8000
	var text strings.Builder
	all := child.Log.State().Messages
	for _, message := range all[max(len(all)-messages, 0):] {
		for _, block := range message.Blocks {
			switch {
			case message.Role != llm.Assistant:
			case block.Input != nil:
				fmt.Fprintln(&text, block.Name, textfile.Head(string(block.Input), callBytes))
			default:
				fmt.Fprintln(&text, llm.TextOf([]llm.Block{block}))
			}
		}
	}
	return textfile.Tail(text.String(), allBytes)
}
