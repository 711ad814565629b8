package openai

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
)

// Chat is the adapter for Chat Completions.
type Chat struct{}

// Name implements llm.API.
func (Chat) Name() string { return "openai-chat" }

const (
	streamOptions = "stream_options"
	effort        = "reasoning_effort"
	maxTokens     = "max_tokens" // without it, the limit goes by its newer name
	echo          = "reasoning sent back"
)

// Options implements llm.API.
func (Chat) Options() []llm.Option {
	return []llm.Option{
		{Name: llm.LongCache, Words: []string{"ttl"}},
		{Name: streamOptions, Words: []string{streamOptions, "include_usage"}},
		{Name: maxTokens, Words: []string{"max_completion_tokens"}, Swaps: true},
		{Name: effort, Words: []string{effort}},
		{Name: llm.BareReplies, Words: []string{"passed back", "reasoning_content is missing"}, Swaps: true},
		{Name: echo, Words: []string{reasoning, "thinking"}},
		{Name: llm.CacheMarks, Words: []string{llm.CacheMarks}},
	}
}

// Function is a tool in the shape that Chat Completions and Ollama share.
type Function struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

// Functions describes tools in that shape.
func Functions(tools []llm.ToolSpec) []Function {
	functions := make([]Function, len(tools))
	for i, t := range tools {
		f := &functions[i]
		f.Type = "function"
		f.Function.Name = t.Name
		f.Function.Description = t.Description
		f.Function.Parameters = t.Schema
	}
	return functions
}

type chatMessage struct {
	Role             string          `json:"role"`
	CallID           string          `json:"tool_call_id,omitempty"`
	Content          any             `json:"content"`
	ReasoningContent *string         `json:"reasoning_content,omitzero"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitzero"`
	ThinkingBlocks   json.RawMessage `json:"thinking_blocks,omitzero"`
	Calls            []object        `json:"tool_calls,omitempty"`
}

// Encode implements llm.API.
func (Chat) Encode(req *llm.Request) llm.Wire {
	head := struct {
		Model         string     `json:"model"`
		Stream        bool       `json:"stream"`
		StreamOptions object     `json:"stream_options,omitempty"`
		MaxTokens     int        `json:"max_tokens,omitzero"`
		MaxCompletion int        `json:"max_completion_tokens,omitzero"`
		Effort        string     `json:"reasoning_effort,omitempty"`
		Tools         []Function `json:"tools,omitempty"`
	}{Model: req.Model, Stream: true, MaxTokens: req.MaxTokens, Tools: Functions(req.Tools)}
	if req.Has(streamOptions) {
		head.StreamOptions = object{"include_usage": true}
	}
	if !req.Has(maxTokens) {
		head.MaxTokens, head.MaxCompletion = 0, req.MaxTokens
	}
	if req.Has(effort) && req.Continues() {
		head.Effort = req.Effort
	}
	messages := slices.Concat([][]byte{systemMessage(req)}, req.EachMessage(func(m *llm.Message) []byte {
		if m.Role == llm.User {
			return userMessages(m, nil)
		}
		return assistantMessage(m, &req.Params)
	}))
	for _, i := range req.CachePoints() {
		messages[i+1] = userMessages(req.Adapted(i), req.CacheMark())
	}
	return llm.Wire{Path: "/chat/completions", Body: llm.JSONBody(head, "messages", messages)}
}

func systemMessage(req *llm.Request) []byte {
	if req.System == "" {
		return nil
	}
	if !req.Continues() || !req.Has(llm.CacheMarks) {
		return llm.JSON(chatMessage{Role: "system", Content: req.System})
	}
	var parts []object
	for _, text := range req.SystemParts() {
		parts = append(parts, object{"type": "text", "text": text, llm.CacheMarks: req.CacheMark()})
	}
	return llm.JSON(chatMessage{Role: "system", Content: parts})
}

// userMessages gives a message for each result, and one for the rest. A result
// can hold only text, so its images go with the rest. The last gets the cache mark, if there is one.
func userMessages(m *llm.Message, mark json.RawMessage) []byte {
	var messages []chatMessage
	var rest []llm.Block
	for _, b := range m.Blocks {
		if b.Kind == llm.KindResult {
			messages = append(messages, chatMessage{Role: "tool", CallID: b.ID, Content: llm.ResultText(b)})
			rest = append(rest, llm.MediaOf(b.Content)...)
		} else {
			rest = append(rest, b)
		}
	}
	if len(rest) > 0 {
		messages = append(messages, chatMessage{Role: "user", Content: userContent(rest)})
	}
	list := make([][]byte, len(messages))
	for i, message := range messages {
		if mark != nil && i == len(messages)-1 {
			message.Content = marked(message.Content, mark)
		}
		list[i] = llm.JSON(message)
	}
	return bytes.Join(list, []byte{','})
}

// userContent is a string where that will do, since some servers take no list of parts.
func userContent(blocks []llm.Block) any {
	if len(llm.MediaOf(blocks)) == 0 {
		return llm.TextOf(blocks)
	}
	parts := make([]object, len(blocks))
	for i, b := range blocks {
		switch b.Kind {
		case llm.KindImage:
			parts[i] = object{"type": "image_url", "image_url": object{"url": dataURL(b)}}
		case llm.KindDocument:
			parts[i] = object{"type": "file", "file": object{"filename": "document.pdf", "file_data": dataURL(b)}}
		default:
			parts[i] = object{"type": "text", "text": b.Text}
		}
	}
	return parts
}

// marked gives content as parts, with a cache mark on the last.
func marked(content any, mark json.RawMessage) []object {
	parts, isList := content.([]object)
	if !isList {
		parts = []object{{"type": "text", "text": content}}
	}
	parts[len(parts)-1][llm.CacheMarks] = mark
	return parts
}

func assistantMessage(m *llm.Message, p *llm.Params) []byte {
	own := m.Origin == p.Origin
	message := chatMessage{Role: "assistant", Content: llm.TextOf(m.Blocks)}
	var thought string
	for _, b := range m.Blocks {
		switch {
		case b.Kind == llm.KindCall:
			call := object{"id": b.ID, "type": "function", "function": object{"name": b.Name, "arguments": string(b.Input)}}
			if own && b.Raw != nil {
				call["extra_content"] = b.Raw
			} else if !own && strings.Contains(p.Model, "gemini") {
				call["extra_content"] = object{"google": object{"thought_signature": "skip_thought_signature_validator"}}
			}
			message.Calls = append(message.Calls, call)
		case !own || !p.Has(echo):
		case b.Kind == llm.KindOpaque && b.Name == thinkingBlocks:
			message.ThinkingBlocks = b.Raw
		case b.Kind == llm.KindOpaque:
			message.ReasoningDetails = b.Raw
		case b.Kind == llm.KindReasoning && gjson.ParseBytes(b.Raw).Str == reasoning: // it goes back under the name that it came by
			message.Reasoning += b.Text
		case b.Kind == llm.KindReasoning:
			thought += b.Text
		}
	}
	// On the way to Claude, which is what marks are for, LiteLLM would put words of its own in place of empty text.
	if message.Content == "" && len(message.Calls) > 0 && p.Has(llm.CacheMarks) {
		message.Content = nil
	}
	if thought != "" || !p.Has(llm.BareReplies) {
		message.ReasoningContent = &thought
	}
	return llm.JSON(message)
}
