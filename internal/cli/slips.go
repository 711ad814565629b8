package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// instead says what to do in place of each of Claude Code's subcommands that lathe lacks.
func instead(word string) string {
	switch word {
	case "update", "upgrade", "install", "migrate-installer":
		return "lathe does not update itself; install a new release in the way that you installed this one"
	case "config":
		return "`lathe doctor` shows each setting and its file; yours are in ~/.config/lathe/settings.json"
	case "auth", "setup-token":
		return "`lathe login` stores a key, and `lathe logout` forgets it"
	case "agents", "attach", "logs", "respawn", "stop", "kill", "rm":
		return "lathe has no background sessions; `lathe history` lists conversations, and /agents the types of sub-agent"
	case "purge", "project":
		return "`lathe history delete ID` deletes a conversation"
	case "resume", "continue":
		return "type `lathe --" + word + "`"
	case "version":
		return "type `lathe --version`"
	case "ultrareview":
		return "type `lathe /review`"
	case "import", "auto-mode", "accept-program", "gateway", "remote-control":
		return "`lathe --help` lists those that it has"
	default:
		return ""
	}
}

// checkForSlip refuses a prompt whose first argument was meant as a command, since sending it would cost money.
func checkForSlip(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	advice := instead(args[0])
	for _, command := range root.Commands() {
		// A longer line that only starts like a command, such as "track down the leak", is a prompt.
		fits := len(args) <= 2 || slices.ContainsFunc(command.Commands(), func(c *cobra.Command) bool { return c.Name() == args[1] })
		if advice == "" && fits && isSlipFor(strings.ToLower(args[0]), command.Name()) {
			advice = "did you mean `lathe " + strings.Join(append([]string{command.Name()}, args[1:]...), " ") + "`?"
		}
	}
	if advice == "" {
		return nil
	}
	return usagef("there is no command %q: %s\n%s", args[0], advice, howToSend(args))
}

func howToSend(words []string) string {
	return "To send those words to the model, type: lathe -- " + strings.Join(words, " ")
}

// surplusWords gives the words of a line that has more of them than its command takes. It may be a prompt that starts with that name.
func surplusWords(command *cobra.Command) []string {
	args := command.Flags().Args()
	if command.ValidateArgs(args) == nil {
		return nil
	}
	for fewer := range args {
		if command.ValidateArgs(args[:fewer]) == nil {
			return append(strings.Fields(command.CommandPath())[1:], args...)
		}
	}
	return nil
}

// isSlipFor reports whether a word is within one slip of the fingers of a name, or two for a long one.
func isSlipFor(word, name string) bool {
	if len(name) >= 7 {
		return withinEdits(word, name, 2)
	}
	return withinEdits(word, name, 1)
}

// withinEdits counts a letter that is added, dropped, changed or swapped with the next as one edit.
func withinEdits(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= edits
	}
	if edits == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	if swapped && withinEdits(a[2:], b[2:], edits-1) {
		return true
	}
	return withinEdits(a[1:], b, edits-1) || withinEdits(a, b[1:], edits-1) || withinEdits(a[1:], b[1:], edits-1)
}
