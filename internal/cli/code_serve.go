package cli

import (
	"os"

	"github.com/spf13/cobra"

	"lathe/internal/feature/codeindex"
	"lathe/internal/ui/mcpserver"
)

func mcpServeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Offer this project's index, read-only, to an MCP client on stdin and stdout", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, gate, err := openProject(cmd)
			if err != nil {
				return err
			}
			defer gate.Close()
			defer project.Close()
			project.Patience = codeindex.Patience
			server := mcpserver.Server{Project: project, Version: version, Mask: gate.Mask}
			return server.Serve(cmd.Context(), os.Stdin, untilStopped(cmd.Context(), os.Stdout))
		},
	}
}
