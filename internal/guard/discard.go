package guard

import (
	"context"
	"slices"
	"strings"

	"lathe/internal/guard/cmdline"
	"lathe/internal/sys/derived"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// gitUse is one way to run a git command. A field that is empty matches anything.
type gitUse struct {
	subcommand string
	// verbs are its first operands, and with and without are options.
	verbs, with, without string
}

func (u gitUse) matches(git cmdline.Git) bool {
	operands := git.Operands()
	return git.Subcommand == u.subcommand &&
		(u.verbs == "" || len(operands) > 0 && slices.Contains(strings.Fields(u.verbs), operands[0])) &&
		(u.with == "" || cmdline.Has(git.Args, u.with)) && !cmdline.Has(git.Args, u.without)
}

func matchesAny(git cmdline.Git, uses ...gitUse) bool {
	return slices.ContainsFunc(uses, func(u gitUse) bool { return u.matches(git) })
}

// losesHistory says how a command throws away what only git holds, if it does.
func losesHistory(git cmdline.Git) string {
	forcedRef := slices.ContainsFunc(git.Operands(), func(ref string) bool { return strings.HasPrefix(ref, "+") || strings.HasPrefix(ref, ":") })
	switch {
	case matchesAny(git, gitUse{subcommand: "stash", verbs: "drop clear"}):
		return "It drops stashed work"
	case matchesAny(git, gitUse{subcommand: "branch", with: "-D -M -f --force"}, gitUse{subcommand: "update-ref", with: "-d"}):
		return "It deletes or moves a branch even if that loses commits"
	case matchesAny(git, gitUse{subcommand: "reflog", verbs: "expire delete"}, gitUse{subcommand: "gc", with: "--prune"}, gitUse{subcommand: "prune"},
		gitUse{subcommand: "filter-branch"}, gitUse{subcommand: "worktree", verbs: "remove", with: "-f --force"}):
		return "It destroys history or work that git keeps"
	case matchesAny(git, gitUse{subcommand: "push", with: "-f -d --force --force-with-lease --delete --mirror --prune"}), git.Subcommand == "push" && forcedRef:
		return "It overwrites history on the remote"
	}
	return ""
}

// overwritten gives the paths whose uncommitted changes a command throws away, as git spells them.
func overwritten(git cmdline.Git, unknown bool) (specs []string, overwrites bool) {
	specs = slices.DeleteFunc(git.Operands(), func(operand string) bool {
		return !strings.ContainsAny(operand, "*?:") && !paths.Exists(filepath.Join(git.Dirs[0], operand))
	})
	if unknown { // the operands may be any paths
		specs = []string{":/"}
	}
	switch {
	case matchesAny(git, gitUse{subcommand: "reset", with: "--hard"}, gitUse{subcommand: "switch", with: "-f --force --discard-changes"},
		gitUse{subcommand: "checkout", with: "-f --force"}, gitUse{subcommand: "read-tree", with: "--reset"}, gitUse{subcommand: "checkout-index", with: "-f --force"}):
		return []string{":/"}, true
	case git.Subcommand == "checkout":
		return specs, len(specs) > 0 && !cmdline.Has(git.Args, "-b -B") || slices.Contains(git.Args, "--")
	case matchesAny(git, gitUse{subcommand: "clean", without: "-n --dry-run"}) && (len(specs) == 0 || cmdline.Has(git.Args, "-e --exclude")):
		return []string{"."}, true
	}
	return specs, matchesAny(git, gitUse{subcommand: "restore", without: "-S --staged"}, gitUse{subcommand: "restore", with: "-W --worktree"},
		gitUse{subcommand: "rm", with: "-f --force", without: "--cached"}, gitUse{subcommand: "clean", without: "-n --dry-run"})
}

// discarding says what a git command would throw away. Unknown says that some
// of its arguments are not known until it runs.
func (v *verdict) discarding(ctx context.Context, git cmdline.Git, unknown bool) hazard {
	if loss := losesHistory(git); loss != "" {
		return hazard{loss + ", which undo could not restore.", true}
	}
	specs, overwrites := overwritten(git, unknown)
	if !overwrites {
		return hazard{}
	}
	work, known := v.uncommitted(ctx, git, specs)
	lost := v.beyondUndo(ctx, work)
	switch {
	case !known:
		return hazard{"It may discard uncommitted work.", true}
	case len(lost) > 0:
		return hazard{"It discards uncommitted work in " + v.list(work) + ", and undo could not restore " + v.list(lost) + ".", true}
	case len(work) > 0:
		return hazard{"It discards uncommitted work in " + v.list(work) + "; `lathe undo` can bring it back.", true}
	}
	return hazard{}
}

// uncommitted asks git which of some paths hold work that the command would take.
func (v *verdict) uncommitted(ctx context.Context, git cmdline.Git, specs []string) (work []string, known bool) {
	repositories := v.usedBy(git)
	if len(git.Dirs) > 1 || git.Dirs[0] == "" || len(repositories) == 0 || !v.policy.config.GitMayReadIn(repositories[0]) {
		return nil, false
	}
	cleans := git.Subcommand == "clean"
	args := []string{"status", "--porcelain", "--no-renames", "-z", "--untracked-files=no"}
	if cleans {
		args = append(args, "--untracked-files=normal")
	}
	if cleans && cmdline.Has(git.Args, "-x -X") {
		args = append(args, "--ignored")
	}
	status, err := v.facts.askGit(ctx, v.req.Workspace, git.Dirs[0], slices.Concat(args, []string{"--"}, specs)...)
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) < 4 {
			continue
		}
		path := filepath.Join(repositories[0].Top, entry[3:])
		ignoredData := entry[0] == '!' && derived.Folder(path) == derived.None && !derived.FileByName(path)
		if ignoredData || entry[0] != '!' && (entry[0] == '?') == cleans && !cmdline.Has(git.Args, "-X") {
			work = append(work, path)
		}
	}
	return work, err == nil
}
