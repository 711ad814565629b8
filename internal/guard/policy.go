package guard

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/config"
	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

// policy is everything that settings and flags say about calls. It never changes;
// the gate replaces it.
type policy struct {
	config *config.Config
	// repository is the project's as it was at the start, before any command could redirect it.
	repository git.Repository
	rules      rule.Set
	// unfamiliar are the rules whose tool is none of Claude Code's.
	unfamiliar rule.Set
	// folders are the working folders; free and writable are Options.Free and
	// Options.Writable. In all three, links are resolved.
	folders, free, writable []string
	// own are the folders and files that configure lathe.
	own []string

	// sandboxRules are the rules that the sandbox enforces: the deny and ask rules on
	// paths, and those that sandbox.filesystem amounts to.
	sandboxRules rule.Set
	excluded     rule.Set
	// domains are the rules that sandbox.network amounts to.
	domains               rule.Set
	allowWrite, allowRead []string
	// sandboxOff, noEscape and noAutoShell name the file that sets each, if one does.
	sandboxOff, noEscape, noAutoShell string
	// alwaysSandboxed says that this run's own settings, such as an SDK's, want approved commands in the sandbox too.
	alwaysSandboxed bool
	scanner         *scanner
}

// current gives the policy for the settings as they are on disk now.
func (g *Gate) current() *policy {
	if g.settings.Refresh() != g.policy.Load().config {
		g.compile()
	}
	return g.policy.Load()
}

// granting is the policy with more allow rules.
func (p *policy) granting(grants rule.Set) *policy {
	if len(grants) == 0 {
		return p
	}
	granted := *p
	granted.rules = slices.Concat(grants, p.rules)
	return &granted
}

// compile replaces the policy. It takes the settings under the lock, so an older policy never replaces a newer one.
func (g *Gate) compile() {
	var problems []string
	defer func() {
		for _, problem := range problems {
			g.notice("%s", problem)
		}
	}()
	g.mu.Lock()
	defer g.mu.Unlock()
	old := g.policy.Load()
	cfg := g.settings.Config()
	d := g.dirs
	p := &policy{
		config: cfg, repository: g.repository, free: paths.ResolveAll(append([]string{g.Conflicts()}, g.options.Free...)...), writable: paths.ResolveAll(g.options.Writable...),
		folders: append([]string{d.Root}, paths.ResolveAll(g.options.AddDirs...)...),
		own:     paths.ResolveAll(d.Config, d.State, d.Cache, d.Claude, d.Managed),
	}
	p.addPlugins(cfg)
	p.rules = slices.Clone(g.added)
	for _, layer := range slices.Backward(cfg.Layers) { // so that the highest has the last word on a switch
		problems = append(problems, p.addLayer(layer, g.workspace())...)
	}
	for _, r := range p.rules {
		if !r.Known() {
			p.unfamiliar = append(p.unfamiliar, r)
		}
	}
	p.sandboxRules = append(p.sandboxRules, p.rules...)
	p.scanner = newScanner(d.Root, p.sandboxRules)
	if old != nil && old.scanner.key == p.scanner.key {
		p.scanner = old.scanner
	}
	g.policy.Store(p)
}

// addPlugins lets the plugins' files be read, and protects those that say what a plugin runs.
func (p *policy) addPlugins(cfg *config.Config) {
	plugins, _ := cfg.Plugins()
	for _, one := range plugins {
		p.free = append(p.free, one.Root, one.Data)
		for _, declared := range one.Declarations() {
			p.own = append(p.own, declared.Path)
		}
	}
}

