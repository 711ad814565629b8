package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lathe/internal/app"
	"lathe/internal/protocol"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/usershell"
	"lathe/internal/ui/headless"
)

// version and commit are set by the release build.
var version, commit = "0.2.0", ""

// Root is the whole command line.
func Root() *cobra.Command {
	var f sessionFlags
	root := &cobra.Command{
		Use:     "lathe [PROMPT]",
		Short:   "A coding agent for the terminal",
		Version: versionLine(),
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !f.print && !slices.Contains(os.Args, "--") { // either says that the words are a prompt
				if err := checkForSlip(cmd, args); err != nil {
					return err
				}
			}
			if err := cmp.Or(f.check(), f.apply(&f)); err != nil {
				return err
			}
			if cmd.Flag("until").Changed && strings.TrimSpace(f.until) == "" { // as when a script's variable is unset
				return usagef("--until needs a command")
			}
			if f.worktree != "" {
				var err error
				if args, err = f.enterWorktree(cmd, args); err != nil {
					return err
				}
			}
			prompt := usershell.AsTyped(strings.Join(args, " "))
			if f.print || f.outputFormat != "text" || !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
				return runHeadless(cmd, &f, prompt)
			}
			return runInteractive(cmd, &f, f.orGoal(prompt))
		},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetGlobalNormalizationFunc(spellings)
	root.Flags().SortFlags = false
	f.add(root.Flags())
	addSettingsFlags(root.PersistentFlags())
	root.AddCommand(subcommands()...)
	return root
}

func versionLine() string {
	revision := commit
	if info, ok := debug.ReadBuildInfo(); ok && revision == "" {
		if i := slices.IndexFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == "vcs.revision" }); i >= 0 {
			revision = textfile.Head(info.Settings[i].Value, 12)
		}
	}
	if revision == "" {
		return version
	}
	return version + " (" + revision + ")"
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// check refuses flags that make no sense, before anything is opened.
func (f *sessionFlags) check() error {
	switch {
	case !slices.Contains([]headless.Format{headless.Text, headless.JSON, headless.StreamJSON}, headless.Format(f.outputFormat)):
		return usagef("--output-format must be text, json or stream-json, not %q", f.outputFormat)
	case f.inputFormat != "text" && f.inputFormat != "stream-json":
		return usagef("--input-format must be text or stream-json, not %q", f.inputFormat)
	case f.inputFormat == "stream-json" && f.outputFormat != "stream-json":
		return usagef("--input-format stream-json needs --output-format stream-json")
	case f.maxTurns < 0 || !(f.maxBudget >= 0):
		return usagef("--max-turns and --max-budget-usd cannot be negative")
	case f.effort != "" && !slices.Contains(protocol.Efforts, f.effort):
		return usagef("--effort must be one of %s, not %q", strings.Join(protocol.Efforts, ", "), f.effort)
	case f.continueLast && f.resume != "":
		return usagef("give --continue or --resume, not both")
	case f.fork && !f.resumes():
		return usagef("--fork-session needs --continue or --resume")
	case f.sessionID != "" && f.resumes() && !f.fork:
		return usagef("--session-id names a new conversation, so with --continue or --resume it needs --fork-session")
	}
	return nil
}

func (f *sessionFlags) resumes() bool { return f.continueLast || f.resume != "" }

// orGoal lets --until stand for a prompt that was not given.
func (f *sessionFlags) orGoal(prompt string) string {
	if prompt == "" && f.until != "" {
		return "/goal !" + f.until
	}
	return prompt
}

func runHeadless(cmd *cobra.Command, f *sessionFlags, prompt string) error {
	if f.resume == pick {
		return usagef("without a terminal, --resume needs an id or a title; `lathe history` lists them")
	}
	output := headless.Options{
		Format: headless.Format(f.outputFormat), Verbose: f.verbose, Partial: f.partial, Replay: f.replay,
		Stdout: untilStopped(cmd.Context(), os.Stdout), Stderr: untilStopped(cmd.Context(), os.Stderr), Terminal: isTerminal(os.Stdout),
	}
	if f.inputFormat == "stream-json" {
		if prompt != "" {
			return usagef("with --input-format stream-json, prompts come on stdin")
		}
		return serveSDK(cmd, f, output)
	}
	piped, err := readStdin(cmd.Context(), prompt != "" || f.until != "")
	if err != nil {
		return err
	}
	prompt = f.orGoal(strings.TrimSpace(prompt + "\n\n" + piped))
	if prompt == "" {
		return usagef("give a prompt, as an argument or on stdin")
	}
	spec, err := f.spec(cmd)
	if err != nil {
		return err
	}
	session, err := app.Open(cmd.Context(), spec)
	if err != nil {
		return err
	}
	return headless.Run(cmd.Context(), session, prompt, output)
}

// stdinPatience is how long a pipe may stay silent when there is a prompt
// without it. Programs that start lathe often leave one open and never write.
const stdinPatience = 3 * time.Second

func readStdin(ctx context.Context, optional bool) (string, error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return "", nil //nolint:nilerr // a closed stdin has no prompt
	}
	type read struct {
		data []byte
		err  error
	}
	began := make(chan struct{})
	ended := make(chan read, 1)
	go func() {
		in := bufio.NewReader(os.Stdin)
		_, _ = in.Peek(1) // ReadAll meets the same error
		close(began)
		data, err := io.ReadAll(io.LimitReader(in, protocol.MostPromptBytes+1))
		ended <- read{data, err}
	}()
	var silent <-chan time.Time
	if optional {
		silent = time.After(stdinPatience)
	}
	for {
		select {
		case <-began:
			began, silent = nil, nil
		case <-silent:
			fmt.Fprintf(os.Stderr, "lathe: stdin was silent for %s, so it is left out. Add </dev/null to skip the wait, or save a slow command's output to a file first.\n", stdinPatience)
			return "", nil
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case r := <-ended:
			if len(r.data) > protocol.MostPromptBytes {
				return "", protocol.ErrPromptTooLong
			}
			text := textfile.Unmark(r.data)
			if textfile.IsBinary(text) {
				return "", errors.New("stdin is not text; save it as a file and name that in the prompt")
			}
			return proc.Decode(string(text)), r.err
		}
	}
}
