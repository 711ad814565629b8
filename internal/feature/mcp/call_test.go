package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func viewOf(t *testing.T, server *sdk.Server) *View {
	t.Helper()
	ours, theirs := sdk.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), theirs, nil); err != nil {
		t.Fatal(err)
	}
	return mustView(t, Config{Name: "s", Transport: ours})
}

func TestAToolCanBeCalledAsSoonAsTheServerHasIt(t *testing.T) {
	server := newServer("first")
	view := viewOf(t, server)
	wantText(t, view, "mcp__s__first", "from first")
	addTool(server, "late")
	wantText(t, view, "mcp__s__late", "from late")
}

func TestStructuredContentIsAddedOnlyIfTheTextLacksSomeOfIt(t *testing.T) {
	for _, c := range []struct{ text, structured, want string }{
		{"Found 2 rows", `{"rows":["a1","b2"]}`, "Found 2 rows\n" + `{"rows":["a1","b2"]}`},
		{"hello", `{"result":"hello"}`, "hello"},
		{`{"n": 1.0, "name": "caf\u00e9"}`, `{"name":"café","n":1.0}`, `{"n": 1.0, "name": "caf\u00e9"}`},
		{"", `{"rows":[]}`, `{"rows":[]}`},
		{"", `{"id":1915883588174806058,"n":[2.5],"s":"<7>"}`, `{"id":1915883588174806058,"n":[2.5],"s":"<7>"}`},
	} {
		server := newServer()
		server.AddTool(&sdk.Tool{Name: "t", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: c.text}}, StructuredContent: json.RawMessage(c.structured)}, nil
		})
		wantText(t, viewOf(t, server), "mcp__s__t", c.want)
	}
}

func TestACallThatMeetsAForgottenSessionIsMadeInANewOne(t *testing.T) {
	const refusal = `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"No valid session ID"}}`
	for _, c := range []struct {
		status int
		body   string
	}{{http.StatusNotFound, ""}, {http.StatusNotFound, refusal}, {http.StatusBadRequest, refusal}} {
		server := newServer("hello")
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
		var forgotten atomic.Value
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Mcp-Session-Id") != forgotten.Load() {
				handler.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		t.Cleanup(site.Close)
		view := mustView(t, Config{Name: "s", Type: "http", URL: site.URL})
		wantText(t, view, "mcp__s__hello", "from hello")
		forgotten.Store(view.servers[0].standing().session.ID())
		wantText(t, view, "mcp__s__hello", "from hello")
	}
}
