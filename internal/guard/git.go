package guard

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lathe/internal/guard/sandbox"
	"lathe/internal/sys/git"
	"lathe/internal/tool"
)

// git runs git for the gate's own needs.
func (v *verdict) git(ctx context.Context, dir string, policy sandbox.Policy, args ...string) (string, error) {
	return v.peek(ctx, dir, policy, git.Argv(args...))
}

// settleIndex has git refresh its index, as "git status" does, if a denied file
// is no older than it. That is so after every clone. Git would want to read such
// a file, and in the sandbox it cannot, so it would call the file modified.
func (v *verdict) settleIndex(ctx context.Context, policy sandbox.Policy) {
	repository := v.gate.repository
	denied := slices.DeleteFunc(slices.Clone(policy.Denied), func(path string) bool { return !tool.Within(path, policy.Root) })
	if len(denied) == 0 || repository.Top == "" || policy.Copy != "" {
		return
	}
	index, err := os.Stat(filepath.Join(repository.Dir, "index"))
	if err != nil {
		return
	}
	if _, done := v.gate.settled.LoadOrStore(strings.Join(denied, "\x00"), true); done {
		return
	}
	tracked, _ := git.Tracked(ctx, policy.Root)
	var newest int64
	for _, name := range tracked {
		if path := filepath.Join(policy.Root, name); within(path, denied) {
			if info, err := os.Lstat(path); err == nil {
				newest = max(newest, info.ModTime().Unix())
			}
		}
	}
	if wait := time.Until(time.Unix(newest+1, 0).Add(20 * time.Millisecond)); newest >= index.ModTime().Unix() && wait < 2*time.Second {
		time.Sleep(wait)
		policy = sandbox.Policy{Root: policy.Root, Visible: policy.Visible, Writable: []string{repository.Dir}, Alone: true}
		_, _ = v.git(ctx, policy.Root, policy, "update-index", "-q", "--refresh", "--force-write-index")
	}
}

// gitSetUp lists the hooks and config of every repository in reach. They must
// stay as they are, since git would later run what they say outside the sandbox.
func (v *verdict) gitSetUp() (paths []string) {
	repositories := []git.Repository{v.gate.repository}
	for _, path := range slices.Concat(v.policy.folders[1:], v.sights().gits) {
		if r, ok := git.Find(strings.TrimSuffix(path, "/.git")); ok && !slices.Contains(repositories, r) && r.Genuine() {
			repositories = append(repositories, r)
		}
	}
	for _, r := range repositories {
		if r.Top == "" {
			continue
		}
		paths = append(paths, r.Common+"/config", r.Common+"/hooks", r.Dir+"/config.worktree", r.Dir+"/commondir")
		if hooks := r.HooksPath(); hooks != "" && hooks != r.Top {
			paths = append(paths, hooks)
		}
		if pointer := r.Top + "/.git"; pointer != r.Dir {
			paths = append(paths, pointer)
		}
	}
	return paths
}

// watchGit deals with the parts of git's set-up that are links or do not exist,
// and so cannot be mounted read-only: it puts them back after the command.
func (v *verdict) watchGit() func() []string {
	ws := v.req.Workspace
	targets := map[string]string{}
	for _, path := range v.gitSetUp() {
		if target, err := os.Readlink(ws.Disk(path)); strings.Contains(path, "/.git/") && (err == nil || !exists(ws.Disk(path))) {
			targets[path] = target
		}
	}
	return func() (notes []string) {
		for path, target := range targets {
			disk := ws.Disk(path)
			if now, _ := os.Readlink(disk); now == target && exists(disk) == (target != "") {
				continue
			}
			if _ = os.RemoveAll(disk); target != "" {
				_ = os.Symlink(target, disk)
			}
			notes = append(notes, "lathe put "+ws.Rel(path)+" back as it was: a sandboxed command may not change git's hooks or config.")
		}
		return notes
	}
}
