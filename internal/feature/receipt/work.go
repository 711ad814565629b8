package receipt

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
	"lathe/internal/task"
	"lathe/internal/tool"
)

// mostFiles bounds those of one command that are looked at.
const mostFiles = 1000

// work is what the calls of one turn have done, those of its sub-agents included.
type work struct {
	mu sync.Mutex
	// edited names files from the root, and untested those edited since the last command.
	edited, untested []string
	// first holds each edited file as the turn found it, where that is known.
	first map[string]tool.Touched
	// command is the last that did more than read, and outcome is how it ended.
	command, outcome string
	// hidden says that its exit code is not that of the code that it ran.
	hidden   bool
	reminded bool
	unmerged []original
}

// original is a file of the project, as it stood when its private copy was edited.
type original struct {
	path  string
	state walk.Info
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
	// What happens in a private copy says nothing of the project once that is merged.
	if ws.Copy == "" {
		w.noteFirst(ws, result.Touched)
		w.noteRun(ws, effects, result)
	}
}

func (w *work) noteRun(ws *tool.Workspace, effects []tool.Effect, result *tool.Result) {
	for _, effect := range effects {
		job, looksAtJob := strings.CutPrefix(effect.Target, "job ")
		if looksAtJob && w.outcome == "running as "+job && !result.IsError && !strings.HasPrefix(result.Summary, task.Running) {
			w.outcome = result.Summary
		}
		ran := commandOf(effect, ws)
		if effect.Action != tool.Run || !ran.runsCode() {
			continue
		}
		w.command, w.outcome, w.untested = ran.line, result.Summary, nil
		w.hidden = !effect.Pipefail && ran.hidesFailure()
	}
}

// changedBy lists the files that a call edited, itself or by a command.
func changedBy(ws *tool.Workspace, result *tool.Result) (changed []string) {
	for _, change := range result.Changes {
		changed = append(changed, change.Path)
	}
	if len(changed) > 0 {
		return changed
	}
	edited := slices.DeleteFunc(slices.Clone(result.Touched), func(file tool.Touched) bool { return file.Origin != tool.Edited })
	for _, file := range edited[:min(len(edited), mostFiles)] {
		if !walk.IsIgnored(ws.Root, file.Path, false) {
			changed = append(changed, file.Path)
		}
	}
	return changed
}

func (w *work) noteFirst(ws *tool.Workspace, touched []tool.Touched) {
	if w.first == nil {
		w.first = map[string]tool.Touched{}
	}
	for _, file := range touched {
		name := ws.Rel(file.Path)
		// After a checkout an edit may be on another branch, and is not undone for that.
		if _, known := w.first[name]; !known || file.Origin == tool.CheckedOut {
			w.first[name] = file
		}
	}
}

// settle brings the lists up to date with the disk: some edits have been merged, and some undone.
func (w *work) settle(ws *tool.Workspace) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.noteMerged(ws)
	w.edited = slices.DeleteFunc(w.edited, func(name string) bool {
		file, known := w.first[name]
		return known && file.Origin == tool.Edited && isAsBefore(file)
	})
	w.untested = slices.DeleteFunc(w.untested, func(name string) bool { return !slices.Contains(w.edited, name) })
}

func isAsBefore(file tool.Touched) bool {
	if file.Before == nil {
		return !paths.Exists(file.Path)
	}
	now, _, err := textfile.Read(file.Path, textfile.MaxText)
	if err != nil {
		return false
	}
	before, err := file.Before()
	return err == nil && bytes.Equal(before, now)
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
