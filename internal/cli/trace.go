package cli

import (
	"io"

	"github.com/spf13/cobra"

	"lathe/internal/llm/provider"
	"lathe/internal/window/trace"
)

func traceCommand() *cobra.Command {
	var request int
	var asJSON, asHTML, raw bool
	var output string
	cmd := &cobra.Command{
		Use:   "trace [ID]",
		Short: "Show what a conversation sent, received and paid",
		Long:  "Show what a conversation sent, received and paid. With no ID, it is this project's latest.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if raw && request == 0 {
				return usagef("--raw needs --request")
			}
			path, err := findConversation(args)
			if err != nil {
				return err
			}
			t, err := trace.Load(path, provider.Encoder)
			if err != nil {
				return err
			}
			write := func(w io.Writer) error {
				switch {
				case request != 0:
					return t.WriteRequest(w, cmd.ErrOrStderr(), request, raw)
				case asHTML:
					return t.WriteHTML(w)
				case asJSON:
					return t.WriteJSON(w)
				default:
					return t.WriteTable(w)
				}
			}
			if output != "" {
				return createFile(output, write)
			}
			return write(cmd.OutOrStdout())
		},
	}
	cmd.Flags().IntVar(&request, "request", 0, "show request `n` as it was sent, with its reply")
	cmd.Flags().BoolVar(&raw, "raw", false, "with --request, write the body's bytes and nothing else")
	cmd.Flags().BoolVar(&asJSON, "json", false, "write the list as JSON")
	cmd.Flags().BoolVar(&asHTML, "html", false, "write one self-contained page, with a timeline and a chart")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this new `file` instead of stdout")
	return cmd
}
