package cmdline

import (
	"slices"
	"strings"
)

// A line that only looks runs in a sandbox where it can do nothing else. So unlike Class, which
// must be sure, this is a judgement of intent: a wrong yes costs a failed command and no more.

// OnlyLooks reports whether every program in the line is there to look, however they are put together.
func (l *Line) OnlyLooks() bool {
	return l.Err == nil && !slices.ContainsFunc(l.Commands, func(c *Command) bool {
		writes := slices.ContainsFunc(c.Redirects, func(r Redirect) bool { return r.Writes || r.IsSocket() })
		return writes || !c.Suspected && !c.OnlyLooks()
	})
}

// OnlyLooks reports whether the command is there to look, whatever its unknown arguments turn out to be.
func (c *Command) OnlyLooks() bool {
	if len(c.Args) == 0 {
		return !slices.ContainsFunc(c.Spellings, func(text string) bool { return strings.Contains(text, "PATH=") })
	}
	steered := c.Steered && !strings.HasPrefix(c.String(), "IFS=") && !strings.Contains(c.String(), "PAGER=")
	return !steered && !c.Function && c.looks(c.Args)
}

// lookers do nothing else, whatever their arguments.
const lookers = `df free uptime ps pgrep lsof ss netstat hostname arch lscpu getconf locale groups printenv whereis expr bc cal tty
	read set unset shift break continue exit return local declare export popd pushd wait test [ [[ printf
	jq yq xxd cksum sha512sum b2sum base64 join expand unexpand fmt pr numfmt tsort shuf less more bat cloc tokei scc
	zcat zgrep zipinfo xzcat bzcat nm objdump readelf ldd size ag ack`

func (c *Command) looks(words []Word) bool {
	program := words[0].Text
	name := program[strings.LastIndexByte(program, '/')+1:]
	args := texts(words[1:])
	if !words[0].Known && !among(name, "local declare export") {
		return false
	}
	isSystemProgram := program == name || strings.HasPrefix(program, "/bin/") || strings.HasPrefix(program, "/usr/bin/")
	if !isSystemProgram {
		return false
	}
	if inner, launches := launched(name, words[1:]); launches {
		return len(inner) == 0 || c.looks(inner)
	}
	switch {
	case shell(name) && len(args) > 1 && args[0] == "-c":
		return Parse(args[1], c.Dirs[0], "").OnlyLooks()
	case name == "find":
		return c.findLooks(words[1:])
	case among(name, lookers):
		return name != "yq" || !Has(args, "-i --inplace")
	}
	return c.usage(name, args).Class == ReadOnly || asksOnly(name, args)
}

// launched gives the command that a launcher starts.
func launched(name string, words []Word) (inner []Word, launches bool) {
	valued := map[string]string{"xargs": "-n -I -P -d -L -s -E -a", "env": "-u", "timeout": "-s -k", "nice": "-n", "time": "-f", "command": "", "nohup": ""}
	options, launches := valued[name]
	if !launches || name == "command" && len(words) > 0 && strings.EqualFold(words[0].Text, "-v") {
		return nil, false
	}
	for len(words) > 0 {
		word := words[0].Text
		switch {
		case among(word, options) && len(words) > 1:
			words = words[2:]
		case strings.HasPrefix(word, "-"), word == "", name == "timeout" && strings.Trim(word, "0123456789.smh") == "":
			words = words[1:]
		case name == "env" && strings.Contains(word, "=") && harmless(word[:strings.IndexByte(word, '=')]):
			words = words[1:]
		default:
			return words, true
		}
	}
	return nil, true
}

func (c *Command) findLooks(words []Word) bool {
	for i := 0; i < len(words); i++ {
		switch arg := words[i].Text; {
		case among(arg, "-delete -fls -ok -okdir"), strings.HasPrefix(arg, "-fprint"):
			return false
		case among(arg, "-exec -execdir"):
			length := slices.IndexFunc(words[i+1:], func(w Word) bool { return w.Text == ";" || w.Text == "+" })
			if length < 1 || !c.looks(words[i+1:i+1+length]) {
				return false
			}
			i += length
		}
	}
	return true
}

