package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"lathe/internal/app"
	"lathe/internal/config"
	"lathe/internal/extend/market"
	"lathe/internal/sys/textfile"
)

func pluginCommand() *cobra.Command {
	return market.Command(func(cmd *cobra.Command) (*market.Manager, error) {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return nil, err
		}
		settings := config.Follow(cfg, nil)
		m := &market.Manager{Settings: settings, Supervisor: app.NewModels(settings, "").Supervisor, Scripted: !isTerminal(os.Stdin)}
		cobra.OnFinalize(m.Supervisor.Close)
		if !m.Scripted {
			m.Confirm = func(_ context.Context, question string, items []string) (bool, error) {
				cmd.PrintErrln(textfile.Inert(question + "\n" + market.Indented(items)))
				return confirm(cmd, "Go ahead?") == "y", nil
			}
		}
		return m, nil
	})
}