func (p *policy) addLayer(layer config.Layer, start *tool.Workspace) (problems []string) {
	// The paths in the settings of a folder above start from that folder.
	ws := &tool.Workspace{Root: layer.Project, Home: start.Home}
	addFrom := func(root string, set *rule.Set, behavior rule.Behavior, texts []string) {
		origin := rule.Origin{Source: layer.Path, Root: root, Base: layer.Base, Home: ws.Home}
		for _, text := range texts {
			if r, err := rule.Parse(text, behavior, origin); err == nil {
				*set = append(*set, r)
			} else if root == ws.Root {
				problems = append(problems, fmt.Sprintf("%s: the %s rule %q can never match: %v", layer.Path, behavior, text, err))
			}
		}
	}
	add := func(set *rule.Set, behavior rule.Behavior, texts ...string) {
		addFrom(ws.Root, set, behavior, texts)
		if behavior != rule.Allow && ws.Root != start.Root { // a restriction holds from where lathe started as well
			addFrom(start.Root, set, behavior, slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !strings.Contains(text, "/") }))
		}
	}
	permissions, box := layer.Settings.Permissions, layer.Settings.Sandbox
	add(&p.rules, rule.Deny, permissions.Deny...)
	add(&p.rules, rule.Ask, permissions.Ask...)
	add(&p.rules, rule.Allow, permissions.Allow...)
	for _, dir := range permissions.AdditionalDirectories {
		p.folders = append(p.folders, paths.Resolve(ws.Abs(dir)))
	}
	if layer.Scope == config.ScopeFlag {
		p.own = append(p.own, layer.Path)
		p.alwaysSandboxed = box.Enabled != nil && *box.Enabled
	}

	// Unlike a rule's, these paths are ordinary: "/p" is absolute.
	pattern := func(path string) string {
		if strings.HasPrefix(path, "/") {
			return "//" + strings.TrimLeft(path, "/")
		} else if strings.HasPrefix(path, "~") || filepath.IsAbs(path) {
			return path
		}
		return "./" + path
	}
	for _, path := range box.Filesystem.DenyRead {
		add(&p.sandboxRules, rule.Deny, "Read("+pattern(path)+")")
	}
	for _, path := range box.Filesystem.DenyWrite {
		add(&p.sandboxRules, rule.Deny, "Edit("+pattern(path)+")")
	}
	for _, path := range box.Filesystem.AllowWrite {
		p.allowWrite = append(p.allowWrite, paths.Resolve(ws.Abs(strings.TrimSuffix(path, "/**"))))
	}
	for _, path := range box.Filesystem.AllowRead {
		p.allowRead = append(p.allowRead, paths.Resolve(ws.Abs(strings.TrimSuffix(path, "/**"))))
	}
	for _, command := range box.ExcludedCommands {
		if !strings.Contains(command, "*") {
			command += " *"
		}
		add(&p.excluded, rule.Ask, "Bash("+command+")")
	}
	for _, domain := range box.Network.AllowedDomains {
		add(&p.domains, rule.Allow, rule.Network+"("+domain+")")
	}
	for _, domain := range box.Network.DeniedDomains {
		add(&p.domains, rule.Deny, rule.Network+"("+domain+")")
	}
	turn := func(source *string, on *bool) {
		if on != nil && *on {
			*source = ""
		} else if on != nil {
			*source = layer.Path
		}
	}
	turn(&p.sandboxOff, box.Enabled)
	turn(&p.noAutoShell, box.AutoAllowBash)
	turn(&p.noEscape, box.AllowUnsandboxedCommands)
	return problems
}

// sandboxReplacesPrompts reports whether a command that can be sandboxed runs there unasked.
func (p *policy) sandboxReplacesPrompts(mode protocol.Mode) bool {
	return p.noAutoShell == "" && (mode == protocol.ModeAuto || p.alwaysSandboxed)
}

// isOpenEnded reports whether a rule was saved for this project, ends in a wildcard and names no option.
func (p *policy) isOpenEnded(r *rule.Rule) bool {
	saved := r.Source == p.config.Dirs.SavedSettings() || r.Source == sessionSource
	return saved && strings.Contains(r.Spec, "*") && !strings.Contains(r.Spec, " -")
}
