package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"lathe/internal/app"
	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/llm/provider"
	"lathe/internal/protocol"
	"lathe/internal/ui/acp"
)

func acpCommand() *cobra.Command {
	var f sessionFlags
	cmd := &cobra.Command{
		Use: "acp", Short: "Serve an editor over the Agent Client Protocol, on stdin and stdout", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return acp.Serve(cmd.Context(), os.Stdin, untilStopped(cmd.Context(), os.Stdout), acp.Options{
				Version: version, List: storedIn,
				Open: func(setup acp.Setup) (acp.Session, error) { return openForEditor(cmd, f, setup) },
			})
		},
	}
	f.addAccess(cmd.Flags())
	return cmd
}

func openForEditor(cmd *cobra.Command, f sessionFlags, setup acp.Setup) (acp.Session, error) {
	f.root, f.resume = setup.Root, setup.Resume
	f.mcpConfigs = append([]string{setup.Servers}, f.mcpConfigs...)
	spec, err := f.spec(cmd)
	if err != nil {
		return nil, err
	}
	spec.FrontEnd = protocol.Abilities{Approves: true, Replays: true}
	if setup.Buffers != nil {
		spec.Buffers = setup.Buffers
	}
	session, err := app.Open(cmd.Context(), spec)
	if errors.Is(err, provider.ErrNoModel) {
		err = fmt.Errorf("%w: %w", acp.ErrNoKey, err)
	}
	return session, err
}

func storedIn(root string) (stored []acp.Stored, err error) {
	dirs, err := config.FindDirs(root)
	if err != nil {
		return nil, err
	}
	entries, err := conversation.StoreIn(dirs).List(false)
	for _, e := range entries {
		stored = append(stored, acp.Stored{ID: e.ID, Title: e.Title, Modified: e.Modified})
	}
	return stored, err
}
