package anthropic

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"lathe/internal/llm"
)

// Decode implements llm.API.
func (API) Decode(resp *http.Response, s *llm.Stream) error {
	return Read(llm.Events(resp, unfold), s)
}

// unfold is the llm.Unfold of this API.
func unfold(message gjson.Result) []string {
	if message.Get("stop_reason").Str == "" {
		return nil
	}
	events := []string{fmt.Sprintf(`{"type":"message_start","message":%s}`, message.Raw)}
	for _, block := range message.Get("content").Array() {
		events = append(events, fmt.Sprintf(`{"type":"content_block_start","content_block":%s}`, block.Raw), `{"type":"content_block_stop"}`)
	}
	return append(events, fmt.Sprintf(`{"type":"message_delta","delta":%s}`, message.Raw), `{"type":"message_stop"}`)
}

// Read feeds this API's events to a stream, however they were framed.
func Read(events iter.Seq2[gjson.Result, error], s *llm.Stream) error {
	var reason string
	blocks := map[int64]int{} // from the server's index to the stream's
	for event, err := range events {
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		index := event.Get("index").Int()
		i, known := blocks[index]
		switch kind := event.Get("type").Str; {
		case kind == "message_start":
			s.Begin(event.Get("message.id").Str)
			readUsage(event.Get("message.usage"), &s.Usage)
		case kind == "content_block_start":
			blocks[index] = s.Open(startOf(event.Get("content_block")))
		case kind == "content_block_delta" && known:
			delta := event.Get("delta")
			s.Blocks[i].Signature += delta.Get("signature").Str
			s.Grow(i, cmp.Or(delta.Get("text").Str, delta.Get("thinking").Str, delta.Get("partial_json").Str))
		case kind == "content_block_stop" && known:
			s.Close(i)
			// A server tool's arguments stream like a call's, and go back inside its block.
			if b := &s.Blocks[i]; b.Kind == llm.KindOpaque && gjson.Valid(b.Text) {
				b.Raw, _ = sjson.SetRawBytes(b.Raw, "input", []byte(b.Text))
				b.Text = ""
			}
		case kind == "message_delta":
			reason = cmp.Or(event.Get("delta.stop_reason").Str, reason)
			details := event.Get("delta.stop_details")
			s.Detail = cmp.Or(details.Get("explanation").Str, details.Raw)
			if details.Type == gjson.Null {
				s.Detail = ""
			}
			readUsage(event.Get("usage"), &s.Usage)
		case kind == "message_stop":
			return s.End(reason)
		}
	}
	return llm.ErrCut
}

func startOf(b gjson.Result) llm.Block {
	switch b.Get("type").Str {
	case "text":
		return llm.Text(b.Get("text").Str)
	case "thinking":
		return llm.Block{Kind: llm.KindReasoning, Text: b.Get("thinking").Str, Signature: b.Get("signature").Str}
	case "tool_use":
		return llm.Block{Kind: llm.KindCall, ID: b.Get("id").Str, Name: b.Get("name").Str, Input: []byte(b.Get("input").Raw)}
	default:
		return llm.Block{Kind: llm.KindOpaque, Raw: []byte(cmp.Or(b.Raw, "{}"))}
	}
}

// readUsage takes the counts that are present: each event's are cumulative.
func readUsage(usage gjson.Result, u *llm.Usage) {
	take := func(count *int, path string) {
		if n := int(usage.Get(path).Int()); n > 0 {
			*count = n
		}
	}
	take(&u.Input, "input_tokens")
	take(&u.Output, "output_tokens")
	take(&u.CacheRead, "cache_read_input_tokens")
	take(&u.CacheWrite, "cache_creation_input_tokens")
	take(&u.Searches, "server_tool_use.web_search_requests")
}
