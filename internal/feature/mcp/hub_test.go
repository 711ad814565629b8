package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/sys/systest"
	"lathe/internal/sys/usershell"
)

func addTool(server *sdk.Server, name string) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "from " + name}}}, nil
	})
}

func newServer(tools ...string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	for _, name := range tools {
		addTool(server, name)
	}
	return server
}

func wantText(t *testing.T, view *View, name, want string) {
	t.Helper()
	if result, err := view.run(name, "{}"); err != nil || result.Text != want {
		t.Fatalf("%s gave %q, %v", name, result.Text, err)
	}
}

func TestAGivenTransportNamesThatClashAndToolsThatComeLater(t *testing.T) {
	server := newServer("a.b", "a_b")
	ours, theirs := sdk.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), theirs, nil); err != nil {
		t.Fatal(err)
	}
	view := mustView(t, Config{Name: "my server", Transport: ours})
	wantText(t, view, "mcp__my_server__a_b", "from a.b")
	wantText(t, view, "mcp__my_server__a_b_2", "from a_b")
	addTool(server, "late")
	eventually(t, "the new tool", func() bool { return slices.Contains(view.States()[0].Tools, "mcp__my_server__late") })
}

func TestHTTPInEachGenerationOfTheProtocol(t *testing.T) {
	for _, stateless := range []bool{true, false} {
		var handler atomic.Pointer[sdk.StreamableHTTPHandler]
		restart := func() {
			server := newServer("hello")
			handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: stateless}))
		}
		restart()
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("X-Key") + "|" + r.Header.Get("X-Team"); got != "key=|blue" {
				t.Errorf("the headers are %q", got)
			}
			handler.Load().ServeHTTP(w, r)
		}))
		t.Cleanup(site.Close)
		t.Setenv("MODEL_KEY", "the-key-in-use")
		view := mustView(t, Config{Name: "s", Type: "http", URL: site.URL, Headers: map[string]string{"X-Key": "key=${MODEL_KEY}", "X-Team": "${NO_SUCH_VARIABLE:-blue}"}})
		view.Keys = func() []string { return []string{"the-key-in-use"} }
		wantText(t, view, "mcp__s__hello", "from hello")
		if revision := view.servers[0].standing().session.InitializeResult().ProtocolVersion; revision > handshakeRevision != stateless {
			t.Errorf("stateless is %v, and the revision %s", stateless, revision)
		}
		restart() // which forgets the session
		wantText(t, view, "mcp__s__hello", "from hello")
	}
}

func TestASignInIsKeptAndRenewed(t *testing.T) {
	var issued, visits atomic.Int32
	var valid atomic.Value
	valid.Store("")
	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	answer := func(pattern string, body func(*http.Request) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.ReplaceAll(body(r), "SITE", site.URL))
		})
	}
	answer("/.well-known/oauth-protected-resource/mcp", func(*http.Request) string { return `{"resource":"SITE/mcp","authorization_servers":["SITE"]}` })
	answer("/.well-known/oauth-authorization-server", func(*http.Request) string {
		return `{"issuer":"SITE","authorization_endpoint":"SITE/authorize","token_endpoint":"SITE/token","code_challenge_methods_supported":["S256"]}`
	})
	answer("/token", func(r *http.Request) string {
		if resource := r.FormValue("resource"); !strings.HasSuffix(resource, "/mcp") {
			t.Errorf("a request for a token by %s names the resource %q", r.FormValue("grant_type"), resource)
		}
		valid.Store(fmt.Sprint("token", issued.Add(1)))
		return fmt.Sprintf(`{"access_token":%q,"token_type":"Bearer","refresh_token":"again","expires_in":3600}`, valid.Load())
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
	})
	server := newServer("hello")
	guarded := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+valid.Load().(string) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		guarded.ServeHTTP(w, r)
	})

	home, entry := t.TempDir(), Config{Name: "s", Type: "http", URL: site.URL + "/mcp", OAuth: OAuth{ClientID: "lathe"}}
	view := mustViewAt(t, home, entry)
	view.Wait(t.Context())
	if view.States()[0].State != NeedsAuth || visits.Load() != 0 {
		t.Fatalf("before a sign-in: %+v", view.States()[0])
	}
	if err := view.Reconnect(t.Context(), "s", true); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(view.servers[0].grantFile(entry.URL)); err != nil || !systest.HasMode(info, 0o600) {
		t.Fatalf("the token's file: %v, %v", info, err)
	}
	view.Close()

	valid.Store("revoked")
	view = mustViewAt(t, home, entry)
	wantText(t, view, "mcp__s__hello", "from hello")
	if visits.Load() != 1 || issued.Load() != 2 {
		t.Errorf("%d visits to the browser, and %d tokens", visits.Load(), issued.Load())
	}
	if err := view.SignOut("s"); err != nil || view.Reconnect(t.Context(), "s", false) == nil {
		t.Errorf("it is still signed in: %v", err)
	}
}

func TestAServerThatEndsAtOnceGivesItsExitCodeAndLastOutput(t *testing.T) {
	for script, want := range map[string]string{
		"exit 0":                              "it ended with exit code 0",
		"echo no token >&2; exit 3":           "it ended with exit code 3; it last wrote: no token",
		"read -r request; echo usage; exit 2": "it ended with exit code 2; it last wrote: usage",
		"exec <&-; sleep 0.1; exit 4":         "it ended with exit code 4",
	} {
		view := mustView(t, Config{Name: "brief", Command: usershell.Program(), Args: []string{"-c", script}})
		if _, err := view.run("mcp__brief__any", "{}"); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", script, err, want)
		}
	}
}

func TestAnHTTPServerThatTurnsLatheAwayIsExplained(t *testing.T) {
	t.Setenv("TEAM_TOKEN", "blue")
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized} {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			fmt.Fprint(w, `{"code":1001,"msg":"unknown team"}`)
		}))
		t.Cleanup(site.Close)
		headers := map[string]string{"Authorization": "Bearer $TEAM_TOKEN", "X-Site": "${NO_SUCH_SITE}", "X-Key": "ab$CDEF"}
		_, err := mustView(t, Config{Name: "web", Type: "http", URL: site.URL, Headers: headers}).run("mcp__web__any", "{}")
		for _, want := range []string{"unknown team", "write ${TEAM_TOKEN}", "NO_SUCH_SITE is not set"} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CDEF") {
				t.Errorf("after a %d: got %v, want %q and nothing of the key", status, err, want)
			}
		}
	}
}

func TestALogLineThatQuotesAMessageIsNotOne(t *testing.T) {
	const message = `{"jsonrpc":"2.0","id":1,"result":{}}` + "\n"
	const batch = `[{"jsonrpc":"2.0","id":2,"result":{}}]` + "\n"
	const logged = `{"level":"debug","got":{"jsonrpc":"2.0","id":1}}` + "\n" + `got {"jsonrpc":"2.0"}` + "\n"
	l := &link{drained: make(chan struct{})}
	got, err := io.ReadAll(l.messagesIn(strings.NewReader(logged + message + batch)))
	if string(got) != message+batch || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
