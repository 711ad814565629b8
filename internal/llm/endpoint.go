package llm

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Endpoint is where an API is served, and how to get in.
type Endpoint struct {
	HTTP *http.Client
	// URL is the base, with no final slash. It may end in a query.
	URL    string
	Header http.Header
	// Authorize, if set, is the last step before a request is sent. If what it adds
	// is Renewable, a request that is turned away gets one more try, with stale set.
	Authorize Authorizer
	Renewable bool
}

// Authorizer adds credentials to a request with this body, and returns the secret that errors must not show.
type Authorizer func(req *http.Request, body [][]byte, stale bool) (secret string, err error)

const hiddenKey = "[key]"

// open sends a request. It returns a response only for status 200, and the secret that went with it in any case.
func (e *Endpoint) open(ctx context.Context, wire *Wire, stale bool) (resp *http.Response, secret string, err error) {
	req, err := e.request(ctx, wire)
	if err != nil {
		return nil, "", &Error{Message: err.Error()}
	}
	if e.Authorize != nil {
		secret, err = e.Authorize(req, wire.Body, stale)
		if err != nil {
			return nil, "", &Error{Message: err.Error()}
		}
	}
	resp, err = e.HTTP.Do(req)
	if err != nil {
		return nil, secret, err
	}
	if resp.StatusCode == http.StatusOK && !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		return resp, secret, nil
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	_ = resp.Body.Close()
	if isSecret(secret) { // before the message is shortened, which could split the key
		body = bytes.ReplaceAll(body, []byte(secret), []byte(hiddenKey))
	}
	return nil, secret, ParseError(resp.StatusCode, resp.Header, body)
}

// isSecret tells a key from the short placeholder that a local server is given, which may be part of any word.
func isSecret(key string) bool { return len(key) >= 8 }

func (e *Endpoint) request(ctx context.Context, wire *Wire) (*http.Request, error) {
	base, query, hasQuery := strings.Cut(e.URL, "?")
	address := base + wire.Path
	if hasQuery {
		address += "?" + query
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if wire.Body != nil {
		req.Method = http.MethodPost
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(new(net.Buffers(slices.Clone(wire.Body)))), nil }
		req.Body, _ = req.GetBody()
		for _, piece := range wire.Body {
			req.ContentLength += int64(len(piece))
		}
		req.Header.Set("Content-Type", "application/json")
	}
	req.Header.Set("User-Agent", "lathe")
	maps.Copy(req.Header, wire.Header)
	maps.Copy(req.Header, e.Header)
	return req, nil
}

// Query asks the server about itself, once. With a body it is a POST.
func (e *Endpoint) Query(ctx context.Context, wire Wire) (gjson.Result, error) {
	// llama.cpp drops the connection after some answers, and the next request would be written into that.
	header := http.Header{"Connection": {"close"}}
	maps.Copy(header, wire.Header)
	wire.Header = header
	resp, _, err := e.open(ctx, &wire, false)
	if err != nil {
		return gjson.Result{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(resp.Body, 16<<20))
	return gjson.ParseBytes(data), err
}
