// Package ollama speaks Ollama's native API, the only one of its APIs that can
// set the window and forbid cutting the prompt.
package ollama

import (
	"bufio"
	"bytes"
	"cmp"
	"net/http"
	"slices"

	"lathe/internal/llm"
	"lathe/internal/llm/openai"
)

// API is the adapter.
type API struct{}

// Name implements llm.API.
func (API) Name() string { return "ollama" }

// The optional features.
const (
	// KeepAlive keeps the model, and with it the prompt's cache, loaded through a pause of more than five minutes.
	KeepAlive = "keep_alive"
	thinking  = "thinking"
)

// Options implements llm.API.
func (API) Options() []llm.Option {
	return []llm.Option{{Name: KeepAlive, Words: []string{KeepAlive}}, {Name: thinking, Words: []string{"think"}}}
}

type object = map[string]any

type message struct {
	Role     string   `json:"role"`
	ToolName string   `json:"tool_name,omitempty"`
	CallID   string   `json:"tool_call_id,omitempty"`
	Content  string   `json:"content"`
	Thinking string   `json:"thinking,omitempty"`
	Images   [][]byte `json:"images,omitempty"`
	Calls    []object `json:"tool_calls,omitempty"`
}

// Encode implements llm.API.
func (API) Encode(req *llm.Request) llm.Wire {
	head := struct {
		Model  string `json:"model"`
		Stream bool   `json:"stream"`
		// Left to their defaults, these two drop the oldest messages in silence.
		Truncate  bool              `json:"truncate"`
		Shift     bool              `json:"shift"`
		Think     any               `json:"think,omitzero"`
		KeepAlive string            `json:"keep_alive,omitempty"`
		Options   object            `json:"options"`
		Tools     []openai.Function `json:"tools,omitempty"`
	}{Model: req.Model, Stream: true, Options: object{"num_ctx": req.Window, "num_predict": req.MaxTokens}, Tools: openai.Functions(req.Tools)}
	if req.Has(KeepAlive) {
		head.KeepAlive = "30m"
	}
	if req.Has(thinking) && req.Thinking == llm.Adaptive {
		head.Think = cmp.Or(req.Effort, "medium")
	} else if req.Has(thinking) && req.Thinking == llm.Switched {
		head.Think = req.Effort != "low"
	}
	var system []byte
	if req.System != "" {
		system = llm.JSON(message{Role: "system", Content: req.System})
	}
	messages := req.EachMessage(func(m *llm.Message) []byte { return encode(m, &req.Params) })
	return llm.Wire{Path: "/api/chat", Body: llm.JSONBody(head, "messages", slices.Concat([][]byte{system}, messages))}
}

func encode(m *llm.Message, p *llm.Params) []byte {
	var list [][]byte
	own := message{Role: string(m.Role), Content: llm.TextOf(m.Blocks)}
	media := llm.MediaOf(m.Blocks)
	for _, b := range m.Blocks {
		switch {
		case b.Kind == llm.KindResult:
			list = append(list, llm.JSON(message{Role: "tool", ToolName: b.Name, CallID: b.ID, Content: llm.ResultText(b)}))
			media = append(media, llm.MediaOf(b.Content)...)
		case b.Kind == llm.KindCall:
			own.Calls = append(own.Calls, object{"id": b.ID, "function": object{"name": b.Name, "arguments": b.Input}})
		case b.Kind == llm.KindReasoning && m.Origin == p.Origin:
			own.Thinking += b.Text
		}
	}
	for _, b := range media {
		if b.Kind == llm.KindImage {
			own.Images = append(own.Images, b.Data)
		}
	}
	if own.Content != "" || len(own.Calls)+len(own.Images) > 0 {
		list = append(list, llm.JSON(own))
	}
	return bytes.Join(list, []byte{','})
}

// Decode implements llm.API.
func (API) Decode(resp *http.Response, s *llm.Stream) error {
	s.Patient = true
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, 32<<20)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		event, err := llm.Event(lines.Bytes())
		if err != nil {
			return err
		}
		s.Begin("")
		s.Say(llm.KindReasoning, event.Get("message.thinking").Str)
		s.Say(llm.KindText, event.Get("message.content").Str)
		for _, call := range event.Get("message.tool_calls").Array() {
			s.EndProse()
			s.Close(s.Open(llm.Block{Kind: llm.KindCall, ID: call.Get("id").Str, Name: call.Get("function.name").Str, Text: call.Get("function.arguments").String()}))
		}
		if event.Get("done").Bool() {
			s.Usage = llm.Usage{Input: int(event.Get("prompt_eval_count").Int()), Output: int(event.Get("eval_count").Int())}
			return s.End(event.Get("done_reason").Str)
		}
	}
	if err := lines.Err(); err != nil {
		return llm.CutBy(err)
	}
	return llm.ErrCut
}
