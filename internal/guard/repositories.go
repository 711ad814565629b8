package guard

import (
	"slices"
	"strings"

	"lathe/internal/guard/cmdline"
	"lathe/internal/sys/git"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// repositories lists all those in reach, the project's first.
func (v *verdict) repositories() []git.Repository {
	all := []git.Repository{v.policy.repository}
	if !v.mayWriteAnywhere && !runsGit(v.line) {
		return all
	}
	for _, path := range slices.Concat(v.policy.folders[1:], v.scan().gits) {
		if r, ok := git.Find(strings.TrimSuffix(path, "/.git")); ok && !slices.Contains(all, r) && r.Genuine() {
			all = append(all, r)
		}
	}
	return all
}

// usedBy gives the repositories that a git command works on.
func (v *verdict) usedBy(command cmdline.Git) (used []git.Repository) {
	for _, dir := range command.Dirs {
		if dir == "" {
			used = append(used, v.policy.repository)
		} else if r, found := git.Find(v.locate(dir).Real); found {
			used = append(used, r)
		}
	}
	return used
}

// gitWrites lists the repositories whose data the line itself may change. No other line can.
func (v *verdict) gitWrites() (written []git.Repository) {
	for _, c := range v.line.Commands {
		if command, isGit := c.Git(); isGit && !c.OnlyLooks() {
			written = append(written, v.usedBy(command)...)
		}
	}
	if len(written) == 0 {
		return nil
	}
	reach := v.repositories()
	return slices.DeleteFunc(written, func(r git.Repository) bool { return r.Top == "" || !slices.Contains(reach, r) })
}

// configures reports whether the line's own git commands may write settings. Those are reviewed when
// it ends, so one that may go on for long cannot: git would meanwhile run whatever it wrote there.
func (v *verdict) configures() bool {
	brief := !v.command.Background && !v.command.Terminal && !v.line.Detaches
	return brief && slices.ContainsFunc(v.line.Commands, func(c *cmdline.Command) bool {
		command, isGit := c.Git()
		return isGit && command.Configures() && !c.OnlyLooks()
	})
}

// distrustGit asks before git starts a program that the project's own settings name, until the project is trusted.
func (v *verdict) distrustGit() {
	var keys []string
	for _, c := range v.line.Commands {
		command, isGit := c.Git()
		if !isGit {
			continue
		}
		for _, repository := range v.usedBy(command) {
			for _, program := range v.policy.config.UntrustedPrograms(repository) {
				if program.OnRead || !c.OnlyLooks() {
					keys = append(keys, tool.ShowPath(program.Key))
				}
			}
		}
	}
	slices.Sort(keys)
	if len(keys) > 0 {
		v.ask("", "git's settings in this project name programs (%s), and `lathe trust` has not approved them", wording.List(slices.Compact(keys), 4))
		v.flags = append(v.flags, "--trust")
	}
}
