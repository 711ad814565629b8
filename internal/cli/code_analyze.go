package cli

import (
	"context"
	_ "embed" // for the prompt
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/agent"
	"lathe/internal/app"
	"lathe/internal/code"
	"lathe/internal/conversation"
	"lathe/internal/guard"
	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
	"lathe/internal/ui/headless"
)

//go:embed code_analyze.md
var analyzePrompt string

func analyzeCommand() *cobra.Command {
	var dryRun bool
	var tokens int
	cmd := &cobra.Command{
		Use: "analyze QUESTION", Short: "Gather evidence locally, then ask the model once", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := queryFrom(args)
			switch {
			case err != nil:
				return err
			case tokens < 1:
				return usagef("--budget must be a positive number of tokens")
			case !dryRun:
				return analyze(cmd, query, tokens)
			}
			evidence, err := gather(cmd, query, tokens)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n%s\n\n%s\n", analyzePrompt, evidence, textfile.Inert(query))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the prompt, and send nothing")
	cmd.Flags().IntVar(&tokens, "budget", 16_000, "the most tokens of evidence; at most half the model's window is used")
	return cmd
}

func gather(cmd *cobra.Command, query string, tokens int) (evidence string, err error) {
	err = withProject(cmd, func(project *code.Project, gate *guard.Gate) error {
		answer, err := project.Ask(cmd.Context(), code.Request{Op: code.Evidence, Query: query, Tokens: tokens})
		evidence = "<evidence>\n" + gate.Mask(strings.TrimSpace(answer.Text)) + "\n</evidence>"
		return err
	})
	return evidence, err
}

// analyze is a conversation of one turn with no tools, so it is logged, priced and resumable like any.
func analyze(cmd *cobra.Command, query string, tokens int) error {
	spec, err := new(sessionFlags).spec(cmd)
	if err != nil {
		return err
	}
	spec.SystemPrompt, spec.Tools, spec.MaxTurns, spec.NoInstructions = &analyzePrompt, []string{}, 1, true
	spec.Features = []agent.Feature{func(a *agent.Agent) agent.Parts {
		return agent.Parts{OnPrompt: func(_ context.Context, _ *agent.Turn, input *conversation.Input) error {
			evidence, err := gather(cmd, query, min(tokens, a.WindowSize()/2))
			input.Attached = append(input.Attached, llm.Text(evidence))
			return err
		}}
	}}
	session, err := app.Open(cmd.Context(), spec)
	if err != nil {
		return err
	}
	return headless.Run(cmd.Context(), session, query, headless.Options{Format: headless.Live, Stdout: cmd.OutOrStdout(), Stderr: os.Stderr})
}
