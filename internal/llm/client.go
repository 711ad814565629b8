package llm

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// API adapts one wire format. It holds no state.
type API interface {
	// Name is how the log refers to the adapter.
	Name() string
	// Encode depends on the request alone.
	Encode(*Request) Wire
	// Decode feeds a 200 response to the stream, up to its end event.
	Decode(*http.Response, *Stream) error
	// Options lists what a request can do without, the least missed first.
	Options() []Option
}

// Client talks to one model at one endpoint. It is safe for concurrent use.
type Client struct {
	Endpoint
	API API
	// OtherAPI, if set, may be served at the same endpoint. It takes over if API is refused.
	OtherAPI API
	Model    Model
	// Betas are the beta features to ask for, where an API has them in the body.
	Betas []string
	// Sources name the settings behind the key, the model and the URL, for errors.
	Sources struct{ Key, Model, URL string }
	Retry   Policy
	Cache   CachePolicy
	// Clock, if set, replaces the wall clock.
	Clock Clock
	// DefaultEffort is that of a request which names none.
	DefaultEffort string
	// NoTools marks a model that cannot call them.
	NoTools bool
	// Remember, if set, is told each feature that the endpoint has proved to refuse.
	Remember func(feature string)

	mu      sync.Mutex
	without []string
	// suspects holds the features that may have caused one refusal, and whether their loss would last.
	suspects sync.Map
}

// Drop stops sending optional features to this endpoint.
func (c *Client) Drop(features ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.without = withAll(c.without, features...)
}

func withAll(set []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, more))))
}

func (c *Client) dropped() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.without
}

// apiFeature is the feature whose loss hands over to OtherAPI.
func (c *Client) apiFeature() string { return "the API " + c.API.Name() }

func (c *Client) apiFor(without []string) API {
	if c.OtherAPI != nil && slices.Contains(without, c.apiFeature()) {
		return c.OtherAPI
	}
	return c.API
}

// Origin names the endpoint in messages and in the log. It holds no credentials.
func (c *Client) Origin() string { return c.apiFor(c.dropped()).Name() + " " + c.Address() }

// Address is the endpoint's host and path.
func (c *Client) Address() string {
	u, err := url.Parse(c.URL)
	if err != nil {
		return ""
	}
	return u.Host + u.Path
}

// Searches reports whether the API has a way to ask for ForSearch. Not every endpoint that speaks it can answer.
func (c *Client) Searches() bool {
	_, can := c.apiFor(c.dropped()).(interface{ Searches() })
	return can
}

// encode fills in what the client knows of a request, and encodes it.
func (c *Client) encode(req *Request) (API, Wire) {
	api := c.apiFor(req.Without)
	req.API = api.Name()
	req.Origin = api.Name() + " " + c.Address()
	req.Encoding = Encoding
	req.Model = c.Model.ID
	req.Thinking = c.Model.Thinking
	req.Window = c.Model.Window
	req.Betas, req.LongCache = c.Betas, c.Cache.Long
	req.Effort = c.Model.Effort(cmp.Or(req.Effort, c.DefaultEffort))
	for _, feature := range req.Without {
		if tokens, ok := replyLimitOf(feature); ok {
			req.MaxTokens = min(req.MaxTokens, tokens)
		}
	}
	return api, api.Encode(req)
}

// Attempt is one HTTP exchange, as the log keeps it.
type Attempt struct {
	Params
	Bytes    int       `json:"bytes"`
	Checksum uint32    `json:"checksum"`
	Started  time.Time `json:"started"`
	FirstMs  float64   `json:"first_ms,omitzero"`
	TotalMs  float64   `json:"total_ms"`
	Usage    Usage     `json:"usage"`
	// Cost is in US dollars, and nil when the price is unknown.
	Cost  *float64 `json:"cost"`
	Stop  Stop     `json:"stop,omitempty"`
	Error string   `json:"error,omitempty"`
}

