package config

import (
	"crypto/sha256"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
)

// A project that was unpacked with its .git brings git's settings too. They are
// judged apart from its other files, and only when needed, since that starts git.

// gitActive describes the programs that a repository names, if it names any.
func (c *Config) gitActive(repository git.Repository) (Active, bool) {
	var lines []string
	for _, program := range repository.Programs() {
		lines = append(lines, program.String())
	}
	content := strings.Join(lines, "\n")
	rel, _ := filepath.Rel(c.Dirs.Root, filepath.Join(repository.Common, "config"))
	return Active{rel, "programs that git runs", content, sha256.Sum256([]byte(content))}, len(lines) > 0
}

// activeInGit covers the project's repository and its submodules.
func (c *Config) activeInGit() (found []Active) {
	repository, ok := git.Find(c.Dirs.Root)
	if !ok {
		return nil
	}
	for _, r := range append(repository.Submodules(), repository) {
		if active, acts := c.gitActive(r); acts {
			found = append(found, active)
		}
	}
	return found
}

// UntrustedPrograms lists the programs that git could start in a repository, and that the user has not trusted.
func (c *Config) UntrustedPrograms(repository git.Repository) (programs []git.Program) {
	if c.options.Trust || repository.Dir == "" {
		return nil
	}
	for _, r := range append(repository.Submodules(), repository) {
		if active, acts := c.gitActive(r); acts && !c.trustRecord()(active) {
			programs = append(programs, r.Programs()...)
		}
	}
	return programs
}

// GitMayRead reports whether "git status" and its like would start nothing in the project that is not trusted.
func (c *Config) GitMayRead() bool {
	repository, _ := git.Find(c.Dirs.Root)
	return c.GitMayReadIn(repository)
}

// GitMayReadIn reports the same of any repository.
func (c *Config) GitMayReadIn(repository git.Repository) bool {
	return !repository.MayStartOnRead() || !slices.ContainsFunc(c.UntrustedPrograms(repository), func(p git.Program) bool { return p.OnRead })
}
