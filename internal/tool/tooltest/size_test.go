package tooltest_test

import (
	"encoding/json"
	"slices"
	"testing"

	"lathe/internal/tool"
	"lathe/internal/tool/file"
	"lathe/internal/tool/search"
	"lathe/internal/tool/shell"
)

// Every request carries these descriptions.
func TestTheBuiltInToolsAreBrief(t *testing.T) {
	ws, size := &tool.Workspace{}, 0
	for _, each := range slices.Concat(file.New(ws).Tools(), shell.New(ws, nil, shell.Options{}).Tools(), search.Tools(ws, nil)) {
		sent, err := json.Marshal(map[string]any{"name": each.Name, "description": each.Description, "input_schema": each.Schema})
		if err != nil {
			t.Fatal(err)
		}
		size += len(sent) + len(",")
	}
	t.Log(size, "bytes")
	if size >= 5200 {
		t.Error("the budget is 5,200 bytes")
	}
}
