package llm_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/openai"
)

func clientOf(t *testing.T, api llm.API, handler http.HandlerFunc) *llm.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	endpoint := llm.Endpoint{HTTP: server.Client(), URL: server.URL}
	policy := llm.DefaultPolicy
	policy.Tries = 1
	return &llm.Client{API: api, Model: llm.Lookup("claude-sonnet-5-6"), Endpoint: endpoint, Retry: policy}
}

func ask(t *testing.T, c *llm.Client) (*llm.Reply, error) {
	history := []*llm.Message{{Role: llm.User, Blocks: []llm.Block{llm.Text("hi")}}}
	request := &llm.Request{Params: llm.Params{Purpose: llm.ForTurn, MaxTokens: 20_000}, System: "Be brief.", Messages: history}
	return c.Send(t.Context(), request, llm.Observer{})
}

// outcome says in one line what a body is taken for.
func outcome(t *testing.T, api llm.API, contentType, body string) string {
	reply, err := ask(t, clientOf(t, api, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}))
	if err != nil {
		return "error: " + err.Error()
	}
	var parts []string
	for _, b := range reply.Blocks {
		parts = append(parts, b.Name+string(b.Input)+b.Text)
	}
	return fmt.Sprint(parts, " ", reply.Stop, " ", reply.Usage.Input, "+", reply.Usage.Output)
}

func streamOf(events ...string) string {
	return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"
}

const (
	sameReply    = `[hi A{"x":1} A{"x":2}] tool_use 7+3`
	textItem     = `{"type":"message","content":[{"type":"output_text","text":"hi"}]}`
	firstItem    = `{"type":"function_call","call_id":"a","name":"A","arguments":"{\"x\":1}"}`
	secondItem   = `{"type":"function_call","call_id":"b","name":"A","arguments":"{\"x\":2}"}`
	response     = `{"status":"completed","output":[` + textItem + `,` + firstItem + `,` + secondItem + `],"usage":{"input_tokens":7,"output_tokens":3}}`
	responseEnds = `{"type":"response.completed","response":` + response + `}`
	chatMessage  = `{"content":"hi","tool_calls":[{"id":"a","function":{"name":"A","arguments":"{\"x\":1}"}},{"id":"b","function":{"name":"A","arguments":"{\"x\":2}"}}]}`
	chatUsage    = `"usage":{"prompt_tokens":7,"completion_tokens":3}`
)

func itemEvent(kind string, index int, item string) string {
	return fmt.Sprintf(`{"type":"response.output_item.%s","output_index":%d,"item":%s}`, kind, index, item)
}

