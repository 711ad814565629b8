package llmtest

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

var (
	toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`)
	callID   = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	fields   = map[string]string{
		"request":           "model max_tokens stream system messages tools tool_choice thinking output_config cache_control metadata stop_sequences",
		"tool":              "name description input_schema cache_control eager_input_streaming defer_loading strict type max_uses allowed_domains blocked_domains",
		"text":              "type text cache_control",
		"thinking":          "type thinking signature",
		"redacted_thinking": "type data",
		"image":             "type source cache_control",
		"document":          "type source cache_control",
		"tool_use":          "type id name input cache_control",
		"tool_result":       "type tool_use_id content is_error cache_control",
	}
)

const cacheMark = `,"cache_control":{"type":"ephemeral"}`

// Validate applies the Messages API's rules to a body. It gives the digest of
// the history, which is what the signature of the reply's thinking covers.
func Validate(body []byte) (signature string, err error) {
	if !jsontext.Value(body).IsValid() {
		return "", errors.New("the body is not valid JSON in valid Unicode")
	}
	request := gjson.ParseBytes(body)
	v := validator{history: sha256.New(), ids: map[string]bool{}}
	v.known("request", "request", request)
	v.require(request.Get("model").Str != "" && request.Get("max_tokens").Int() > 0, "model and max_tokens are required")
	v.require(strings.Count(request.Raw, `"cache_control":{`) <= 4, "a maximum of 4 blocks with cache_control may be provided")
	v.require(len(body) <= 32<<20, "the request is too large")
	for i, tool := range request.Get("tools").Array() {
		v.tool(fmt.Sprintf("tools.%d", i), tool)
	}
	for i, block := range request.Get("system").Array() {
		v.block(fmt.Sprintf("system.%d", i), "system", block)
	}
	v.cover(request.Get("system").Raw + request.Get("tools").Raw)

	messages := request.Get("messages").Array()
	v.require(len(messages) > 0 && messages[0].Get("role").Str == "user", "messages: the first message must use the user role")
	paused := false
	for i, message := range messages {
		v.message(fmt.Sprintf("messages.%d", i), message)
		paused = strings.Contains(message.Raw, `"server_tool_use"`)
	}
	v.require(len(v.waiting) == 0, "messages: tool_use ids were found without tool_result blocks immediately after: %v", v.waiting)
	v.require(len(messages) == 0 || messages[len(messages)-1].Get("role").Str == "user" || paused, "this model does not support assistant message prefill")
	return v.digest(), v.err
}

type validator struct {
	err     error
	history hash.Hash
	ids     map[string]bool
	waiting []string // calls that the next message must answer
}

func (v *validator) require(ok bool, format string, args ...any) {
	if !ok && v.err == nil {
		v.err = fmt.Errorf(format, args...)
	}
}

func (v *validator) cover(raw string) {
	v.history.Write([]byte(strings.ReplaceAll(raw, cacheMark, "")))
}
func (v *validator) digest() string { return hex.EncodeToString(v.history.Sum(nil)[:12]) }

func (v *validator) known(at, kind string, object gjson.Result) {
	object.ForEach(func(key, _ gjson.Result) bool {
		v.require(fields[kind] == "" || slices.Contains(strings.Fields(fields[kind]), key.Str), "%s.%s: Extra inputs are not permitted", at, key.Str)
		return true
	})
}

func (v *validator) tool(at string, tool gjson.Result) {
	name := tool.Get("name").Str
	schema := tool.Get("input_schema")
	v.known(at, "tool", tool)
	v.require(toolName.MatchString(name), "%s.name: %q does not match the pattern", at, name)
	v.require(!v.ids["tool "+name], "tools: tool names must be unique")
	v.ids["tool "+name] = true
	if !tool.Get("type").Exists() {
		v.require(schema.Get("type").Str == "object", "%s.input_schema.type: must be object", at)
		v.require(!schema.Get("oneOf").Exists() && !schema.Get("anyOf").Exists() && !schema.Get("allOf").Exists(),
			"%s.input_schema: does not support oneOf, allOf, or anyOf at the top level", at)
	}
}

func (v *validator) message(at string, message gjson.Result) {
	role := message.Get("role").Str
	blocks := message.Get("content").Array()
	v.require(role == "user" || role == "assistant", "%s.role: unexpected role %q", at, role)
	v.require(len(blocks) > 0, "%s: all messages must have non-empty content", at)
	unanswered := v.waiting
	v.waiting = nil
	for i, block := range blocks {
		at := fmt.Sprintf("%s.content.%d", at, i)
		switch kind := block.Get("type").Str; kind {
		case "tool_result":
			id := block.Get("tool_use_id").Str
			v.require(slices.Contains(unanswered, id), "%s: unexpected tool_use_id found in tool_result blocks: %s", at, id)
			unanswered = slices.DeleteFunc(unanswered, func(other string) bool { return other == id })
		case "tool_use":
			id := block.Get("id").Str
			v.require(role == "assistant" && callID.MatchString(id) && !v.ids[id], "%s: tool_use ids must be valid and unique: %q", at, id)
			v.require(block.Get("input").IsObject() && toolName.MatchString(block.Get("name").Str), "%s: a call needs a valid name and an input object", at)
			v.ids[id] = true
			v.waiting = append(v.waiting, id)
		case "thinking":
			v.require(block.Get("signature").Str == v.digest() || block.Get("signature").Str == unsigned, "%s: this thinking block is bound to a different conversation", at)
			v.require(i < len(blocks)-1, "%s: the final block in an assistant message cannot be thinking", at)
		default:
			v.require(len(unanswered) == 0, "%s: tool_result blocks must come first", at)
		}
		v.block(at, role, block)
	}
	v.require(len(unanswered) == 0, "%s: tool_use ids were found without tool_result blocks immediately after: %v", at, unanswered)
	v.cover(message.Raw)
}

func (v *validator) block(at, role string, block gjson.Result) {
	kind := block.Get("type").Str
	v.known(at, kind, block)
	switch content := block.Get("content"); {
	case block.Type == gjson.String:
		v.require(strings.TrimSpace(block.Str) != "", "%s: text content blocks must contain non-whitespace text", at)
	case kind == "text":
		v.require(strings.TrimSpace(block.Get("text").Str) != "", "%s: text content blocks must contain non-whitespace text", at)
	case kind == "image", kind == "document":
		media := block.Get("source.media_type").Str
		v.require(role == "user" && block.Get("source.data").Str != "" &&
			slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}, media), "%s: could not process %s", at, kind)
	case kind == "tool_result":
		v.require(len(content.Array()) > 0 || !block.Get("is_error").Bool(), "%s: content cannot be empty if is_error is true", at)
		for i, part := range content.Array() {
			v.block(fmt.Sprintf("%s.content.%d", at, i), role, part)
		}
	}
}
