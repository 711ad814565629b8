package guard

import (
	"context"
	"slices"
	"strings"
	"sync"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/confine"
	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/usershell"
	"lathe/internal/tool"
)

// maxTouches bounds the paths in a line that its checkpoint covers by name.
const maxTouches = 1000

// Refine marks the Run effects whose line only reads and stays in its folder.
func (g *Gate) Refine(effects []tool.Effect) []tool.Effect {
	effects = slices.Clone(effects)
	for i, effect := range effects {
		if effect.Action != tool.Run || effect.Into != nil {
			continue
		}
		if profile, ready := effect.Shell.Ready(); ready {
			line := parseAs(profile, effect, g.dirs.Home)
			effects[i].ReadOnly = !line.Moves && onlyReads(line)
		}
	}
	return effects
}

// parse reads a line as the user's shell would, with its aliases replaced.
func parse(ctx context.Context, effect tool.Effect, home string) *cmdline.Line {
	return parseAs(effect.Shell.Profile(ctx), effect, home)
}

func parseAs(profile *usershell.Profile, effect tool.Effect, home string) *cmdline.Line {
	if effect.PowerShell {
		return cmdline.Shell{Home: home, Windows: true, PowerShell: true}.Parse(effect.Target, effect.Dir)
	}
	bash := cmdline.Shell{Home: home, Functions: profile.Functions, Options: profile.Options, Windows: filepath.OnWindows}
	return bash.Parse(profile.Expand(effect.Target), effect.Dir)
}

func (v *verdict) parse(ctx context.Context, effect tool.Effect) *cmdline.Line {
	return parse(ctx, effect, v.policy.config.Dirs.Home)
}

func onlyReads(line *cmdline.Line) bool {
	return line.Err == nil && line.Opaque == "" && !slices.ContainsFunc(line.Commands, func(c *cmdline.Command) bool {
		return !c.Suspected && (c.Usage().Class != cmdline.ReadOnly ||
			slices.ContainsFunc(c.Redirects, func(r cmdline.Redirect) bool { return r.Writes || !r.Target.Known }))
	})
}

func runsGit(line *cmdline.Line) bool {
	return slices.ContainsFunc(line.Commands, func(c *cmdline.Command) bool { return c.Name() == "git" })
}

// searches reports whether a line opens files that it does not name.
func searches(line *cmdline.Line) bool {
	return slices.ContainsFunc(line.Commands, func(c *cmdline.Command) bool {
		usage := c.Usage()
		return usage.Follows || slices.ContainsFunc(usage.Uses, func(use cmdline.Use) bool { return use.Access == cmdline.ReadTree })
	})
}

// uses is everything that a command touches, its redirections included.
func uses(c *cmdline.Command) []cmdline.Use {
	all := c.Usage().Uses
	for _, r := range c.Redirects {
		for _, path := range c.Paths(r.Target.Text) {
			all = append(all, cmdline.Use{Path: path, Access: cmdline.Read})
			if r.Writes {
				all[len(all)-1].Access = cmdline.Write
			}
		}
	}
	return all
}

// run decides a shell line.
func (v *verdict) run(ctx context.Context, effect tool.Effect) {
	rules := v.policy.rules
	line := v.parse(ctx, effect)
	v.line = line
	v.command = effect
	v.path = effect.Shell.Path(ctx)
	v.mayWriteAnywhere = !onlyReads(line)
	v.alwaysSandboxed = v.policy.alwaysSandboxed && v.escape(effect) == ""
	if !v.mayWriteAnywhere && !searches(line) {
		v.scan = sync.OnceValue(v.policy.scanner.scanRuled)
	}
	exact := rules.Exactly(line)
	names := v.names()
	if effect.PowerShell {
		names = append(names, rule.PowerShell)
		v.restrict(func(b rule.Behavior) *rule.Rule { return rules.Tool(b, rule.PowerShell) }, "")
	}
	v.restrict(func(b rule.Behavior) *rule.Rule { return rules.Catches(b, line) }, "the command")
	if line.Text != effect.Target { // a rule may name the alias itself
		written := cmdline.Parse(effect.Target, effect.Dir, v.policy.config.Dirs.Home)
		v.restrict(func(b rule.Behavior) *rule.Rule { return rules.Catches(b, written) }, "the command")
	}
	for _, c := range line.Commands {
		v.restrictCommand(c, exact != nil)
	}
	if line.Err != nil && rules.Restricts() && exact == nil {
		v.offerRule("")
		v.mustAsk(byGuard, "lathe cannot read the line (%v), so the deny rules cannot be checked", line.Err)
	}
	if ws := v.req.Workspace; ws.Unmounted && namesFolder(line.Text, ws.Root) {
		v.deny(byGuard, "it names %s, which is the project itself and not your copy; use relative paths", tool.ShowPath(ws.Root))
	}
	if v.behavior == rule.Deny {
		return
	}
	switch {
	case v.mode == protocol.ModePlan && v.mayWriteAnywhere:
		v.admitToPlan(ctx, effect)
	case v.bypassed() || v.allowedBy(exact, rules.Tool(rule.Allow, names...)):
		// Approval lifts the sandbox, but a line that only reads loses nothing in it.
		v.approvedWhole = !v.alwaysSandboxed
		if !v.mayWriteAnywhere && !effect.Unsandboxed && v.exposesDenied() && v.facts.canConfine(v.policy) == nil {
			v.confinement = confine.ReadOnly
		}
	default:
		v.admit(ctx, effect)
	}
	if v.behavior == rule.Ask && v.warning == "" {
		v.warning = v.hazards(ctx).warning
	}
}

