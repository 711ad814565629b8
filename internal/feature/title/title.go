// Package title names a new conversation in the background. Without a name, lists show its opening.
package title

import (
	"context"
	_ "embed"
	"strings"
	"time"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
)

//go:embed title.md
var prompt string

// titleBytes is the length of a request that is a title already.
const titleBytes = 60

// Feature asks for a title as the first message goes to the model.
func Feature(a *agent.Agent) agent.Parts {
	if !a.IsMain() {
		return agent.Parts{}
	}
	var request string
	return agent.Parts{
		OnPrompt: func(_ context.Context, _ *agent.Turn, input *conversation.Input) error {
			if state := a.Log.State(); state.Title == "" && len(state.Said) == 0 {
				request = input.Shown()
			}
			return nil
		},
		BeforeStep: func(context.Context, *agent.Turn) error {
			if first := request; len(first) > titleBytes {
				a.Background(func(ctx context.Context) { entitle(ctx, a, first) })
			}
			request = ""
			return nil
		},
	}
}

func entitle(ctx context.Context, a *agent.Agent, request string) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	reply, err := a.Window.Aside(ctx, llm.ForTitle, prompt, textfile.Head(request, 2000), llm.Observer{})
	title, _, _ := strings.Cut(strings.TrimSpace(reply), "\n")
	title = strings.Trim(title, `"'*#. `)
	if err == nil && title != "" && a.Log.State().Title == "" {
		a.Log.Append(conversation.Record{Title: textfile.Head(title, 2*titleBytes)})
		a.Session.StatusChanged()
	}
}
