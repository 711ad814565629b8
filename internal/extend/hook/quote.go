package hook

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"lathe/internal/config/plugin"
	"lathe/internal/sys/usershell"
)

// quoteFolders has a shell line take the variables for folders as its author meant: whole,
// even with a space in them, and as ${NAME} even between single quotes.
func quoteFolders(line string, folders map[string]string) string {
	if !strings.Contains(line, "CLAUDE_") || usershell.IsPowerShell() { // which never splits a variable
		return line
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line // the shell will say what is wrong
	}
	inSingleQuotes := map[string]string{}
	for name, value := range folders {
		inSingleQuotes[name] = strings.ReplaceAll(value, "'", `'\''`)
	}
	var out strings.Builder
	done := uint(0)
	rewrite := func(part syntax.Node, change func(string) string) {
		if start, end := part.Pos().Offset(), part.End().Offset(); start >= done {
			out.WriteString(line[done:start] + change(line[start:end]))
			done = end
		}
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		for _, word := range call.Args {
			for _, part := range word.Parts {
				switch p := part.(type) {
				case *syntax.ParamExp:
					if p.Param != nil && folders[p.Param.Value] != "" {
						rewrite(p, func(text string) string { return `"` + text + `"` })
					}
				case *syntax.SglQuoted:
					rewrite(p, func(text string) string { return plugin.Fill(text, inSingleQuotes) })
				}
			}
		}
		return true
	})
	return out.String() + line[done:]
}