func TestAReplyIsTheSameHoweverItIsFramed(t *testing.T) {
	for api, c := range map[llm.API]struct{ stream, whole string }{
		openai.Chat{}: {
			streamOf(`{"choices":[{"delta":`+chatMessage+`}]}`, `{"choices":[{"finish_reason":"tool_calls"}],`+chatUsage+`}`),
			`{"choices":[{"message":` + chatMessage + `,"finish_reason":"tool_calls"}],` + chatUsage + `}`,
		},
		openai.Responses{}: {
			streamOf(itemEvent("done", 0, textItem), itemEvent("done", 1, firstItem), itemEvent("done", 2, secondItem), responseEnds),
			response,
		},
		anthropic.API{}: {
			streamOf(`{"type":"message_start","message":{"usage":{"input_tokens":7}}}`,
				`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"hi"}}`,
				`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"A","input":{"x":1}}}`,
				`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"b","name":"A","input":{"x":2}}}`,
				`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":3}}`, `{"type":"message_stop"}`),
			`{"content":[{"type":"text","text":"hi"},{"type":"tool_use","id":"a","name":"A","input":{"x":1}},{"type":"tool_use","id":"b","name":"A","input":{"x":2}}],
			"stop_reason":"tool_use","usage":{"input_tokens":7,"output_tokens":3}}`,
		},
	} {
		bodies := []string{c.stream, c.stream[:len(c.stream)-1], strings.TrimSpace(c.stream), strings.ReplaceAll(c.stream, "\n", "\r\n"), c.whole}
		for _, none := range []string{`null`, `""`, `false`, `{}`} { // some servers write every field of every event
			bodies = append(bodies, strings.ReplaceAll(c.stream, "data: {", `data: {"error":`+none+","))
		}
		for _, contentType := range []string{"text/event-stream", "application/json", "text/plain"} {
			for _, start := range []string{"", "\uFEFF", "\n \n"} {
				for _, body := range bodies {
					if got := outcome(t, api, contentType, start+body); got != sameReply {
						t.Errorf("%s, %s, %.40q: %.200s", api.Name(), contentType, start+body, got)
					}
				}
			}
			for _, body := range []string{`{"msg":"no balance"}`, `[{"error":{"message":"no balance"}}]`} {
				if got := outcome(t, api, contentType, body); !strings.Contains(got, "no balance") {
					t.Errorf("%s, %s, %s: %s", api.Name(), contentType, body, got)
				}
			}
		}
		for _, body := range []string{strings.TrimSpace(c.stream), c.whole} {
			for size := 0; size < len(body); size += 7 {
				if got := outcome(t, api, "text/event-stream", body[:size]); !strings.HasPrefix(got, "error: ") {
					t.Errorf("%s, cut to %q: %s", api.Name(), body[:size], got)
				}
			}
		}
	}
}

func TestItemsThatOnlyTheLastEventHoldsAreTakenOnce(t *testing.T) {
	opened := itemEvent("added", 1, `{"type":"function_call","call_id":"a","name":"A"}`)
	for _, events := range [][]string{
		{},
		{itemEvent("done", 0, textItem)},
		{itemEvent("done", 0, textItem), opened},
		{itemEvent("done", 4, textItem), itemEvent("done", 5, firstItem)},
		{itemEvent("done", 0, textItem), itemEvent("done", 1, secondItem)},
	} {
		got := outcome(t, openai.Responses{}, "text/event-stream", streamOf(append(events, responseEnds)...))
		if got != sameReply && got != `[hi A{"x":2} A{"x":1}] tool_use 7+3` {
			t.Errorf("after %s: %s", events, got)
		}
	}
}

func TestAFailureAfterA200IsNoAnswer(t *testing.T) {
	const half = `{"choices":[{"delta":{"content":"error: hi"}}]}`
	for body, want := range map[string]string{
		`error: {"code":400,"message":"no such slot"}` + "\n\n" + streamOf("[DONE]"): "error: no such slot",
		streamOf(half) + "error: out of memory\n\n" + streamOf("[DONE]"):             "error: out of memory",
		streamOf(`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]"):      "LATHE_CONTEXT_WINDOW",
		streamOf(half, "[DONE]"): "[error: hi] end_turn",
	} {
		if got := outcome(t, openai.Chat{}, "text/event-stream", body); !strings.Contains(got, want) {
			t.Errorf("%q is taken for %q, want %q", body, got, want)
		}
	}
}

func TestArgumentsThatOnlyTheirOwnLastEventHoldsAreTaken(t *testing.T) {
	const bare = `{"type":"function_call","call_id":"a","name":"A","arguments":"{}"}`
	const delta = `{"type":"response.function_call_arguments.delta","output_index":1,"delta":"{\"x\":1}"}`
	const whole = `{"type":"response.function_call_arguments.done","output_index":1,"arguments":"{\"x\":1}"}`
	for _, arguments := range []string{streamOf(whole), streamOf(delta, whole)} {
		body := streamOf(itemEvent("done", 0, textItem), itemEvent("added", 1, bare)) + arguments + streamOf(itemEvent("done", 1, bare), responseEnds)
		if got := outcome(t, openai.Responses{}, "text/event-stream", body); got != sameReply {
			t.Errorf("after %s: %s", arguments, got)
		}
	}
}
