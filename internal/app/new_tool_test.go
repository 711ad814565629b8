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

// Its traits and effects are all that rules, modes, read-only agents and undo need of a new tool.
func TestANewWritingToolNeedsNothingButItsFeature(t *testing.T) {
	for name, c := range map[string]struct {
		spec   app.Spec
		result string
	}{
		"unasked":      {app.Spec{}, "Permission denied"},
		"allowed":      {app.Spec{Allow: []string{"Empty"}}, "Emptied"},
		"edits":        {app.Spec{Allow: []string{"Edit"}}, "Emptied"},
		"by the mode":  {app.Spec{Mode: protocol.ModeAcceptEdits}, "Emptied"},
		"edits denied": {app.Spec{Mode: protocol.ModeBypass, Deny: []string{"Edit"}}, "deny rule Edit"},
		"path denied":  {app.Spec{Mode: protocol.ModeBypass, Deny: []string{"Edit(notes)"}}, `Edit\(notes\)`},
		"read-only":    {app.Spec{Mode: protocol.ModeBypass, Agent: "Explore"}, "no tool named"},
	} {
		t.Run(name, func(t *testing.T) {
			c.spec.Features = []agent.Feature{emptyFeature}
			r := start(t, `call Empty {"path":"notes"}`+"\n---\nexpect "+c.result+"\ntext Done.", "", c.spec)
			isEmpty := func() bool {
				info, err := os.Stat(r.root + "/notes")
				must(t, err)
				return info.Size() == 0
			}
			put(t, r.root+"/notes", "text")
			r.say("go", nil)
			if isEmpty() != (c.result == "Emptied") {
				t.Errorf("the file is empty: %t", isEmpty())
			}
			r.say("/undo 1 files", nil)
			if isEmpty() {
				t.Error("undo did not restore the file")
			}
		})
	}
}
