package cmdline

import (
	"slices"
	"strings"
)

func (c *Command) find(args []string) Usage {
	u := Usage{Class: ReadOnly, Follows: slices.Contains(args, "-L") || slices.Contains(args, "-follow")}
	for len(args) > 0 && among(args[0], "-H -L -P") {
		args = args[1:]
	}
	roots := args
	if end := slices.IndexFunc(args, func(a string) bool { return a == "(" || a == "!" || strings.HasPrefix(a, "-") }); end >= 0 {
		roots = args[:end]
	}
	access := Look
	for rest := args[len(roots):]; len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		if deleter(rest) > 0 {
			access = Remove
		}
		// "-exec grep x {} +" reads what is found, which may be a link.
		if end := slices.Index(rest, "{}"); arg == "-exec" && end > 1 && end+1 < len(rest) && among(rest[end+1], "+ ;") && among(rest[1], "grep cat head tail wc ls") {
			given := strings.Join(rest[2:end], " ")
			if each := c.usage(rest[1], rest[2:end]); each.Class == ReadOnly && !strings.ContainsAny(given, "{;+") {
				u.Uses = append(u.Uses, each.Uses...)
				u.Follows = true
				access = max(access, ReadTree)
				rest = rest[end+1:]
				continue
			}
		}
		if among(arg, "-delete -exec -execdir -ok -okdir -fls -files0-from -D -f --") || strings.HasPrefix(arg, "-fprint") || strings.HasPrefix(arg, "-O") {
			u.Class = Other
		}
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	c.use(&u, access, roots...)
	return u
}

// deleter gives the length of the "-delete" or "-exec rm {} +" that args start with, or 0.
func deleter(args []string) int {
	if args[0] == "-delete" {
		return 1
	}
	end := slices.Index(args, "{}")
	if end < 2 || end+1 == len(args) || args[0] != "-exec" || args[1] != "rm" || !among(args[end+1], "+ ;") ||
		slices.ContainsFunc(args[2:end], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) {
		return 0
	}
	return end + 2
}
