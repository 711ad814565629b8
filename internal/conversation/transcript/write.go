package transcript

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"lathe/internal/llm"
)

type object = map[string]any

// Writer turns entries into rows, each the child of the one before.
type Writer struct {
	Session, Root string

	last any
	// parents holds what came before each message, by its ID.
	parents map[string]any
	rows    int
}

// Rewind makes the next row follow what came before a message.
func (w *Writer) Rewind(id string) {
	if parent, known := w.parents[id]; known {
		w.last = parent
	}
}

// Append adds an entry's rows to out.
func (w *Writer) Append(out []byte, e Entry) []byte {
	if w.parents == nil {
		w.parents = map[string]any{}
	}
	if e.Kind != Result {
		w.parents[e.ID] = w.last
	}
	content := contentFor(e.Blocks)
	switch e.Kind {
	case Reply:
		for _, block := range content { // a row for each block
			out = w.row(out, e, object{"type": "message", "role": "assistant", "id": e.ID, "model": e.Model, "content": []object{block}})
		}
		return out
	case Result:
		result := object{"type": "tool_result", "tool_use_id": e.ID, "content": llm.TextOf(e.Blocks), "is_error": e.IsError}
		return w.row(out, e, object{"role": "user", "content": []object{result}})
	default:
		return w.row(out, e, object{"role": "user", "content": llm.TextOf(e.Blocks)})
	}
}

func (w *Writer) row(out []byte, e Entry, message object) []byte {
	w.rows++
	id := uuid.NewSHA1(uuid.Nil, fmt.Append(nil, w.Session, w.rows)).String()
	fields := object{
		"type": message["role"], "message": message, "uuid": id, "parentUuid": w.last, "isSidechain": false,
		"sessionId": w.Session, "cwd": w.Root, "timestamp": e.At.UTC().Format(time.RFC3339Nano),
	}
	if e.Kind == Context {
		fields["isMeta"] = true
	}
	w.last = id
	return append(append(out, llm.JSON(fields)...), '\n')
}

func contentFor(blocks []llm.Block) (content []object) {
	for _, b := range blocks {
		switch b.Kind {
		case llm.KindText:
			content = append(content, object{"type": "text", "text": b.Text})
		case llm.KindReasoning:
			content = append(content, object{"type": "thinking", "thinking": b.Text})
		case llm.KindCall:
			content = append(content, object{"type": "tool_use", "id": b.ID, "name": b.Name, "input": b.Input})
		}
	}
	return content
}
