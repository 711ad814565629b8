package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
)

// What a step did to a repository.
const (
	gitGained = "gained" // it added to the history, as a commit does
	gitLost   = "lost"
	gitOther  = "other"
)

// leaveGains drops the changes to git's data of each turn that added to a history and lost
// nothing there. Any other turn's are all taken back, but for new objects.
func leaveGains(steps []record) []record {
	type outcome struct {
		turn Turn
		git  string
	}
	seen := map[outcome]bool{}
	for _, r := range steps {
		seen[outcome{r.Turn, r.Git}] = true
	}
	return slices.DeleteFunc(steps, func(r record) bool {
		return r.Git != "" && seen[outcome{r.Turn, gitGained}] && !seen[outcome{r.Turn, gitLost}]
	})
}

// judgeGit says what the changes to a repository's data amount to.
func (c *comparison) judgeGit(ctx context.Context) string {
	c.changes = slices.DeleteFunc(c.changes, func(found change) bool {
		return found.Before.Kind == absent && strings.Contains("/"+string(found.Path), "/objects/")
	})
	movesRef := func(found change) bool {
		rel := "/" + string(found.Path)
		detached := path.Base(rel) == "HEAD" && !strings.Contains(rel, "/logs/") && c.isDetached(string(found.Path))
		return found.After.Kind == file && (detached || strings.Contains(rel, "/refs/") && !strings.Contains(rel, "/logs/"))
	}
	switch {
	case slices.ContainsFunc(c.changes, func(found change) bool { return c.loses(ctx, found) }):
		return gitLost
	case slices.ContainsFunc(c.changes, movesRef):
		return gitGained
	}
	return gitOther
}

func (c *comparison) isDetached(head string) bool {
	_, content := c.area.observe(head)
	return !bytes.HasPrefix(content, []byte("ref: "))
}

// staged sums up what an index holds, so that one which git has only refreshed counts as the same.
func staged(index string) string {
	out, err := git.Query(context.Background(), "/", git.Environ(), "--git-dir="+filepath.Dir(index), "ls-files", "--stage", "-z")
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(out)))
}

func (c *comparison) loses(ctx context.Context, found change) bool {
	rel := string(found.Path)
	in := func(dir string) bool { return strings.Contains("/"+rel, "/"+dir+"/") }
	var before []byte
	if was := c.before.find(rel); was != nil {
		before, _ = c.before.content(was)
	}
	_, after := c.area.observe(rel)
	base := path.Base(rel)
	switch {
	case found.Before.Kind == folder || found.After.Kind == folder && found.Before.Kind == absent:
		return rel == "refs" || rel == "objects"
	case found.Before.Kind == file && found.After.Kind != absent && (found.After.Kind != file || found.After.Mode != found.Before.Mode):
		return true
	case in("logs"):
		return !bytes.HasPrefix(after, before)
	case in("refs") && base != "stash": // the stash is its log
		return !namesCommit(after) || !c.descends(ctx, string(after), c.formerTip(rel, before))
	case found.Before.Kind == absent:
		return false
	case base == "stash":
		return len(after) == 0
	case base == "index":
		return !bytes.HasPrefix(after, []byte("DIRC"))
	case base == "HEAD":
		return !namesCommit(after)
	case in("objects"):
		return true
	default: // git's notes to itself, such as ORIG_HEAD, are in capitals
		return base != strings.ToUpper(base) && !in("rebase-merge") && !in("rebase-apply") && !in("sequencer")
	}
}

func namesCommit(ref []byte) bool {
	const shortestID = 40
	_, err := hex.DecodeString(string(bytes.TrimSpace(ref)))
	return bytes.HasPrefix(ref, []byte("ref: ")) || err == nil && len(ref) >= shortestID
}

// formerTip gives the commit that a ref stood for. One that had no file of its own may have been packed.
func (c *comparison) formerTip(ref string, loose []byte) string {
	if packed := c.before.find("packed-refs"); len(loose) == 0 && packed != nil {
		table, _ := c.before.content(packed)
		for line := range strings.Lines(string(table)) {
			if commit, found := strings.CutSuffix(line, " "+ref+"\n"); found {
				return commit
			}
		}
	}
	return string(loose)
}

func (c *comparison) descends(ctx context.Context, commit, ancestor string) bool {
	if ancestor == "" {
		return true
	}
	_, err := git.Query(ctx, "/", git.Environ(),
		"--git-dir="+c.area.root, "merge-base", "--is-ancestor", "--end-of-options", strings.TrimSpace(ancestor), strings.TrimSpace(commit))
	return err == nil
}
