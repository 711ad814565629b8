package git

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// Program is a setting of the repository's own that has git start something. It may have come with the project.
type Program struct {
	Key, Value string
	// OnRead says that a command which only reads, such as "git status", can start it.
	OnRead bool
}

func (p Program) String() string { return p.Key + " = " + p.Value }

// The keys that name programs, from git-config(1). A "*" stands for a driver's or a remote's name.
const (
	startedByReading = `filter.*.clean filter.*.smudge filter.*.process diff.external diff.*.command diff.*.textconv core.fsmonitor
		gpg.program gpg.*.program gpg.ssh.defaultkeycommand lfs.extension.*.clean lfs.extension.*.smudge core.alternaterefscommand`
	startedOtherwise = `core.hookspath hook.*.command core.editor sequence.editor core.pager pager.* core.sshcommand core.gitproxy core.askpass
		credential.helper credential.*.helper merge.*.driver mergetool.*.cmd mergetool.*.path difftool.*.cmd difftool.*.path
		remote.*.uploadpack remote.*.receivepack remote.*.vcs trailer.*.cmd trailer.*.command interactive.difffilter
		gc.recentobjectshook sendemail.*cmd sendemail.smtpserver browser.*.cmd man.*.cmd lfs.customtransfer.*.path tar.*.command`
)

// Programs lists those of the repository.
func (r Repository) Programs() (programs []Program) {
	own := r.config().own
	for _, key := range slices.Sorted(maps.Keys(own)) {
		for _, value := range own[key] {
			onRead := matchesKey(key, startedByReading)
			if (onRead || matchesKey(key, startedOtherwise) || strings.HasPrefix(value, "!")) && !builtIn(value) {
				programs = append(programs, Program{key, value, onRead})
			}
		}
	}
	return programs
}

func matchesKey(key, patterns string) bool {
	key = strings.ReplaceAll(key, "/", "_") // a name may hold a slash, which "*" would not match
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matches, _ := path.Match(pattern, key)
		return matches
	})
}

// builtIn reports whether a value is a switch, or what "git lfs install" writes.
func builtIn(value string) bool {
	return slices.Contains([]string{"", "true", "false", "/dev/null", "git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"}, value)
}

// BareConfig is a config file with only what git needs to read the repository.
func (r Repository) BareConfig() (file []byte) {
	own := r.config().own
	for _, key := range slices.Sorted(maps.Keys(own)) {
		section, name, _ := strings.Cut(key, ".")
		format := section == "extensions" && name != "worktreeconfig"
		if format || matchesKey(key, "core.repositoryformatversion core.filemode core.ignorecase core.symlinks core.worktree") {
			file = fmt.Appendf(file, "[%s]\n%s = %q\n", section, name, own[key][len(own[key])-1])
		}
	}
	return file
}

// ConfigFiles lists the files that git's settings come from, or would if they existed.
func (r Repository) ConfigFiles() []string { return r.config().files }

// MayStartOnRead is a quick test that spares most starts the wait for Programs. It is false only
// if the repository's settings are in one file, which has none of the words that such a key needs.
func (r Repository) MayStartOnRead() bool {
	text := strings.ToLower(readLine(r.Common + "/config"))
	if _, err := os.Stat(r.Common + "/modules"); err == nil || text == "" {
		return true
	}
	return slices.ContainsFunc(strings.Fields(startedByReading+" include worktreeconfig"), func(key string) bool {
		word, _, _ := strings.Cut(strings.TrimPrefix(key, "core."), ".")
		return strings.Contains(text, word)
	})
}
