package confine

import (
	"os"
	"slices"
	"strings"

	"lathe/internal/guard/sandbox"
	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
)

// policy turns the order into what the sandbox enforces.
func (h *Confinement) policy() sandbox.Policy {
	command, ws := h.order.Command, h.order.Workspace
	own := command.Repositories[0]
	p := sandbox.Policy{
		Root: ws.Root, Copy: ws.Copy, Shared: ws.Shared, Repository: own.Top, Alone: command.Level == ReadOnly,
		Replaced: map[string][]byte{}, Terminal: command.Terminal,
	}
	if command.Level == Project {
		makeCaches(command.Programs, paths.Resolve(h.confiner.dirs.Home), h.order.Config.Getenv)
	}
	h.limitView(&p)
	denied, gathered := gather(command.Unreadable, command.Readable)
	p.Denied = append(p.Denied, denied...)
	if len(gathered) > 0 {
		h.notes = append(h.notes, "So many files are denied that the sandbox hid all of "+h.list(gathered)+". Read and Grep can open the others there.")
	}
	if command.Disarm && own.Top != "" && len(h.order.Config.UntrustedPrograms(own)) > 0 {
		p.Replaced[paths.Resolve(own.Common+"/config")] = own.BareConfig()
	}
	if command.Level == Project {
		h.allowWriting(&p)
	}
	if command.Cache != "" {
		p.Writable = append(p.Writable, command.Cache)
		p.Variables = append(p.Variables, "XDG_CACHE_HOME="+command.Cache)
	}
	return p
}

// limitView empties what is private, and brings back what the command needs.
func (h *Confinement) limitView(p *sandbox.Policy) {
	c, command := h.confiner, h.order.Command
	home := paths.Resolve(c.dirs.Home)
	// lathe's own copies of the project would give denied files away.
	p.Emptied = paths.ResolveAll(c.dirs.State, c.dirs.Cache)
	p.Visible = slices.Clone(command.Readable)
	if own := command.Repositories[0]; own.Top != "" && !paths.Within(home, own.Top) { // dotfiles may make a repository of the home folder
		p.Visible = append(p.Visible, own.Top, own.Common)
	}
	if command.View == Whole {
		p.Visible = append(p.Visible, home)
		return
	}
	p.Emptied = append(p.Emptied, paths.ResolveAll(home, c.dirs.Config, c.dirs.Claude)...)
	if command.View == System {
		p.Emptied = append(p.Emptied, notSystem()...)
	}
	c.furnish(p, home, h.order)
}

// notSystem lists the top-level folders that may hold people's files.
func notSystem() (dirs []string) {
	const system = "bin sbin lib lib32 lib64 libx32 usr etc opt nix gnu snap proc sys dev run tmp System Library Applications private"
	entries, _ := os.ReadDir("/")
	for _, entry := range entries {
		if entry.IsDir() && !slices.Contains(strings.Fields(system), entry.Name()) {
			dirs = append(dirs, "/"+entry.Name())
		}
	}
	return dirs
}

// allowWriting opens the working folders and the build caches, less all that undo could not restore.
func (h *Confinement) allowWriting(p *sandbox.Policy) {
	command, ws := h.order.Command, h.order.Workspace
	p.Writable = slices.Concat(command.Writable, h.order.Scope.Repositories)
	p.Writable = append(p.Writable, buildCaches(p.Writable, paths.Resolve(h.confiner.dirs.Home), h.order.Config.Getenv)...)
	p.Variables = append(p.Variables, "UV_LINK_MODE=copy") // no hard link can cross from a cache's mount, and uv would warn each time
	for _, path := range ws.Shared {
		if derived.Folder(path) != derived.Installed && !paths.WithinAny(path, h.order.Scope.Repositories) {
			h.exposed = append(h.exposed, path)
		}
	}
	watched := h.configsToWatch()
	setUp := slices.DeleteFunc(h.protectedSetUp(), func(path string) bool { return slices.Contains(watched, path) })
	protected := slices.Concat(command.Unwritable, h.exposed, setUp)
	p.ReadOnly, _ = gather(h.outermostPerMount(protected), command.Writable)

	// Renaming a folder would carry off what is guarded in it.
	for _, path := range slices.Concat(p.Denied, p.ReadOnly) {
		if command.Movable(path) && !slices.Contains(h.exposed, path) {
			continue
		}
		for dir := filepath.Dir(path); paths.WithinAny(dir, p.Writable) && !slices.Contains(p.Writable, dir); dir = filepath.Dir(dir) {
			if !slices.Contains(p.Pinned, dir) {
				p.Pinned = append(p.Pinned, dir)
			}
		}
	}
}

// outermostPerMount drops the paths that another protects already. A repository that
// may be written can lie in one that may not, as a submodule's does, so its own paths stay.
func (h *Confinement) outermostPerMount(protected []string) []string {
	var inside, outside []string
	for _, path := range protected {
		if paths.WithinAny(path, h.order.Scope.Repositories) {
			inside = append(inside, path)
		} else {
			outside = append(outside, path)
		}
	}
	return append(paths.Outermost(outside), paths.Outermost(inside)...)
}

// protectedSetUp is git's set-up as the command finds it. A copy of a linked worktree has
// a folder in place of the pointer, and a line that runs git must be able to write the rest of that.
func (h *Confinement) protectedSetUp() []string {
	ws, repositories := h.order.Workspace, h.order.Command.Repositories
	files := paths.ResolveAll(gitSetUp(repositories)...)
	pointer := filepath.Join(ws.Root, ".git")
	at := slices.Index(files, pointer)
	if at >= 0 && ws.Copy != "" && paths.IsDir(ws.Disk(pointer)) && slices.Contains(h.order.Scope.Repositories, paths.Resolve(repositories[0].Common)) {
		return slices.Replace(files, at, at+1, pointer+"/commondir", pointer+"/config.worktree")
	}
	return files
}

// gitSetUp lists the hooks and config of each repository. They must stay
// as they are, since git would later run what they say outside the sandbox.
func gitSetUp(repositories []git.Repository) (files []string) {
	for _, r := range repositories {
		if r.Top == "" {
			continue
		}
		files = append(files, r.Common+"/config", r.Common+"/hooks", r.Dir+"/config.worktree", r.Dir+"/commondir")
		if hooks := r.HooksPath(); hooks != "" && hooks != r.Top {
			files = append(files, hooks)
		}
		if pointer := r.Top + "/.git"; pointer != r.Dir {
			files = append(files, pointer)
		}
	}
	return files
}
