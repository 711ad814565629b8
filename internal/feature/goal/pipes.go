package goal

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"lathe/internal/guard/cmdline"
)

// judgesOutput reports whether a check leaves its verdict to the end of a pipeline, as in "run | grep -q ready".
// In any other, such as "pytest | tail", each command must succeed, or a filter would hide the failure.
func judgesOutput(check string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(check), "")
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		stmt, isStmt := node.(*syntax.Stmt)
		if !isStmt {
			continue
		}
		pipe, isBinary := stmt.Cmd.(*syntax.BinaryCmd)
		if isBinary && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) && (stmt.Negated || compares(pipe.Y)) {
			return true
		}
	}
	return false
}

// compares reports whether a command's exit code says if its input is as expected.
func compares(stmt *syntax.Stmt) bool {
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return false
	}
	var words []string
	for _, word := range call.Args {
		words = append(words, word.Lit())
	}
	return slices.Contains([]string{"grep", "egrep", "fgrep", "rg", "diff", "cmp"}, words[0]) && !cmdline.Has(words[1:], "-v --invert-match")
}
