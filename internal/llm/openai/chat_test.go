package openai

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
)

// serve answers each request with the next of bodies, and keeps what it was sent.
// A body is an HTTP 400 if it starts with "400 ", and otherwise a delta a line.
func serve(t *testing.T, model string, bodies ...string) (*llm.Client, *[]string) {
	var sent []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		body := bodies[min(len(sent), len(bodies)-1)]
		sent = append(sent, string(request))
		if refusal, ok := strings.CutPrefix(body, "400 "); ok {
			http.Error(w, refusal, http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, ": a comment\n\n")
		for delta := range strings.SplitSeq(body, "\n") {
			fmt.Fprintf(w, "data: {\"error\":null,\"choices\":[{\"delta\":%s}]}\r\n\r\n", delta)
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n")
	}))
	t.Cleanup(server.Close)
	return &llm.Client{API: Chat{}, Model: llm.Lookup(model), Endpoint: llm.Endpoint{HTTP: server.Client(), URL: server.URL}, Retry: llm.DefaultPolicy}, &sent
}

// tools are offered to the model of that name.
var tools = map[string][]llm.ToolSpec{"caller": {{Name: "A", Schema: []byte("{}")}}}

func send(t *testing.T, c *llm.Client, history ...*llm.Message) *llm.Reply {
	t.Helper()
	reply, err := c.Send(context.Background(), &llm.Request{Params: llm.Params{Purpose: llm.ForTurn, MaxTokens: 100}, Messages: history, Tools: tools[c.Model.ID]}, llm.Observer{})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestCallsAreAssembledHoweverTheyCome(t *testing.T) {
	calls := func(pieces ...string) string {
		return `{"tool_calls":[` + strings.Join(pieces, "]}\n{\"tool_calls\":[") + `]}`
	}
	for name, c := range map[string]struct{ body, want string }{
		"no index":            {calls(`{"id":"a","function":{"name":"A","arguments":"{\"x\":"}}`, `{"function":{"arguments":"1}"}}`, `{"id":"b","function":{"name":"B","arguments":"{}"}}`), `A{"x":1} B{}`},
		"no id":               {calls(`{"index":0,"function":{"name":"A","arguments":"{\"x\""}}`, `{"index":1,"function":{"name":"B"}}`, `{"index":0,"function":{"arguments":":1}"}}`), `A{"x":1} B{}`},
		"neither":             {calls(`{"function":{"name":"A","arguments":"{\"x\":1}"}}`, `{"function":{"name":"B","arguments":{"y":2}}}`), `A{"x":1} B{"y":2}`},
		"one index":           {calls(`{"index":0,"id":"a","function":{"name":"A","arguments":"{}"}}`, `{"index":0,"id":"b","function":{"name":"B","arguments":"{}"}}`), `A{} B{}`},
		"one index and no id": {calls(`{"index":0,"id":"","function":{"name":"A","arguments":"{\"x\":1}"}}`, `{"index":0,"function":{"name":"B","arguments":"{}"}}`, `{"index":0,"function":{"name":"B","arguments":"{\"y\":2}"}}`), `A{"x":1} B{} B{"y":2}`},
		"named each time":     {calls(`{"index":0,"function":{"name":"A","arguments":"{\"x\":"}}`, `{"index":0,"function":{"name":"A","arguments":"{}}"}}`, `{"index":0,"function":{"name":"A","arguments":""}}`), `A{"x":{}}`},
		"one id":              {calls(`{"index":0,"id":"f.a:0","function":{"name":"A"}}`, `{"index":1,"id":"f.a:0","function":{"name":"B"}}`), `A{} B{}`},
		"changing id":         {calls(`{"index":0,"id":"a","function":{"name":"A"}}`, `{"index":0,"id":"b","function":{"name":"A","arguments":"{\"x\":"}}`, `{"index":0,"id":"c","function":{"arguments":"1}"}}`, `{"index":0,"id":"d","function":{"arguments":""}}`), `A{"x":1}`},
		"more, with no name":  {calls(`{"index":0,"id":"a","function":{"name":"A","arguments":"{\"x\":1}"}}`, `{"index":0,"function":{"arguments":"{\"x\":"}}`, `{"index":0,"function":{"arguments":"2}"}}`, `{"index":0,"function":{"arguments":"{\"x"}}`), `A{"x":1} unnamed{"x":2} unnamed{}{"x`},
		"one id and index":    {calls(`{"index":0,"id":"a","function":{"name":"A","arguments":"{\"x\":1}"}}`, `{"index":0,"id":"a","function":{"name":"A","arguments":{"x":2}}}`, `{"index":0,"id":"a","function":{"name":"B","arguments":"{\"x\":1}"}}`), `A{"x":1} A{"x":2} B{"x":1}`},
		"said again":          {calls(`{"index":0,"id":"a","function":{"name":"A","arguments":"{\"x\":1}"}}`, `{"index":0,"id":"a","function":{"name":"A","arguments":"{\"x\": "}}`, `{"index":0,"function":{"arguments":"1}"}}`, `{"index":0,"function":{"arguments":"{}"}}`, `{"index":0,"function":{"arguments":"}\n"}}`), `A{"x":1}`},
		"named last":          {calls(`{"index":0,"function":{"arguments":"{\"x\":1}"}}`, `{"index":0,"id":"a","function":{"name":"A"}}`), `A{"x":1}`},
		"older form":          {`{"function_call":{"name":"A","arguments":"{}"}}`, `A{}`},
		"flawed":              {calls(`{"index":0,"id":"a","function":{"arguments":"{}"}}`, `{"index":1,"id":"b","function":{"name":"B","arguments":"{x"}}`), `unnamed{} B{}{x`},
		"as text":             {`{"content":"<tool_call>{bad"}`, `unnamed{}<tool_call>{bad`},
	} {
		client, _ := serve(t, "caller", c.body)
		reply := send(t, client)
		var got []string
		ids := map[string]bool{}
		for _, b := range reply.Blocks {
			if b.Kind == llm.KindCall {
				got, ids[b.ID] = append(got, b.Name+string(b.Input)+b.Text), true
			}
		}
		if strings.Join(got, " ") != c.want || len(ids) != len(got) || ids[""] || ids["f.a:0"] || reply.Stop != llm.StopCalls {
			t.Errorf("%s: %q with ids %v, ending in %s", name, got, ids, reply.Stop)
		}
	}
}

func TestWhatAServerWantsBackGoesBackToItAlone(t *testing.T) {
	client, sent := serve(t, "gemini-x", `{"reasoning":"hm","reasoning_details":[{"type":"a","data":"1"}]}
{"tool_calls":[{"id":"a","function":{"name":"A","arguments":"{\"x\":1}"}}]}
{"tool_calls":[{"extra_content":{"google":{"thought_signature":"SIG"}}}]}`)
	blocks := send(t, client).Blocks
	for origin, want := range map[string]string{client.Origin(): `["hm",[{"data":"1","type":"a"}],"SIG"]`, "another": `["skip_thought_signature_validator"]`} {
		send(t, client, &llm.Message{Role: llm.Assistant, Blocks: blocks, Origin: origin})
		if got := gjson.Get((*sent)[len(*sent)-1], "messages.0.[reasoning,reasoning_details,tool_calls.0.extra_content.google.thought_signature]").Raw; got != want {
			t.Errorf("from %s: %s", origin, got)
		}
	}
}

func TestRefusedFieldsAreDropped(t *testing.T) {
	client, sent := serve(t, "m",
		`400 [{"error":{"message":"Unknown name stream_options"}}]`,
		`400 {"error":{"message":"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`,
		`{"content":"ok"}`)
	send(t, client)
	if last := (*sent)[len(*sent)-1]; last != `{"model":"m","stream":true,"max_completion_tokens":100,"messages":[]}` {
		t.Error(last)
	}
}

func TestTextMayComeInParts(t *testing.T) {
	client, _ := serve(t, "m", `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"one "}]}
{"content":"{\"text\":2}"}`)
	if blocks := send(t, client).Blocks; len(blocks) != 2 || blocks[0].Text != "hm" || llm.TextOf(blocks) != `one {"text":2}` {
		t.Errorf("%+v", blocks)
	}
}

func TestFragmentsOfSignedReasoningAreJoined(t *testing.T) {
	for field, c := range map[string]struct{ pieces, want string }{
		"reasoning_details": {
			`{"type":"reasoning.text","text":"a","index":0} {"type":"reasoning.text","text":"b","index":0} {"type":"reasoning.text","signature":"S","index":0} {"type":"reasoning.encrypted","data":"1"} {"type":"reasoning.encrypted","data":"2"}`,
			`[{"index":0,"signature":"S","text":"ab","type":"reasoning.text"},{"data":"1","type":"reasoning.encrypted"},{"data":"2","type":"reasoning.encrypted"}]`,
		},
		"thinking_blocks": {
			`{"type":"thinking","thinking":"a","signature":""} {"type":"thinking","thinking":"b"} {"type":"thinking","thinking":"ab","signature":"S"} {"type":"thinking","thinking":"c","signature":"T"}`,
			`[{"signature":"S","thinking":"ab","type":"thinking"},{"signature":"T","thinking":"c","type":"thinking"}]`,
		},
	} {
		body := ""
		for piece := range strings.FieldsSeq(c.pieces) {
			body += fmt.Sprintf("{%q:[%s]}\n", field, piece)
		}
		client, sent := serve(t, "m", body+`{"content":"ok"}`)
		send(t, client, &llm.Message{Role: llm.Assistant, Blocks: send(t, client).Blocks, Origin: client.Origin()})
		if got := gjson.Get((*sent)[1], "messages.0."+field).Raw; got != c.want {
			t.Errorf("%s: %s", field, got)
		}
	}
}

func TestEachServerGetsTheCallIDsThatItExpects(t *testing.T) {
	client, sent := serve(t, "m", `{"tool_calls":[{"id":"functions.A:0","function":{"name":"A","arguments":"{}"}}]}`)
	call := send(t, client).Blocks[0]
	result := &llm.Message{Role: llm.User, Blocks: []llm.Block{{Kind: llm.KindResult, ID: call.ID}}}
	idsFrom := func(origin string) (id, answered string) {
		send(t, client, &llm.Message{Role: llm.Assistant, Blocks: []llm.Block{call}, Origin: origin}, result)
		last := gjson.Parse((*sent)[len(*sent)-1])
		return last.Get("messages.0.tool_calls.0.id").Str, last.Get("messages.1.tool_call_id").Str
	}
	if id, answered := idsFrom(client.Origin()); id != "functions.A:0" || answered != id {
		t.Errorf("its own server got %s and %s", id, answered)
	}
	if id, answered := idsFrom("another"); id != call.ID || answered != id {
		t.Errorf("another server got %s and %s", id, answered)
	}
	client.Drop(llm.LongCallIDs)
	if id, answered := idsFrom("another"); len(id) != 9 || answered != id {
		t.Errorf("Mistral got %s and %s", id, answered)
	}
}

func TestAnImageThatAResultCannotHoldFollowsIt(t *testing.T) {
	var last gjson.Result
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		last = gjson.GetBytes(request, "input")
		if last.Get("1.output").IsArray() {
			http.Error(w, "Output of tool call should be 'Input text'", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"type":"response.completed","response":{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"hi"}]}]}}`+"\n\n")
	}))
	t.Cleanup(server.Close)
	client := &llm.Client{API: Responses{}, Model: llm.Lookup("m"), Endpoint: llm.Endpoint{HTTP: server.Client(), URL: server.URL}, Retry: llm.DefaultPolicy}
	call := llm.Block{Kind: llm.KindCall, ID: "call00001", Name: "A", Input: []byte("{}")}
	image := llm.Block{Kind: llm.KindImage, MediaType: "image/png", Data: []byte("png")}
	result := llm.Block{Kind: llm.KindResult, ID: call.ID, Content: []llm.Block{llm.Text("a picture"), image}}
	send(t, client, &llm.Message{Role: llm.Assistant, Blocks: []llm.Block{call}}, &llm.Message{Role: llm.User, Blocks: []llm.Block{result}})
	if last.Get("1.output").Str != "a picture" || last.Get("2.content.0.type").Str != "input_image" {
		t.Errorf("the server took %s", last)
	}
}
