package guard

import (
	"slices"
	"strings"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/rule"
	"lathe/internal/tool"
)

// keepTo denies a call that goes beyond the patterns to which an agent's definition holds the tool. They allow nothing by themselves.
func (v *verdict) keepTo(patterns rule.Set) {
	if !slices.ContainsFunc(v.call.Effects, func(e tool.Effect) bool { return !v.isWithin(patterns, e) }) {
		return
	}
	var texts []string
	for _, r := range patterns {
		texts = append(texts, r.Text)
	}
	v.deny(byRule, "your definition gives you %s only as %s", v.req.Tool.Name, strings.Join(texts, ", "))
}

func (v *verdict) isWithin(patterns rule.Set, effect tool.Effect) bool {
	switch effect.Action {
	case tool.Read, tool.Search:
		return patterns.Read(rule.Allow, v.locate(effect.Target).Real) != nil
	case tool.Write:
		return patterns.Write(rule.Allow, v.locate(effect.Target).Real) != nil
	case tool.Fetch:
		return patterns.Fetch(rule.Allow, effect.Target) != nil
	case tool.Use:
		return patterns.Named(rule.Allow, v.names(), effect.Target) != nil
	case tool.Run:
		return v.line != nil && isLineWithin(patterns, v.line)
	default:
		return false
	}
}

// isLineWithin also passes the commands that only read, so that output can be filtered.
func isLineWithin(patterns rule.Set, line *cmdline.Line) bool {
	goesBeyond := func(c *cmdline.Command) bool {
		writes := slices.ContainsFunc(c.Redirects, func(r cmdline.Redirect) bool { return r.Writes && patterns.CoversRedirect(c, r) == nil })
		return !c.Suspected && (writes || c.Usage().Class != cmdline.ReadOnly && patterns.Covers(c) == nil)
	}
	return patterns.Exactly(line) != nil || line.Err == nil && line.Opaque == "" && !slices.ContainsFunc(line.Commands, goesBeyond)
}
