package guard

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"lathe/internal/guard/egress"
	"lathe/internal/guard/registry"
	"lathe/internal/guard/rule"
	"lathe/internal/llm"
	"lathe/internal/protocol"
)

func (p *policy) user() registry.User {
	return registry.User{Home: p.config.Dirs.Home, Getenv: p.config.Getenv}
}

// connections decides where one sandboxed command may connect. Rules and the mode count as they are at each attempt.
type connections struct {
	gate *Gate
	req  Request
	line string
	// builds says that the line runs a package manager or a build tool.
	builds bool
}

var errSaidNo = errors.New("the user said no")

// Admit implements egress.Policy.
func (c connections) Admit(ctx context.Context, to egress.Destination) error {
	if settled, err := c.settled(to); settled {
		return err
	}
	g := c.gate
	if g.options.Ask == nil || g.Mode() == protocol.ModeDontAsk {
		g.notice("A command was kept from %s. To allow that, add it to sandbox.network.allowedDomains, or pass --allowedTools '%s'.", to, ruleFor(to))
		return errors.New("this run cannot ask for approval. The user can add it to the setting sandbox.network.allowedDomains")
	}
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if settled, err := c.settled(to); settled { // by the answer to an earlier question
		return err
	}
	return c.ask(ctx, to)
}

// Allows implements egress.Policy.
func (c connections) Allows(to egress.Destination) bool {
	settled, err := c.settled(to)
	return settled && err == nil
}

func (c connections) settled(to egress.Destination) (bool, error) {
	p := c.gate.policy.Load().granting(c.req.Grants)
	matches := func(behavior rule.Behavior) *rule.Rule {
		r := slices.Concat(p.domains, p.rules).Connection(behavior, to.Host, to.Port)
		if r == nil && to.Host != egress.Localhost { // leave to fetch a page is not leave to use every service here
			r = p.rules.Fetch(behavior, "//"+to.Host)
		}
		return r
	}
	if r := matches(rule.Deny); r != nil {
		return true, fmt.Errorf("it is refused by %s", r)
	}
	switch allowed, answered := c.gate.answers.Load(to.String()); {
	case allowed == true, matches(rule.Ask) == nil && matches(rule.Allow) != nil: // a rule that was added since takes back a no
		return true, nil
	case answered:
		return true, errSaidNo
	case matches(rule.Ask) != nil:
		return false, nil
	}
	registered := c.builds && (registry.IsPublic(to.Host) && to.Port == "443" || p.user().HasMirror(to.Host, to.Port))
	return registered || c.gate.Mode() == protocol.ModeBypass, nil
}

func ruleFor(to egress.Destination) string { return rule.Network + "(" + to.String() + ")" }

func (c connections) ask(ctx context.Context, to egress.Destination) error {
	g := c.gate
	permission := protocol.Permission{
		CallID: c.req.ID, Tool: rule.Network, Input: llm.JSON(map[string]string{"host": to.Host, "port": to.Port}),
		Title: to.String(), Reason: "`" + abridge(g.Mask(c.line)) + "` wants to connect to it from the sandbox", Rules: []string{ruleFor(to)},
	}
	if to.Host == egress.Localhost {
		permission.Reason += ". That is a service on your machine, which undo does not cover"
	}
	if c.req.Hooks != nil {
		c.req.Hooks.OnAsk(c.req)
	}
	answer, err := g.options.Ask(ctx, permission)
	if err != nil {
		return fmt.Errorf("it needs approval, and asking for it failed: %w", err)
	}
	g.answers.Store(to.String(), answer.Allow)
	if !answer.Allow {
		return fmt.Errorf("%w%s", errSaidNo, strings.TrimSuffix(": "+answer.Message, ": "))
	}
	if answer.Always {
		g.saveAllowed(permission.Rules)
	}
	return nil
}

// AdmitAddress implements egress.Policy. A company's mirror is mostly on its own network, and never link-local.
func (c connections) AdmitAddress(to egress.Destination, address netip.Addr) error {
	p := c.gate.policy.Load()
	given := slices.DeleteFunc(slices.Concat(p.domains, p.rules), func(r *rule.Rule) bool { return r.Spec == "" || strings.Contains(r.Spec, "*") })
	if given.Connection(rule.Allow, address.String(), to.Port) != nil {
		return nil
	}
	if !address.IsLinkLocalUnicast() && p.user().HasMirror(to.Host, to.Port) {
		return nil
	}
	return fmt.Errorf("it leads to the private address %s. The user can add that address to the setting sandbox.network.allowedDomains", address)
}
