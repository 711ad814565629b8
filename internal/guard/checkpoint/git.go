package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/sys/git"
)

// isGainForGit reports whether a step added to a repository's history, as a commit does, and lost
// nothing there. Undo leaves that alone. Any other change to git's data is taken back, but for new objects.
func (c *comparison) isGainForGit(ctx context.Context) bool {
	c.changes = slices.DeleteFunc(c.changes, func(found change) bool {
		return found.Before.Kind == absent && strings.Contains("/"+string(found.Path), "/objects/")
	})
	movesRef := func(found change) bool {
		rel := "/" + string(found.Path)
		detached := path.Base(rel) == "HEAD" && !strings.Contains(rel, "/logs/") && c.isDetached(string(found.Path))
		return found.After.Kind == file && (detached || strings.Contains(rel, "/refs/") && !strings.Contains(rel, "/logs/"))
	}
	return slices.ContainsFunc(c.changes, movesRef) && !slices.ContainsFunc(c.changes, func(found change) bool { return c.loses(ctx, found) })
}

func (c *comparison) isDetached(head string) bool {
	_, content := c.area.observe(head)
	return !bytes.HasPrefix(content, []byte("ref: "))
}

// staged sums up what an index holds, so that one which git has only refreshed counts as the same.
func staged(index string) string {
	out, err := git.Query(context.Background(), "/", []string{"HOME=" + os.Getenv("HOME")}, "--git-dir="+filepath.Dir(index), "ls-files", "--stage", "-z")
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
	case in("logs"):
		return !bytes.HasPrefix(after, before)
	case in("refs") && base != "stash": // the stash is its log
		return !c.descends(ctx, string(after), c.formerTip(rel, before))
	case found.Before.Kind == absent:
		return false
	case base == "stash":
		return len(after) == 0
	case base == "index":
		return !bytes.HasPrefix(after, []byte("DIRC"))
	case base == "HEAD":
		return !bytes.HasPrefix(after, []byte("ref: ")) && len(after) < len("0123456789012345678901234567890123456789")
	case in("objects"):
		return true
	default: // git's notes to itself, such as ORIG_HEAD, are in capitals
		return base != strings.ToUpper(base) && !in("rebase-merge") && !in("rebase-apply") && !in("sequencer")
	}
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
	_, err := git.Query(ctx, "/", []string{"HOME=" + os.Getenv("HOME")},
		"--git-dir="+c.area.root, "merge-base", "--is-ancestor", "--end-of-options", strings.TrimSpace(ancestor), strings.TrimSpace(commit))
	return err == nil
}
