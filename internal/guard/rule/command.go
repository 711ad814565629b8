package rule

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"lathe/internal/guard/cmdline"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// commandPattern is the inside of Bash(...).
type commandPattern struct {
	// whole is the pattern as written, with its spacing made regular.
	whole string
	// command and target are its two sides when it ends in a redirection.
	// Either may be empty.
	command, target string
	// colon is a pattern that ends in ":*", which reads as covering "test:unit" too.
	colon string
	// powerShell says that it is about that shell alone.
	powerShell bool
}

func parseCommand(spec string, behavior Behavior) (*commandPattern, error) {
	p := &commandPattern{}
	if prefix, legacy := strings.CutSuffix(spec, ":*"); legacy {
		p.colon, spec = spec, prefix+" *"
	} else if strings.HasSuffix(strings.Fields(spec)[0], ":*") {
		return nil, errors.New(`":*" works only at the end; use " *"`)
	}
	if behavior == Allow && strings.HasSuffix(spec, " *") && strings.ContainsAny(spec, "|&") && len(cmdline.Parse(spec, "", "").Chains) > 0 {
		return nil, errors.New("a pattern covers one command; write a rule for each")
	}
	p.whole = strings.Join(strings.Fields(spec), " ")
	p.command = strings.Replace(p.whole, " 2>&1", "", 1)
	if at := strings.IndexByte(p.command, '>'); at >= 0 && !strings.ContainsAny(p.command[at:], `'"|;`) {
		p.target = strings.TrimSuffix(strings.TrimLeft(p.command[at:], "> "), " *")
		p.command = strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(p.command[:at], " 2"), "&"))
	}
	return p, nil
}

// covers reports whether an allow rule covers c, its redirections aside.
func (p *commandPattern) covers(c *cmdline.Command) bool {
	if p.command == "" || p.powerShell && !c.PowerShell {
		return false
	}
	patterns := []string{p.command}
	if p.colon != "" {
		patterns = append(patterns, p.colon)
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(c.Spellings, func(text string) bool {
			return wildcard(pattern, text) || c.Windows && wildcard(onWindows(pattern, c), onWindows(text, c))
		})
	})
}

// onWindows gives the one spelling of a command or a pattern there: the program's name has no case, and a cmdlet has none at all.
func onWindows(text string, c *cmdline.Command) string {
	if c.Cmdlet {
		return strings.ToLower(text)
	}
	program, _, _ := strings.Cut(text, " ")
	return cmdline.WindowsName(program) + text[len(program):]
}

func (p *commandPattern) redirects(c *cmdline.Command, r cmdline.Redirect) bool {
	if p.target == "" || !r.Writes {
		return false
	}
	// A path is cleaned first, so that "> out/*" does not cover "out/../../x".
	return wildcard(p.target, filepath.Clean(r.Target.Text)) || slices.ContainsFunc(c.Paths(r.Target.Text), func(path string) bool {
		return wildcard(p.target, paths.Resolve(path))
	})
}

// catches reports whether a deny or ask rule applies to c, however it is spelled.
func (p *commandPattern) catches(c *cmdline.Command) bool {
	if p.powerShell && !c.Windows {
		return false
	}
	if p.target != "" && !slices.ContainsFunc(c.Redirects, func(r cmdline.Redirect) bool { return p.redirects(c, r) }) {
		return false
	}
	if p.command == "" || p.covers(c) {
		return true
	}
	if len(c.Args) == 0 {
		return false
	}
	want := strings.Fields(p.command)
	if c.Windows {
		want[0] = cmdline.WindowsName(want[0])
		if twin := cmdline.AsRun(p.command); twin != nil && twin[0] == c.Name() && (c.Cmdlet || c.Suspected) {
			want = twin
		}
	}
	args := c.Texts()[1:]
	if git, ok := c.Git(); ok {
		args = append([]string{git.Subcommand}, git.Args...)
	}
	want[0] = cmdline.ProgramName(want[0])
	return wildcard(strings.Join(want, " "), strings.Join(append([]string{c.Name()}, args...), " ")) ||
		want[0] == c.Name() && reordered(c.Name(), want[1:], args)
}

// catchesWrapped reports whether a deny or ask rule applies to a command among c's arguments, since any
// program may be a wrapper. Only a rule with a subcommand is specific enough: "rm -r" is also in "git rm -r".
func (p *commandPattern) catchesWrapped(c *cmdline.Command) bool {
	want := strings.Fields(p.command)
	if len(want) < 2 || !unicode.IsLetter(rune(want[1][0])) || len(c.Args) < 3 || c.OnlyLooks() {
		return false
	}
	for i := 1; i < min(len(c.Args), cmdline.MostWrapperWords); i++ {
		inner := &cmdline.Command{Args: c.Args[i:], Redirects: c.Redirects, Dirs: c.Dirs, Suspected: true, Windows: c.Windows}
		if inner.Name() == cmdline.ProgramName(want[0]) && p.catches(inner) {
			return true
		}
	}
	return false
}

// reordered reports whether args hold all the wanted options, in any order or
// grouping, and the wanted operands in their order.
func reordered(program string, want, args []string) bool {
	wantOptions, wantOperands := separate(program, want, false)
	options, operands := separate(program, args, true)
	if len(wantOptions) == 0 {
		return afterOptions(want, args)
	}
	for _, wanted := range wantOptions {
		if !slices.ContainsFunc(options, func(option string) bool { return wildcard(wanted, option) }) {
			return false
		}
	}
	for _, wanted := range wantOperands {
		if wanted == "*" {
			continue
		}
		at := slices.IndexFunc(operands, func(operand string) bool {
			return wildcard(wanted, operand) || wildcard(filepath.Clean(wanted), filepath.Clean(operand))
		})
		if at < 0 {
			return false
		}
		operands = operands[at+1:]
	}
	return true
}

// afterOptions reports whether args match once the options in front are left out, as in
// "kubectl -n prod delete". Any of those may or may not take the next word as its value.
func afterOptions(want, args []string) bool {
	pattern := strings.Join(want, " ")
	if len(want) == 0 || want[0] == "*" {
		return false
	}
	for i := 1; i < min(len(args), 32); i++ {
		if !strings.HasPrefix(args[i-1], "-") && (i < 2 || !strings.HasPrefix(args[i-2], "-") || strings.Contains(args[i-2], "=")) {
			break
		}
		if wildcard(pattern, strings.Join(args[i:], " ")) {
			return true
		}
	}
	return false
}

// separate splits clusters such as "-rf", and gives each option one spelling.
// A longer word such as "-delete" is one option in a rule, and either in a command.
func separate(program string, words []string, both bool) (options, operands []string) {
	synonyms := map[string]string{"--force": "-f", "--recursive": "-r", "--delete": "-d", "--all": "-a"}
	if program != "git" {
		synonyms["-R"] = "-r"
	}
	add := func(option string) {
		if short, ok := synonyms[option]; ok {
			option = short
		}
		options = append(options, option)
	}
	for _, word := range words {
		switch cluster := len(word) <= 5 && program != "find"; {
		case len(word) < 2 || word[0] != '-':
			operands = append(operands, word)
		case word[1] == '-':
			add(word)
			if name, _, ok := strings.Cut(word, "="); ok && both {
				add(name)
			}
		case !cluster && !both:
			add(word)
		default:
			for _, letter := range strings.TrimRight(word[1:], "*") {
				add("-" + string(letter))
			}
			if both {
				add(word)
			}
		}
	}
	return options, operands
}
