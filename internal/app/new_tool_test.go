package app_test

import (
	"context"
	"os"
	"testing"

	"lathe/internal/agent"
	"lathe/internal/app"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

// emptyFeature is the example in docs/development.md.
func emptyFeature(a *agent.Agent) agent.Parts {
	const schema = `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`
	empty := tool.New("Empty", "Empties a file.", schema, func(args struct{ Path string }) (tool.Call, error) {
		path := a.Workspace().Abs(args.Path)
		return tool.Call{
			Title:   args.Path,
			Effects: []tool.Effect{{Action: tool.Write, Target: path}},
			Run: func(context.Context, tool.Grant) (tool.Result, error) {
				return tool.Result{Text: "Emptied."}, os.Truncate(a.Workspace().Disk(path), 0)
			},
		}, nil
	})
	return agent.Parts{Tools: []*tool.Tool{empty.With(tool.Traits{Does: tool.Write})}}
}

func TestANewWritingToolNeedsNothingButItsFeature(t *testing.T) {
	r := start(t, `call Empty {"path":"kept"}
---
expect Edit\(kept\)
call Agent {"prompt":"Look","subagent_type":"Explore"}
---
reject ^\[tools .*Empty
text Seen.
---
call Empty {"path":"notes"}
---
expect Emptied
text Done.`, `{"permissions": {"deny": ["Edit(kept)"]}}`, app.Spec{Mode: protocol.ModeAcceptEdits, Features: []agent.Feature{emptyFeature}})
	size := func(name string) int64 {
		info, err := os.Stat(r.root + "/" + name)
		must(t, err)
		return info.Size()
	}
	put(t, r.root+"/kept", "text")
	put(t, r.root+"/notes", "text")
	r.say("go", nil)
	if size("kept") != 4 || size("notes") != 0 {
		t.Fatalf("the files hold %d and %d bytes", size("kept"), size("notes"))
	}
	r.say("/undo 1 files", nil)
	if size("notes") != 4 {
		t.Error("undo did not restore the file")
	}
}
