package receipt

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"lathe/internal/guard/cmdline"
	"lathe/internal/tool"
)

// command is a shell line, with the folders that its paths start from.
type command struct{ line, dir, home string }

// commandOf gives what a call ran. For typed input, that is the program which took it.
func commandOf(effect tool.Effect, ws *tool.Workspace) command {
	if effect.Into != nil {
		return command{effect.Into.Command, effect.Dir, ws.Home}
	}
	return command{effect.Target, effect.Dir, ws.Home}
}

// runsCode reports whether it does more than read, edit, move or commit files, and so may be a test.
func (c command) runsCode() bool {
	line := cmdline.Parse(c.line, c.dir, c.home)
	return line.Err != nil || line.Opaque != "" || slices.ContainsFunc(line.Commands, func(c *cmdline.Command) bool {
		return !c.Suspected && c.Usage().Class == cmdline.Other && !slices.Contains([]string{"sed", "rm", "git", "tee"}, c.Name())
	})
}

// hidesFailure reports whether it would exit with 0 though the code that it runs failed, as "pytest | tail" does.
func (c command) hidesFailure() bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(c.line), "")
	if err != nil || len(file.Stmts) == 0 || strings.Contains(c.line, "pipefail") || strings.Contains(c.line, "set -e") {
		return false
	}
	return !c.decides(file.Stmts[len(file.Stmts)-1])
}

// decides reports whether a statement of the line succeeds only if some code that it runs does.
func (c command) decides(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return c.decides(cmd.Y) || cmd.Op == syntax.AndStmt && c.decides(cmd.X)
	case *syntax.Subshell:
		return len(cmd.Stmts) > 0 && c.decides(cmd.Stmts[len(cmd.Stmts)-1])
	default:
		var part strings.Builder
		_ = syntax.NewPrinter().Print(&part, stmt) // a Builder takes any write
		return command{part.String(), c.dir, c.home}.runsCode()
	}
}
