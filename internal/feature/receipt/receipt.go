// Package receipt keeps a turn's edits from going untested in silence. The model is
// reminded of the tests that reach them, and the user is told what was edited and run.
package receipt

import (
	"fmt"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/code"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// Feature asks project which tests reach a file. Without one it gives only the receipt.
func Feature(project *code.Project) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		parts := agent.Parts{AfterCall: note}
		if a.IsMain() {
			parts.AfterTurn = show
		}
		if a.IsMain() && project != nil {
			parts.BeforeStop = reminder{project}.beforeStop
		}
		return parts
	}
}

// show ends a turn that edited files with one line for the user.
func show(t *agent.Turn, end *protocol.TurnEnded) {
	w := agent.StateOf[work](t)
	w.settle(t.Workspace())
	if len(w.edited) == 0 {
		return
	}
	var names []string
	for _, name := range w.edited {
		names = append(names, tool.ShowPath(name))
	}
	line := "Edited " + wording.List(names, 3) + "."
	if w.hidden && strings.HasPrefix(w.outcome, "exit code") {
		w.outcome = "result unknown: the exit code is a later command's"
	}
	ran := fmt.Sprintf("%s (%s)", wording.Code(abridge(t.Gate.Mask(w.command))), w.outcome)
	switch {
	case w.command == "":
		line += " No check was run."
	case len(w.untested) > 0:
		line += " No check was run after the last edit; before it, " + ran + "."
	default:
		line += " Last ran " + ran + "."
	}
	if len(end.Problems) > 0 {
		line += fmt.Sprintf(" Left with %s: %s", wording.Count(len(end.Problems), "new error"), end.Problems[0])
	}
	t.Emit(protocol.Notice{Text: line, Warning: len(end.Problems) > 0})
}

func abridge(command string) string {
	command = strings.Join(strings.Fields(command), " ")
	if head := textfile.Head(command, 60); head != command {
		return head + "…"
	}
	return command
}
