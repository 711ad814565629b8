package git

import (
	"context"
	"fmt"
	"strings"
	"time"

	"lathe/internal/sys/filepath"
)

// MadeBefore reports whether a commit was made in an earlier second than a moment.
func (r Repository) MadeBefore(ctx context.Context, commit string, moment time.Time) bool {
	out, _ := Query(ctx, r.Top, configEnviron(), "rev-list", "--no-walk", fmt.Sprint("--min-age=", moment.Unix()-1), "--end-of-options", commit, "--")
	return out != ""
}

// Differing lists the paths of the files that differ between two commits. It reads no file of the work tree.
func (r Repository) Differing(ctx context.Context, from, to string) (files []string) {
	out, _ := Query(ctx, r.Top, configEnviron(), "diff-tree", "-r", "--name-only", "-z", "--end-of-options", from, to, "--")
	for name := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		files = append(files, filepath.Join(r.Top, name))
	}
	return files
}
