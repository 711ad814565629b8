package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/rule"
	"lathe/internal/guard/sandbox"
	"lathe/internal/guard/survey"
	"lathe/internal/sys/git"
	"lathe/internal/tool"
)

// confinement is how much a command may change.
type confinement int

const (
	free     confinement = iota // as if the user had typed it
	readOnly                    // temporary files alone
	project                     // also the working folders and build caches
)

func (g *Gate) canConfine(p *policy) error {
	if p.sandboxOff != "" {
		return errors.New("sandbox.enabled is false in " + p.sandboxOff)
	}
	return g.sandbox.Check()
}

// autoIsConfined reports whether auto mode has its sandbox, and says so if not.
func (g *Gate) autoIsConfined(p *policy) bool {
	err := g.canConfine(p)
	if err != nil {
		g.notice("There is no sandbox, so auto mode acts as acceptEdits: %v.", err)
	}
	return err == nil
}

// confine gives the call's Grant.Wrap, and what to do once the call has run.
func (v *verdict) confine(ctx context.Context) (wrap func([]string, string) []string, cleanUp func() (notes []string), err error) {
	g, ws := v.gate, v.req.Workspace
	wrap, cleanUp = func(argv []string, _ string) []string { return argv }, func() []string { return nil }
	if v.boxed && v.confinement == free {
		if err := g.canConfine(v.policy); err != nil {
			return wrap, cleanUp, fmt.Errorf("this run's settings ask for the sandbox, and there is none: %w", err)
		}
		v.confinement = project
	}
	switch {
	case v.line == nil:
	case v.confinement != free:
		policy := v.sandboxPolicy(v.confinement)
		v.settleIndex(ctx, policy)
		if wrap, err = g.sandbox.Wrapper(policy); v.confinement == project {
			cleanUp = v.watchGit()
		}
		if err == nil && v.confinement == project && !g.sandbox.SharesNetwork() {
			g.notice("Each sandboxed command has a network to itself here, so one cannot reach a server that another started. Sharing one needs nsenter (util-linux) and nested user namespaces.")
		}
	case ws.Copy != "":
		wrap, err = g.sandbox.Mounted(ws)
	case v.by == byMode && !v.bypassed() && runsGit(v.line):
		wrap = func(argv []string, _ string) []string {
			return append([]string{"/usr/bin/env", git.HarmlessVariable()}, argv...)
		}
	}
	if inside := wrap; ws.Copy != "" && err == nil {
		wrap = func(argv []string, dir string) []string {
			if tool.Within(dir, ws.Copy) { // where the copy is mounted, it goes by the project's name
				dir = ws.Root + dir[len(ws.Copy):]
			}
			return inside(argv, dir)
		}
	}
	return wrap, cleanUp, err
}

