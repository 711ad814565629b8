package lang

import (
	"strings"

	"lathe/internal/code/lang/tree"
	"lathe/internal/code/syntax"
)

// scriptPatterns records a call that imports whichever files fit a pattern.
func scriptPatterns(w *walker, call tree.Node) {
	var patterns []string
	switch call.Find("function").Text() {
	case "import", "require":
		patterns = []string{wildcards(firstArgument(call), maxJoins)}
	case "require.context", "import.meta.webpackContext":
		patterns = []string{wildcards(firstArgument(call), maxJoins) + "/*"}
	case "import.meta.glob", "import.meta.globEager", "Astro.glob":
		patterns = []string{literal(firstArgument(call))}
		for item := range firstArgument(call).Children() {
			patterns = append(patterns, literal(item))
		}
	}
	for _, pattern := range patterns {
		// One that starts with a wildcard says nothing of where it leads, and "!" starts an exception.
		if pattern != "" && pattern[0] != '*' && pattern[0] != '!' {
			w.imports(call, syntax.Import{Path: pattern, Kind: syntax.ByPattern})
		}
	}
}

// maxJoins bounds the strings that a path is taken to be joined from.
const maxJoins = 16

// wildcards spells a string that is put together as the program runs, with * for each unknown part.
func wildcards(n tree.Node, joins int) string {
	switch {
	case n.Type() == "string":
		return literal(n)
	case n.Type() == "binary_expression" && joins > 0:
		return wildcards(n.Find("left"), joins-1) + wildcards(n.Find("right"), joins-1)
	case n.Type() != "template_string":
		return "*"
	}
	var text strings.Builder
	for part := range n.Children() {
		if part.Type() == "template_substitution" {
			text.WriteString("*")
		} else {
			text.WriteString(part.Text())
		}
	}
	return text.String()
}

func firstArgument(call tree.Node) tree.Node {
	for argument := range call.Find("arguments").Children() {
		if argument.Type() != "comment" {
			return argument
		}
	}
	return tree.Node{}
}

// MayImportByPattern is true of each script that has such an import, and of few others. It does not parse.
func MayImportByPattern(text string) bool {
	for _, callee := range []string{"meta.glob", "Astro.glob", "require.context", "webpackContext"} {
		if strings.Contains(text, callee) {
			return true
		}
	}
	for _, opening := range []string{"import(", "require("} {
		for _, rest := range strings.Split(text, opening)[1:] {
			if argument, _, _ := strings.Cut(rest, ")"); strings.ContainsAny(argument, "`+") {
				return true
			}
		}
	}
	return false
}
