package guard

import (
	"cmp"

	"lathe/internal/guard/rule"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

// Hidden reports whether a file must stay out of searches, listings and the
// index. The path is absolute or relative to the project, with no link in it.
func (g *Gate) Hidden(path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.dirs.Root, path)
	}
	return g.hides(g.policy.Load(), path, true)
}

// HiddenThroughLinks is Hidden for an absolute path that is opened, not walked, and so may hold links.
func (g *Gate) HiddenThroughLinks(path string) bool {
	return g.Hidden(path) || g.Hidden(paths.Resolve(path))
}

func (g *Gate) hides(p *policy, path string, askRules bool) bool {
	return p.rules.Read(rule.Deny, path) != nil || askRules && p.rules.Read(rule.Ask, path) != nil ||
		p.holdsSecret(path) && !g.secrets.IsOpen(path) && p.rules.Singles(path) == nil
}

// hiddenFrom is Hidden for this call, which may have come in by a link, or been
// approved for what is otherwise hidden.
func (g *Gate) hiddenFrom(v *verdict) func(string) bool {
	type entrance struct {
		paths.Place
		asked bool
	}
	var entrances []entrance
	for _, effect := range v.call.Effects {
		if effect.Action == tool.Read || effect.Action == tool.Search {
			at := v.locate(effect.Target)
			entrances = append(entrances, entrance{at, cmp.Or(v.policy.rules.Read(rule.Ask, at.Named), v.policy.rules.Read(rule.Ask, at.Real)) != nil})
		}
	}
	return func(path string) bool {
		for _, e := range entrances {
			if paths.Within(path, e.Named) {
				return path != e.Named && (g.hides(v.policy, path, !e.asked) ||
					e.Real != e.Named && g.hides(v.policy, e.Real+path[len(e.Named):], !e.asked))
			}
		}
		return g.Hidden(path)
	}
}
