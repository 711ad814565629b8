package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"lathe/internal/config"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/sys/worktree"
)

// Worktree is a git worktree that lathe keeps beside a repository.
type Worktree struct {
	Top, Branch string
	// Root is the project's folder in it.
	Root string
	// Lacks says what of the project's ignored files and submodules could not be brought along, if any.
	Lacks string
}

// OpenWorktree makes the worktree with this name, if it is not there yet.
func OpenWorktree(ctx context.Context, cfg *config.Config, name string) (Worktree, error) {
	repository, found := git.Find(cfg.Dirs.Root)
	if !found || repository.Head() == "" {
		return Worktree{}, errors.New("--worktree needs a git repository with a commit")
	}
	w := Worktree{Top: filepath.Join(repository.Top+".worktrees", name), Branch: "worktree-" + name}
	w.Root = filepath.Join(w.Top, strings.TrimPrefix(cfg.Dirs.Root, repository.Top))
	if _, err := os.Stat(filepath.Join(w.Top, ".git")); err != nil {
		if len(cfg.UntrustedPrograms(repository)) > 0 {
			return w, errors.New("git's settings in this project name programs that making a worktree could run; see them with `lathe trust`")
		}
		if err := w.add(ctx, cfg, repository.Top); err != nil {
			return w, err
		}
		w.furnish(ctx, repository.Top)
	} else if _, known := git.Find(w.Top); !known {
		return w, fmt.Errorf("git no longer knows %s as a worktree; if the project has moved, run `git worktree repair`, or else move that folder away", w.Top)
	}
	if err := os.MkdirAll(w.Root, 0o755); err != nil {
		return w, err
	}
	return w, w.inheritTrust(cfg.Dirs)
}

func (w *Worktree) add(ctx context.Context, cfg *config.Config, repository string) error {
	argv := []string{"git", "worktree", "add", "-q", "-b", w.Branch, w.Top}
	if _, err := git.Query(ctx, repository, nil, "rev-parse", "-q", "--verify", "refs/heads/"+w.Branch); err == nil {
		argv = []string{"git", "worktree", "add", "-q", w.Top, w.Branch}
	}
	supervisor := NewModels(config.Follow(cfg, nil), "").Supervisor
	defer supervisor.Close()
	out, err := supervisor.Run(ctx, proc.Command{Argv: argv, Dir: repository}, 10*time.Minute)
	if err != nil || out.Code != 0 {
		return errors.Join(err, fmt.Errorf("git could not make the worktree: %s", strings.TrimSpace(string(out.Stderr))))
	}
	return nil
}

func (w *Worktree) furnish(ctx context.Context, repository string) {
	tooLarge, err := worktree.Furnish(ctx, repository, w.Top)
	if len(tooLarge) > 0 {
		w.Lacks = fmt.Sprintf(" Too large to copy unless %s lists them: %s.", worktree.Include, wording.List(tooLarge, 8))
	}
	if err != nil {
		w.Lacks += fmt.Sprintf(" Not all of the ignored files could be copied: %v.", err)
	}
	if paths.Exists(filepath.Join(w.Top, ".gitmodules")) {
		w.Lacks += " Its submodules are empty until `git submodule update --init` fetches them."
	}
}

// inheritTrust copies the project's trust and saved rules. Trust is in content,
// so it holds for the worktree's files wherever they are the same.
func (w *Worktree) inheritTrust(from config.Dirs) error {
	to, err := config.FindDirs(w.Root)
	if err != nil {
		return err
	}
	for _, name := range []string{"trust.json", "settings.json"} {
		data, err := os.ReadFile(filepath.Join(from.Project(), name))
		target := filepath.Join(to.Project(), name)
		if _, absent := os.Stat(target); err != nil || absent == nil {
			continue
		}
		if err := errors.Join(os.MkdirAll(to.Project(), 0o700), textfile.Write(target, data, 0o600)); err != nil {
			return err
		}
	}
	return nil
}
