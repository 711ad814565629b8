// Package mentions attaches what a message names with an @.
package mentions

import (
	"context"
	"fmt"
	"os"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/tool"
	"lathe/internal/window"
	"lathe/internal/window/instructions"
)

// most bounds the files that one message attaches.
const most = 20

// Reader reads what is mentioned. It does so by calls, so a file that the agent may not read is refused here too.
type Reader struct {
	// Elsewhere gives the call that reads a mention which is no file, or no tool's name if there is none.
	Elsewhere func(mention string) (toolName string, args any)
}

// Feature attaches to the user's messages.
func (r Reader) Feature(a *agent.Agent) agent.Parts {
	if !a.IsMain() {
		return agent.Parts{}
	}
	return agent.Parts{OnPrompt: func(ctx context.Context, t *agent.Turn, input *conversation.Input) error {
		input.Attached = append(input.Attached, r.Read(ctx, t, input.Text)...)
		return nil
	}}
}

// Read gives the blocks for all that text mentions.
func (r Reader) Read(ctx context.Context, t *agent.Turn, text string) (blocks []llm.Block) {
	attached := 0
	for _, mention := range instructions.Mentions(text) {
		toolName, args := r.callFor(t.Workspace(), mention)
		if t.Tool(toolName) == nil {
			continue
		}
		if attached == most {
			t.Warn(fmt.Sprintf("Only the first %d mentioned files are attached.", most))
			break
		}
		attached++
		result := t.Call(ctx, toolName, args)
		if result.IsError {
			t.Warn(fmt.Sprintf("@%s was not attached: %s", mention, result.Text))
		}
		blocks = append(blocks, llm.Text(window.Reminder("The user mentions "+mention+". Reading it gives:\n"+result.Text)))
		blocks = append(blocks, result.Media...)
	}
	return blocks
}

func (r Reader) callFor(ws *tool.Workspace, mention string) (toolName string, args any) {
	if _, err := os.Stat(ws.Disk(ws.Abs(mention))); err != nil {
		return r.Elsewhere(mention)
	}
	return "Read", map[string]string{"file_path": mention}
}
