// Package receipt keeps a turn's edits from going untested in silence. The model is
// reminded of the tests that reach them, and the user is told what was edited and run.
package receipt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/code"
	"lathe/internal/guard/cmdline"
	"lathe/internal/protocol"
	"lathe/internal/sys/derived"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// mostFiles bounds those of one command that are looked at.
const mostFiles = 1000

// work is what the calls of one turn have done, those of its sub-agents included.
type work struct {
	mu sync.Mutex
	// edited names files from the root, and untested those edited since the last command.
	edited, untested []string
	// command is the last that did more than read, and outcome is how it ended.
	command, outcome string
	reminded         bool
	unmerged         []original
}

// original is a file of the project, as it stood when its private copy was edited.
type original struct {
	path  string
	state walk.Info
}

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

func note(_ context.Context, t *agent.Turn, effects []tool.Effect, result *tool.Result) {
	ws := t.Workspace()
	w := agent.StateOf[work](t.Main().Turn())
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, path := range changedBy(ws, result) {
		switch {
		case !paths.Within(path, ws.Root):
		case ws.Copy == "":
			w.edit(ws.Rel(path))
		default:
			entry, _ := walk.Lstat(path) // a file that is absent has the zero Info
			w.unmerged = append(w.unmerged, original{path, entry.Info})
		}
	}
	w.noteMerged(ws)
	for _, effect := range effects {
		// What ran in a private copy says nothing of the project once that is merged.
		if effect.Action == tool.Run && ws.Copy == "" && runsCode(effect, ws) {
			w.command, w.outcome, w.untested = effect.Target, result.Summary, nil
		}
	}
}

// changedBy lists the files that a call edited, and those that its command changed, other than a build's.
func changedBy(ws *tool.Workspace, result *tool.Result) (changed []string) {
	for _, change := range result.Changes {
		changed = append(changed, change.Path)
	}
	if len(changed) > 0 {
		return changed
	}
	for _, file := range result.Touched[:min(len(result.Touched), mostFiles)] {
		built := slices.ContainsFunc(strings.Split(ws.Rel(file.Path), "/"), func(name string) bool {
			return derived.ByName(name) != derived.None || derived.FileByName(name)
		})
		if !built && !walk.IsIgnored(ws.Root, file.Path, false) {
			changed = append(changed, file.Path)
		}
	}
	return changed
}

// runsCode reports whether a command does more than read, edit or move files, and so may be a test.
func runsCode(effect tool.Effect, ws *tool.Workspace) bool {
	line := cmdline.Parse(effect.Target, effect.Dir, ws.Home)
	return line.Err != nil || line.Opaque != "" || slices.ContainsFunc(line.Commands, func(c *cmdline.Command) bool {
		return !c.Suspected && c.Usage().Class == cmdline.Other && c.Name() != "sed" && c.Name() != "rm"
	})
}

func (w *work) edit(name string) {
	w.edited = appendNew(w.edited, name)
	w.untested = appendNew(w.untested, name)
}

// noteMerged counts the edits in private copies that have reached the project. Some never do.
func (w *work) noteMerged(ws *tool.Workspace) {
	w.unmerged = slices.DeleteFunc(w.unmerged, func(file original) bool {
		entry, _ := walk.Lstat(file.path)
		if entry.Info != file.state {
			w.edit(ws.Rel(file.path))
		}
		return entry.Info != file.state
	})
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// show ends a turn that edited files with one line for the user.
func show(t *agent.Turn, end *protocol.TurnEnded) {
	w := agent.StateOf[work](t)
	w.noteMerged(t.Workspace())
	if len(w.edited) == 0 {
		return
	}
	line := "Edited " + wording.List(w.edited, 3) + "."
	ran := fmt.Sprintf("%s (%s)", wording.Code(abridge(t.Gate.Mask(w.command))), w.outcome)
	switch {
	case w.command == "":
		line += " Nothing was run."
	case len(w.untested) > 0:
		line += " Nothing was run after the last edit; before it, " + ran + "."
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
