// Package anthropic speaks the Messages API, directly or through a relay.
package anthropic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"lathe/internal/llm"
)

// API is the adapter.
type API struct{}

// Name implements llm.API.
func (API) Name() string { return "anthropic" }

// The optional features. An endpoint that refuses one stops getting it.
const (
	Eager    = "eager_input_streaming"
	Thinking = "thinking"
	// BlockMarks put the cache's marks on the history's blocks. Without them there is one
	// at the top level, which some gateways drop in silence, and Moonshot alone insists on.
	BlockMarks = "cache marks on messages"
	summarized = "thinking.display"
	effort     = "output_config"
)

// Options implements llm.API.
func (API) Options() []llm.Option {
	return []llm.Option{
		{Name: Eager, Words: []string{Eager}},
		{Name: llm.LongCache, Words: []string{"ttl"}},
		{Name: summarized, Words: []string{"display"}},
		{Name: effort, Words: []string{effort, "effort"}},
		{Name: BlockMarks, Swaps: true},
		{Name: Thinking, Words: []string{Thinking, "adaptive"}},
		{Name: llm.CacheMarks, Words: []string{llm.CacheMarks}},
	}
}

// Envelope is the part of a body that differs between the hosts of this API.
type Envelope struct {
	Version string   `json:"anthropic_version,omitempty"`
	Betas   []string `json:"anthropic_beta,omitempty"`
	Model   string   `json:"model,omitempty"`
}

type head struct {
	Envelope
	MaxTokens    int               `json:"max_tokens"`
	Stream       bool              `json:"stream,omitzero"`
	Thinking     *thinking         `json:"thinking,omitempty"`
	OutputConfig map[string]string `json:"output_config,omitempty"`
	CacheControl json.RawMessage   `json:"cache_control,omitzero"`
	Tools        []any             `json:"tools,omitempty"`
	System       []block           `json:"system,omitempty"`
}

type thinking struct {
	Type    string `json:"type"`
	Display string `json:"display,omitempty"`
	Budget  int    `json:"budget_tokens,omitzero"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
	Eager       bool            `json:"eager_input_streaming,omitzero"`
}

type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Thinking     *string         `json:"thinking,omitzero"`
	Signature    *string         `json:"signature,omitzero"`
	Source       *source         `json:"source,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitzero"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      any             `json:"content,omitzero"`
	IsError      bool            `json:"is_error,omitzero"`
	CacheControl json.RawMessage `json:"cache_control,omitzero"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Encode implements llm.API.
func (API) Encode(req *llm.Request) llm.Wire {
	// Every relay knows this version, and Anthropic still serves it.
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	return llm.Wire{Path: "/v1/messages", Header: header, Body: Body(req, Envelope{Model: req.Model}, true)}
}

// Body encodes a request for any host of this API. Stream says whether the body must ask for one.
func Body(req *llm.Request, envelope Envelope, stream bool) [][]byte {
	h := head{Envelope: envelope, MaxTokens: req.MaxTokens, Stream: stream, Thinking: thinkingOf(req)}
	if req.Effort != "" && req.Thinking == llm.Adaptive && req.Has(effort) {
		h.OutputConfig = map[string]string{"effort": req.Effort}
	}
	for _, t := range req.Tools {
		h.Tools = append(h.Tools, tool{t.Name, t.Description, t.Schema, t.Eager && req.Has(Eager)})
	}
	if req.Purpose == llm.ForSearch {
		h.Tools = append(h.Tools, json.RawMessage(`{"type":"web_search_20250305","name":"web_search","max_uses":3}`))
	}
	// Nothing follows a side job with the same prefix, so it pays for no cache write.
	var mark json.RawMessage
	if req.Continues() && req.Has(llm.CacheMarks) {
		mark = req.CacheMark()
	}
	for _, text := range req.SystemParts() {
		h.System = append(h.System, block{Type: "text", Text: text, CacheControl: mark})
	}
	messages := req.EachMessage(func(m *llm.Message) []byte { return encodeMessage(m, req.Origin) })
	if !req.Has(BlockMarks) {
		h.CacheControl = mark
		return llm.JSONBody(h, "messages", messages)
	}
	messages = slices.Clone(messages)
	for _, i := range req.CachePoints() {
		messages[i] = marked(messages[i], mark)
	}
	return llm.JSONBody(h, "messages", messages)
}

// marked adds a cache mark to the last block of an encoded message, which spares encoding it again.
func marked(message, mark []byte) []byte {
	const ending = "}]}"
	opening, ok := bytes.CutSuffix(message, []byte(ending))
	if !ok {
		return message
	}
	return slices.Concat(opening, []byte(`,"cache_control":`), mark, []byte(ending))
}

func thinkingOf(req *llm.Request) *thinking {
	const leastBudget = 1024
	switch {
	case !req.Has(Thinking):
	case req.Thinking == llm.Adaptive && req.Has(summarized):
		return &thinking{Type: "adaptive", Display: "summarized"}
	case req.Thinking == llm.Adaptive:
		return &thinking{Type: "adaptive"}
	case req.Thinking == llm.Budgeted && req.Effort != "" && req.Effort != "low" && req.MaxTokens > 2*leastBudget:
		budget := cmp.Or(map[string]int{"medium": 4096, "high": 12_000}[req.Effort], 32_000)
		return &thinking{Type: "enabled", Budget: min(budget, req.MaxTokens/2)}
	}
	return nil
}

func encodeMessage(m *llm.Message, origin string) []byte {
	content := encodeBlocks(m.Blocks, m.Origin == origin)
	if len(content) == 0 {
		return nil
	}
	return llm.JSON(struct {
		Role    llm.Role `json:"role"`
		Content []any    `json:"content"`
	}{m.Role, content})
}

func encodeBlocks(blocks []llm.Block, own bool) []any {
	content := make([]any, 0, len(blocks))
	for _, b := range blocks {
		switch b.Kind {
		case llm.KindText:
			content = append(content, &block{Type: "text", Text: b.Text})
		case llm.KindImage, llm.KindDocument:
			content = append(content, &block{Type: string(b.Kind), Source: &source{"base64", b.MediaType, b.Data}})
		case llm.KindCall:
			content = append(content, &block{Type: "tool_use", ID: b.ID, Name: b.Name, Input: b.Input})
		case llm.KindResult:
			result := &block{Type: "tool_result", ToolUseID: b.ID, IsError: b.IsError}
			if len(b.Content) == 1 && b.Content[0].Kind == llm.KindText {
				result.Content = b.Content[0].Text
			} else {
				result.Content = encodeBlocks(b.Content, false)
			}
			content = append(content, result)
		case llm.KindReasoning:
			if own {
				content = append(content, &block{Type: "thinking", Thinking: &b.Text, Signature: &b.Signature})
			}
		case llm.KindOpaque:
			if own {
				content = append(content, b.Raw)
			}
		}
	}
	return content
}

// Searches marks the API as one that takes llm.ForSearch.
func (API) Searches() {}
