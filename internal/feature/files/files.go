// Package files gives each agent the file tools, and keeps track of what it has seen of each file.
package files

import (
	"context"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
	"lathe/internal/tool/file"
)

// Feature gives the tools. Each of extras may set more of their optional fields.
func Feature(extras ...func(*tool.Workspace, *file.Files)) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		t := &tracker{agent: a, files: file.New(a.Workspace())}
		t.files.OnSeen, t.files.PageBytes = t.noteSeen, a.PageBytes
		t.files.MayShow = func(path string) bool { return mayShow(a, path) }
		t.files.WasShown = func(text string) bool { return wasShown(a, text) }
		t.files.Restore(a.Log.State().Seen)
		for _, extra := range extras {
			extra(a.Workspace(), t.files)
		}
		parts := agent.Parts{
			Tools: append(t.files.Tools(), t.files.PatchTool()), BeforeStep: t.beforeStep, OnBegin: t.onBegin, OutOfView: t.files.OutOfView,
			Close: func(string) { t.logSeen() },
		}
		o := &origins{}
		parts.OnTurn, parts.AfterCall = o.onTurn, o.afterCall
		if a.Workspace().Copy != "" {
			w := &copyWatch{agent: a}
			parts.OnTurn = w.onTurn
			parts.AfterCall = func(ctx context.Context, t *agent.Turn, effects []tool.Effect, result *tool.Result) {
				w.afterCall(ctx, t, effects, result)
				o.afterCall(ctx, t, effects, result)
			}
		}
		return parts
	}
}

type tracker struct {
	agent *agent.Agent
	files *file.Files

	mu sync.Mutex
	// unlogged holds what the tools have shown since the last request. It is
	// logged only then, so the log never claims more than the model has had.
	unlogged map[string]string
}

func (t *tracker) noteSeen(path, digest string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unlogged == nil {
		t.unlogged = map[string]string{}
	}
	t.unlogged[path] = digest
}

func (t *tracker) takeUnlogged() map[string]string {
	t.mu.Lock()
	defer t.mu.Unlock()
	seen := t.unlogged
	t.unlogged = nil
	return seen
}

func (t *tracker) logSeen() {
	if seen := t.takeUnlogged(); seen != nil {
		t.agent.Log.Append(conversation.Record{Seen: seen})
	}
}

func (t *tracker) beforeStep(context.Context, *agent.Turn) error {
	t.logSeen()
	changed := t.files.ChangedOnDisk()
	for i, path := range changed {
		changed[i] = t.agent.Workspace().Rel(path)
	}
	if len(changed) > 0 {
		t.agent.Window.Remind("Changed on disk since you last saw them: " + wording.List(changed, 20))
	}
	return nil
}

// onBegin forgets what the model saw in the turns that a rewind took away.
func (t *tracker) onBegin(_ context.Context, why agent.Beginning) {
	if why == agent.Rewound {
		t.takeUnlogged()
		t.files.Restore(t.agent.Log.State().Seen)
	}
}
