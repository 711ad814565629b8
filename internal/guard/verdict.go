package guard

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/confine"
	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

// Who decides.
const (
	byRule  = "rule"
	byMode  = "mode"
	byHook  = "hook"
	byUser  = "user"
	byGuard = "guard"
)

// verdict is the decision on one call. It starts as Allow, and each effect can
// only raise it: to Ask, then to Deny. Reaching it changes nothing.
type verdict struct {
	facts  facts
	policy *policy
	mode   protocol.Mode
	req    Request
	call   tool.Call
	// scan searches the project for the files that rules and secrets are about, at most once for the call.
	scan   func() findings
	places map[string]paths.Place
	known  map[*cmdline.Command]hazard

	behavior   rule.Behavior
	by, reason string
	// userMustAnswer marks a question that only the user can answer, not a hook or an allow rule.
	userMustAnswer bool
	// requiredByUser marks one that the user's own ask rule or hook wants, so no flag lifts it.
	requiredByUser bool
	warning        string
	remedy         string
	// saves are the rules that would settle the question for good, unless something is unsavable.
	saves     []string
	unsavable bool
	// flags are other ways to allow the call.
	flags []string
	// A yes lets the model see the secret files in opens, and hand those in loads to programs.
	opens, loads []string
	// reads are the files that it names for reading, and opened the secret ones that a rule lets the model see.
	reads, opened []string
	// offersAuto says that auto mode would need no question.
	offersAuto bool

	line *cmdline.Line
	// command is the effect that line was read from, and path what its shell adds to PATH.
	command     tool.Effect
	path        []string
	confinement confine.Level
	// approvedWhole says that a rule or the mode approves all of the line.
	approvedWhole bool
	// alwaysSandboxed says that the line stays in the sandbox whoever approves it.
	alwaysSandboxed bool
	// mayWriteAnywhere says that the call may change any file, and touches lists those that it names.
	mayWriteAnywhere bool
	touches          []string
}

// decide judges a call, as far as rules and the mode can.
func decide(ctx context.Context, facts facts, p *policy, mode protocol.Mode, req Request, call tool.Call) *verdict {
	v := &verdict{
		facts: facts, policy: p, mode: mode, req: req, call: call, scan: sync.OnceValue(p.scanner.scanAll),
		places: map[string]paths.Place{}, known: map[*cmdline.Command]hazard{}, behavior: rule.Allow, by: byMode,
	}
	v.reason = "it runs unasked in the mode " + string(v.mode)
	v.restrict(func(b rule.Behavior) *rule.Rule { return p.rules.Tool(b, v.names()...) }, "")
	v.restrict(func(b rule.Behavior) *rule.Rule { return p.rules.Param(b, v.names(), req.Input) }, "")
	for _, effect := range call.Effects {
		switch effect.Action {
		case tool.Read, tool.Search:
			v.read(effect.Target)
		case tool.Write:
			v.write(effect.Target)
		case tool.Run:
			if effect.Into != nil {
				v.typed(ctx, effect)
			} else {
				v.run(ctx, effect)
			}
		case tool.Fetch:
			v.fetch(effect.Target, effect.Private)
		case tool.Use:
			v.restrict(func(b rule.Behavior) *rule.Rule { return p.rules.Named(b, v.names(), effect.Target) }, "")
		case tool.Session:
		default:
			v.external(effect)
		}
	}
	for _, patterns := range req.Limits {
		v.keepTo(patterns)
	}
	return v
}

func (v *verdict) names() []string { return ruleNames(v.req.Tool) }

func (v *verdict) deny(by, format string, args ...any) {
	if v.behavior != rule.Deny {
		v.behavior = rule.Deny
		v.by = by
		v.reason = fmt.Sprintf(format, args...)
	}
}

// mustAsk asks the user, whatever allows the call.
func (v *verdict) mustAsk(by, format string, args ...any) {
	v.requiredByUser = v.requiredByUser || by == byRule || by == byHook
	if v.behavior != rule.Deny && !v.userMustAnswer {
		v.behavior = rule.Ask
		v.userMustAnswer = true
		v.by = by
		v.reason = fmt.Sprintf(format, args...)
	}
}

