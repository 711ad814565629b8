package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/guard/secret"
	"lathe/internal/sys/textfile"
)

func openStore() (conversation.Store, error) {
	dirs, err := config.FindDirs(".")
	return conversation.StoreIn(dirs), err
}

// findConversation gives the log that the first argument names, or the latest.
func findConversation(args []string) (string, error) {
	store, err := openStore()
	if err != nil {
		return "", err
	}
	return store.Find(append(args, "")[0])
}

func historyCommand() *cobra.Command {
	var all, asJSON bool
	list := func(cmd *cobra.Command, _ []string) error { return listHistory(cmd, all, asJSON) }
	history := &cobra.Command{Use: "history", Short: "List, search, show, export and delete conversations", Args: cobra.NoArgs, RunE: list}
	history.PersistentFlags().BoolVar(&all, "all", false, "list or search those of every project")
	history.PersistentFlags().BoolVar(&asJSON, "json", false, "write JSON: the list, the matches, or an export's log as it is stored")
	history.AddCommand(
		&cobra.Command{Use: "list", Short: "List this project's conversations, newest first", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{
			Use: "search WORDS...", Short: "Find the conversations in which all the words were said", Args: cobra.MinimumNArgs(1),
			RunE: func(cmd *cobra.Command, words []string) error {
				return searchHistory(cmd, strings.Join(words, " "), all, asJSON)
			},
		},
		&cobra.Command{
			Use: "show [ID]", Short: "Show a conversation, with the start of each result", Args: cobra.MaximumNArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error { return export(cmd.OutOrStdout(), args, 600, asJSON) },
		},
		&cobra.Command{
			Use: "export [ID [FILE]]", Short: "Write a whole conversation as Markdown", Args: cobra.MaximumNArgs(2),
			RunE: func(cmd *cobra.Command, args []string) error {
				if len(args) < 2 {
					return export(cmd.OutOrStdout(), args, 0, asJSON)
				}
				return createFile(args[1], func(w io.Writer) error { return export(w, args, 0, asJSON) })
			},
		},
		&cobra.Command{Use: "delete ID...", Short: "Delete conversations", Args: cobra.MinimumNArgs(1), RunE: deleteHistory},
	)
	return history
}

func listHistory(cmd *cobra.Command, all, asJSON bool) error {
	store, err := openStore()
	if err != nil {
		return err
	}
	entries, err := store.List(all)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(cmd, entries)
	}
	if len(entries) == 0 {
		cmd.PrintErrln("This project has no conversations; --all lists those of every project.")
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	for _, e := range entries {
		fmt.Fprintln(out, describeConversation(e))
	}
	return out.Flush()
}

func searchHistory(cmd *cobra.Command, words string, all, asJSON bool) error {
	if strings.TrimSpace(words) == "" {
		return usagef("give the words to search for")
	}
	store, err := openStore()
	if err != nil {
		return err
	}
	matches, err := store.Search(cmd.Context(), words, all, new(secret.Filter).Mask)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(cmd, append([]conversation.Match{}, matches...))
	case len(matches) == 0 && all:
		return errors.New("no conversation has all those words in its messages, replies or title")
	case len(matches) == 0:
		return errors.New("no conversation of this project has all those words in its messages, replies or title; --all searches every project")
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	for _, m := range matches {
		fmt.Fprintln(out, describeConversation(m.Entry))
		if all {
			fmt.Fprintln(out, "    in", textfile.Inert(m.Root))
		}
		if m.Line != "" {
			fmt.Fprintln(out, "   ", textfile.Inert(m.Line))
		}
	}
	return out.Flush()
}

func describeConversation(e conversation.Entry) string {
	return fmt.Sprintf("%s  %s  %s", e.ID, e.Modified.Format(time.DateOnly+" 15:04"), textfile.Inert(e.Title))
}

func export(w io.Writer, args []string, resultBytes int, raw bool) error {
	path, err := findConversation(args)
	if err != nil {
		return err
	}
	if !raw {
		return conversation.Export(w, path, resultBytes)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return errors.Join(err, file.Close())
}

// createFile writes a new, owner-only file. It never replaces one, and leaves none behind if it fails.
func createFile(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

func deleteHistory(cmd *cobra.Command, names []string) error {
	store, err := openStore()
	if err != nil {
		return err
	}
	for _, name := range names {
		if name == "" {
			return usagef("the id is empty")
		}
		path, err := store.Find(name)
		if err == nil {
			err = store.Delete(path)
		}
		if err != nil {
			return err
		}
		cmd.PrintErrln("Deleted", name)
	}
	return nil
}
