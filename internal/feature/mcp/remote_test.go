package mcp

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAnHTTPEntryReachesAServerThatHasOnlySSE(t *testing.T) {
	server := newServer("hello")
	site := httptest.NewServer(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(site.Close)
	wantText(t, mustView(t, Config{Name: "s", Type: "http", URL: site.URL}), "mcp__s__hello", "from hello")
}

func TestAnAddressWithNoServerGivesItsFirstRefusal(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "nothing takes a "+r.Method, http.StatusNotFound)
	}))
	t.Cleanup(site.Close)
	_, err := mustView(t, Config{Name: "s", Type: "http", URL: site.URL}).run("mcp__s__any", "{}")
	if err == nil || !strings.Contains(err.Error(), "nothing takes a POST") {
		t.Errorf("got %v", err)
	}
}

func viewWithHelper(t *testing.T, url, helper string) *View {
	t.Helper()
	entry := `{"type":"http","url":"` + url + `","headers":{"X-Token":"old","X-Team":"blue"},"headersHelper":"` + helper + `"}`
	configs, err := Parse("test", []byte(`{"mcpServers":{"s":`+entry+`}}`))
	if err != nil {
		t.Fatal(err)
	}
	return mustView(t, configs...)
}

func TestAHelperGivesHeaders(t *testing.T) {
	server := newServer("hello")
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "Bearer token-for-s" || r.Header.Get("X-Team") != "blue" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	view := viewWithHelper(t, site.URL, `printf '{\"x-token\":\"Bearer token-for-%s\"}' $CLAUDE_CODE_MCP_SERVER_NAME`)
	var secrets []string
	view.Secret = func(secret string) { secrets = append(secrets, secret) }
	wantText(t, view, "mcp__s__hello", "from hello")
	if !slices.Contains(secrets, "token-for-s") {
		t.Errorf("the secrets are %q", secrets)
	}

	for helper, want := range map[string]string{
		"echo expired >&2; exit 3": "its headersHelper ended with exit code 3; it last wrote: expired",
		"echo bare-token":          "its headersHelper must print one JSON object of strings",
	} {
		_, err := viewWithHelper(t, site.URL, helper).run("mcp__s__hello", "{}")
		if err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", helper, err, want)
		}
	}
}
