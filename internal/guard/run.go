package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/confine"
	"lathe/internal/guard/rule"
	"lathe/internal/guard/survey"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

// Run takes a call through the gate: hooks, rules and mode, the user's answer,
// the checkpoint, the call itself and the masking of its result. It also gives
// the effects of a call that was admitted, which a hook or the user may have changed.
func (g *Gate) Run(ctx context.Context, req Request) (result tool.Result, admitted []tool.Effect) {
	if req.Workspace == nil {
		req.Workspace = g.workspace()
	}
	g.confiner.Resume(req.Origin.Conversation)
	v, err := g.evaluate(ctx, req)
	if err != nil {
		return tool.Failure("%s", g.Mask(err.Error())), nil
	}
	var advice Advice
	if req.Hooks != nil {
		advice = req.Hooks.BeforeCall(ctx, req)
		v, err = g.applyAdvice(ctx, v, advice)
	}
	if err == nil && v.behavior == rule.Ask {
		v, err = g.ask(ctx, v)
	}
	var held *confine.Confinement
	if err == nil && v.behavior == rule.Allow {
		v, held, err = g.confine(ctx, v)
	}
	blocked := err == nil && v.behavior == rule.Deny && v.by == byHook // such a hook may have ended the turn too
	switch {
	case ctx.Err() != nil && !blocked:
		result = tool.Failure("The call was interrupted before it ran.")
		if held != nil {
			held.Finish(ctx, result)
		}
	case err != nil:
		result = tool.Failure("%s", g.Mask(err.Error()))
	case v.behavior == rule.Deny:
		g.audit(v)
		result = tool.Failure("Permission denied: %s. Nothing was run.%s", strings.TrimRight(g.Mask(v.reason), ". \n"), v.remedy)
		result.Summary = "denied"
	default:
		g.audit(v)
		result = g.execute(ctx, v, held)
		admitted = v.call.Effects
	}
	if advice.Context != "" {
		result.Text += "\n\n" + g.Mask(advice.Context)
	}
	return result, admitted
}

// evaluate prepares a call and decides it.
func (g *Gate) evaluate(ctx context.Context, req Request) (*verdict, error) {
	call, err := req.Tool.Prepare(req.Input)
	if err != nil {
		return nil, err
	}
	v := decide(ctx, g, g.current().granting(req.Grants), g.Mode(), req, call)
	if v.line != nil && v.mode == protocol.ModeAuto && v.policy.noAutoShell == "" {
		g.checkAuto(v.policy)
	}
	if v.line != nil && len(v.policy.sandboxRules.Unreadable()) > 0 && v.confinement != confine.Free && v.scan().partial {
		g.notice("A deny rule covers over %d folders. The sandbox hides only the matches in the shallowest of them.", survey.MaxFolders)
	}
	for _, path := range v.opened {
		g.secrets.Watch(path)
		g.secrets.Open(path)
	}
	g.refuseMasks(v)
	return v, nil
}

// confine sets up what an allowed call runs in. One that undo could not cover needs the user's word after all.
func (g *Gate) confine(ctx context.Context, v *verdict) (*verdict, *confine.Confinement, error) {
	if v.alwaysSandboxed {
		if err := g.canConfine(v.policy); err != nil {
			return v, nil, fmt.Errorf("nothing was run: this run's settings ask for the sandbox, and there is none: %w", err)
		}
	}
	held, err := g.confiner.Begin(ctx, g.order(v))
	if errors.Is(err, confine.ErrNoCheckpoint) {
		v.ask("", "undo could not take it back, since %v", err)
		v.flags = append(v.flags, "--allowedTools "+v.req.Tool.Name)
		if v, err = g.ask(ctx, v); err != nil || v.behavior != rule.Allow {
			return v, nil, err
		}
		held, err = g.confiner.Begin(ctx, g.order(v))
	}
	if err != nil {
		err = fmt.Errorf("nothing was run: %w", err)
	}
	return v, held, err
}

func (g *Gate) audit(v *verdict) {
	if v.req.Audit != nil {
		reason := v.reason
		if v.by == byHook || v.by == byUser { // the other reasons are in lathe's words and the model's
			reason = g.Mask(reason)
		}
		v.req.Audit(Decision{
			Tool: v.req.Tool.Name, CallID: v.req.ID, Allowed: v.behavior == rule.Allow, By: v.by, Reason: reason,
			Mode: v.mode, Sandboxed: v.behavior == rule.Allow && v.line != nil && v.level() != confine.Free,
		})
	}
}

// applyAdvice lets a hook allow, deny or ask about the call.
func (g *Gate) applyAdvice(ctx context.Context, v *verdict, advice Advice) (_ *verdict, err error) {
	if advice.Input != nil && advice.Behavior != rule.Deny {
		req := v.req
		req.Input = advice.Input
		if v, err = g.evaluate(ctx, req); err != nil {
			return nil, fmt.Errorf("a hook replaced all the arguments with its updatedInput: %w", err)
		}
	}
	because := strings.TrimSuffix(": "+advice.Reason, ": ")
	switch advice.Behavior {
	case rule.Deny:
		v.deny(byHook, "a hook blocked it%s", because)
	case rule.Ask:
		v.mustAsk(byHook, "a hook asks for your approval%s", because)
	case rule.Allow:
		if v.behavior == rule.Ask && !v.userMustAnswer {
			v.approve(byHook, "a hook allowed it"+because)
		}
	}
	return v, nil
}

// execute runs a call that has been admitted.
func (g *Gate) execute(ctx context.Context, v *verdict, held *confine.Confinement) tool.Result {
	learned := g.learnDuring(v)
	grant := tool.Grant{ID: v.req.ID, Hidden: g.hiddenFrom(v), Progress: func(string) {}, Wrap: held.Wrap, Withhold: held.Withhold, Variables: held.Variables}
	grant.Sandboxed = v.line != nil && v.level() != confine.Free
	grant.TakesTerminal = held.TakesTerminal
	grant.Approved = !grant.Sandboxed && !v.unasked()
	if v.req.Progress != nil {
		grant.Progress = func(tail string) { v.req.Progress(g.Mask(tail)) }
	}
	if v.req.Started != nil {
		v.req.Started()
	}
	result, err := v.call.Run(ctx, grant)
	if err != nil {
		result = tool.Failure("%v", err)
	}
	notes := append(held.Finish(ctx, result), v.killHint(result)...)
	result.Touched = held.Touched()
	learned()
	result.Text = tool.WithNotes(result.Text, notes...)
	result = g.maskResult(v, result)
	if v.req.Hooks != nil {
		advice := v.req.Hooks.AfterCall(ctx, v.req, result)
		if advice.Output != nil {
			result.Text = g.Mask(*advice.Output)
			result.Media = nil
			if result.Withheld != nil {
				result.Withheld()
			}
		}
		if more := strings.TrimSpace(advice.Reason + "\n" + advice.Context); more != "" {
			result.Text = fmt.Sprintf("%s\n\n%s", result.Text, g.Mask(more))
		}
	}
	return result
}

func (v *verdict) killHint(result tool.Result) []string {
	kills := func(c *cmdline.Command) bool { return strings.HasSuffix(strings.TrimSuffix(c.Name(), "all"), "kill") }
	if result.IsError && v.confinement != confine.Free && slices.ContainsFunc(v.line.Commands, kills) {
		return []string{"A sandboxed command cannot see other commands' processes. Stop one with KillBash."}
	}
	return nil
}
