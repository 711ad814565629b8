package guard

import (
	"context"
	"fmt"
	"strings"

	"lathe/internal/guard/checkpoint"
	"lathe/internal/guard/rule"
	"lathe/internal/tool"
)

// Run takes a call through the gate: hooks, rules and mode, the user's answer,
// the checkpoint, the call itself and the masking of its result. It also gives
// the effects of a call that was admitted, which a hook or the user may have changed.
func (g *Gate) Run(ctx context.Context, req Request) (result tool.Result, admitted []tool.Effect) {
	if req.Workspace == nil {
		req.Workspace = g.workspace()
	}
	v, err := g.weigh(ctx, req)
	if err != nil {
		return tool.Failure("%s", g.Mask(err.Error())), nil
	}
	var advice Advice
	if req.Hooks != nil {
		advice = req.Hooks.BeforeCall(ctx, req)
		v, err = g.heed(ctx, v, advice)
	}
	if err == nil && v.behavior == rule.Ask {
		v, err = g.ask(ctx, v)
	}
	blocked := err == nil && v.behavior == rule.Deny && v.by == byHook // such a hook may have ended the turn too
	switch {
	case ctx.Err() != nil && !blocked:
		result = tool.Failure("The call was interrupted before it ran.")
	case err != nil:
		result = tool.Failure("%s", g.Mask(err.Error()))
	case v.behavior == rule.Deny:
		g.audit(v)
		result = tool.Failure("Permission denied: %s. Nothing was run.%s", strings.TrimRight(g.Mask(v.reason), ". \n"), v.remedy)
		result.Summary = "denied"
	default:
		g.audit(v)
		result, admitted = g.execute(ctx, v), v.call.Effects
	}
	if advice.Context != "" {
		result.Text += "\n\n" + g.Mask(advice.Context)
	}
	return result, admitted
}

func (g *Gate) audit(v *verdict) {
	if v.req.Audit != nil {
		reason := v.reason
		if v.by == byHook || v.by == byUser { // the other reasons are in lathe's words and the model's
			reason = g.Mask(reason)
		}
		v.req.Audit(Decision{
			Tool: v.req.Tool.Name, CallID: v.req.ID, Allowed: v.behavior == rule.Allow, By: v.by, Reason: reason,
			Mode: v.mode, Sandboxed: v.behavior == rule.Allow && (v.confinement != free || v.boxed),
		})
	}
}

// heed applies a hook's advice.
func (g *Gate) heed(ctx context.Context, v *verdict, advice Advice) (_ *verdict, err error) {
	if advice.Input != nil && advice.Behavior != rule.Deny {
		req := v.req
		req.Input = advice.Input
		if v, err = g.weigh(ctx, req); err != nil {
			return nil, err
		}
	}
	because := strings.TrimSuffix(": "+advice.Reason, ": ")
	switch advice.Behavior {
	case rule.Deny:
		v.deny(byHook, "a hook blocked it%s", because)
	case rule.Ask:
		v.insist(byHook, "a hook asks for your approval%s", because)
	case rule.Allow:
		if v.behavior == rule.Ask && !v.firm {
			v.approve(byHook, "a hook allowed it"+because)
		}
	}
	return v, nil
}

// execute runs a call that has been admitted.
func (g *Gate) execute(ctx context.Context, v *verdict) tool.Result {
	learned := g.learnDuring(v)
	defer learned()
	grant := tool.Grant{ID: v.req.ID, Hidden: v.hidden(), Progress: func(string) {}}
	if v.req.Progress != nil {
		grant.Progress = func(tail string) { v.req.Progress(g.Mask(tail)) }
	}
	wrap, cleanUp, err := v.confine(ctx)
	if err != nil {
		return tool.Failure("The sandbox could not be set up, so nothing was run: %v", err)
	}
	grant.Wrap = wrap
	end := func() {}
	if scope, writes := v.scope(); writes {
		if end, err = g.begin(ctx, v.req.Turn, scope); err != nil && ctx.Err() == nil {
			// Running unasked rests on undo. What the user approved does not.
			if v.confinement == project {
				return tool.Failure("No checkpoint could be taken, so nothing was run: %v. Set dangerouslyDisableSandbox to ask the user.", err)
			}
			g.notice("No checkpoint could be taken, so undo will not cover this: %v", err)
		}
	}
	if ctx.Err() != nil {
		end()
		return tool.Failure("The call was interrupted before it ran.")
	}
	if v.req.Started != nil {
		v.req.Started()
	}
	result, err := v.call.Run(ctx, grant)
	notes := cleanUp()
	end()
	if err != nil {
		result = tool.Failure("%v", err)
	}
	learned()
	result.Text = tool.WithNotes(result.Text, append(notes, v.hints(result)...)...)
	result = g.maskResult(v, result)
	if v.req.Hooks != nil {
		advice := v.req.Hooks.AfterCall(ctx, v.req, result)
		if advice.Output != nil {
			if result.Text, result.Media = g.Mask(*advice.Output), nil; result.Withheld != nil {
				result.Withheld()
			}
		}
		if more := strings.TrimSpace(advice.Reason + "\n" + advice.Context); more != "" {
			result.Text = fmt.Sprintf("%s\n\n%s", result.Text, g.Mask(more))
		}
	}
	return result
}

// scope is what the call's checkpoint must cover, if it needs one.
func (v *verdict) scope() (scope checkpoint.Scope, writes bool) {
	if scope = (checkpoint.Scope{Tree: v.roams, Paths: v.touches, Lingering: v.lingering}); v.roams && v.req.Workspace.Copy == "" {
		scope.Paths = append(scope.Paths, v.sights().gits...)
	}
	return scope, v.req.Workspace.Copy == "" && (scope.Tree || len(scope.Paths) > 0)
}
