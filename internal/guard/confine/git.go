package confine

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"lathe/internal/guard/sandbox"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

// settleIndex has git refresh its index, as "git status" does, if a denied file
// is no older than it. That is so after every clone. Git would want to read such
// a file, and in the sandbox it cannot, so it would call the file modified.
func (h *Confinement) settleIndex(ctx context.Context, policy sandbox.Policy) {
	repository := h.order.Command.Repositories[0]
	denied := slices.DeleteFunc(slices.Clone(policy.Denied), func(path string) bool { return !paths.Within(path, policy.Root) })
	if len(denied) == 0 || repository.Top == "" || policy.Copy != "" {
		return
	}
	index, err := os.Stat(filepath.Join(repository.Dir, "index"))
	if err != nil {
		return
	}
	if _, done := h.confiner.settled.LoadOrStore(strings.Join(denied, "\x00"), true); done || !h.order.Config.GitMayRead() {
		return
	}
	newest := newestTracked(ctx, policy.Root, denied)
	wait := time.Until(time.Unix(newest+1, 0).Add(20 * time.Millisecond))
	if newest < index.ModTime().Unix() || wait >= 2*time.Second {
		return
	}
	time.Sleep(wait)
	policy = sandbox.Policy{Root: policy.Root, Visible: policy.Visible, Writable: []string{repository.Dir}, Alone: true}
	if wrap, err := h.confiner.Sandbox.Wrapper(policy); err == nil {
		_, _ = run(ctx, policy.Root, wrap(git.Argv("update-index", "-q", "--refresh", "--force-write-index"), policy.Root))
	}
}

func newestTracked(ctx context.Context, root string, among []string) (second int64) {
	tracked, _ := git.Tracked(ctx, root)
	for _, name := range tracked {
		if path := filepath.Join(root, name); paths.WithinAny(path, among) {
			if info, err := os.Lstat(path); err == nil {
				second = max(second, info.ModTime().Unix())
			}
		}
	}
	return second
}

// AskGit runs a git command that only reads, in a workspace's folder.
func (c *Confiner) AskGit(ctx context.Context, ws *tool.Workspace, dir string, args ...string) (string, error) {
	argv := git.Argv(args...)
	if ws.Copy != "" { // the agent may have changed what git would run there
		wrap, err := c.Sandbox.Wrapper(sandbox.Policy{Root: ws.Root, Copy: ws.Copy, Shared: ws.Shared, Visible: []string{ws.Root}, Alone: true})
		if err != nil {
			return "", err
		}
		argv = wrap(argv, dir)
	}
	return run(ctx, ws.Disk(dir), argv)
}

func run(ctx context.Context, dir string, argv []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(git.Environ(), "PATH="+os.Getenv("PATH"), "XDG_CONFIG_HOME="+os.Getenv("XDG_CONFIG_HOME"))
	out, err := cmd.Output()
	return string(out), err
}

// watchGit deals with the parts of git's set-up that are links or do not exist,
// and so cannot be mounted read-only: it puts them back after the command.
func watchGit(ws *tool.Workspace, repositories []git.Repository) func() []string {
	targets := map[string]string{}
	for _, path := range gitSetUp(repositories) {
		if target, err := os.Readlink(ws.Disk(path)); strings.Contains(path, "/.git/") && (err == nil || !paths.Exists(ws.Disk(path))) {
			targets[path] = target
		}
	}
	return func() (notes []string) {
		for path, target := range targets {
			disk := ws.Disk(path)
			if now, _ := os.Readlink(disk); now == target && paths.Exists(disk) == (target != "") {
				continue
			}
			_ = os.RemoveAll(disk)
			if target != "" {
				_ = os.Symlink(target, disk)
			}
			notes = append(notes, "lathe put "+ws.Rel(path)+" back as it was: a sandboxed command may not change git's hooks or config.")
		}
		return notes
	}
}
