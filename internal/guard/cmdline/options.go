package cmdline

import (
	"slices"
	"strings"
)

// split parts args into options and operands. It drops the argument after each
// option in valued.
func split(args []string, valued string) (options, operands []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return options, append(operands, args[i+1:]...)
		case len(arg) > 1 && arg[0] == '-':
			options = append(options, arg)
			// The same letter is a plain switch to some programs, so a value that
			// could be a file's name is kept.
			if among(arg, valued) && i+1 < len(args) && (len(args[i+1]) < 2 || len(arg) > 2 || among(arg, "-e -g")) {
				i++
			}
		default:
			operands = append(operands, arg)
		}
	}
	return options, operands
}

// Has reports whether args hold one of the options in the list: a short one also
// within a cluster, and a long one also abbreviated or with a value.
func Has(args []string, list string) bool {
	for option := range strings.FieldsSeq(list) {
		for _, arg := range args {
			name, _, _ := strings.Cut(arg, "=")
			switch {
			case len(name) < 2 || name[0] != '-' || name == "--":
			case name[1] == '-' && strings.HasPrefix(option, name):
				return true
			case name[1] != '-' && option[1] != '-' && strings.Contains(name[1:], option[1:]):
				return true
			}
		}
	}
	return false
}

// only reports whether every option in args is made of the given letters.
func only(args []string, letters string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && strings.Trim(arg[1:], letters) != ""
	})
}

// optionValues gives whatever could be a path inside an argument: "--file=x",
// "if=x", "@x", and each tail of "-nfx".
func optionValues(args []string) []string {
	var values []string
	for _, arg := range args {
		if _, value, ok := strings.Cut(arg, "="); ok {
			values = append(values, strings.TrimPrefix(value, "@"))
		} else if value, ok := strings.CutPrefix(arg, "@"); ok {
			values = append(values, value)
		}
		for i := 2; i < len(arg) && arg[0] == '-' && isLetter(arg[i-1]) && isLetter(arg[1]); i++ {
			if arg[i-1] == 'f' || !isLetter(arg[i]) {
				values = append(values, arg[i:])
			}
		}
	}
	return values
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
