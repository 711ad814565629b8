package guard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/confine"
	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// admit decides a line that is not approved as a whole.
func (v *verdict) admit(ctx context.Context, effect tool.Effect) {
	escape := cmp.Or(v.escape(effect), v.cannotWork(effect))
	hasSandbox := v.facts.canConfine(v.policy) == nil
	confinable := hasSandbox && escape == ""
	auto := hasSandbox && v.policy.sandboxReplacesPrompts(v.mode)

	cover := v.cover(ctx, auto && confinable)
	covered := len(cover.gaps)+len(cover.outsidePaths) == 0
	fitsSandbox := confinable && len(cover.outsidePaths) == 0
	knownToOnlyRead := covered && !v.mayWriteAnywhere
	deniedInReach := v.reachesDenied(cover.unruled)
	switch {
	case covered && cover.approved && deniedInReach == "":
		return
	case auto && fitsSandbox && v.mayWriteAnywhere && v.line.Err == nil:
		v.admitConfined(ctx, cover)
	case fitsSandbox && (knownToOnlyRead || v.onlyLooks()):
		v.admitLooking()
	case !covered:
		v.askAbout(cover, escape, auto)
		v.offersAuto = fitsSandbox && !auto && v.mode == protocol.ModeDefault && v.policy.sandboxReplacesPrompts(protocol.ModeAuto)
	case deniedInReach != "":
		v.ask("", "it reads a whole folder, in which it could reach the denied path %s", tool.ShowPath(v.req.Workspace.Rel(deniedInReach)))
	case effect.Unsandboxed && escape != "" && hasSandbox:
		v.ask("", "%s", escape)
	case v.reachesSecret() != "":
		v.ask("", "it searches a folder with no sandbox, and could open %s, which holds secrets", tool.ShowPath(v.req.Workspace.Rel(v.reachesSecret())))
	case !v.mayWriteAnywhere && v.behavior == rule.Allow && v.by == byMode:
		v.reason = onlyReadsReason
	}
	if v.behavior == rule.Allow {
		v.distrustGit()
	}
}

// onlyLooks reports whether the read-only sandbox can stand in for knowing what the line reads.
// It cannot hide a denied file's committed text from "git show".
func (v *verdict) onlyLooks() bool {
	showsUnknown := slices.ContainsFunc(v.line.Commands, func(c *cmdline.Command) bool {
		git, isGit := c.Git()
		return isGit && git.Subcommand == "show" && c.Usage().Unknown
	})
	return v.line.OnlyLooks() && (!showsUnknown || len(v.scan().unreadable) == 0)
}

const onlyReadsReason = "the line only reads, within the working folders"

func (v *verdict) admitLooking() {
	v.confinement = confine.ReadOnly
	if v.behavior == rule.Allow && v.by == byMode {
		v.reason = onlyReadsReason
	}
}

// admitToPlan lets a line that may write run only if it is there to look, and the sandbox holds it to that.
func (v *verdict) admitToPlan(ctx context.Context, effect tool.Effect) {
	if !v.onlyLooks() || v.escape(effect) != "" || v.facts.canConfine(v.policy) != nil || len(v.cover(ctx, false).outsidePaths) > 0 {
		v.askToLeavePlan()
		return
	}
	v.admitLooking()
	v.distrustGit()
}

func (v *verdict) askAbout(cover coverage, escape string, auto bool) {
	missing := slices.Concat(cover.outsidePaths, cover.gaps)
	if auto && escape != "" {
		v.ask(missing[0].save, "%s", escape)
	}
	for _, gap := range missing {
		v.ask(gap.save, "%s", gap.reason)
	}
	if v.unsavable && !v.userMustAnswer {
		v.flags = append(v.flags, "--allowedTools Bash")
	}
	if !auto && len(cover.outsidePaths) == 0 && v.mode != protocol.ModeAuto {
		v.flags = append(v.flags, "--permission-mode auto")
	}
}

// admitConfined lets a line run in the sandbox, unless it plainly sets out to lose something.
func (v *verdict) admitConfined(ctx context.Context, cover coverage) {
	for _, c := range cover.unruled {
		for _, use := range uses(c) {
			if use.Access >= cmdline.Write {
				v.guardProtected(v.locate(use.Path))
			}
		}
	}
	if h := v.hazards(ctx); h.grave {
		v.warning = h.warning
		v.ask("", "it would lose work")
	} else if v.behavior == rule.Allow {
		v.confinement = confine.Project
		v.by = byMode
		v.reason = "auto mode runs it in the sandbox"
	}
}

// escape says why a line cannot run in the sandbox, if it cannot.
func (v *verdict) escape(effect tool.Effect) string {
	if r := v.policy.excluded.Catches(rule.Ask, v.line); r != nil {
		return "sandbox.excludedCommands in " + r.Source + " runs it outside the sandbox"
	}
	if effect.Unsandboxed && v.policy.noEscape == "" {
		return "it asks to run outside the sandbox"
	}
	return ""
}

// beyondLinks gives the places that a command reaches by following the links in a folder.
func (v *verdict) beyondLinks(dir paths.Place, follows bool) []paths.Place {
	var places []paths.Place
	if follows && paths.IsDir(dir.Real) {
		for _, link := range v.scan().links {
			if paths.Within(link, dir.Real) {
				places = append(places, v.locate(link))
			}
		}
	}
	return places
}

// reachesDenied gives a denied path that one of the commands could read without naming it.
func (v *verdict) reachesDenied(commands []*cmdline.Command) string {
	if len(v.policy.sandboxRules.Unreadable()) == 0 {
		return ""
	}
	return v.reaches(commands, func() []string { return v.scan().unreadable })
}

// reachesSecret gives a file of secrets that the line could.
func (v *verdict) reachesSecret() string {
	if v.mayWriteAnywhere || len(v.line.Commands) < 2 { // by itself a search prints whole lines, which are masked
		return ""
	}
	return v.reaches(v.line.Commands, v.secretsInReach)
}

func (v *verdict) reaches(commands []*cmdline.Command, targets func() []string) string {
	for _, c := range commands {
		usage := c.Usage()
		for _, use := range usage.Uses {
			if use.Access != cmdline.ReadTree {
				continue
			}
			start := v.locate(use.Path)
			for _, at := range append(v.beyondLinks(start, usage.Follows), start) {
				for _, target := range targets() {
					if paths.Within(target, at.Real) || paths.Within(at.Real, target) {
						return target
					}
				}
			}
		}
	}
	return ""
}

func abridge(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	first = textfile.Head(first, 80)
	if first != text {
		return first + "…"
	}
	return text
}
