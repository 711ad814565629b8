package guard

import (
	"os"
	"slices"

	"lathe/internal/guard/checkpoint"
	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/confine"
	"lathe/internal/guard/registry"
	"lathe/internal/guard/rule"
	"lathe/internal/guard/secret"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// order spells out an Allow for the confinement.
func (g *Gate) order(v *verdict) confine.Order {
	order := confine.Order{Workspace: v.req.Workspace, Config: v.policy.config, Origin: v.req.Origin, Scope: v.scope(), Unasked: v.unasked()}
	order.Origin.Call = v.req.ID
	order.Temporary = v.temporaryPaths()
	if v.line == nil {
		return order
	}
	order.Command = &confine.Command{Level: v.level(), Disarm: v.unasked() && len(v.gitWrites()) == 0, MayEscape: v.policy.noEscape == ""}
	if order.Command.Level == confine.Free {
		order.Command.Disarm = order.Command.Disarm && runsGit(v.line)
		return order
	}
	c := order.Command
	c.View = v.view()
	c.Readable = v.inView()
	c.Unreadable = v.outOfView()
	c.Repositories = v.repositories()
	c.Path, c.Terminal, c.SharesTemporary = v.path, v.command.Terminal, true
	if c.Level == confine.Project {
		c.Programs = v.programs()
		c.Configures = v.configures()
		builds := slices.ContainsFunc(c.Programs, func(program string) bool { return registry.Of(program) != nil })
		c.Network = connections{gate: g, req: v.req, line: v.line.Text, builds: builds}
		c.Writable = slices.Concat(v.policy.folders, v.policy.allowWrite)
		c.Unwritable = v.unwritable()
		c.Movable = v.movable
	}
	return order
}

// programs lists the tools that the line names.
func (v *verdict) programs() (names []string) {
	for _, c := range v.line.Commands {
		if name, _ := c.Program(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// unasked reports whether nobody approved the call, and it runs because that is safe.
func (v *verdict) unasked() bool {
	return v.confinement == confine.Project || v.by == byMode && !v.bypassed()
}

func (v *verdict) level() confine.Level {
	if v.alwaysSandboxed && v.confinement == confine.Free {
		return confine.Project
	}
	return v.confinement
}

// scope is what the call's checkpoint must cover.
func (v *verdict) scope() checkpoint.Scope {
	ws := v.req.Workspace
	if v.confinement == confine.ReadOnly {
		return checkpoint.Scope{}
	}
	scope := checkpoint.Scope{Tree: v.mayWriteAnywhere, Folders: v.addedFolders(), Private: ws.Copy != "", Sealed: v.unasked() || v.alwaysSandboxed}
	for _, path := range v.touches {
		if ws.Disk(path) == path && !v.isOwnTemporary(path) { // what changes in a private copy is covered when it is merged
			scope.Paths = append(scope.Paths, path)
		}
	}
	if v.level() == confine.Project {
		for _, repository := range v.gitWrites() {
			scope.Repositories = append(scope.Repositories, paths.Resolve(repository.Common))
		}
		scope.Repositories = paths.Outermost(scope.Repositories)
	}
	return scope
}

// addedFolders are the working folders outside the project.
func (v *verdict) addedFolders() []string {
	return slices.DeleteFunc(paths.Outermost(v.policy.folders[1:]), func(folder string) bool { return paths.Within(folder, v.req.Workspace.Root) })
}

func (v *verdict) view() confine.View {
	switch {
	case v.confinement == confine.ReadOnly && v.approvedWhole:
		return confine.Whole
	case v.confinement == confine.ReadOnly && v.mayWriteAnywhere: // the gate could not check what it reads
		return confine.System
	}
	return confine.Public
}

// inView lists the working folders, and what else the line was allowed to read.
func (v *verdict) inView() []string {
	p := v.policy
	visible := slices.Concat(p.folders, p.free, p.writable, p.allowRead)
	if dir := paths.Resolve(v.command.Dir); !paths.Within(paths.Resolve(p.config.Dirs.Home), dir) {
		visible = append(visible, dir)
	}
	for _, c := range v.line.Commands {
		if len(c.Args) > 0 && !c.Suspected && filepath.IsAbs(c.Args[0].Text) && isProgram(c.Args[0].Text) {
			visible = append(visible, filepath.Clean(c.Args[0].Text))
		}
		for _, use := range uses(c) {
			if use.Access <= cmdline.Mention && v.isHandedIn(v.locate(use.Path).Real) {
				visible = append(visible, v.locate(use.Path).Real)
			}
			if use.Access <= cmdline.Mention || use.Access >= cmdline.Write || !paths.Exists(use.Path) {
				continue
			}
			if at := v.locate(use.Path); v.approvedWhole || allowsPath(p.rules.Read, at) != nil {
				visible = append(visible, at.Real)
			}
		}
	}
	return visible
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && secret.Classify(path) == secret.Plain
}

// outOfView lists the denied files that the line could come across and, for a search, the secret ones.
func (v *verdict) outOfView() (hidden []string) {
	if !v.mayWriteAnywhere && !searches(v.line) && !runsGit(v.line) { // it opens only what it names, and that was checked
		return nil
	}
	if len(v.policy.sandboxRules.Unreadable()) > 0 {
		hidden = slices.Clone(v.scan().unreadable)
	}
	if v.approvedWhole || !searches(v.line) && v.view() != confine.System {
		return hidden
	}
	return append(hidden, v.secretsInReach()...)
}

// secretsInReach lists the project's files of secrets that the user has not approved.
func (v *verdict) secretsInReach() (files []string) {
	for _, path := range v.scan().secrets {
		at := v.locate(path)
		if v.policy.holdsSecret(path) && !v.facts.mayShow(at.Real) && !v.facts.mayLoad(at.Real) && v.policy.rules.Singles(path) == nil {
			files = append(files, at.Real)
		}
	}
	return files
}

// unwritable lists what the working folders hold that only the user may change.
func (v *verdict) unwritable() []string {
	p, ws := v.policy, v.req.Workspace
	protected := slices.Clone(v.scan().unwritable)
	for _, dir := range p.own {
		if !paths.Within(ws.Root, dir) || dir == ws.Root {
			protected = append(protected, dir)
		}
	}
	for _, dir := range append([]string{paths.Resolve(p.config.Dirs.Home)}, p.folders...) {
		if !paths.WithinAny(dir, p.folders) && !paths.WithinAny(dir, p.allowWrite) {
			continue
		}
		for _, name := range slices.Concat(startUp[:], steering[1:], []string{".config/fish", ".config/git"}) {
			if path := filepath.Join(dir, name); paths.Exists(ws.Disk(path)) {
				protected = append(protected, paths.Resolve(path))
			}
		}
	}
	return protected
}

// movable reports whether a rule would still match a path after a folder above it was renamed.
func (v *verdict) movable(path string) bool {
	moved := filepath.Join(v.req.Workspace.Root, "moved", "away", filepath.Base(path))
	return v.policy.sandboxRules.Read(rule.Deny, moved) != nil || v.policy.sandboxRules.Write(rule.Deny, moved) != nil || v.policy.holdsSecret(path)
}
