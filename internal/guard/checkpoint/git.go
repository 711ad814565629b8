package checkpoint

import (
	"bytes"
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"lathe/internal/sys/git"
)

// Undo leaves alone what git has gained, such as a commit. A step that lost
// anything there has all its changes to git's data taken back, but for new objects.

// losesGitData reports whether the changes to a repository's data are more than growth.
func (c *comparison) losesGitData(ctx context.Context) bool {
	c.changes = slices.DeleteFunc(c.changes, func(found change) bool {
		return found.Before.Kind == absent && strings.Contains("/"+string(found.Path), "/objects/")
	})
	return slices.ContainsFunc(c.changes, func(found change) bool { return c.loses(ctx, found) })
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
