package guard

import (
	"context"
	"slices"
	"strings"

	"lathe/internal/guard/checkpoint"
	"lathe/internal/guard/cmdline"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// hazard is what the user should know before a command runs. In the sandbox
// nothing rests on it: what could not be restored cannot be written there.
type hazard struct {
	warning string
	// grave marks a loss that undo could not restore, or of uncommitted work.
	grave bool
}

func (v *verdict) hazards(ctx context.Context) hazard {
	var all hazard
	var warnings []string
	for _, c := range v.line.Commands {
		h := v.hazard(ctx, c)
		if h.warning != "" && !slices.Contains(warnings, h.warning) && len(warnings) < 4 {
			warnings = append(warnings, h.warning)
		}
		// In the sandbox, what a rule allows needs no second question.
		all.grave = all.grave || h.grave && v.ruleFor(ctx, c) == nil
	}
	all.warning = strings.Join(warnings, " ")
	if all.grave {
		v.offerRule("")
	}
	return all
}

func (v *verdict) hazard(ctx context.Context, c *cmdline.Command) hazard {
	h, known := v.known[c]
	if known {
		return h
	}
	if git, isGit := c.Git(); isGit {
		h = v.discarding(ctx, git, c.Usage().Unknown)
	} else if c.Installs() {
		h.warning = "It installs software, which runs other people's code. Undo does not cover that."
	} else {
		h = v.deletion(ctx, c)
	}
	v.known[c] = h
	return h
}

func (v *verdict) deletion(ctx context.Context, c *cmdline.Command) hazard {
	removals := v.removals(c)
	lost := v.beyondUndo(ctx, removals)
	switch {
	case len(lost) > 0 && c.Name() == "mv":
		return hazard{"It moves " + v.list(lost) + " out of the project, which undo could not restore.", true}
	case c.Name() == "mv":
	case len(lost) > 0 && c.Name() == "find":
		return hazard{warning: "It deletes what it finds, and undo could not restore anything in " + v.list(lost) + "."}
	case len(lost) > 0:
		return hazard{"It deletes " + v.list(lost) + ", which undo could not restore.", true}
	case c.Name() == "rm" && c.Usage().Unknown:
		return hazard{warning: "It deletes paths that are not known until it runs; undo restores only those in the working folders."}
	case len(removals) > 0 && c.Name() == "find":
		return hazard{warning: "It deletes what it finds in " + v.list(removals) + "."}
	case len(removals) > 0:
		return hazard{warning: "It deletes " + v.list(removals) + "."}
	}
	return hazard{}
}

// removals lists what a command removes. That includes what a mv takes out of the working
// folders: it would usually go to /tmp, which undo does not cover.
func (v *verdict) removals(c *cmdline.Command) (removals []string) {
	all := c.Usage().Uses
	inside := func(use cmdline.Use) bool { return paths.WithinAny(v.locate(use.Path).Real, v.policy.folders) }
	carriesOff := c.Name() == "mv" && len(all) > 0 && !inside(all[len(all)-1])
	for _, use := range all {
		removes := use.Access == cmdline.Remove || carriesOff && use.Access == cmdline.ReadTree && inside(use)
		if path := v.removedBy(use); removes && paths.Exists(path) && !v.isOwnTemporary(path) {
			removals = append(removals, path)
		}
	}
	return removals
}

// removedBy gives the real path that a removal takes. Removing a link leaves its target alone.
func (v *verdict) removedBy(use cmdline.Use) string {
	if strings.HasSuffix(use.Path, "/") {
		return v.locate(use.Path).Real
	}
	return filepath.Join(v.locate(filepath.Dir(use.Path)).Real, filepath.Base(use.Path))
}

// beyondUndo lists what a checkpoint would not cover of some paths that exist.
func (v *verdict) beyondUndo(ctx context.Context, removals []string) (lost []string) {
	var exposed []string
	if slices.ContainsFunc(removals, paths.IsDir) {
		var err error
		if exposed, err = v.facts.exposed(ctx, checkpoint.Scope{Tree: true, Folders: v.addedFolders()}); err != nil {
			return removals
		}
	}
	for _, path := range removals {
		inGit := strings.Contains(v.req.Workspace.Rel(path)+"/", ".git/") && v.protected(path)
		outside := !paths.WithinAny(path, v.policy.folders)
		tooLarge := !v.restorable(paths.Place{Real: path})
		uncoveredFolder := paths.IsDir(path) && paths.WithinAny(path, exposed)
		if inGit || outside || tooLarge || uncoveredFolder {
			lost = append(lost, path)
			continue
		}
		for _, part := range exposed {
			if paths.Within(part, path) {
				lost = append(lost, part)
			}
		}
	}
	return lost
}

// restorable reports whether a checkpoint can hold a file that a call names.
func (v *verdict) restorable(at paths.Place) bool {
	e, err := walk.Lstat(v.req.Workspace.Disk(at.Real))
	return err != nil || e.Kind == walk.Dir || e.Size <= v.facts.largestCovered()
}

// list names the first few of some paths.
func (v *verdict) list(all []string) string {
	names := make([]string, len(all))
	for i, path := range all {
		if filepath.IsAbs(path) {
			path = v.req.Workspace.Rel(path)
		}
		names[i] = tool.ShowPath(path)
	}
	return wording.List(names, 8)
}
