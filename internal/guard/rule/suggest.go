package rule

import (
	"slices"
	"strings"

	"lathe/internal/guard/cmdline"
	"lathe/internal/sys/paths"
)

// Suggest gives the rule to offer for "always" on c: its program and subcommands,
// never its body. It is empty where such a rule would allow too much.
func Suggest(c *cmdline.Command) string {
	args := c.Texts()
	name := strings.TrimRight(c.Name(), "0123456789.")
	if len(args) == 0 || cmdline.Launcher(name) && !among(name, "npx bunx uvx") || cmdline.Reads(name) ||
		among(name, "rm dd shred mv cp tee chmod chown source export cd") {
		return ""
	}
	least, most := depth(name, args)
	words := min(least, len(args))
	for words < min(most, len(args)) && isSubcommand(c, args[words]) {
		words++
	}
	prefix := strings.Join(args[:words], " ")
	for i, word := range c.Args[:words] {
		if !word.Known || !isPlain(word.Text) || word.Text[0] == '-' && (i != 1 || word.Text != "-m") {
			return ""
		}
	}
	variables, plain := variablesOf(c)
	switch rehearsal := rehearsalFlag(name, args); {
	case words < least || !plain:
		return ""
	case rehearsal != "" && len(args) > words && args[words] == rehearsal:
		return "Bash(" + variables + prefix + " " + rehearsal + " *)"
	case rehearsal != "", words == len(args) && words < most && name == "git":
		return exactly(c, variables) // more arguments, or fewer, would make it another command
	}
	return "Bash(" + variables + prefix + " *)"
}

// depth gives how many words it takes to say what a command does.
func depth(name string, args []string) (least, most int) {
	second := ""
	if len(args) > 1 {
		second = args[1]
	}
	switch {
	case among(name, "python node ruby perl php lua Rscript") && second == "-m":
		return 3, 4
	case among(name, "python node ruby perl php lua Rscript"):
		return 2, 3
	case name == "git" && among(second, "stash remote worktree submodule notes reflog bisect lfs"):
		return 2, 3
	case among(name, "git go cargo npm pnpm yarn bun deno npx bunx uvx uv pip poetry pipx dotnet swift bundle composer mix brew apt apt-get"):
		if among(second, "run exec tool mod pip") && len(args) > 2 {
			return 3, 3
		}
		return 2, 2
	case among(name, "touch mkdir"):
		return 1, 1
	case among(name, "docker podman kubectl helm terraform systemctl gh aws gcloud az"):
		return 2, 4
	}
	return 1, 4
}

// isSubcommand tells a word such as "ls" in "aws s3 ls" from an option or a file.
func isSubcommand(c *cmdline.Command, word string) bool {
	isFile := slices.ContainsFunc(c.Paths(word), func(path string) bool {
		return !paths.Foreign(path) && paths.Exists(path) && (c.Name() != "make" || !paths.IsDir(path))
	})
	return word != "" && 'a' <= word[0] && word[0] <= 'z' && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789-:") == "" && !isFile
}

// rehearsalFlag gives the option that makes a command only say what it would do, if it has one.
func rehearsalFlag(name string, args []string) string {
	for _, arg := range args[1:] {
		short := among(name, "git make rsync") && len(arg) > 1 && len(arg) < 6 && arg[0] == '-' && arg[1] != '-' && strings.Contains(arg, "n")
		if short || strings.HasPrefix(arg, "--dry") {
			return arg
		}
	}
	return ""
}

func exactly(c *cmdline.Command, variables string) string {
	if slices.ContainsFunc(c.Args, func(word cmdline.Word) bool { return !word.Known || !isPlain(word.Text) }) {
		return ""
	}
	return "Bash(" + variables + strings.Join(c.Texts(), " ") + ")"
}

// variablesOf gives the assignments in front of a command that a rule must spell out, each followed by a space.
func variablesOf(c *cmdline.Command) (variables string, plain bool) {
	if !c.Steered {
		return "", true
	}
	variables, _, found := strings.Cut(c.Spellings[1], " "+c.Args[0].Text)
	return variables + " ", found && isPlain(strings.ReplaceAll(variables, " ", ""))
}

func isPlain(word string) bool {
	return word != "" && !strings.ContainsAny(word, " \t\n*[]()<>'\"$`\\;&|,")
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
