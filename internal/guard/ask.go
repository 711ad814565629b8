package guard

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lathe/internal/config"
	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
)

// ask settles a verdict that needs the user, or someone in the user's place.
func (g *Gate) ask(ctx context.Context, v *verdict) (_ *verdict, err error) {
	if v.req.Hooks != nil && v.mode != protocol.ModeDontAsk {
		advice := v.req.Hooks.OnPermission(ctx, v.req)
		if v, err = g.applyAdvice(ctx, v, advice); err != nil || v.behavior != rule.Ask {
			return v, err
		}
	}
	if g.options.Ask == nil || v.mode == protocol.ModeDontAsk {
		v.refuseUnasked()
		return v, nil
	}
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// The answer to an earlier prompt may have settled this one too.
	if v.by != byHook && (g.policy.Load() != v.policy || g.Mode() != v.mode || len(v.opens) > 0) {
		if v, err = g.evaluate(ctx, v.req); err != nil || v.behavior != rule.Ask {
			return v, err
		}
	}
	permission, err := v.permission()
	if err != nil {
		return nil, err
	}
	permission.OffersAuto = v.offersAuto && !v.userMustAnswer && v.warning == "" && g.options.SetMode != nil && !g.offeredAuto.Swap(true)
	if v.req.Hooks != nil {
		v.req.Hooks.OnAsk(v.req)
	}
	answer, err := g.options.Ask(ctx, permission)
	if err != nil {
		v.deny(byGuard, "it needs approval, and asking for it failed: %v", err)
		return v, nil
	}
	if !answer.Allow {
		v.deny(byUser, "the user said no%s", strings.TrimSuffix(": "+answer.Message, ": "))
		if answer.Message == "" {
			v.remedy = " Do not reach for the same effect another way; ask what they want instead."
		}
		return v, nil
	}
	if answer.Auto && permission.OffersAuto {
		g.chooseAuto()
	}
	return g.approve(ctx, v, permission, answer)
}

// chooseAuto switches to auto mode, and has the project start in it from now on.
func (g *Gate) chooseAuto() {
	if err := errors.Join(g.options.SetMode(protocol.ModeAuto), config.SaveMode(g.dirs.SavedSettings(), string(protocol.ModeAuto))); err != nil {
		g.options.Notice("Auto mode could not be remembered: " + err.Error())
	}
}

func (g *Gate) approve(ctx context.Context, v *verdict, permission protocol.Permission, answer protocol.Verdict) (_ *verdict, err error) {
	// Arguments, rules and files may all have changed while the user thought.
	req, opens, loads := v.req, v.opens, v.loads
	if answer.Input != nil {
		req.Input = answer.Input
	}
	if v, err = g.evaluate(ctx, req); err != nil || v.behavior == rule.Deny {
		return v, err
	}
	reason := "the user said yes"
	if answer.Always && len(permission.Rules) > 0 {
		reason += ", and saved " + strings.Join(permission.Rules, ", ")
		g.saveAllowed(permission.Rules)
	}
	for _, path := range opens {
		g.secrets.Watch(path)
		g.secrets.Open(path)
	}
	for _, path := range loads {
		g.loadable.Store(path, true)
	}
	v.approve(byUser, reason)
	return v, nil
}

func (g *Gate) saveAllowed(rules []string) {
	if err := g.SaveRules(string(rule.Allow), rules); err != nil {
		g.options.Notice("The rule holds for this session only: " + err.Error())
	}
}

// refuseUnasked turns a question that nobody can answer into a denial that says how to allow the call.
func (v *verdict) refuseUnasked() {
	v.behavior = rule.Deny
	if v.warning != "" && !strings.Contains(v.reason, v.warning) {
		v.reason += ". " + v.warning
	}
	v.remedy = " This run cannot ask for approval, so do what you can without it and say what was denied."
	var ways []string
	if rules := v.savable(); len(rules) > 0 {
		ways = append(ways, "--allowedTools '"+strings.ReplaceAll(strings.Join(rules, ","), "'", `'\''`)+"'")
	}
	ways = append(ways, v.flags...)
	if len(ways) > 0 && !v.requiredByUser {
		v.reason = strings.TrimRight(v.reason, ".") + ". The user can allow it with " + strings.Join(slices.Compact(ways), " or ")
	}
}

func (v *verdict) permission() (protocol.Permission, error) {
	p := protocol.Permission{
		CallID: v.req.ID, Tool: v.req.Tool.Name, Input: v.req.Input, Title: v.call.Title,
		Reason: v.reason, Warning: v.warning, Rules: v.savable(),
	}
	if v.line != nil {
		p.Title = v.line.Text
	}
	if v.call.Preview == nil {
		return p, nil
	}
	var err error
	p.Changes, err = v.call.Preview()
	return p, err
}
