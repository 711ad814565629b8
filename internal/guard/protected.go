package guard

import (
	"slices"
	"strings"

	"lathe/internal/guard/secret"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// What a call would do with a secret file.
type exposure int

const (
	showing exposure = iota
	loading          // hand it to a program
	changing
)

// guardSecret asks before a file of credentials is used, until the user approves that file.
func (v *verdict) guardSecret(at paths.Place, use exposure) {
	if !v.policy.holdsSecret(at.Named) && (at.Real == at.Named || !v.policy.holdsSecret(at.Real)) {
		return
	}
	v.reads = append(v.reads, at.Real)
	if v.facts.mayShow(at.Real) || v.bypassed() {
		return
	}
	if v.allowedBy(v.policy.rules.Singles(at.Named)) {
		v.opened = append(v.opened, at.Real)
		return
	}
	if use == loading && v.facts.mayLoad(at.Real) {
		return
	}
	approval := v.pathRule("Read", at.Named) + ")"
	switch use {
	case showing:
		v.opens = append(v.opens, at.Real)
		v.offerRule(approval)
		v.mustAsk(byGuard, "%s holds secrets, and reading it would send them to the model", v.show(at))
		return
	case loading:
		v.loads = append(v.loads, at.Real)
	case changing:
	}
	v.offerRule("")
	v.mustAsk(byGuard, "%s holds secrets", v.show(at))
	v.flags = append(v.flags, "--allowedTools '"+approval+"'")
}

// holdsSecret reports whether the file at path is one of credentials.
func (p *policy) holdsSecret(path string) bool {
	dirs := p.config.Dirs
	if dir, name := filepath.Split(path); name == "settings.json" && (path == dirs.UserSettings() || dir == dirs.Claude+"/") {
		return paths.Exists(path)
	}
	return secret.Holds(path)
}

// startUp are the names of files that a shell or git runs or obeys when it starts.
var startUp = [...]string{
	".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin",
	".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".envrc", ".gitconfig", ".ripgreprc", ".claude.json", ".mcp.json",
	"profile.ps1", "microsoft.powershell_profile.ps1",
}

// steering are the names of folders whose content is run or obeyed by git, an agent or an editor.
var steering = [...]string{".git", ".claude", ".agents", ".vscode", ".ssh"}

// guardProtected asks before a change to something that could later run code or loosen the rules.
func (v *verdict) guardProtected(at paths.Place) bool {
	if !v.protected(at.Named) && !v.protected(at.Real) {
		return false
	}
	v.offerRule("")
	v.mustAsk(byGuard, "%s is protected: it configures git, a shell, an editor or an agent", v.show(at))
	v.flags = append(v.flags, "--permission-mode bypassPermissions")
	return true
}

func (v *verdict) protected(path string) bool {
	root, home := v.req.Workspace.Root, v.policy.config.Dirs.Home
	// A project may itself lie in such a folder, as a worktree under .claude does.
	for _, dir := range slices.Concat(v.policy.own, []string{home + "/.config/fish", home + "/.config/git"}) {
		if paths.Within(path, dir) && (!paths.Within(path, root) || paths.Within(dir, root)) {
			return true
		}
	}
	names := strings.Split(strings.ToLower(v.req.Workspace.Rel(path)), "/")
	if slices.Contains(startUp[:], names[len(names)-1]) || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(steering[:], name) }) {
		return true
	}
	if repository := v.policy.repository; repository.Top != "" {
		hooks := repository.HooksPath()
		return hooks != "" && hooks != repository.Top && paths.Within(path, hooks)
	}
	return false
}
