// Package plan is plan mode's way in and out: /plan, and the tool that presents a plan for approval.
package plan

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

//go:embed plan.md
var description string

const (
	toolName = "ExitPlanMode"
	schema   = `{"type":"object","properties":{"plan":{"type":"string"}},"required":["plan"]}`
)

type arguments struct {
	Plan string `json:"plan"`
}

type planner struct {
	agent *agent.Agent
	// workModes are those on offer for an approved plan.
	workModes []protocol.Mode
}

// Feature is for the main agent. A user who asked at the start for more freedom than edits is offered that again.
func Feature(startMode protocol.Mode) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		if !a.IsMain() {
			return agent.Parts{}
		}
		p := planner{a, []protocol.Mode{protocol.ModeAcceptEdits, protocol.ModeDefault}}
		if startMode == protocol.ModeAuto || startMode == protocol.ModeBypass {
			p.workModes[0] = startMode
		}
		// Whether it is listed is settled now, so that a change of mode keeps the cache.
		listed := a.Session.Abilities().Approves || a.Gate.Mode() == protocol.ModePlan
		exit := tool.New(toolName, description, schema, p.prepare).With(tool.Traits{Label: "Plan", Listed: func() bool { return listed }})
		exit.Eager = true
		return agent.Parts{Tools: []*tool.Tool{exit}, Commands: agent.Offer(agent.Command{
			Name: "plan", Hint: "[task]", Description: "Explore and plan before changing anything", Redirects: true, Replaceable: true, Run: p.command,
		})}
	}
}

func (p planner) command(_ context.Context, task string) (agent.Response, error) {
	if err := p.agent.Session.SetMode(protocol.ModePlan); err != nil {
		return agent.Response{}, err
	}
	if task != "" {
		return agent.Response{Prompt: task}, nil
	}
	if plan := p.agent.Log.State().Plan; plan != "" {
		return agent.Response{Markdown: "Plan mode is on. The last approved plan:\n\n" + plan}, nil
	}
	return agent.Response{Markdown: "Plan mode is on: nothing changes until you approve a plan."}, nil
}

func (p planner) prepare(args arguments) (tool.Call, error) {
	if strings.TrimSpace(args.Plan) == "" {
		return tool.Call{}, errors.New("the plan is empty")
	}
	return tool.Call{
		Effects: []tool.Effect{{Action: tool.Session, Target: "plan"}},
		Run: func(ctx context.Context, grant tool.Grant) (tool.Result, error) {
			return p.present(ctx, grant.ID, args.Plan)
		},
	}, nil
}

func (p planner) present(ctx context.Context, callID, plan string) (tool.Result, error) {
	a := p.agent
	if a.Gate.Mode() != protocol.ModePlan {
		return tool.Failure("You are not in plan mode, so nothing needs approval. Go on with the work."), nil
	}
	answer, err := a.Session.Ask(ctx, protocol.Asked{Plan: &protocol.Plan{CallID: callID, Tool: toolName, Text: plan, Modes: p.workModes}})
	if errors.Is(err, agent.ErrNobodyToAsk) {
		return tool.Result{Text: "Nobody can approve a plan in this run. Change nothing, and give the whole plan as your final message.", Summary: "not approved"}, nil
	}
	if err != nil {
		return tool.Result{}, err
	}
	if answer.Stop {
		a.Turn().Stop(nil)
	}
	var edited string
	if answer.Plan != "" && answer.Plan != plan {
		plan = answer.Plan
		edited = "\n\nThe user edited the plan. This version replaces yours:\n\n" + plan
	}
	switch {
	case answer.Allow:
		err := p.adopt(plan, answer.Mode)
		return tool.Result{Text: "The user approved the plan, and plan mode is over. Carry it out now." + edited, Summary: "approved"}, err
	case answer.Message != "":
		text := "The plan is not approved. Revise it and present it again. The user says:\n" + answer.Message
		return tool.Result{Text: text + edited, Summary: "to revise: " + answer.Message}, nil
	default:
		return tool.Result{Text: "The user rejected the plan. Stay in plan mode, and wait to hear what they want." + edited, Summary: "rejected"}, nil
	}
}

// adopt leaves plan mode. A front end that offers no modes may have set one meanwhile.
func (p planner) adopt(plan string, mode protocol.Mode) error {
	mode = cmp.Or(mode, p.agent.Gate.Mode())
	if mode == protocol.ModePlan {
		mode = protocol.ModeDefault
	}
	if err := p.agent.Session.SetMode(mode); err != nil {
		return err
	}
	p.agent.Log.Append(conversation.Record{Plan: &plan})
	return nil
}