// ask asks the user, because nothing allows the call. Save is a rule that would, or "".
func (v *verdict) ask(save, format string, args ...any) {
	v.offerRule(save)
	if v.behavior == rule.Allow {
		v.behavior = rule.Ask
		v.by = byMode
		v.reason = fmt.Sprintf(format, args...)
	}
}

func (v *verdict) offerRule(save string) {
	if save == "" {
		v.unsavable = true
	} else if !slices.Contains(v.saves, save) {
		v.saves = append(v.saves, save)
	}
}

func (v *verdict) savable() []string {
	if v.unsavable || v.requiredByUser {
		return nil
	}
	return v.saves
}

// approve settles a question with a yes. What is approved is not confined.
func (v *verdict) approve(by, reason string) {
	v.behavior = rule.Allow
	v.by = by
	v.reason = reason
	v.confinement = confine.Free
}

// allowedBy credits the rule, if there is one, and reports whether there is.
func (v *verdict) allowedBy(rules ...*rule.Rule) bool {
	for _, r := range rules {
		if r != nil && v.behavior == rule.Allow && v.by != byRule {
			v.by, v.reason = byRule, r.String()
		}
	}
	return slices.ContainsFunc(rules, func(r *rule.Rule) bool { return r != nil })
}

// restrict applies the deny or ask rule that match finds. Subject names what it matched.
func (v *verdict) restrict(match func(rule.Behavior) *rule.Rule, subject string) {
	if subject == "" {
		subject = "it"
	}
	if r := match(rule.Deny); r != nil {
		v.deny(byRule, "%s is refused by %s", subject, r)
		v.remedy = " Do not try to get around the rule."
	} else if r := match(rule.Ask); r != nil {
		v.mustAsk(byRule, "%s needs approval under %s", subject, r)
	}
}

func (v *verdict) bypassed() bool { return v.mode == protocol.ModeBypass }

func (v *verdict) fetch(address, private string) {
	rules := v.policy.rules
	v.restrict(func(b rule.Behavior) *rule.Rule { return rules.Fetch(b, address) }, "")
	if v.mode == protocol.ModeAuto && v.policy.noAutoShell == "" && v.leadsToSandbox(address) {
		return // curl would reach it unasked too
	}
	if private != "" { // leave to fetch from the web is not leave to reach into the user's own network
		exact := slices.DeleteFunc(slices.Clone(rules), func(r *rule.Rule) bool { return strings.Contains(r.Spec, "*") })
		if !v.allowedBy(exact.Fetch(rule.Allow, "//"+net.JoinHostPort(private, "80"))) && !v.bypassed() {
			v.ask("WebFetch(domain:"+private+")", "it contacts %s, which is a private address", private)
		}
	}
	if !v.allowedBy(rules.Tool(rule.Allow, v.names()...), rules.Fetch(rule.Allow, address)) && !v.bypassed() {
		if host := rule.Host(address); host != "" {
			v.ask("WebFetch(domain:"+host+")", "it contacts %s", host)
		} else {
			v.ask(v.req.Tool.Name, "it uses the network")
		}
	}
}

// leadsToSandbox reports whether an address is that of a server which a sandboxed command runs.
func (v *verdict) leadsToSandbox(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() != "localhost" && parsed.Hostname() != "127.0.0.1" {
		return false
	}
	port, err := strconv.ParseUint(parsed.Port(), 10, 16)
	return err == nil && v.facts.sandboxServes(uint16(port))
}

func (v *verdict) external(effect tool.Effect) {
	rules := v.policy.rules
	names := append(v.names(), effect.Target)
	v.mayWriteAnywhere = v.mayWriteAnywhere || !effect.ReadOnly
	v.restrict(func(b rule.Behavior) *rule.Rule { return rules.Tool(b, names...) }, "")
	if v.mode == protocol.ModePlan && !effect.ReadOnly {
		v.askToLeavePlan()
	} else if !v.allowedBy(rules.Tool(rule.Allow, names...)) && !v.bypassed() {
		v.ask(effect.Target, "lathe cannot see what %s does", effect.Target)
	}
}

func (v *verdict) askToLeavePlan() {
	v.offerRule("")
	v.mustAsk(byMode, "plan mode only explores, and this may change something")
}
