package cmdline

import (
	"slices"
	"strings"
)

// Git is a git command, less the options that come before the subcommand.
type Git struct {
	Subcommand string
	Args       []string
	// Dirs are the folders that it may run in, after any -C.
	Dirs []string
	// plain says that none of those options could make git run a program.
	plain bool
}

// Git reads c as a git command.
func (c *Command) Git() (g Git, ok bool) {
	if c.Name() != "git" {
		return g, false
	}
	g = Git{Dirs: c.Dirs, plain: true}
	args := c.Texts()[1:]
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		g.plain = g.plain && among(args[0], "-C -P --no-pager --no-optional-locks --version")
		if among(args[0], "-C -c --git-dir --work-tree --namespace --config-env") && len(args) > 1 {
			if args[0] == "-C" {
				unknown := slices.Contains(g.Dirs, "")
				g.Dirs = (&Command{Dirs: g.Dirs}).Paths(args[1])
				if unknown {
					g.Dirs = append(g.Dirs, "")
				}
			}
			args = args[1:]
		}
	}
	if len(args) > 0 {
		g.Subcommand, g.Args = args[0], args[1:]
	}
	return g, true
}

// Operands are the arguments that are not options.
func (g Git) Operands() []string {
	_, operands := split(g.Args, "")
	return operands
}

// Blobs are the files that it names inside a revision, as in "HEAD:.env".
func (g Git) Blobs() []string {
	var names []string
	for _, operand := range g.Operands() {
		if i := strings.LastIndexByte(operand, ':'); i >= 0 && among(g.Subcommand, "show cat-file diff grep") {
			names = append(names, operand[i+1:])
		}
	}
	return names
}

func (c *Command) git(args []string) Usage {
	g, _ := c.Git()
	options, operands := split(g.Args, "")
	reads := false
	switch g.Subcommand {
	case "":
		reads = slices.Contains(args, "--version")
	case "status", "log", "show", "diff", "blame", "grep", "shortlog", "describe", "rev-parse", "rev-list",
		"ls-files", "ls-tree", "merge-base", "show-ref", "check-ignore", "version", "for-each-ref", "name-rev", "cherry", "diff-tree", "count-objects":
		// These letters take the rest of their word as a value: "-uall", "-Sname".
		options := slices.DeleteFunc(slices.Clone(options), func(option string) bool {
			return g.Subcommand == "status" && option[1] == 'u' || among(g.Subcommand, "log show diff") && among(option[:2], "-S -G -L")
		})
		reads = !Has(options, "-a --text --output --ext-diff --open-files-in-pager --help") && (g.Subcommand != "grep" || !Has(options, "-O"))
	case "branch", "tag":
		reads = (len(operands) == 0 || slices.ContainsFunc(options, func(option string) bool {
			return among(option, "-l --list --contains --merged --no-merged --points-at")
		})) &&
			!slices.ContainsFunc(options, func(option string) bool {
				name, _, _ := strings.Cut(option, "=")
				return !among(name, "-a -r -v -vv -av -avv -l -n --all --remotes --list --show-current --contains --merged --no-merged --points-at --sort --format --no-color")
			})
	case "remote":
		reads = len(operands) == 0 || operands[0] == "get-url"
	case "stash", "worktree":
		reads = len(g.Args) > 0 && among(g.Args[0], "list show") &&
			!slices.ContainsFunc(options, func(option string) bool {
				return !among(option, "-p --patch --stat --name-only --name-status --oneline --porcelain")
			})
	case "config": // one value; the whole list has tokens in it
		reads = len(operands) == 1 && (len(options) == 0 || slices.Equal(options, []string{"--get"})) &&
			(among(operands[0], "user.name user.email init.defaultBranch") || strings.HasPrefix(operands[0], "core.") || strings.HasPrefix(operands[0], "branch."))
	case "reflog":
		reads = (len(operands) == 0 || g.Args[0] == "show") && !Has(options, "-a --text --output --ext-diff")
	}
	u := Usage{Class: classIf(reads && g.plain, ReadOnly)}
	there := &Command{Dirs: g.Dirs}
	access := Quoted
	switch g.Subcommand {
	case "diff", "blame", "show", "log", "config", "hash-object", "apply":
		access = Read
	case "grep":
		access = ReadTree
		there.use(&u, ReadTree, ".")
	case "add":
		access = Mention
	}
	there.use(&u, Look, ".")
	there.use(&u, access, operands...)
	there.use(&u, Read, optionValues(options)...)
	return u
}
