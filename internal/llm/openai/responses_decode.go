package openai

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
)

// Decode implements llm.API.
func (Responses) Decode(resp *http.Response, s *llm.Stream) error {
	blocks := map[int64]int{} // from the server's index to the stream's
	var items []streamedItem  // one for each of the stream's blocks
	open := func(item gjson.Result) int {
		items = append(items, streamedItem{callID: item.Get("call_id").Str})
		return s.Open(blockOf(item))
	}
	for event, err := range llm.Events(resp, unfoldResponse) {
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		index := event.Get("output_index")
		if !index.Exists() { // llama.cpp names items only by id
			index = gjson.Result{Type: gjson.Number, Num: float64(indexByID(s, blocks, event))}
		}
		i, known := blocks[index.Int()]
		switch kind := event.Get("type").Str; kind {
		case "response.created":
			s.Begin(event.Get("response.id").Str)
		case "response.output_item.added":
			blocks[index.Int()] = open(event.Get("item"))
		case "response.output_text.delta", "response.reasoning_summary_text.delta", "response.reasoning_text.delta",
			"response.function_call_arguments.delta", "response.custom_tool_call_input.delta", "response.refusal.delta":
			if known {
				s.Grow(i, event.Get("delta").Str)
			}
			if kind == "response.refusal.delta" {
				s.Stop = llm.StopRefusal
				s.Detail += event.Get("delta").Str
			}
		case "response.function_call_arguments.done": // LM Studio may give them nowhere else
			if known && s.Partial(i) == "" {
				s.Grow(i, event.Get("arguments").Str)
			}
		case "response.reasoning_summary_part.added":
			if known && s.Partial(i) != "" {
				s.Grow(i, "\n\n")
			}
		case "response.output_item.done":
			if !known {
				i = open(event.Get("item"))
			}
			finishItem(s, i, event.Get("item"))
			items[i].done = true
		case "response.completed", "response.incomplete":
			takeUnstreamed(s, items, event.Get("response.output").Array())
			return finishResponse(s, kind, event.Get("response"))
		case "response.failed":
			return llm.ParseError(0, nil, []byte(event.Get("response").Raw))
		}
	}
	return llm.ErrCut
}

// unfoldResponse is the llm.Unfold of Responses.
func unfoldResponse(whole gjson.Result) []string {
	if whole.Get("status").Str == "" || !whole.Get("output").IsArray() {
		return nil
	}
	return []string{`{"type":"response.completed","response":` + whole.Raw + "}"}
}

// streamedItem is an item that had events of its own.
type streamedItem struct {
	callID string
	done   bool
}

// takeUnstreamed takes from the final output what no earlier event gave whole.
func takeUnstreamed(s *llm.Stream, items []streamedItem, output []gjson.Result) {
	for n, i := range pairItems(s, items, output) {
		block := blockOf(output[n])
		// Reasoning is valid only in its place, before what it led to.
		mayComeLate := block.Kind == llm.KindCall || block.Kind == llm.KindText
		switch {
		case i >= 0 && !items[i].done:
			finishItem(s, i, output[n])
		case i < 0 && (mayComeLate || len(items) == 0):
			finishItem(s, s.Open(block), output[n])
		}
	}
}

// pairItems gives the streamed block of each item in the final output, or -1. Gateways
// change ids and indexes between events, so what no id pairs is paired in order, by kind.
func pairItems(s *llm.Stream, items []streamedItem, output []gjson.Result) []int {
	blocks := slices.Repeat([]int{-1}, len(output))
	for _, byID := range []bool{true, false} {
		for n, item := range output {
			kind := blockOf(item).Kind
			callID := item.Get("call_id").Str
			for i, streamed := range items {
				fits := s.Blocks[i].Kind == kind && (!byID || streamed.callID == callID)
				if fits && blocks[n] < 0 && !slices.Contains(blocks, i) {
					blocks[n] = i
				}
			}
		}
	}
	return blocks
}

// indexByID finds the item that an event names, or the next free index.
func indexByID(s *llm.Stream, blocks map[int64]int, event gjson.Result) int64 {
	id := cmp.Or(event.Get("item_id").Str, event.Get("item.id").Str, event.Get("item.call_id").Str)
	for index, i := range blocks {
		if raw := s.Blocks[i].Raw; id != "" && (gjson.GetBytes(raw, "id").Str == id || gjson.GetBytes(raw, "call_id").Str == id) {
			return index
		}
	}
	return int64(len(blocks))
}

func blockOf(item gjson.Result) llm.Block {
	kinds := map[string]llm.Kind{"message": llm.KindText, "reasoning": llm.KindReasoning, "function_call": llm.KindCall, customCall: llm.KindCall}
	kind := item.Get("type").Str
	return llm.Block{
		Kind: cmp.Or(kinds[kind], llm.KindOpaque), ID: item.Get("call_id").Str, Name: item.Get("name").Str,
		FreeForm: kind == customCall, Raw: []byte(cmp.Or(item.Raw, "{}")),
	}
}

// finishItem takes the item as it is when done: the copy that opened it may be partial.
func finishItem(s *llm.Stream, i int, item gjson.Result) {
	if s.Partial(i) == "" {
		s.Grow(i, cmp.Or(item.Get("arguments").Str, item.Get("input").Str))
		for _, text := range append(item.Get("content.#.text").Array(), item.Get("summary.#.text").Array()...) {
			s.Grow(i, text.Str)
		}
	}
	if refusal := item.Get(`content.#(type=="refusal").refusal`); refusal.Exists() {
		s.Stop, s.Detail = llm.StopRefusal, refusal.Str
	}
	s.Blocks[i].Raw = []byte(cmp.Or(item.Raw, "{}"))
	if s.Blocks[i].Kind == llm.KindCall {
		s.Blocks[i].Raw = llm.JSON(object{"id": item.Get("id").Str})
	}
	s.Close(i)
}

func finishResponse(s *llm.Stream, event string, response gjson.Result) error {
	usage := response.Get("usage")
	s.Usage = usageOf(usage.Get("input_tokens"), usage.Get("output_tokens"), usage.Get("input_tokens_details.cached_tokens"), usage.Get("input_tokens_details.cache_write_tokens"))
	for _, b := range s.Blocks {
		if b.Kind == llm.KindOpaque && gjson.GetBytes(b.Raw, "type").Str == "web_search_call" {
			s.Usage.Searches++
		}
	}
	status := cmp.Or(response.Get("status").Str, strings.TrimPrefix(event, "response."))
	reason := response.Get("incomplete_details.reason").Str
	switch {
	case response.Get("error").IsObject():
		return llm.ParseError(0, nil, []byte(response.Raw))
	case status == "completed":
		return s.End(reason)
	default:
		return s.End(cmp.Or(reason, status))
	}
}

// usageOf splits a count of input that includes what was cached.
func usageOf(input, output, read, written gjson.Result) llm.Usage {
	u := llm.Usage{Output: int(output.Int()), CacheRead: int(read.Int()), CacheWrite: int(written.Int())}
	u.Input = max(int(input.Int())-u.CacheRead-u.CacheWrite, 0)
	return u
}
