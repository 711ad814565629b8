package replica

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
)

// canBorrow reports whether a repository is a linked worktree's, whose HEAD is a plain file that leads to a commit.
func canBorrow(r git.Repository) bool {
	return r.Dir != r.Common && r.Genuine() && !paths.Exists(filepath.Join(r.Common, "reftable")) && r.Head() != ""
}

// borrowRepository makes the copy of a linked worktree one more, with an index of its own.
// All worktrees have the same branches, so its HEAD is detached: a commit there moves none of them.
func (p *plan) borrowRepository() error {
	if p.lender == nil {
		return nil
	}
	files := map[string][]byte{"HEAD": []byte(p.lender.Head() + "\n"), "commondir": []byte(p.lender.Common + "\n")}
	files["config.worktree"] = nil // the sandbox can protect only a file that exists
	theirs := os.DirFS(p.lender.Dir)
	splitIndex, _ := fs.Glob(theirs, "sharedindex.*") // the pattern is valid
	for _, name := range append(splitIndex, "index", "config.worktree", "info/sparse-checkout") {
		data, err := fs.ReadFile(theirs, name)
		if err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	dir := filepath.Join(p.Tree(), ".git")
	err := os.MkdirAll(filepath.Join(dir, "info"), 0o755)
	for name, data := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return err
}
