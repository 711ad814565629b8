package git

import (
	"bytes"
	"context"
	"maps"
	"os/exec"
	"slices"
	"strings"
)

// harmlessKeys cannot have git start a program, read another file or find another repository.
const harmlessKeys = `branch.*.remote branch.*.merge branch.*.rebase branch.*.pushremote branch.*.description branch.autosetupmerge branch.autosetuprebase
	remote.*.url remote.*.pushurl remote.*.fetch remote.*.tagopt remote.*.prune remote.pushdefault submodule.*.url submodule.*.active
	user.name user.email author.* committer.* init.defaultbranch pull.rebase pull.ff push.default push.autosetupremote fetch.prune
	merge.ff merge.conflictstyle rebase.autosquash rebase.autostash rerere.enabled diff.algorithm diff.renames advice.* color.*
	core.autocrlf core.eol core.safecrlf core.filemode core.ignorecase core.quotepath core.whitespace core.sparsecheckout core.sparsecheckoutcone`

// ConfigChange is how two versions of a settings file differ.
type ConfigChange struct {
	// Unsafe are the keys that are not known to be harmless.
	Unsafe []string
	// Redirected are the new values that send a push somewhere else than before.
	Redirected []string
}

// CompareConfigs has git itself read both versions, without following their includes.
func CompareConfigs(ctx context.Context, before, after []byte) (change ConfigChange, err error) {
	old, err := readConfig(ctx, before)
	if err != nil {
		return change, err
	}
	now, err := readConfig(ctx, after)
	if err != nil {
		return change, err
	}
	all := maps.Clone(old)
	maps.Copy(all, now)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		switch {
		case slices.Equal(old[key], now[key]):
		case !matchesKey(key, harmlessKeys) || slices.ContainsFunc(now[key], namesHelper):
			change.Unsafe = append(change.Unsafe, key)
		case now[key] == nil:
		case matchesKey(key, "remote.*.pushurl remote.pushdefault branch.*.pushremote"), old[key] != nil && matchesKey(key, "remote.*.url branch.*.remote"):
			change.Redirected = append(change.Redirected, key+" = "+strings.Join(now[key], ", "))
		}
	}
	return change, nil
}

// namesHelper reports whether git would take an address for a program to run, as in "ext::sh", or for an option.
func namesHelper(value string) bool {
	return strings.Contains(value, "::") || strings.HasPrefix(value, "-")
}

func readConfig(ctx context.Context, text []byte) (map[string][]string, error) {
	cmd := exec.CommandContext(ctx, "git", "config", "--file", "-", "--no-includes", "--list", "--null")
	cmd.Stdin = bytes.NewReader(text)
	cmd.Dir = "/"
	cmd.Env = []string{}
	out, err := cmd.Output()
	values := map[string][]string{}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		values[key] = append(values[key], value)
	}
	return values, err
}
