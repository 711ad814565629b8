package files

import (
	"context"
	"slices"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
	"lathe/internal/tool"
)

// copyWatch says which files each call touched in a private copy, where no checkpoint does.
type copyWatch struct {
	agent *agent.Agent

	mu    sync.Mutex
	files map[string]walk.Info
}

func (w *copyWatch) list(ctx context.Context) map[string]walk.Info {
	ws := w.agent.Workspace()
	files := map[string]walk.Info{}
	entries, _ := walk.List(context.WithoutCancel(ctx), ws.Copy, walk.Options{Stat: true})
	for _, entry := range entries {
		if entry.Kind == walk.File {
			files[ws.Abs(entry.Path)] = entry.Info
		}
	}
	return files
}

func (w *copyWatch) onTurn(ctx context.Context, _ *agent.Turn) { w.files = w.list(ctx) }

func (w *copyWatch) afterCall(ctx context.Context, t *agent.Turn, effects []tool.Effect, result *tool.Result) {
	if !t.Gate.Changes(effects) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	was, now := w.files, w.list(ctx)
	w.files = now
	for path, info := range was {
		if now[path] != info {
			result.Touched = append(result.Touched, tool.Touched{Path: path, Before: w.before(path, result.Changes)})
		}
	}
	for path := range now {
		if _, existed := was[path]; !existed {
			result.Touched = append(result.Touched, tool.Touched{Path: path})
		}
	}
}

// before reads what an edit replaced. What a command replaced is lost, so the file that was copied stands in for it.
func (w *copyWatch) before(path string, changes []tool.Change) func() ([]byte, error) {
	return func() ([]byte, error) {
		if at := slices.IndexFunc(changes, func(c tool.Change) bool { return c.Path == path }); at >= 0 {
			return []byte(changes[at].Old), nil
		}
		above := w.agent.Parent
		for above.Workspace().Copy == w.agent.Workspace().Copy {
			above = above.Parent
		}
		raw, _, err := textfile.Read(above.Workspace().Disk(path), textfile.MaxText)
		return raw, err
	}
}
