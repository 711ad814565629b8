package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"lathe/internal/config"
	"lathe/internal/doctor"
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Show each setting with its source, and check the set-up", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			report := doctor.Examine(cmd.Context(), func() (*config.Config, error) { return loadConfig(cmd) }, flagValue(cmd, "model"), version)
			if asJSON {
				err = printJSON(cmd, report)
			} else {
				err = report.Write(cmd.OutOrStdout())
			}
			if err == nil && !report.OK {
				err = errors.New("some checks failed")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return cmd
}
