package guard

import (
	"context"
	"slices"

	"lathe/internal/guard/rule"
	"lathe/internal/sys/filepath"
	"lathe/internal/tool"
)

// Matches reports whether an ask rule with this text would catch the call.
func (g *Gate) Matches(req Request, text string) (bool, error) {
	rules, err := g.parse("", rule.Ask, []string{text})
	if err != nil {
		return false, err
	}
	names := ruleNames(req.Tool)
	if rules.Tool(rule.Ask, names...) != nil || rules.Param(rule.Ask, names, req.Input) != nil {
		return true, nil
	}
	call, _ := req.Tool.Prepare(req.Input) // a call that is refused has no effects
	return slices.ContainsFunc(call.Effects, func(effect tool.Effect) bool {
		switch effect.Action {
		case tool.Read, tool.Search:
			return rules.Read(rule.Ask, effect.Target) != nil
		case tool.Write:
			return rules.Write(rule.Ask, effect.Target) != nil
		case tool.Run:
			return rules.Catches(rule.Ask, parse(context.Background(), effect, g.dirs.Home)) != nil
		case tool.Fetch:
			return rules.Fetch(rule.Ask, effect.Target) != nil
		default:
			return rules.Named(rule.Ask, names, effect.Target) != nil
		}
	}), nil
}

// Mount gives the command line that runs argv, otherwise unconfined, with a
// workspace's copy in the project's place.
func (g *Gate) Mount(ws *tool.Workspace) (wrap func(argv []string, dir string) []string, err error) {
	return g.confiner.Sandbox.Mounted(ws)
}

// HidesNamed reports whether a rule denies one sub-agent type or skill, so that the model should not be offered it.
func (g *Gate) HidesNamed(t *tool.Tool, name string) bool {
	return g.policy.Load().rules.Named(rule.Deny, ruleNames(t), name) != nil
}

// Changes reports whether a call with these effects may change anything outside the conversation.
func (g *Gate) Changes(effects []tool.Effect) bool {
	return slices.ContainsFunc(effects, func(effect tool.Effect) bool {
		return effect.Action == tool.Write || effect.Action == tool.External && !effect.ReadOnly ||
			effect.Action == tool.Run && (effect.Into != nil || !onlyReads(parse(context.Background(), effect, g.dirs.Home)))
	})
}

// Copies is the folder for sub-agents' copies of the project.
func (g *Gate) Copies() string { return filepath.Join(g.dirs.Project(), "copies") }

// Conflicts is the folder for their versions of the files that could not be merged. Tools may read it.
func (g *Gate) Conflicts() string { return filepath.Join(g.dirs.Project(), "conflicts") }
