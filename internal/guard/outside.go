package guard

import (
	"os"
	"slices"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/registry"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

// cannotWork says why the line would fail in the sandbox, so that the user is asked before it is tried. It is "" if it may work.
func (v *verdict) cannotWork(effect tool.Effect) string {
	if v.policy.alwaysSandboxed || v.policy.noEscape != "" { // these ask for the sandbox unless the model or a setting says otherwise
		return ""
	}
	for _, c := range v.line.Commands {
		if need := v.need(c, effect); need != "" {
			return "`" + abridge(c.String()) + "` needs " + need + ", so the line would run outside the sandbox"
		}
	}
	return ""
}

func (v *verdict) need(c *cmdline.Command, effect tool.Effect) string {
	if need := c.Needs(); need != "" || len(c.Spellings) == 0 {
		return need
	}
	program, _ := c.Program()
	git, isGit := c.Git()
	switch {
	case isGit && git.Signs() && v.policy.repository.SignsCommits():
		return "your signing key"
	case program == "pip" && c.Installs() && !v.installsInProject(c, effect):
		return "to change a Python outside the project"
	case c.Installs() && v.mirrorWantsPassword(registry.Of(program)):
		return "the password of your registry"
	}
	for _, use := range uses(c) {
		if path := v.locate(use.Path).Real; use.Access >= cmdline.Write && v.isOthersTemporary(path) {
			return "to change " + tool.ShowPath(path) + ", which this conversation did not make"
		}
	}
	return ""
}

// installsInProject reports whether pip seems to belong to an environment that the sandbox can write.
func (v *verdict) installsInProject(pip *cmdline.Command, effect tool.Effect) bool {
	activates := func(c *cmdline.Command) bool { return c.Name() == "source" || c.Name() == "." || c.Steered }
	if slices.ContainsFunc(v.line.Commands, activates) || cmdline.Has(pip.Texts(), "-t --target --prefix --root --dry-run") {
		return true
	}
	place := v.policy.config.Getenv("VIRTUAL_ENV")
	if effect.Shell != nil {
		if exported, set := effect.Shell.InSandbox("VIRTUAL_ENV"); set {
			place = exported
		}
	}
	if program := pip.Args[0].Text; program != pip.Name() {
		if !filepath.IsAbs(program) {
			return true
		}
		place = filepath.Dir(program)
	}
	place = paths.Resolve(place)
	return filepath.IsAbs(place) && (paths.WithinAny(place, slices.Concat(v.policy.folders, v.policy.allowWrite)) || v.facts.temporary().Owns(place))
}

// mirrorWantsPassword reports whether the user's settings name a mirror, and hold a secret that the sandbox would mask.
func (v *verdict) mirrorWantsPassword(e *registry.Ecosystem) bool {
	if e == nil {
		return false
	}
	settings := v.policy.user().Settings(e)
	return len(registry.Mirrors(settings)) > 0 && v.facts.Mask(settings) != settings
}

// isOthersTemporary reports whether a path is in /tmp, and out of the sandbox's reach there.
func (v *verdict) isOthersTemporary(path string) bool {
	p := v.policy
	temporary := v.facts.temporary()
	known := slices.Concat(p.folders, p.allowWrite, p.writable, p.own, []string{paths.Resolve(p.config.Dirs.Home)})
	return temporary.Holds(path) && !temporary.Owns(path) && !paths.WithinAny(path, known)
}

// isOwnTemporary is false in a working folder, where the usual rules hold.
func (v *verdict) isOwnTemporary(path string) bool {
	return v.facts.temporary().Owns(path) && !paths.WithinAny(path, v.policy.folders)
}

// temporaryPaths lists the call's paths that are, or would become, the conversation's own.
func (v *verdict) temporaryPaths() []string {
	named := slices.Clone(v.touches)
	if v.line != nil && v.mayWriteAnywhere {
		for _, c := range v.line.Commands {
			for _, use := range uses(c) {
				named = append(named, v.locate(use.Path).Real)
			}
		}
	}
	return slices.DeleteFunc(named, func(path string) bool { return !v.isOwnTemporary(path) })
}

// isHandedIn reports whether a path is a plain file that someone else has put in /tmp, which a program that is given its name may read.
func (v *verdict) isHandedIn(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && v.isOthersTemporary(path) && !v.policy.holdsSecret(path)
}
