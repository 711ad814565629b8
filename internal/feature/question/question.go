// Package question lets the model put questions to the user.
package question

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

//go:embed question.md
var description string

const (
	toolName = "AskUserQuestion"
	schema   = `{"type":"object","properties":{"questions":{"type":"array","items":{"type":"object","properties":{
	"question":{"type":"string"},"header":{"type":"string"},"multiSelect":{"type":"boolean"},
	"options":{"type":"array","items":{"type":"object","properties":{"label":{"type":"string"},"description":{"type":"string"}}}}},
	"required":["question","options"]}}},"required":["questions"]}`

	mostQuestions = 4
	mostOptions   = 8
)

type arguments struct {
	Questions []protocol.Question `json:"questions"`
	// Answers is a parameter of Claude Code's tool. It is never read, so the model cannot supply its own.
	Answers map[string]any `json:"answers"`
}

// Feature gives the main agent the tool.
func Feature(a *agent.Agent) agent.Parts {
	if !a.IsMain() {
		return agent.Parts{}
	}
	ask := tool.New(toolName, description, schema, func(args arguments) (tool.Call, error) {
		if err := check(args.Questions); err != nil {
			return tool.Call{}, err
		}
		return tool.Call{
			Title:   args.Questions[0].Question,
			Effects: []tool.Effect{{Action: tool.Session, Target: "question"}},
			Run: func(ctx context.Context, grant tool.Grant) (tool.Result, error) {
				return inquire(ctx, a, &protocol.Questions{CallID: grant.ID, Tool: toolName, List: args.Questions})
			},
		}, nil
	})
	listed := func() bool { return a.Session.Abilities().Approves }
	return agent.Parts{Tools: []*tool.Tool{ask.With(tool.Traits{Label: "Question", Optional: true, Listed: listed})}}
}

func check(questions []protocol.Question) error {
	if len(questions) == 0 || len(questions) > mostQuestions {
		return fmt.Errorf("give 1 to %d questions", mostQuestions)
	}
	asked := map[string]bool{}
	for i, q := range questions {
		text := strings.TrimSpace(q.Question)
		if text == "" || asked[text] || len(q.Options) < 2 || len(q.Options) > mostOptions {
			return fmt.Errorf("question %d needs a text of its own and 2 to 4 options", i+1)
		}
		asked[text] = true
		for _, option := range q.Options {
			if strings.TrimSpace(option.Label) == "" {
				return fmt.Errorf("every option of question %d needs a label", i+1)
			}
		}
	}
	return nil
}

func inquire(ctx context.Context, a *agent.Agent, questions *protocol.Questions) (tool.Result, error) {
	if !a.Session.Abilities().Approves || a.Gate.Mode() == protocol.ModeDontAsk {
		return tool.Failure("Nobody can answer in this run. Decide by yourself, and say what you assumed."), nil
	}
	answer, err := a.Session.Ask(ctx, protocol.Asked{Questions: questions})
	switch {
	case err != nil:
		return tool.Result{}, err
	case answer.Stop:
		a.Turn().Stop(nil)
	case !answer.Allow:
		return tool.Result{}, errors.New(strings.TrimSpace("The user declined to answer. " + answer.Message))
	}
	var lines, given []string
	for _, q := range questions.List {
		reply := answer.Answers[q.Question]
		if reply != "" {
			given = append(given, reply)
		}
		lines = append(lines, q.Question+"\n"+cmp.Or(reply, "(The user chose not to answer.)"))
	}
	return tool.Result{Text: strings.Join(lines, "\n\n"), Summary: cmp.Or(strings.Join(given, "; "), "not answered")}, nil
}
