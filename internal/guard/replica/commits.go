package replica

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/textfile"
)

// moved gives the commit of each branch, stash or detached HEAD that was set in the copy.
// It reads the files itself, since the agent could have changed what git would run there.
func (r *Replica) moved() map[string]string {
	made, err := os.Stat(filepath.Join(r.dir, "manifest"))
	if err != nil {
		return nil
	}
	dir := filepath.Join(r.Tree(), ".git")
	commits := map[string]string{}
	for _, start := range []string{"HEAD", "refs/stash", "refs/heads"} {
		_ = fs.WalkDir(os.DirFS(dir), start, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && !info.ModTime().Before(made.ModTime()) {
				data, _, _ := textfile.Read(filepath.Join(dir, name), 100)
				if id := strings.TrimSpace(string(data)); regexp.MustCompile(`^[0-9a-f]{40,64}$`).MatchString(id) {
					commits[strings.TrimPrefix(name, "refs/")] = id
				}
			}
			return nil
		})
	}
	return commits
}

// keepCommits gives a ref in the project to each commit that only the copy leads to. Their objects are there already.
func (r *Replica) keepCommits(ctx context.Context) (refs []string, err error) {
	commits := r.moved()
	for _, name := range slices.Sorted(maps.Keys(commits)) {
		if unreached, bad := git.Query(ctx, r.Project, nil, "rev-list", "-1", commits[name], "--not", "--all"); bad != nil || unreached == "" {
			continue // the agent made a repository of its own, or the project has the commit
		}
		ref := path.Join("refs/lathe", r.Name(), name)
		if _, bad := git.Query(ctx, r.Project, nil, "-c", "core.hooksPath=/dev/null", "update-ref", ref, commits[name]); bad != nil {
			err = errors.Join(err, bad)
		} else {
			refs = append(refs, ref)
		}
	}
	return refs, err
}
