package hooks

import (
	"cmp"
	"context"
	_ "embed"
	"errors"

	"lathe/internal/extend/hook"
	"lathe/internal/extend/skill"
	"lathe/internal/llm"
)

//go:embed judge.md
var judgePrompt string

const (
	forJudge llm.Purpose = "judge"
	// mostJudgeSteps bounds the replies of an agent that decides a hook.
	mostJudgeSteps = 50
)

// ask puts a hook's question to a model: once, or as an agent that may look at the project first.
func (x *agentHooks) ask(ctx context.Context, h *hook.Hook, question string) (string, error) {
	t := x.agent.Turn()
	choice := x.agent.Session.Choice()
	if choice.Err != nil || t == nil {
		return "", cmp.Or(choice.Err, errors.New("no turn is running"))
	}
	question = t.Gate.Mask(question)
	if h.Type == "agent" {
		return x.Consult(ctx, t, question, &skill.Agent{
			Name: h.Event + " hook", Prompt: judgePrompt, Model: h.Model, MaxTurns: mostJudgeSteps, Tools: []string{"Read", "Grep", "Glob", "Bash"}, Mode: "plan",
		})
	}
	client := t.Models.For(llm.ForTitle, choice.Client) // the small model, where there is one
	if h.Model != "" {
		var err error
		if client, err = t.Models.Beside(ctx, choice.Client, h.Model); err != nil {
			return "", err
		}
	}
	return t.Window.AsideTo(ctx, client, forJudge, judgePrompt, question)
}
