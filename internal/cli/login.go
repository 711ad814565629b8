package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lathe/internal/cli/login"
	"lathe/internal/config"
	"lathe/internal/llm/provider"
	"lathe/internal/sys/textfile"
)

func loginCommand() *cobra.Command {
	var request login.Request
	cmd := &cobra.Command{
		Use: "login [SERVICE]", Short: "Choose a service, test its key, and keep it", Args: cobra.MaximumNArgs(1),
		Example: "  lathe login\n  lathe login anthropic <key.txt\n  lathe login work --base-url https://gateway.example/v1 --model glm-5",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			request.Service = append(args, "")[0]
			request.Model = flagValue(cmd, "model")
			return login.Run(cmd.Context(), cfg, newConsole(cmd), request)
		},
	}
	cmd.Flags().StringVar(&request.BaseURL, "base-url", "", "the server's `URL`, if it is not the service's own")
	cmd.Flags().BoolVar(&request.InFile, "no-keyring", false, "keep the key in an owner-only file, even where there is a keyring")
	return cmd
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout [PROFILE]", Short: "Forget a key that login kept, and its profile", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			name, err := login.Logout(cmd.Context(), cfg, append(args, "")[0])
			if err == nil {
				cmd.PrintErrln("Forgot the profile " + textfile.Inert(name) + ".")
			}
			return err
		},
	}
}

// withModel has a person who has no model set one up, and gives the settings after that.
func withModel(cmd *cobra.Command, cfg *config.Config) (*config.Config, error) {
	if _, err := provider.New(cfg).Route(flagValue(cmd, "model")); !errors.Is(err, provider.ErrNoModel) {
		return cfg, nil
	}
	cmd.PrintErrln("No model is configured yet.")
	err := login.Run(cmd.Context(), cfg, newConsole(cmd), login.Request{Model: flagValue(cmd, "model")})
	if err != nil && !errors.Is(err, login.ErrSkipped) {
		return nil, err
	}
	return cfg.Reload()
}

// console implements login.Console on stdin and stderr.
type console struct {
	cmd   *cobra.Command
	lines *bufio.Reader
}

func newConsole(cmd *cobra.Command) console { return console{cmd, bufio.NewReader(os.Stdin)} }

func (c console) Say(text string) { c.cmd.PrintErrln(textfile.Inert(text)) }
func (c console) Attended() bool  { return isTerminal(os.Stdin) }

func (c console) Ask(ctx context.Context, question string, secret bool) (string, error) {
	read := func() ([]byte, error) { return c.lines.ReadBytes('\n') }
	if stdin := int(os.Stdin.Fd()); secret && c.Attended() {
		before, err := term.GetState(stdin)
		if err != nil {
			return "", err
		}
		defer c.cmd.PrintErrln()
		defer func() { _ = term.Restore(stdin, before) }() // a signal leaves the read, and so the echo, unfinished
		read = func() ([]byte, error) { return term.ReadPassword(stdin) }
	}
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	if c.Attended() {
		c.cmd.PrintErr(question)
	}
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if errors.Is(err, io.EOF) && !c.Attended() {
			err = nil
		} else if errors.Is(err, io.EOF) {
			err = login.ErrSkipped
		}
		return strings.TrimSpace(string(textfile.Unmark(line))), err
	}
}
