package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
)

// judging marks the context of a hook that a model is deciding.
type judging struct{}

// Judging reports whether ctx is that of a model which decides a hook. Only the hooks that guard its calls run there.
func Judging(ctx context.Context) bool { return ctx.Value(judging{}) != nil }

// asksModel reports whether a model decides the hook.
func (h *Hook) asksModel() bool { return h.Type == "prompt" || h.Type == "agent" }

// judge has a model decide, and gives what a command would print for that decision.
func judge(ctx context.Context, h *Hook, event Event, input []byte) ([]byte, error) {
	question := h.Plugin.Fill(h.Prompt)
	if !strings.Contains(question, "$ARGUMENTS") {
		question += "\n\n$ARGUMENTS"
	}
	question = strings.ReplaceAll(question, "$ARGUMENTS", string(input))
	answer, err := event.Ask(context.WithValue(ctx, judging{}, true), h, question)
	if err != nil {
		return nil, err
	}
	verdict, found := verdictIn(answer)
	if !found {
		return nil, fmt.Errorf(`the model's answer has no {"ok": …}: %s`, textfile.Head(answer, 200))
	}
	reason := verdict.Get("reason").Str
	atStop := h.Event == Stop || h.Event == SubagentStop
	said := map[string]any{"decision": "block", "reason": reason}
	switch {
	case verdict.Get("ok").Bool(), h.Event == PermissionRequest:
		return nil, nil
	case atStop && verdict.Get("impossible").Bool():
		said = map[string]any{"systemMessage": "A " + h.Event + " hook gave up: " + reason}
	case (h.Event == PreToolUse || h.Event == PostToolUse) && h.Type == "prompt" && !h.ContinueOnBlock:
		said["continue"], said["stopReason"] = false, reason
	}
	return llm.JSON(said), nil
}

// verdictIn finds the last object with an "ok", since models put words or a fence around it.
func verdictIn(answer string) (verdict gjson.Result, found bool) {
	for i := 0; i < len(answer); i++ {
		var object json.RawMessage
		if answer[i] != '{' || json.NewDecoder(strings.NewReader(answer[i:])).Decode(&object) != nil {
			continue
		}
		if gjson.GetBytes(object, "ok").IsBool() {
			verdict = gjson.ParseBytes(object)
			found = true
		}
		i += len(object) - 1 // what it quotes is no verdict
	}
	return verdict, found
}

// toolInput gives an mcp_tool hook's arguments, with each ${path} in their strings looked up in the event.
func toolInput(h *Hook, input []byte) json.RawMessage {
	reference := regexp.MustCompile(`\$\{[\w.]+\}`)
	var fill func(any) any
	fill = func(value any) any {
		switch v := value.(type) {
		case string:
			return reference.ReplaceAllStringFunc(h.Plugin.Expand(v), func(path string) string {
				return gjson.GetBytes(input, path[2:len(path)-1]).String()
			})
		case []any:
			list := make([]any, len(v))
			for i := range v {
				list[i] = fill(v[i])
			}
			return list
		case map[string]any:
			object := map[string]any{}
			for key := range v {
				object[key] = fill(v[key])
			}
			return object
		default:
			return value
		}
	}
	return llm.JSON(fill(h.Input))
}
