package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/code"
	"lathe/internal/config"
	"lathe/internal/guard"
	"lathe/internal/llm/provider"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
)

// openProject opens the index of the current folder, behind the user's deny and secret rules.
func openProject(cmd *cobra.Command) (*code.Project, *guard.Gate, error) {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return nil, nil, err
	}
	encodings, err := cfg.FileEncodings()
	if err != nil {
		return nil, nil, err
	}
	gate, err := guard.New(config.Follow(cfg, nil), guard.Options{Secrets: provider.New(cfg).Keys()})
	if err != nil {
		return nil, nil, err
	}
	return code.Open(code.Options{Root: cfg.Dirs.Root, Cache: cfg.Dirs.Index(), Encodings: encodings, Hidden: gate.Hidden}), gate, nil
}

// withProject runs one short job on the index, and shows progress if it takes long.
func withProject(cmd *cobra.Command, job func(*code.Project, *guard.Gate) error) error {
	// Parsing makes garbage fast and keeps little, so collecting by proportion would take a third of
	// the time. The ballast spaces collections out, and is never touched, so it is not resident.
	ballast := make([]byte, 64<<20)
	defer runtime.KeepAlive(ballast)

	project, gate, err := openProject(cmd)
	if err != nil {
		return err
	}
	defer gate.Close()
	bar := newProgress("Indexing", "files", 1)
	defer bar.end()
	project.Progress = bar.update
	return job(project, gate)
}

// question makes a command that puts one request to the index. Fill reads the arguments into it.
func question(cmd *cobra.Command, r *code.Request, tokens int, fill func(args []string) error) *cobra.Command {
	usage := "the most tokens to write"
	if tokens == 0 {
		usage += " (default no limit)"
	}
	cmd.Flags().BoolVar(&r.Data, "json", false, "write JSON")
	cmd.Flags().IntVar(&r.Tokens, "budget", tokens, usage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := fill(args); err != nil {
			return err
		} else if r.Tokens < 0 || r.Tokens == 0 && tokens > 0 {
			return usagef("--budget must be a positive number of tokens")
		}
		return withProject(cmd, func(project *code.Project, _ *guard.Gate) error {
			answer, err := project.Ask(cmd.Context(), *r)
			switch {
			case err != nil:
			case r.Data:
				err = printJSON(cmd, answer.Data)
			case answer.Text == "":
				fmt.Fprintln(os.Stderr, answer.Summary)
			default:
				_, err = io.WriteString(cmd.OutOrStdout(), answer.Text)
			}
			if unseen := strings.TrimSpace(answer.Unseen); unseen != "" {
				fmt.Fprintln(os.Stderr, unseen)
			}
			if proc.IsBrokenPipe(err) {
				return nil // the reader has what it wanted
			}
			return err
		})
	}
	return cmd
}

// queryFrom joins the arguments into one query. A lone dash reads it from stdin.
func queryFrom(args []string) (string, error) {
	query := strings.Join(args, " ")
	if query == "-" {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, 1<<20))
		if err != nil {
			return "", err
		}
		query = proc.Decode(string(textfile.Unmark(data)))
	}
	if strings.TrimSpace(query) == "" {
		return "", usagef("the query is empty")
	}
	return query, nil
}

func first(args []string) string { return append(args, "")[0] }

func searchCommand() *cobra.Command {
	r := &code.Request{Op: code.Search}
	cmd := &cobra.Command{Use: "search QUERY", Short: "Find code by a name, a phrase or a whole bug report (- reads stdin)", Args: cobra.MinimumNArgs(1)}
	cmd.Flags().IntVarP(&r.Limit, "limit", "n", 10, "the most results")
	cmd.Flags().StringVar(&r.Path, "path", "", "look only in this file or folder")
	return question(cmd, r, 5000, func(args []string) (err error) {
		if r.Limit < 1 {
			return usagef("-n must be at least 1")
		}
		r.Query, err = queryFrom(args)
		return err
	})
}

func symbolsCommand() *cobra.Command {
	r := &code.Request{Op: code.Symbols}
	cmd := &cobra.Command{Use: "symbols [NAME|PATH]", Short: "Show where a name is defined, or what a file or folder defines", Args: cobra.MaximumNArgs(1)}
	cmd.Flags().StringVar(&r.Path, "path", "", "look only in this file or folder")
	return question(cmd, r, 0, func(args []string) error {
		r.Query = first(args)
		if _, err := os.Stat(r.Query); err == nil && r.Path == "" && strings.ContainsAny(r.Query, "./") {
			r.Path, r.Query = r.Query, ""
		}
		return nil
	})
}

func refsCommand() *cobra.Command {
	r := &code.Request{Op: code.Refs}
	cmd := &cobra.Command{Use: "refs NAME", Short: "Show the uses, callers and callees of a name, such as Close or Server.Close", Args: cobra.ExactArgs(1)}
	cmd.Flags().StringVar(&r.Path, "path", "", "take the definition in this file or folder")
	return question(cmd, r, 0, func(args []string) (err error) {
		r.Query, err = queryFrom(args)
		return err
	})
}

func depsCommand() *cobra.Command {
	r, transitive := &code.Request{Op: code.Deps}, false
	cmd := &cobra.Command{Use: "deps [PATH]", Short: "Show what a file depends on, or what depends on it", Args: cobra.MaximumNArgs(1)}
	cmd.Flags().BoolVarP(&r.Reverse, "reverse", "r", false, "show what depends on it, and which of those are tests")
	cmd.Flags().BoolVarP(&transitive, "transitive", "t", false, "follow the edges to the end")
	cmd.Flags().IntVar(&r.Depth, "depth", 1, "follow the edges this many steps")
	cmd.Flags().BoolVar(&r.Cycles, "cycles", false, "show the files that depend on each other")
	cmd.Flags().StringVar(&r.Format, "format", "tree", "draw a tree, mermaid or dot")
	return question(cmd, r, 0, func(args []string) error {
		r.Path = first(args)
		switch {
		case r.Format != "tree" && r.Format != "mermaid" && r.Format != "dot":
			return usagef("--format must be tree, mermaid or dot, not %q", r.Format)
		case r.Format != "tree" && r.Data:
			return usagef("give --json or --format, not both")
		case r.Depth < 1:
			return usagef("--depth must be at least 1; --transitive has no limit")
		case transitive && !cmd.Flag("depth").Changed:
			r.Depth = 0
		}
		return nil
	})
}

func mapCommand() *cobra.Command {
	r := &code.Request{Op: code.Map}
	cmd := &cobra.Command{Use: "map [FOLDER]", Short: "Outline the project, the most important first", Args: cobra.MaximumNArgs(1)}
	return question(cmd, r, 2000, func(args []string) error {
		r.Path = cmp.Or(first(args), ".")
		return nil
	})
}

func packCommand() *cobra.Command {
	r := &code.Request{Op: code.Pack}
	cmd := &cobra.Command{Use: "pack QUESTION", Short: "Gather the best code for a question, within a budget", Args: cobra.MinimumNArgs(1)}
	cmd.Flags().StringVar(&r.Path, "path", "", "look only in this file or folder")
	return question(cmd, r, 8000, func(args []string) (err error) {
		r.Query, err = queryFrom(args)
		return err
	})
}
