package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/sys/network"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/usershell"
)

// helperTime bounds a run of a headersHelper.
const helperTime = 10 * time.Second

// dial makes a link to a server that has a URL.
func (s *server) dial(ctx context.Context, sse, signIn bool) (*link, error) {
	transport, err := network.Transport(s.hub.Settings.Getenv)
	if err != nil {
		return nil, err
	}
	address := s.expand(s.URL)
	headers := http.Header{}
	for name, value := range s.Headers {
		headers.Set(name, s.expand(value))
	}
	if s.HeadersHelper != "" {
		if err := s.addHelperHeaders(ctx, address, headers); err != nil {
			return nil, err
		}
	}
	l := &link{}
	client := &http.Client{Transport: withHeaders{noticingExpiry{keepingStrayReplies{transport, l}}, headers}, CheckRedirect: network.SameHost}
	if sse {
		l.transport = &sdk.SSEClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: mostMessage}
		return l, nil
	}
	streamable := &sdk.StreamableClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: mostMessage}
	if headers.Get("Authorization") == "" {
		// The entry's headers are for the server, not for whoever it names to sign in with.
		streamable.OAuthHandler = newAuthorizer(s, address, &http.Client{Transport: transport, Timeout: s.hub.startTimeout()}, signIn)
	}
	l.transport = streamable
	return l, nil
}

// addHelperHeaders runs the entry's headersHelper, and sets the headers that it prints.
func (s *server) addHelperHeaders(ctx context.Context, address string, headers http.Header) error {
	env := append(s.plugin.Environ(), "CLAUDE_PROJECT_DIR="+s.projectDir(), "CLAUDE_CODE_MCP_SERVER_NAME="+s.Name, "CLAUDE_CODE_MCP_SERVER_URL="+address)
	out, err := s.hub.Supervisor.Run(ctx, proc.Command{Argv: usershell.Line(s.HeadersHelper), Dir: s.home(), Env: env}, helperTime)
	if err != nil {
		return fmt.Errorf("run its headersHelper: %w", err)
	}
	if out.Code != 0 {
		var helper link
		helper.output.replace(string(out.Stderr))
		return helper.explain(fmt.Errorf("its headersHelper ended with %s", out.Status))
	}
	var printed map[string]string
	if json.Unmarshal(out.Stdout, &printed) != nil { // the error could quote a token
		return errors.New("its headersHelper must print one JSON object of strings")
	}
	for name, value := range printed {
		headers.Set(name, value)
		token := value[strings.LastIndexByte(value, ' ')+1:] // without a scheme such as "Bearer"
		s.hub.Secret(token)
	}
	return nil
}

// refusedPost reports whether the address answered as a server does that has only the older transport, SSE.
func (l *link) refusedPost() bool {
	status := l.postStatus.Load()
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

type withHeaders struct {
	http.RoundTripper
	headers http.Header
}

func (t withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range t.headers {
		r.Header[name] = values
	}
	return t.RoundTripper.RoundTrip(r)
}
