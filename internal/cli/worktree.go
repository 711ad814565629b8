package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lathe/internal/app"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// enterWorktree makes the worktree that --worktree names the project. It gives the prompt's words.
func (f *sessionFlags) enterWorktree(cmd *cobra.Command, args []string) ([]string, error) {
	name := f.worktree
	if strings.ContainsAny(name, " \t\n") { // no branch has such a name, so it is the prompt
		name, args = pick, append([]string{name}, args...)
	}
	if name == pick {
		name = time.Now().Format("0102-150405")
	}
	if !filepath.IsLocal(name) || name[0] == '-' {
		return nil, usagef("--worktree: %q cannot name a branch", name)
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	w, err := app.OpenWorktree(cmd.Context(), cfg, name)
	if err != nil {
		return nil, err
	}
	f.root = w.Root
	fmt.Fprintln(cmd.ErrOrStderr(), textfile.Inert(fmt.Sprintf("lathe: Working in %s, on the branch %s. `lathe -c -w %s` comes back to it; `git worktree remove` deletes it.", w.Top, w.Branch, name)+w.Lacks))
	return args, nil
}
