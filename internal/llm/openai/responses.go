// Package openai speaks OpenAI's two APIs: Responses, for OpenAI itself, and
// Chat Completions, for every server that is compatible with it.
package openai

import (
	"bytes"
	"encoding/base64"
	"encoding/json"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
)

type object = map[string]any

// Responses is the adapter for the Responses API. It stores nothing on the
// server, and carries reasoning along in encrypted form.
type Responses struct{}

// Name implements llm.API.
func (Responses) Name() string { return "openai-responses" }

const (
	reasoning = "reasoning"
	summaries = "reasoning.summary"
	cacheKey  = "prompt_cache_key"
	freeForm  = "free-form tools"
)

// Options implements llm.API.
func (Responses) Options() []llm.Option {
	return []llm.Option{
		{Name: cacheKey, Words: []string{cacheKey}},
		{Name: summaries, Words: []string{"summar"}},
		{Name: freeForm, Words: []string{"custom", "grammar"}},
		{Name: reasoning, Words: []string{reasoning}},
	}
}

// Encode implements llm.API.
func (Responses) Encode(req *llm.Request) llm.Wire {
	type function struct {
		Type        string          `json:"type"`
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
		Strict      bool            `json:"strict"` // left to its default, optional arguments become required
	}
	head := struct {
		Model        string   `json:"model"`
		Stream       bool     `json:"stream"`
		Store        bool     `json:"store"`
		MaxOutput    int      `json:"max_output_tokens"`
		Reasoning    object   `json:"reasoning,omitempty"`
		Include      []string `json:"include,omitempty"`
		CacheKey     string   `json:"prompt_cache_key,omitempty"`
		Tools        []any    `json:"tools,omitempty"`
		Instructions string   `json:"instructions,omitempty"`
	}{Model: req.Model, Stream: true, MaxOutput: req.MaxTokens, Instructions: req.System}
	if req.Has(reasoning) {
		head.Reasoning = object{}
		head.Include = []string{"reasoning.encrypted_content"}
		if req.Has(summaries) {
			head.Reasoning["summary"] = "auto"
		}
		if req.Effort != "" {
			head.Reasoning["effort"] = req.Effort
		}
	}
	if req.Has(cacheKey) {
		head.CacheKey = req.Session
	}
	for _, t := range req.Tools {
		if t.Grammar != "" && req.Has(freeForm) {
			format := object{"type": "grammar", "syntax": "lark", "definition": t.Grammar}
			head.Tools = append(head.Tools, object{"type": "custom", "name": t.Name, "description": t.Description, "format": format})
		} else {
			head.Tools = append(head.Tools, function{"function", t.Name, t.Description, t.Schema, false})
		}
	}
	if req.Purpose == llm.ForSearch {
		head.Tools = append(head.Tools, object{"type": "web_search"})
	}
	input := req.EachMessage(func(m *llm.Message) []byte { return items(m, &req.Params) })
	return llm.Wire{Path: "/responses", Body: llm.JSONBody(head, "input", input)}
}

func items(m *llm.Message, p *llm.Params) []byte {
	own := m.Origin == p.Origin
	var list [][]byte
	var parts []object
	for _, b := range m.Blocks {
		switch {
		case b.Kind == llm.KindCall:
			list = append(list, llm.JSON(callItem(b, own, p)))
		case own && b.Raw != nil:
			list = append(list, llm.JSON(b.Raw))
		case b.Kind == llm.KindResult:
			var output any = llm.ResultText(b)
			if media := llm.MediaOf(b.Content); len(media) > 0 {
				rich := []object{inputPart(llm.Text(llm.ResultText(b)))}
				for _, part := range media {
					rich = append(rich, inputPart(part))
				}
				output = rich
			}
			list = append(list, llm.JSON(object{"type": callType(b, p) + "_output", "call_id": b.ID, "output": output}))
		case m.Role == llm.User:
			parts = append(parts, inputPart(b))
		case b.Kind == llm.KindText:
			list = append(list, llm.JSON(object{"role": "assistant", "content": b.Text}))
		}
	}
	if len(parts) > 0 {
		list = append(list, llm.JSON(struct {
			Role    string   `json:"role"`
			Content []object `json:"content"`
		}{"user", parts}))
	}
	return bytes.Join(list, []byte{','})
}

const customCall = "custom_tool_call"

func callType(b llm.Block, p *llm.Params) string {
	if b.FreeForm && p.Has(freeForm) {
		return customCall
	}
	return "function_call"
}

func callItem(b llm.Block, own bool, p *llm.Params) object {
	item := object{"type": callType(b, p), "call_id": b.ID, "name": b.Name}
	if item["type"] == customCall {
		item["input"] = gjson.GetBytes(b.Input, "input").Str
	} else {
		item["arguments"] = string(b.Input)
	}
	// An item's id says what type it had.
	if id := gjson.GetBytes(b.Raw, "id").Str; own && id != "" && b.FreeForm == (item["type"] == customCall) {
		item["id"] = id
	}
	return item
}

func inputPart(b llm.Block) object {
	switch b.Kind {
	case llm.KindImage:
		return object{"type": "input_image", "image_url": dataURL(b), "detail": "auto"}
	case llm.KindDocument:
		return object{"type": "input_file", "filename": "document.pdf", "file_data": dataURL(b)}
	default:
		return object{"type": "input_text", "text": b.Text}
	}
}

func dataURL(b llm.Block) string {
	return "data:" + b.MediaType + ";base64," + base64.StdEncoding.EncodeToString(b.Data)
}

// Searches marks the API as one that takes llm.ForSearch.
func (Responses) Searches() {}
