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
	"lathe/internal/code/rank"
	"lathe/internal/code/term"
	"lathe/internal/conversation"
	"lathe/internal/guard"
	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
	"lathe/internal/ui/headless"
)

var (
	//go:embed code_analyze.md
	analyzePrompt string
	//go:embed code_terms.md
	termsPrompt string
)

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
			evidence, support, err := gather(cmd, query, tokens)
			if err != nil {
				return err
			}
			if support < rank.Enough {
				fmt.Fprintln(os.Stderr, "Little in the project matches this question, so a real run would first ask the model for search terms.")
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n%s\n\n%s\n", analyzePrompt, evidence, textfile.Inert(query))
			return err
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the prompt, and send nothing")
	cmd.Flags().IntVar(&tokens, "budget", 16_000, "the most tokens of evidence; at most half the model's window is used")
	return cmd
}

func gather(cmd *cobra.Command, query string, tokens int) (evidence string, support rank.Support, err error) {
	err = withProject(cmd, func(project *code.Project, gate *guard.Gate) error {
		answer, err := project.Ask(cmd.Context(), code.Request{Op: code.Evidence, Query: query, Tokens: tokens})
		evidence = "<evidence>\n" + gate.Mask(strings.TrimSpace(answer.Text)) + "\n</evidence>"
		support, _ = answer.Data.(rank.Support)
		return err
	})
	return evidence, support, err
}

// investigate gathers the evidence for a question. If the question's own words find little, it asks
// the model for better ones. If those find nothing, there is no answer worth paying for.
func investigate(ctx context.Context, cmd *cobra.Command, a *agent.Agent, query string, tokens int) (string, error) {
	evidence, support, err := gather(cmd, query, tokens)
	if err != nil || support == rank.Enough {
		return evidence, err
	}
	// The evidence opens with the project's folders.
	const outlineBytes, mostTerms = 2500, 20
	outline, _, _ := strings.Cut(strings.TrimPrefix(evidence, "<evidence>\n"), "\n## ")
	request := textfile.Head(outline, outlineBytes) + "\nThe question: " + a.Gate.Mask(query)
	reply, err := a.Window.Aside(ctx, llm.ForAside, termsPrompt, request, llm.Observer{})
	if err != nil {
		return "", fmt.Errorf("asking the model for search terms: %w", err)
	}
	words := term.Words(reply)
	terms := strings.Join(words[:min(len(words), mostTerms)], " ")
	evidence, support, err = gather(cmd, terms+" "+query, tokens)
	if err == nil && support == rank.Nothing {
		err = fmt.Errorf("nothing in the project matches the question, or the model's search terms for it (%s), so no answer was asked for; name a file or an identifier", textfile.Inert(terms))
	}
	return evidence, err
}

// analyze is a conversation of one turn with no tools, so it is logged, priced and resumable like any.
func analyze(cmd *cobra.Command, query string, tokens int) error {
	spec, err := new(sessionFlags).spec(cmd)
	if err != nil {
		return err
	}
	spec.SystemPrompt = &analyzePrompt
	spec.Tools = []string{}
	spec.MaxTurns = 1
	spec.NoInstructions = true
	spec.Features = []agent.Feature{func(a *agent.Agent) agent.Parts {
		return agent.Parts{OnPrompt: func(ctx context.Context, _ *agent.Turn, input *conversation.Input) error {
			evidence, err := investigate(ctx, cmd, a, query, min(tokens, a.WindowSize()/2))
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
