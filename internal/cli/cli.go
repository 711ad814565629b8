// Package cli is lathe's commands and flags. It turns them into an app.Spec, and picks a front end.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	sysconsole "lathe/internal/sys/console"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/ui/headless"
	"lathe/internal/ui/terminal"
)

// Main runs the command line and gives the exit code: 0 for success, 1 for
// failure, 2 for wrong usage, 3 for a goal that was met only by changing tests,
// and 128 plus the number of a signal that stopped it.
func Main() int {
	ctx, stop := untilSignal()
	defer stop()
	sysconsole.EnableEscapes(os.Stdout)
	root := Root()
	root.SetArgs(spread(root, os.Args[1:]))

	ran := false // whatever fails before a command runs is the command line's fault
	root.PersistentPreRun = func(*cobra.Command, []string) { ran = true }
	command, err := root.ExecuteContextC(ctx)
	if s, ok := errors.AsType[signalled](context.Cause(ctx)); ok {
		return 128 + int(s)
	}
	if err == nil {
		return 0
	}
	if command != root && proc.IsBrokenPipe(err) && strings.Contains(err.Error(), os.Stdout.Name()) {
		return 128 + int(syscall.SIGPIPE) // as in `lathe trace | head`: the reader has what it wanted
	}
	fmt.Fprintln(os.Stderr, "lathe:", textfile.Inert(err.Error()))
	if _, wrong := errors.AsType[usageError](err); wrong || !ran {
		if words := surplusWords(command); !ran && words != nil {
			fmt.Fprintln(os.Stderr, textfile.Inert(howToSend(words)))
		}
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", command.CommandPath())
		return 2
	}
	if turn, ok := errors.AsType[*headless.Unfinished](err); ok && turn.Outcome == protocol.TestsChanged {
		return 3
	}
	return 1
}

// subcommands is the one list of them.
func subcommands() []*cobra.Command {
	return []*cobra.Command{
		historyCommand(),
		mcpCommand(),
		pluginCommand(),
		indexCommand(),
		searchCommand(),
		symbolsCommand(),
		refsCommand(),
		depsCommand(),
		mapCommand(),
		packCommand(),
		analyzeCommand(),
		traceCommand(),
		acpCommand(),
		loginCommand(),
		logoutCommand(),
		providerCommand(),
		doctorCommand(),
		trustCommand(),
		undoCommand(),
		redoCommand(),
	}
}

type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

type signalled syscall.Signal

func (s signalled) Error() string { return syscall.Signal(s).String() }
func (s signalled) Unwrap() error { return context.Canceled }

// untilSignal gives a context that the first signal ends. A second one kills as usual.
func untilSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe then fails the write instead of killing lathe before it has saved.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		defer signal.Stop(signals)
		for ctx.Err() == nil {
			select {
			case s := <-signals:
				if s != syscall.SIGINT || !terminal.Lent() {
					cancel(signalled(s.(syscall.Signal)))
				}
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// printJSON writes one value as a command's result.
func printJSON(cmd *cobra.Command, value any) error {
	_, err := cmd.OutOrStdout().Write(append(llm.JSON(value), '\n'))
	return err
}
