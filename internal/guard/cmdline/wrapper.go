package cmdline

import (
	"errors"
	"slices"
	"strings"
)

// wrapped counts the leading words that only change how the rest is run, such
// as "timeout 5". A wrapper with options that are not listed here does not count.
func wrapped(words []string) int {
	numeric := func(i int) bool {
		return i < len(words) && strings.ContainsAny(words[i], "0123456789") && strings.Trim(words[i], "0123456789.smhd-") == ""
	}
	skip := 0
	for skip < len(words) {
		next := skip + 1
		switch words[skip] {
		case "nohup", "command", "builtin", "noglob", "time", "xargs":
		case "timeout":
			next++
			if !numeric(next - 1) {
				return skip
			}
		case "nice":
			if numeric(next+1) && words[next] == "-n" {
				next += 2
			}
		case "stdbuf":
			for next < len(words) && slices.Contains([]string{"-oL", "-eL", "-o0", "-e0", "-i0"}, words[next]) {
				next++
			}
		default:
			return skip
		}
		if next >= len(words) || strings.HasPrefix(words[next], "-") {
			return skip
		}
		skip = next
	}
	return skip
}

func among(name, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if word == name {
			return true
		}
	}
	return false
}

func shell(name string) bool { return among(name, "sh bash zsh dash ksh ash fish") }

// Launcher reports whether a program's job is to run another that it is given.
func Launcher(name string) bool {
	return shell(name) || among(name, `sudo doas su runuser env exec eval trap xargs parallel timeout time nice ionice
		nohup stdbuf command builtin noglob setsid watch flock chroot chrt taskset unshare nsenter strace ltrace
		busybox script caffeinate npx bunx uvx find`)
}

// MostWrapperWords bounds how far into a program's arguments the start of another command is looked for.
const MostWrapperWords = 64

// unwrap records the commands that c may start. Launchers have too many options
// to know where the command begins, so each argument is tried as its start.
func (p *parser) unwrap(c *Command, input string) {
	if !Launcher(c.Name()) || c.Name() == "command" && len(c.Args) > 1 && strings.EqualFold(c.Args[1].Text, "-v") {
		return
	}
	var tails []*Command
	for i := 1; i < min(len(c.Args), MostWrapperWords) && !shell(c.Name()); i++ {
		args := c.Args[i:]
		if c.Name() == "find" {
			if !among(c.Args[i-1].Text, "-exec -execdir -ok -okdir") {
				continue
			}
			if end := slices.IndexFunc(args, func(w Word) bool { return w.Text == ";" || w.Text == "+" }); end > 0 {
				args = args[:end]
			}
		}
		if c.Name() == "find" || c.Name() == "xargs" || c.Name() == "parallel" {
			args = append(slices.Clone(args), Word{})
		}
		if !strings.HasPrefix(args[0].Text, "-") {
			tail := &Command{Args: args, Dirs: c.Dirs, Suspected: true}
			p.onWindows(tail)
			tails = append(tails, tail)
		}
	}
	p.line.Commands = append(p.line.Commands, tails...)
	for _, c := range append(tails, c) {
		switch name := c.Name(); {
		case name == "eval":
			p.inner(join(c.Args[1:]), c.Dirs)
		case shell(name) || among(name, "su runuser watch trap flock script env"):
			for i, arg := range c.Args[1:] {
				before := []string{c.Args[i].Text}
				if shell(name) && Has(texts(c.Args[:i]), "-c") && strings.HasPrefix(before[0], "-") { // bash -c -e SCRIPT
					before[0] = "-c"
				}
				if takesScript(name, before) {
					p.inner(arg.Text, c.Dirs)
				}
			}
			if shell(name) {
				p.inner(input, c.Dirs)
			}
		}
	}
}

// takesScript reports whether a program runs, as a shell script, the argument that follows the given one.
func takesScript(program string, previous []string) bool {
	switch program {
	case "watch", "trap":
		return true
	case "env":
		return Has(previous, "-S")
	default:
		return previous[0] == "--" || Has(previous, "-c --command")
	}
}

// inner records the commands of a script that the line hands to a shell.
func (p *parser) inner(script string, dirs []string) {
	if p.depth == maxDepth || errors.Is(p.line.Err, errTooLarge) {
		p.line.Err = errTooLarge
		return
	}
	p.depth++
	p.script(script, dirs)
	p.depth--
}
