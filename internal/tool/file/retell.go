package file

import (
	"encoding/json"
	"strings"

	"lathe/internal/llm"
	"lathe/internal/tool"
)

// retellWrite shows a file that was created. What a rewrite replaced is not known.
func retellWrite(input json.RawMessage, summary string) []tool.Change {
	var a writeArgs
	if json.Unmarshal(input, &a) != nil || !strings.HasPrefix(summary, "created") {
		return nil
	}
	return []tool.Change{{New: a.Content, Created: true}}
}

// retellEdits gives the parts that a call of Edit or MultiEdit replaced.
func retellEdits(input json.RawMessage, _ string) (parts []tool.Change) {
	var a struct {
		edit
		Edits []edit
	}
	if json.Unmarshal(input, &a) != nil {
		return nil
	}
	if a.Edits == nil {
		a.Edits = []edit{a.edit}
	}
	for _, e := range a.Edits {
		if e.Old != nil && e.New != nil {
			parts = append(parts, tool.Change{Old: *e.Old, New: *e.New})
		}
	}
	return parts
}

// asOneEdit adds Edit's arguments to MultiEdit's, so that a hook written for Edit sees all the text that changes.
func asOneEdit(input json.RawMessage) json.RawMessage {
	var args map[string]json.RawMessage
	if json.Unmarshal(input, &args) != nil || args == nil {
		return input
	}
	var before, after []string
	for _, part := range retellEdits(input, "") {
		before = append(before, part.Old)
		after = append(after, part.New)
	}
	args["old_string"] = llm.JSON(strings.Join(before, "\n"))
	args["new_string"] = llm.JSON(strings.Join(after, "\n"))
	return llm.JSON(args)
}
