package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/config"
	"lathe/internal/guard"
	"lathe/internal/sys/git"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

func trustCommand() *cobra.Command {
	var show, revoke, yes bool
	trust := &cobra.Command{
		Use: "trust", Short: "Show what this project's configuration can do, and trust it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if revoke { // this must work even when the project's settings do not parse
				dirs, err := config.FindDirs(".")
				if err == nil {
					err = config.Distrust(dirs)
				}
				if err == nil {
					cmd.PrintErrln("This project is no longer trusted.")
				}
				return err
			}
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			unconfined := hasNoSandbox(cfg)
			if len(cfg.Active()) == 0 && !unconfined {
				cmd.PrintErrln("This project has no configuration that needs trust.")
				return nil
			}
			showActive(cmd.OutOrStdout(), cfg)
			if unconfined {
				cmd.PrintErrln("There is no sandbox, so trust also lets language servers run this project's code.")
			}
			repository, _ := git.Find(cfg.Dirs.Root)
			switch {
			case show && cfg.Trusted && (!unconfined || cfg.TrustedByUser()) && len(cfg.UntrustedPrograms(repository)) == 0:
				cmd.PrintErrln("This is trusted.")
			case show, !yes && isTerminal(os.Stdin) && confirm(cmd, "Trust it?") != "y":
				cmd.PrintErrln("This is not trusted.")
			default:
				if err = cfg.Trust(); err == nil {
					cmd.PrintErrln("Trusted. Any change to these files needs trust again.")
				}
			}
			return err
		},
	}
	trust.Flags().BoolVar(&show, "show", false, "only show it")
	trust.Flags().BoolVar(&revoke, "revoke", false, "withdraw the trust")
	trust.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	trust.MarkFlagsMutuallyExclusive("show", "revoke", "yes")
	return trust
}

func hasNoSandbox(cfg *config.Config) bool {
	gate, err := guard.New(config.Follow(cfg, nil), guard.Options{})
	if err != nil {
		return false
	}
	defer gate.Close()
	return gate.Sandbox() != nil
}

// showActive prints what needs trust. Its lines are set off, so that none can pass for lathe's own.
func showActive(w io.Writer, cfg *config.Config) {
	for _, active := range cfg.Active() {
		content := strings.TrimSpace(strings.ReplaceAll(active.Content, "\r\n", "\n"))
		fmt.Fprintf(w, "%s: %s\n  | %s\n\n", tool.ShowPath(active.Path), strings.ReplaceAll(textfile.Inert(active.What), "\n", " "),
			strings.ReplaceAll(textfile.Inert(content), "\n", "\n  | "))
	}
}

// confirm asks a question on the terminal and gives the answer's first letter. No answer is "n".
func confirm(cmd *cobra.Command, question string, others ...string) string {
	cmd.PrintErrf("%s [%s/N] ", question, strings.Join(append([]string{"y"}, others...), "/"))
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(line)) + "n"
	}()
	select {
	case answer := <-answered:
		return answer[:1]
	case <-cmd.Context().Done():
		return "n"
	}
}