// queries are the subcommands with which a tool only tells of itself or of the project.
var queries = [...]string{
	"go: version env list doc", "npm: ls list root prefix why explain", "pnpm: ls list why", "yarn: list why", "cargo: tree metadata pkgid",
	"pip: list show freeze check", "pip3: list show freeze check", "gem: list", "bundle: list", "rustup: show", "pyenv: versions version which",
	"git: ls-tree show-branch whatchanged var check-attr diff-index diff-files range-diff verify-commit",
}

// asksOnly knows the uses of other programs that change nothing.
func asksOnly(name string, args []string) bool {
	options, _ := split(args, "")
	switch name {
	case "sed":
		return !Has(options, "-i -I -f --in-place --file") && !slices.ContainsFunc(args, sedActs)
	case "awk", "gawk":
		return !Has(options, "-i -f") && !slices.ContainsFunc(args, awkActs)
	case "fd", "fdfind":
		return !Has(options, "-x -X --exec --exec-batch")
	case "gofmt", "goimports":
		return !Has(options, "-w")
	case "date":
		return !slices.Contains(options, "-s") && !Has(options, "--set")
	case "uniq":
		_, operands := split(args, "-f -s -w")
		return len(operands) < 2
	case "tar":
		return len(args) > 0 && (args[0] == "--list" || strings.Trim(args[0], "-zjJvf") == "t")
	case "unzip":
		return len(args) > 0 && among(args[0], "-l -p -t")
	case "cd", "md5sum", "sha1sum", "sha256sum", "shasum", "wc", "du", "file":
		return true
	case "git":
		return gitAsks(args)
	}
	if strings.HasPrefix(name, "python") && len(args) > 1 && args[0] == "-m" {
		return args[1] == "json.tool" && len(args) <= 3 || args[1] == "pip" && asksOnly("pip", args[2:])
	}
	return len(args) == 1 && among(args[0], "--version -version --help") || isQuery(name, args) && !Has(options, "-w -u") ||
		len(args) == 1 && among(args[0], "-v -V") && among(strings.TrimRight(name, "0123456789."), "node npm yarn pnpm python ruby php perl mvn gradle rustc cargo gcc tsc")
}

func isQuery(name string, args []string) bool {
	return len(args) > 0 && slices.ContainsFunc(queries[:], func(row string) bool {
		subcommands, found := strings.CutPrefix(row, name+":")
		return found && among(args[0], subcommands)
	})
}

func gitAsks(args []string) bool {
	g, _ := (&Command{Args: append([]Word{{Text: "git"}}, wordsOf(args)...)}).Git()
	options, operands := split(g.Args, "")
	switch {
	case !g.plain || Has(options, "--output"):
		return false
	case g.Subcommand == "config":
		return Has(options, "-l --list --get --get-all --get-regexp") || len(operands) == 1 && len(options) == 0
	case g.Subcommand == "submodule":
		return len(operands) == 0 || operands[0] == "status"
	case g.Subcommand == "clean":
		return Has(options, "-n --dry-run")
	}
	return isQuery("git", []string{g.Subcommand}) && !Has(options, "-a --text") || g.Subcommand == "cat-file" && Has(options, "-t -s -e")
}

func wordsOf(texts []string) (words []Word) {
	for _, text := range texts {
		words = append(words, Word{text, true})
	}
	return words
}

// sedActs reports whether a script seems to have one of the commands that write a file or run a program.
func sedActs(script string) bool {
	for i := range len(script) {
		before := strings.TrimRight(script[:i], "0123456789$gipI ")
		after := script[i+1:]
		placed := before == "" || strings.ContainsAny(before[len(before)-1:], "/;{")
		if placed && (script[i] == 'w' || script[i] == 'e') && (after == "" && before != "" || strings.HasPrefix(after, " ")) {
			return true
		}
	}
	return false
}

func awkActs(script string) bool {
	_, printed, _ := strings.Cut(script, "print")
	printed, _, _ = strings.Cut(printed, "}")
	beforePipe, _, piped := strings.Cut(printed, ` | "`)
	redirects := strings.Contains(printed, `> "`) || strings.Contains(printed, `>"`) || piped && strings.Count(beforePipe, `"`)%2 == 0
	return redirects || strings.Contains(script, "system(") || strings.Contains(script, "getline") || strings.Contains(script, "/inet")
}