// namesFolder reports whether a line holds a folder's path, with any drive in front and either slash.
func namesFolder(line, dir string) bool {
	_, rest, found := strings.Cut(paths.Fold(filepath.ToSlash(line)), paths.Fold(dir[len(filepath.Volume(dir)):]))
	return found && (rest == "" || strings.ContainsAny(rest[:1], "/ \t\n'\";&|)") || namesFolder(rest, dir))
}

func (v *verdict) exposesDenied() bool {
	return v.reachesDenied(v.line.Commands) != "" || runsGit(v.line) && len(v.scan().unreadable) > 0
}

// restrictCommand applies what no allow rule lifts to the paths that c names.
func (v *verdict) restrictCommand(c *cmdline.Command, spelledOut bool) {
	read := v.policy.rules.Read
	if git, ok := c.Git(); ok {
		for _, name := range git.Blobs() {
			for _, path := range v.policy.inRepository(name, git.Dirs...) {
				v.restrictPath(read, paths.Place{Named: path, Real: path})
			}
		}
	}
	for _, use := range uses(c) {
		if v.isForeign(use.Path) {
			if use.Access > cmdline.Mention || filepath.Volume(use.Path) != "" {
				v.restrictForeign(use.Path)
			}
			if use.Access == cmdline.Remove && !spelledOut && filepath.Volume(use.Path) == "" { // PowerShell starts it at the current drive
				v.guardProjectAndHome(filepath.Volume(v.req.Workspace.Root) + use.Path)
			}
			continue
		}
		if use.Access <= cmdline.Mention && !paths.Exists(use.Path) {
			continue
		}
		at := v.locate(use.Path)
		if use.Access >= cmdline.Write {
			v.restrictChange(c, use, at, spelledOut)
		} else {
			v.restrictReading(c, use, at, spelledOut)
		}
	}
}

func (v *verdict) restrictReading(c *cmdline.Command, use cmdline.Use, at paths.Place, spelledOut bool) {
	if use.Access == cmdline.Look && (!paths.IsDir(at.Real) || c.Name() == "test" || c.Name() == "[") {
		return
	}
	v.restrictPath(v.policy.rules.Read, at)
	if use.Access == cmdline.Look || use.Access == cmdline.Quoted {
		return
	}
	if len(v.reads) < maxTouches {
		v.reads = append(v.reads, at.Real)
	}
	// A rule that names the file shows that the user meant it to be used.
	covering := v.policy.rules.Covers(c)
	switch {
	case spelledOut || covering != nil && strings.Contains(covering.Spec, filepath.Base(at.Named)):
	case use.Access == cmdline.Mention || c.Name() == "cp" || c.Name() == "mv":
		v.guardSecret(at, loading)
	default:
		v.guardSecret(at, showing)
	}
}

func (v *verdict) restrictChange(c *cmdline.Command, use cmdline.Use, at paths.Place, spelledOut bool) {
	if use.Access == cmdline.Remove {
		at.Real = v.removedBy(use)
	}
	v.restrictWrite(at)
	if !strings.HasPrefix(at.Real, "/dev/") && len(v.touches) < maxTouches {
		v.touches = append(v.touches, at.Real)
	}
	if use.Access != cmdline.Remove && c.Name() != "mv" || c.Name() == "find" || !paths.IsDir(at.Real) {
		return
	}
	for _, path := range v.scan().unwritable {
		if paths.Within(path, at.Real) {
			v.restrictWrite(paths.Place{Named: path, Real: path})
		}
	}
	if !spelledOut && use.Access == cmdline.Remove {
		v.guardProjectAndHome(at.Real)
	}
}

// guardProjectAndHome asks, in every mode, before a folder that holds either is removed.
func (v *verdict) guardProjectAndHome(removed string) {
	if paths.Within(v.req.Workspace.Root, removed) || paths.Within(paths.Resolve(v.policy.config.Dirs.Home), removed) {
		v.offerRule("")
		v.mustAsk(byGuard, "it would delete %s, and with it the project or your home folder", tool.ShowPath(removed))
	}
}
