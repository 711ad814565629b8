package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"lathe/internal/config"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

func undoCommand() *cobra.Command {
	command := restoreCommand("undo", "Take back the file changes of the last turn that made any", planUndo)
	command.Use, command.Args = "undo [PATH...]", cobra.ArbitraryArgs
	command.Long = command.Short + ".\nGiven files or directories, it takes back only those, each from the last turn that changed it."
	return command
}

func planUndo(ctx context.Context, store *checkpoint.Store, args []string) (*checkpoint.Plan, error) {
	if len(args) == 0 {
		return store.Undo(ctx)
	}
	var targets []string
	for _, arg := range args {
		if arg == "" {
			return nil, usagef("a path is empty")
		}
		path, err := filepath.Abs(arg)
		if err != nil {
			return nil, err
		}
		// The path itself may be a link, and then the link is meant.
		targets = append(targets, filepath.Join(paths.Resolve(filepath.Dir(path)), filepath.Base(path)))
	}
	return store.UndoPaths(ctx, targets)
}

func redoCommand() *cobra.Command {
	return restoreCommand("redo", "Bring back what the last undo or rewind took away", planRedo)
}

func planRedo(ctx context.Context, store *checkpoint.Store, _ []string) (*checkpoint.Plan, error) {
	return store.Redo(ctx)
}

func restoreCommand(name, short string, makePlan func(context.Context, *checkpoint.Store, []string) (*checkpoint.Plan, error)) *cobra.Command {
	var yes, keep, dryRun bool
	command := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			// No settings are read: breaking them may be just what needs undoing.
			dirs, err := config.FindDirs(".")
			if err != nil {
				return err
			}
			plan, err := makePlan(cmd.Context(), checkpoint.New(dirs), args)
			switch {
			case errors.Is(err, checkpoint.ErrNothing) && len(args) == 0:
				return fmt.Errorf("there is nothing to %s in %s", name, dirs.Root)
			case errors.Is(err, checkpoint.ErrNothing):
				return fmt.Errorf("%w; undo works in the folder that lathe worked in", err)
			case err != nil:
				return err
			}
			fmt.Fprint(cmd.OutOrStdout(), plan)
			if dryRun {
				return nil
			}
			if plan.NeedsYes() && !yes && !keep && isTerminal(os.Stdin) {
				var answer string
				if plan.Clashes() {
					answer = confirm(cmd, "Restore everything (y), or keep the files that clash (k)?", "k")
				} else {
					answer = confirm(cmd, "Restore the files all the same?")
				}
				yes, keep = answer == "y", answer == "k"
			}
			if plan.NeedsYes() && !yes && !keep {
				return errors.New("nothing was changed; pass --yes to go ahead, or --keep to leave alone any file that clashes")
			}
			outcome, err := plan.Apply(yes)
			fmt.Fprint(cmd.OutOrStdout(), outcome)
			return err
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "go ahead despite a clash or a moved HEAD; what clashes is saved first")
	command.Flags().BoolVar(&keep, "keep", false, "go ahead, but leave the files that clash as they are")
	command.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "only list what would change")
	command.MarkFlagsMutuallyExclusive("yes", "keep")
	return command
}
