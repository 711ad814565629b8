// Package todo holds the tool that keeps the model's to-do list.
package todo

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/protocol"
	"lathe/internal/tool"
)

//go:embed todo.md
var description string

const schema = `{"type":"object","properties":{"todos":{"type":"array","items":{"type":"object","properties":{
	"content":{"type":"string"},"status":{"type":"string","enum":["pending","in_progress","completed"]},"activeForm":{"type":"string"}},
	"required":["content","status"]}}},"required":["todos"]}`

const mostItems = 100

// Tool returns TodoWrite, which hands each new list to save.
func Tool(save func([]protocol.Todo)) *tool.Tool {
	return tool.New("TodoWrite", description, schema, func(args struct {
		Todos []protocol.Todo `json:"todos"`
	}) (tool.Call, error) {
		if len(args.Todos) > mostItems {
			return tool.Call{}, fmt.Errorf("the list may have at most %d items; it is unchanged", mostItems)
		}
		completed := 0
		for i, item := range args.Todos {
			if strings.TrimSpace(item.Content) == "" || !slices.Contains([]string{"pending", "in_progress", "completed"}, item.Status) {
				return tool.Call{}, fmt.Errorf("item %d needs content, and a status of pending, in_progress or completed; the list is unchanged", i+1)
			}
			if item.Status == "completed" {
				completed++
			}
		}
		summary := fmt.Sprintf("%d of %d done", completed, len(args.Todos))
		return tool.Call{
			Effects: []tool.Effect{{Action: tool.Session, Target: "todos"}},
			Run: func(context.Context, tool.Grant) (tool.Result, error) {
				save(args.Todos)
				return tool.Result{Text: "Saved: " + summary + ".", Summary: summary}, nil
			},
		}, nil
	}).With(tool.Traits{Optional: true, Quiet: true})
}
