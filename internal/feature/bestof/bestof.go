// Package bestof makes several tries at a request, each in a private copy of the project, and keeps the best.
//
// The tries run before the main agent's first step. It is then told what was merged, and goes on as in
// any turn. So the goal is tested once more in the real project, and the turn ends as others do.
package bestof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"lathe/internal/agent"
	"lathe/internal/conversation"
)

// mostTries bounds the copies and the bill.
const mostTries = 8

// Parse reads a number of tries, or a list with a model for each. It gives each try's model, where "" is the user's.
func Parse(text string) (models []string, err error) {
	models = strings.Split(text, ",")
	if n, err := strconv.Atoi(text); err == nil {
		models = make([]string, min(max(n, 0), mostTries+1))
	} else if slices.Contains(models, "") {
		models = nil
	}
	if len(models) < 2 || len(models) > mostTries {
		return nil, fmt.Errorf("give a number from 2 to %d, or that many models with commas between them, not %q", mostTries, text)
	}
	return models, nil
}

// Feature makes tries on these models, if there are any, at the session's first message.
func Feature(models []string) agent.Feature {
	var flagTaken atomic.Bool
	running := new(sync.Map)
	return func(a *agent.Agent) agent.Parts {
		if found, isTry := running.Load(a.Log); isTry {
			return found.(*try).parts()
		}
		if !a.IsMain() {
			return agent.Parts{}
		}
		c := &contest{agent: a, running: running}
		return agent.Parts{
			Commands: agent.Offer(agent.Command{
				Name: "best-of", Hint: hint, Description: "Make several tries at a request, and keep the best", Redirects: true, Replaceable: true, Run: c.command,
			}),
			OnPrompt: func(_ context.Context, t *agent.Turn, input *conversation.Input) error {
				wanted := agent.StateOf[request](t)
				if wanted.models == nil && models != nil && !flagTaken.Swap(true) {
					wanted.models = models
				}
				wanted.text = input.Text
				return nil
			},
			BeforeStep: c.beforeStep,
			Close:      func(string) { c.discard() },
		}
	}
}

const hint = "N REQUEST | show N | take N"

// request is a turn's wish for tries, until they are made.
type request struct {
	models []string
	text   string
}

// contest holds a conversation's latest tries. Only its turns and Close use it.
type contest struct {
	agent *agent.Agent
	// running holds each *try that is at work, by its log.
	running *sync.Map
	tries   []*try
	// kept is the one that was merged.
	kept *try
}

func (c *contest) discard() {
	for _, try := range c.tries {
		if try.copy != nil {
			try.copy.Remove()
		}
	}
	c.tries, c.kept = nil, nil
}

func (c *contest) command(ctx context.Context, args string) (agent.Response, error) {
	first := strings.Fields(args + " ?")[0]
	rest := strings.TrimSpace(strings.TrimPrefix(args, first))
	if rest == "" {
		return agent.Response{}, errors.New("usage: /best-of " + hint)
	}
	if first != "show" && first != "take" {
		models, err := Parse(first)
		if err != nil {
			return agent.Response{}, err
		}
		agent.StateOf[request](c.agent.Turn()).models = models
		return agent.Response{Prompt: rest}, nil
	}
	number, _ := strconv.Atoi(rest)
	if number < 1 || number > len(c.tries) {
		return agent.Response{}, fmt.Errorf("there is no try %s; tries are kept until the next /best-of, or until lathe exits", rest)
	}
	try := c.tries[number-1]
	if first == "show" {
		return agent.Response{Markdown: try.String() + "\n\n" + try.report, Changes: try.shown()}, nil
	}
	return c.take(ctx, c.agent.Turn(), try)
}