// attempt makes one exchange. The reply is never nil: after an error it holds
// what had arrived.
func (c *Client) attempt(ctx context.Context, req *Request, staleKey bool, o *Observer) (*Reply, error) {
	api, wire := c.encode(req)
	record := Attempt{Params: req.Params, Started: c.Time().Now()}
	started := time.Now()
	record.Bytes, record.Checksum = wire.Measure()

	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stream := &Stream{request: req, observe: o.Delta, accepted: o.accepted, fail: cancel}
	var stop func() bool
	stream.alive, stop = c.Retry.watch(cancel)
	defer stop()

	secret, err := c.exchange(watched, api, &wire, staleKey, stream)
	if err == nil {
		err = stream.finish()
	}
	if err != nil {
		stream.abandon()
		if watched.Err() != nil && !errors.Is(context.Cause(watched), errDrained) {
			err = context.Cause(watched)
		}
		if ctx.Err() == nil {
			err = c.explain(err, secret)
		}
		record.Error = err.Error()
	}
	if stream.begun {
		record.FirstMs = milliseconds(stream.first.Sub(started))
	}
	record.TotalMs = milliseconds(time.Since(started))
	record.Usage = stream.Usage
	record.Stop = stream.Stop
	if c.Model.Price != nil {
		record.Cost = new(c.Model.Price.Cost(stream.Usage, req.LongCache && req.Has(LongCache)))
	}
	o.Attempt(record, &stream.Reply)
	return &stream.Reply, err
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// errDrained ends the wait for a server that holds the connection open after a whole reply.
var errDrained = errors.New("the reply is complete")

func (c *Client) exchange(ctx context.Context, api API, wire *Wire, staleKey bool, stream *Stream) (secret string, err error) {
	header := http.Header{"X-Lathe-Purpose": {string(stream.request.Purpose)}}
	maps.Copy(header, wire.Header)
	resp, secret, err := c.open(ctx, &Wire{Path: wire.Path, Header: header, Body: wire.Body}, staleKey)
	if err != nil {
		return secret, err
	}
	defer func() { _ = resp.Body.Close() }()
	if err := api.Decode(resp, stream); err != nil {
		return secret, err
	}
	// Reading to the end lets the connection be used again.
	timer := time.AfterFunc(20*time.Millisecond, func() { stream.fail(errDrained) })
	defer timer.Stop()
	_, _ = io.Copy(io.Discard, resp.Body)
	return secret, nil
}

const noToolsAdvice = "lathe needs a model and a server that can call tools. This one still serves `lathe analyze`, and plain questions with --tools \"\"."

// explain turns any failure into an *Error that names the setting to change.
func (c *Client) explain(err error, secret string) *Error {
	var e Error
	if known, ok := errors.AsType[*Error](err); ok {
		e = *known
	} else {
		if request, ok := errors.AsType[*url.Error](err); ok {
			err = request.Err
		}
		e = Error{Message: fmt.Sprintf("connection to %s failed: %v", c.Address(), err), Transient: true, Advice: "Check " + c.Sources.URL + "."}
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			e.Transient = false
			e.Advice = "For a private CA, set NODE_EXTRA_CA_CERTS to its PEM file."
		}
	}
	modelIsGone := e.Status == http.StatusNotFound || e.Refused() && e.Mentions("retired", "deprecated", "not exist", "not found", "invalid model")
	switch {
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden, e.Type == "authentication_error":
		e.Advice = "Check the key in " + c.Sources.Key + "."
	case e.Mentions("does not support tools", "enable-auto-tool-choice", "--jinja"):
		e.Advice = noToolsAdvice
	case e.Mentions("model") && modelIsGone:
		e.Advice = fmt.Sprintf("The model %q comes from %s; choose another there, or with --model.", c.Model.ID, c.Sources.Model)
	case e.Status == http.StatusNotFound, e.Status >= 200 && e.Status < 400:
		e.Advice = fmt.Sprintf("Check %s, and the model %q from %s.", c.Sources.URL, c.Model.ID, c.Sources.Model)
	}
	if isSecret(secret) {
		e.Message = strings.ReplaceAll(e.Message, secret, hiddenKey)
	}
	return &e
}