func (v *verdict) sandboxPolicy(c confinement) sandbox.Policy {
	g, p, ws := v.gate, v.policy, v.req.Workspace
	getenv := p.config.Getenv
	home := rule.Resolve(g.dirs.Home)
	policy := sandbox.Policy{Root: ws.Root, Copy: ws.Copy, Shared: ws.Shared, Repository: g.repository.Top, Alone: c == readOnly}
	policy.Visible = slices.Concat(p.folders, p.free, p.writable, []string{home, rule.Resolve(v.dir)})
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		if filepath.IsAbs(dir) && strings.Contains(dir, "/tmp/") { // a virtual environment's libraries lie beside its bin
			policy.Visible = append(policy.Visible, rule.Resolve(strings.TrimSuffix(dir, "/bin")))
		}
	}
	if g.repository.Top != "" {
		policy.Visible = append(policy.Visible, g.repository.Top, g.repository.Common)
	}
	for _, c := range v.line.Commands { // what the line was allowed to read
		for _, use := range uses(c) {
			if use.Access > cmdline.Mention && use.Access < cmdline.Write && exists(use.Path) {
				policy.Visible = append(policy.Visible, v.locate(use.Path).real)
			}
		}
	}
	policy.Visible = outermost(policy.Visible, ws.Root)

	if len(p.walls.Unreadable()) > 0 {
		policy.Denied = v.sights().unreadable
		// lathe's own copies of the project would give the denied files away.
		for _, dir := range resolved(append([]string{g.dirs.Cache, g.Copies()}, g.checkpoints.Folders()...)...) {
			if os.MkdirAll(dir, 0o700) == nil && !slices.ContainsFunc(policy.Visible, func(path string) bool { return tool.Within(path, dir) }) {
				policy.Hidden = append(policy.Hidden, dir)
			}
		}
		if v.sights().partial {
			g.notice("A deny rule covers over %d folders. The sandbox hides only the matches in the shallowest of them.", survey.MaxFolders)
		}
	}
	if c == readOnly {
		return policy
	}

	policy.Writable = sandbox.WithCaches(slices.Concat(p.folders, p.allowWrite), home, getenv)
	policy.ReadOnly = slices.Clone(v.sights().unwritable)
	for _, dir := range p.own {
		if within(dir, policy.Writable) && (!tool.Within(ws.Root, dir) || dir == ws.Root) {
			if dir != g.dirs.Claude && dir != g.dirs.Managed && filepath.IsAbs(dir) && !exists(dir) {
				_ = os.MkdirAll(dir, 0o700) // what does not exist cannot be made read-only
			}
			policy.ReadOnly = append(policy.ReadOnly, dir)
		}
	}
	for _, dir := range outermost(append([]string{home}, policy.Writable...), home, ws.Root) {
		for _, name := range slices.Concat(startUp[:], steering[1:], []string{".config/fish", ".config/git"}) {
			if path := filepath.Join(dir, name); (dir == home || slices.Contains(p.folders, dir)) && within(path, policy.Writable) && exists(ws.Disk(path)) {
				policy.ReadOnly = append(policy.ReadOnly, rule.Resolve(path))
			}
		}
	}
	if own := g.repository; own.Top != "" && !tool.Within(own.Common, ws.Root) && ws.Copy == "" {
		policy.Writable = append(policy.Writable, rule.Resolve(own.Common)) // so that git can commit
	}
	policy.ReadOnly = append(policy.ReadOnly, resolved(v.gitSetUp()...)...)
	// A rule about a path stops matching if a folder above it is renamed.
	for _, path := range slices.Concat(policy.Denied, policy.ReadOnly) {
		if moved := filepath.Join(ws.Root, "moved", "away", filepath.Base(path)); p.walls.Read(rule.Deny, moved) != nil || p.walls.Write(rule.Deny, moved) != nil {
			continue
		}
		for dir := filepath.Dir(path); within(dir, policy.Writable) && !slices.Contains(policy.Writable, dir) && !slices.Contains(policy.Pinned, dir); dir = filepath.Dir(dir) {
			policy.Pinned = append(policy.Pinned, dir)
		}
	}
	return policy
}

// peek runs a program for the gate's own needs. It is confined if it can be: a
// repository's config can have git start programs, and nobody has approved any.
func (v *verdict) peek(ctx context.Context, dir string, policy sandbox.Policy, argv []string) (string, error) {
	if dir == "" {
		return "", os.ErrNotExist
	}
	if v.gate.canConfine(v.policy) == nil {
		wrap, err := v.gate.sandbox.Wrapper(policy)
		if err != nil {
			return "", err
		}
		argv = wrap(argv, dir)
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = v.req.Workspace.Disk(dir), time.Second
	for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	out, err := cmd.Output()
	return string(out), err
}

// outermost drops the paths that lie within another, but for those to keep.
func outermost(paths []string, keep ...string) []string {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		for outer := filepath.Dir(path); outer != filepath.Dir(outer) && outer != "/tmp"; outer = filepath.Dir(outer) {
			if _, found := slices.BinarySearch(paths, outer); found {
				return !slices.Contains(keep, path)
			}
		}
		return false
	})
}

// hints tell the model when the sandbox is the likely cause of a failure, and what to do.
func (v *verdict) hints(result tool.Result) []string {
	if v.confinement == free {
		return nil
	}
	if result.IsError && slices.ContainsFunc(v.line.Commands, func(c *cmdline.Command) bool { return strings.HasSuffix(strings.TrimSuffix(c.Name(), "all"), "kill") }) {
		return []string{"A sandboxed command cannot see other commands' processes. Stop one with KillBash."}
	}
	text := strings.ToLower(result.Text)
	signs := []string{"read-only file system", "network is unreachable", "could not resolve", "name resolution", "eai_again", "erofs", "no new privileges"}
	if result.IsError {
		signs = append(signs, "operation not permitted", "permission denied", "resource busy", "connect", "dial tcp", "enotfound", "no such host")
	}
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) }) || !v.roams && !result.IsError {
		return nil
	}
	hint := "This ran in the sandbox: no network, no denied files, and no writes outside the project or to git's hooks and config."
	if v.policy.noEscape == "" && v.roams {
		hint += " If that blocked something you need, run it again with dangerouslyDisableSandbox, which asks the user."
	}
	return []string{hint}
}
