package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The paths of the other APIs. A request to one is checked for that API's own
// rules and restated as a Messages request, so that one script serves them all.
const (
	chatPath      = "/v1/chat/completions"
	responsesPath = "/v1/responses"
	ollamaPath    = "/api/chat"
)

// unsigned stands in for the signature of reasoning that its API does not sign.
const unsigned = "unsigned"

// restatement builds a Messages request.
type restatement struct {
	validator
	system   string
	messages []object
}

func restate(path string, body []byte) ([]byte, error) {
	request := gjson.ParseBytes(body)
	r := &restatement{}
	r.require(json.Valid(body) && request.Get("stream").Bool(), "the body must be JSON, and ask for a stream")
	r.require(!request.Get("temperature").Exists() && !request.Get("top_p").Exists(), "sampling fields are not supported")
	var tools []object
	for _, tool := range request.Get("tools").Array() {
		if path == responsesPath && tool.Get("type").Str == "custom" {
			r.require(tool.Get("format.definition").Str != "", "a custom tool needs its grammar")
			tools = append(tools, object{"name": tool.Get("name").Str, "input_schema": object{"type": "object"}})
			continue
		}
		r.require(tool.Get("type").Str == "function", "a tool's type must be function")
		if path != responsesPath {
			tool = tool.Get("function")
		} else {
			r.require(tool.Get("strict").Raw == "false", "without strict:false, optional arguments become required")
		}
		r.require(len(tool.Get("name").Str) <= 64, "a tool's name is longer than 64 characters")
		tools = append(tools, object{"name": tool.Get("name").Str, "input_schema": json.RawMessage(cmp.Or(tool.Get("parameters").Raw, "null"))})
	}
	switch path {
	case responsesPath:
		r.responses(request)
	case ollamaPath:
		r.require(request.Get("truncate").Raw == "false" && request.Get("shift").Raw == "false" && request.Get("options.num_ctx").Int() > 0, "this request could be cut in silence")
		fallthrough
	default:
		r.chat(request, path == ollamaPath)
	}
	limit := request.Get("[max_tokens,max_completion_tokens,max_output_tokens,options.num_predict].0").Int()
	restated := object{"model": request.Get("model").Str, "max_tokens": limit, "tools": tools, "messages": r.messages}
	if r.system != "" {
		restated["system"] = r.system
	}
	data, err := json.Marshal(restated)
	return data, errors.Join(r.err, err)
}

func (r *restatement) add(role string, block object) {
	if last := len(r.messages) - 1; last < 0 || r.messages[last]["role"] != role {
		r.messages = append(r.messages, object{"role": role, "content": []object{}})
	}
	last := r.messages[len(r.messages)-1]
	last["content"] = append(last["content"].([]object), block)
}

// parts restates content that is a string or a list of parts.
func (r *restatement) parts(content gjson.Result) (blocks []object) {
	for _, part := range content.Array() {
		url := cmp.Or(part.Get("image_url.url").Str, part.Get("image_url").Str, part.Get("file.file_data").Str, part.Get("file_data").Str)
		if media, data, ok := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,"); ok {
			blocks = append(blocks, image(media, data))
		} else if text := cmp.Or(part.Str, part.Get("text").Str); text != "" {
			blocks = append(blocks, object{"type": "text", "text": text})
		}
	}
	return blocks
}

func image(media, data string) object {
	kind := "image"
	if media == "application/pdf" {
		kind = "document"
	}
	return object{"type": kind, "source": object{"media_type": media, "data": data}}
}

func (r *restatement) call(id, name string, arguments string) {
	r.require(json.Valid([]byte(arguments)) && len(id) <= 40, "the call %s has bad arguments, or too long an id", id)
	if r.err == nil {
		r.add("assistant", object{"type": "tool_use", "id": id, "name": name, "input": json.RawMessage(arguments)})
	}
}

func (r *restatement) result(id string, content gjson.Result) {
	r.add("user", object{"type": "tool_result", "tool_use_id": id, "content": r.parts(content), "is_error": strings.HasPrefix(content.Str, "Error: ")})
}

func (r *restatement) chat(request gjson.Result, ollama bool) {
	for i, message := range request.Get("messages").Array() {
		role := message.Get("role").Str
		content := message.Get("content")
		r.require(slices.Contains([]string{"user", "assistant", "tool"}, role) || role == "system" && i == 0, "messages[%d] has the role %q", i, role)
		r.require(content.Type == gjson.String || role == "user" && !ollama || content.Get("0.cache_control").Exists() || message.Get("tool_calls").Exists() && !ollama, "messages[%d].content must be a string", i)
		if role == "system" {
			r.system = content.Str
			for _, text := range content.Get("#.text").Array() {
				r.system += text.Str
			}
			continue
		} else if role == "tool" {
			r.result(message.Get("tool_call_id").Str, content)
			continue
		}
		if thought := message.Get("[reasoning_content,reasoning,thinking].0").Str; thought != "" {
			r.add(role, object{"type": "thinking", "thinking": thought, "signature": unsigned})
		}
		for _, block := range r.parts(content) {
			r.add(role, block)
		}
		for _, data := range message.Get("images").Array() {
			r.add(role, image("image/png", data.Str))
		}
		for _, call := range message.Get("tool_calls").Array() {
			arguments := call.Get("function.arguments")
			r.require(arguments.IsObject() == ollama, "messages[%d]: the arguments have the wrong type", i)
			r.call(call.Get("id").Str, call.Get("function.name").Str, arguments.String())
		}
	}
}

func (r *restatement) responses(request gjson.Result) {
	r.require(request.Get("store").Raw == "false", "this request would be stored")
	r.system = request.Get("instructions").Str
	for _, item := range request.Get("input").Array() {
		switch kind := item.Get("type").Str; kind {
		case "reasoning":
			r.add("assistant", object{"type": "thinking", "thinking": item.Get("summary.0.text").Str, "signature": item.Get("encrypted_content").Str})
		case "function_call":
			r.call(item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str)
		case "custom_tool_call":
			input, _ := json.Marshal(object{"input": item.Get("input").Str})
			r.call(item.Get("call_id").Str, item.Get("name").Str, string(input))
		case "function_call_output", "custom_tool_call_output":
			r.result(item.Get("call_id").Str, item.Get("output"))
		case "", "message":
			for _, block := range r.parts(item.Get("content")) {
				r.add(item.Get("role").Str, block)
			}
		default:
			r.err = fmt.Errorf("an input item has the type %q", kind)
		}
	}
}
