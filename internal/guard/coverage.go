package guard

import (
	"context"
	"slices"
	"strings"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/rule"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// coverage is how far rules and the mode cover a line.
type coverage struct {
	v *verdict
	// auto says that the line would run in the sandbox whatever it does, and see only the conversation's part of /tmp.
	auto bool

	// approved says that a rule was needed for some part.
	approved bool
	// unruled are the commands that no rule covers.
	unruled []*cmdline.Command
	// gaps are the parts that nothing covers. The sandbox can stand in for those, but not for the outsidePaths.
	gaps, outsidePaths []gapInLine
}

type gapInLine struct{ save, reason string }

// cover goes through the line's parts.
func (v *verdict) cover(ctx context.Context, auto bool) coverage {
	cover := coverage{v: v, auto: auto}
	if v.line.Err != nil {
		cover.lack("", "lathe cannot read the line: "+v.line.Err.Error())
	} else if v.line.Opaque != "" {
		cover.lack("", "the line holds "+v.line.Opaque+", which rules cannot see into")
	}
	for _, c := range v.line.Commands {
		if c.Suspected {
			cover.unruled = append(cover.unruled, c)
			continue
		}
		if v.allowedBy(v.ruleFor(ctx, c)) {
			cover.approved = true
		} else {
			cover.command(c)
		}
		for _, r := range c.Redirects {
			cover.redirect(c, r)
		}
	}
	return cover
}

func (cover *coverage) lack(save, reason string) {
	cover.gaps = append(cover.gaps, gapInLine{save, reason})
}

// command checks one that no rule covers.
func (cover *coverage) command(c *cmdline.Command) {
	v, usage := cover.v, c.Usage()
	cover.unruled = append(cover.unruled, c)
	admitted := usage.Class == cmdline.ReadOnly || usage.Class == cmdline.Filing && v.editsFreely()
	for _, use := range usage.Uses {
		switch at := v.locate(use.Path); {
		case use.Access > cmdline.Mention && v.isForeign(use.Path):
			cover.outsidePaths = append(cover.outsidePaths, gapInLine{"", v.show(at) + " is outside the working folders"})
		case use.Access >= cmdline.Write:
			admitted = admitted && v.writesUnasked(at)
		case use.Access > cmdline.Mention && (paths.Exists(at.Real) || admitted && !cover.auto):
			for _, at := range append(v.beyondLinks(at, usage.Follows), at) {
				cover.read(at)
			}
		}
	}
	if !admitted {
		cover.lack(rule.Suggest(c), "no rule allows `"+abridge(c.String())+"`")
	}
}

func (cover *coverage) redirect(c *cmdline.Command, r cmdline.Redirect) {
	v, target := cover.v, r.Target.Text
	files := c.Paths(target)
	known := r.Target.Known && (filepath.IsAbs(target) || len(files) == len(c.Dirs))
	switch {
	case v.allowedBy(v.policy.rules.CoversRedirect(c, r)):
		cover.approved = true
	case !known || r.IsSocket() || slices.ContainsFunc(files, v.isForeign):
		cover.lack("", "it is redirected to "+abridge(target))
	case r.Writes && slices.ContainsFunc(files, func(path string) bool { return !v.writesUnasked(v.locate(path)) }):
		cover.lack("", "it writes to "+abridge(target))
	case !r.Writes:
		for _, path := range files {
			cover.read(v.locate(path))
		}
	}
}

// read checks one path that is read without a rule's approval.
func (cover *coverage) read(at paths.Place) {
	ownTemporary := cover.auto && at.Real == paths.Resolve("/tmp")
	if ownTemporary || isPublic(at.Real) || !paths.Exists(at.Real) && !cover.auto || cover.v.readable(at) {
		return
	}
	cover.outsidePaths = append(cover.outsidePaths, gapInLine{"", cover.v.show(at) + " is outside the working folders"})
}

// isPublic reports whether a path is a part of the system that is the same for everybody.
func isPublic(path string) bool {
	const public = `/dev/null /dev/zero /dev/random /dev/urandom /etc/os-release /etc/lsb-release /etc/debian_version
		/proc/cpuinfo /proc/meminfo /proc/version /proc/loadavg /usr/bin /usr/include /usr/lib /usr/share`
	return paths.WithinAny(path, strings.Fields(public))
}

// writesUnasked reports whether a line that is not confined may change a path.
func (v *verdict) writesUnasked(at paths.Place) bool {
	if v.protected(at.Named) || v.protected(at.Real) {
		return false
	}
	rules := v.policy.rules
	inside := paths.WithinAny(at.Real, v.policy.folders)
	return inside && v.editsFreely() && v.restorable(at) || allowsPath(rules.Write, at) != nil || inside && rules.Tool(rule.Allow, "Edit") != nil
}

// ruleFor gives the allow rule that covers a command. One that was saved at a prompt stands for more
// of the same, so it lifts no check for lost work or for outside paths unless it spells that out.
func (v *verdict) ruleFor(ctx context.Context, c *cmdline.Command) *rule.Rule {
	r := v.policy.rules.Covers(c)
	if r == nil || !v.policy.isOpenEnded(r) || !v.leavesFolders(c) && !v.hazard(ctx, c).grave {
		return r
	}
	return slices.DeleteFunc(slices.Clone(v.policy.rules), v.policy.isOpenEnded).Covers(c)
}

// leavesFolders reports whether a command names a path outside the working folders, or one that is not known.
func (v *verdict) leavesFolders(c *cmdline.Command) bool {
	usage := c.Usage()
	return slices.ContainsFunc(usage.Uses, func(use cmdline.Use) bool {
		if use.Access <= cmdline.Mention {
			return false
		}
		at := v.locate(use.Path)
		readsFreely := use.Access < cmdline.Write && (isPublic(at.Real) || allowsPath(v.policy.rules.Read, at) != nil)
		inside := paths.WithinAny(at.Real, v.policy.folders) || readsFreely
		return !inside || usage.Unknown && c.Name() != "git"
	}) || c.Fed() && cmdline.Reads(c.Name())
}
