package skill

import (
	"regexp"
	"strings"
	"sync"
)

// inlineCommand is a line to run, and the part of a body that its output replaces.
type inlineCommand struct {
	line       string
	start, end int
}

// commandOrQuotation matches commands, each in a group, and the code in which their marks are only text.
// A fence in another language than Markdown is no quotation: people put one around a command to frame its output.
var commandOrQuotation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?ms)" + strings.Join([]string{
		"^[ \t]*```+ *![ \t]*\n(.*?)\n[ \t]*```+[ \t]*$",     // a fence tagged "!"
		"(?:^|[ \t])!`([^`]+)`",                              // !`line` at the start of a word
		"^[ \t]*````+[^`\n]*\n.*?^[ \t]*````+[ \t]*$",        // a fence around other fences
		"^[ \t]*``` *(?:markdown|md)\\b.*?^[ \t]*```[ \t]*$", // an example of Markdown
		"``[^`\n][^\n]*?``|`[^`\n]+`",                        // a code span
	}, "|"))
})

func inlineCommands(body string) (commands []inlineCommand) {
	for _, at := range commandOrQuotation().FindAllStringSubmatchIndex(body, -1) {
		fenced, short := at[2:4], at[4:6]
		switch {
		case fenced[0] >= 0:
			commands = append(commands, inlineCommand{body[fenced[0]:fenced[1]], at[0], at[1]})
		case short[0] >= 0:
			commands = append(commands, inlineCommand{body[short[0]:short[1]], short[0] - len("!`"), at[1]})
		}
	}
	return commands
}
