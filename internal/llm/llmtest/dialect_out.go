package llmtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"
)

// translator says a Messages stream in another API's words.
type translator struct {
	path string
	// block is the one that is open, and text what it holds so far.
	block gjson.Result
	text  string
	calls int
	// input includes the cached tokens.
	input, cached int64
	signature     string
}

func (t *translator) translate(event gjson.Result) (out []any) {
	kind := event.Get("type").Str
	index := event.Get("index").Int()
	delta := event.Get("delta")
	piece := delta.Get("[text,thinking,partial_json].0").Str
	switch kind {
	case "message_start":
		usage := event.Get("message.usage")
		t.cached = usage.Get("cache_read_input_tokens").Int()
		t.input = usage.Get("input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int() + t.cached
	case "content_block_start":
		t.block = event.Get("content_block")
		t.text = ""
	case "content_block_delta":
		t.text += piece
		t.signature = delta.Get("signature").Str
	case "error":
		if t.path == ollamaPath {
			return []any{object{"error": event.Get("error.message").Str}}
		}
		return []any{event.Value()}
	}
	switch t.path {
	case chatPath:
		return t.chat(kind, piece, event)
	case ollamaPath:
		return t.ollama(kind, piece, event)
	default:
		return t.responses(kind, piece, index, event)
	}
}

func (t *translator) isCall() bool { return t.block.Get("type").Str == "tool_use" }

func (t *translator) chat(kind, piece string, event gjson.Result) []any {
	chunk := func(delta object, finish any) object {
		return object{"id": "chatcmpl-1", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}
	}
	switch {
	case kind == "content_block_start" && t.isCall():
		t.calls++
		call := object{"index": t.calls - 1, "id": t.block.Get("id").Str, "type": "function", "function": object{"name": t.block.Get("name").Str, "arguments": ""}}
		return []any{chunk(object{"tool_calls": []object{call}}, nil)}
	case kind == "content_block_delta" && t.isCall():
		return []any{chunk(object{"tool_calls": []object{{"index": t.calls - 1, "function": object{"arguments": piece}}}}, nil)}
	case kind == "content_block_delta":
		return []any{chunk(object{map[string]string{"text": "content", "thinking": "reasoning_content"}[t.block.Get("type").Str]: piece}, nil)}
	case kind == "message_delta":
		reason := event.Get("delta.stop_reason").Str
		finish := cmp.Or(map[string]string{"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}[reason], reason)
		usage := object{"prompt_tokens": t.input, "completion_tokens": event.Get("usage.output_tokens").Int(), "prompt_tokens_details": object{"cached_tokens": t.cached}}
		return []any{chunk(object{}, finish), object{"choices": []object{}, "usage": usage}}
	case kind == "message_stop":
		return []any{"[DONE]"}
	}
	return nil
}

func (t *translator) ollama(kind, piece string, event gjson.Result) []any {
	line := func(message object) []any { return []any{object{"message": message, "done": false}} }
	switch {
	case kind == "content_block_stop" && t.isCall():
		return line(object{"tool_calls": []object{{"function": object{"name": t.block.Get("name").Str, "arguments": gjson.Parse(t.text).Value()}}}})
	case kind == "content_block_delta" && !t.isCall():
		return line(object{map[string]string{"text": "content", "thinking": "thinking"}[t.block.Get("type").Str]: piece})
	case kind == "message_delta":
		reason := event.Get("delta.stop_reason").Str
		reason = cmp.Or(map[string]string{"end_turn": "stop", "tool_use": "stop", "max_tokens": "length"}[reason], reason)
		return []any{object{"done": true, "done_reason": reason, "prompt_eval_count": t.input, "eval_count": event.Get("usage.output_tokens").Int()}}
	}
	return nil
}

func (t *translator) responses(kind, piece string, index int64, event gjson.Result) []any {
	id := fmt.Sprintf("item_%d", index)
	blockKind := t.block.Get("type").Str
	item := map[string]object{
		"text":     {"type": "message", "id": id, "role": "assistant", "phase": "commentary", "content": []object{{"type": "output_text", "text": t.text}}},
		"thinking": {"type": "reasoning", "id": id, "summary": []object{{"type": "summary_text", "text": t.text}}, "encrypted_content": t.signature},
		"tool_use": {"type": "function_call", "id": id, "call_id": t.block.Get("id").Str, "name": t.block.Get("name").Str, "arguments": t.text},
	}[blockKind]
	freeForm := t.block.Get("name").Str == "apply_patch"
	if freeForm {
		item["type"], item["input"] = "custom_tool_call", gjson.Get(t.text, "input").Str
		delete(item, "arguments")
	}
	if freeForm && kind == "content_block_delta" {
		return nil
	}
	switch kind {
	case "message_start":
		return []any{object{"type": "response.created", "response": responseWith("in_progress", object{})}}
	case "content_block_start":
		return []any{object{"type": "response.output_item.added", "output_index": index, "item": item}}
	case "content_block_delta":
		name := map[string]string{"text": "output_text", "thinking": "reasoning_summary_text", "tool_use": "function_call_arguments"}[blockKind]
		return []any{object{"type": "response." + name + ".delta", "output_index": index, "delta": piece, "item_id": id, "content_index": 0, "summary_index": 0}}
	case "content_block_stop":
		return []any{object{"type": "response.output_item.done", "output_index": index, "item": item}}
	case "message_delta":
		response := object{"usage": object{"input_tokens": t.input, "output_tokens": event.Get("usage.output_tokens").Int(), "input_tokens_details": object{"cached_tokens": t.cached}, "total_tokens": t.input}}
		if reason := event.Get("delta.stop_reason").Str; reason != "end_turn" && reason != "tool_use" {
			response["incomplete_details"] = object{"reason": strings.Replace(reason, "max_tokens", "max_output_tokens", 1)}
			return []any{object{"type": "response.incomplete", "response": responseWith("incomplete", response)}}
		}
		return []any{object{"type": "response.completed", "response": responseWith("completed", response)}}
	}
	return nil
}

// responseWith adds the fields that a strict gateway wants of a response.
func responseWith(status string, fields object) object {
	maps.Copy(fields, object{"id": "resp_1", "object": "response", "created_at": 1, "model": "model", "status": status, "output": []object{}})
	return fields
}

// frame writes one translated event as its API frames it.
func (t *translator) frame(event any) string {
	data, _ := json.Marshal(event)
	if text, ok := event.(string); ok {
		data = []byte(text)
	}
	if t.path == ollamaPath {
		return string(data) + "\n"
	}
	return "data: " + string(data) + "\n\n"
}
