package llmtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// Server is the scripted model, on a loopback port.
type Server struct {
	URL string

	server *httptest.Server

	mu       sync.Mutex
	options  Options
	replies  []*reply
	requests []*Request
	received int
	previous []byte // the last turn's body, which stands in for the cache
	faults   []error
}

// Options shape a server. The zero value will do.
type Options struct {
	// Key, if set, must come with each request.
	Key string
	// Window, if set, is the most tokens that a prompt may have, at four bytes each.
	Window int
	// Respond, if set, writes the reply to each request that the script has none for.
	Respond func(*Request) string
	// Observe, if set, is shown each request, and the server keeps none.
	Observe func(*Request)
	// Unchecked skips validation, for benchmarks and for other programs' requests.
	Unchecked bool
}

// New starts a server with a script.
func New(script string, o Options) *Server {
	s := &Server{options: o, replies: parse(script)}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.server.URL
	return s
}

// Add appends to the script.
func (s *Server) Add(script string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, parse(script)...)
}

// SetWindow changes the option.
func (s *Server) SetWindow(tokens int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.options.Window = tokens
}

// Requests gives those received so far.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Close stops the server. It reports each request that was invalid or not as
// the script expected, and each reply that was never asked for.
func (s *Server) Close() error {
	s.server.CloseClientConnections()
	s.server.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.replies {
		if r.given == 0 {
			s.faults = append(s.faults, fmt.Errorf("no request came for the reply %v", r.steps))
		}
	}
	return errors.Join(s.faults...)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	at := time.Now()
	body := make([]byte, max(r.ContentLength, 0))
	if _, err := io.ReadFull(r.Body, body); err != nil {
		return // the client went away
	}
	if s.describe(w, r, body) {
		return
	}
	path := strings.TrimPrefix(r.URL.Path, "/openai") // as Azure has it
	req := &Request{Purpose: cmp.Or(r.Header.Get("X-Lathe-Purpose"), "turn"), Path: path, URL: r.RequestURI, Header: r.Header, Body: body, At: at}
	out := &stream{w: w, done: r.Context().Done(), request: req, signature: unsigned}
	s.mu.Lock()
	s.received++
	req.Number = s.received
	o := s.options
	var err error
	if slices.Contains([]string{chatPath, responsesPath, ollamaPath}, req.Path) {
		out.translator = (&translator{path: req.Path})
		if !o.Unchecked {
			req.restated, err = restate(req.Path, body)
		}
	}
	if model, host := cloudModel(req.Path); host != "" {
		out.framed = host == bedrock
		req.restated, err = unwrap(body, model, host)
	}
	if o.Observe == nil {
		s.requests = append(s.requests, req)
	}
	s.mu.Unlock()
	if o.Observe != nil {
		o.Observe(req)
	}

	if req.restated != nil && err == nil {
		out.signature, err = Validate(req.restated)
	} else if !o.Unchecked && err == nil {
		out.signature, err = Validate(body)
		if !strings.HasSuffix(req.Path, "/v1/messages") || r.Header.Get("Anthropic-Version") == "" {
			err = fmt.Errorf("POST /v1/messages needs anthropic-version, and this is %s", req.Path)
		}
	}
	switch tokens := len(body) / 4; {
	case o.Key != "" && req.Path != ollamaPath && !holdsKey(r.Header, o.Key):
		out.refuse(http.StatusUnauthorized, "invalid x-api-key")
	case err != nil:
		s.fault(out, err)
	case o.Window > 0 && tokens > o.Window:
		out.refuse(http.StatusBadRequest, fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, o.Window))
	default:
		steps, err := s.choose(req, out)
		if err == nil {
			err = out.play(steps)
		}
		if err != nil {
			s.fault(out, err)
		}
	}
}

func holdsKey(header http.Header, key string) bool {
	return header.Get("X-Api-Key") == key || header.Get("Api-Key") == key || header.Get("Authorization") == "Bearer "+key
}

// describe answers questions about the server's models. In Ollama's API, "able" can do everything, "plain"
// only writes text, and "short" has a window of 4,096 tokens. In vLLM's list, "loaded" has one of 20,000.
func (s *Server) describe(w http.ResponseWriter, r *http.Request, body []byte) bool {
	path := r.URL.Path
	const shown = `{"capabilities":%s,"model_info":{"general.architecture":"llama","llama.context_length":%d}}`
	switch model := gjson.GetBytes(body[:min(len(body), 100)], "model").Str; {
	case path == "/api/tags":
		fmt.Fprint(w, `{"models":[{"name":"able"},{"name":"plain"},{"name":"short"}]}`)
	case path == "/v1/models":
		fmt.Fprint(w, `{"data":[{"id":"listed"},{"id":"loaded","max_model_len":20000}]}`)
	case r.Method == http.MethodGet:
		http.NotFound(w, r)
	case path != "/api/show":
		return false
	case model == "able":
		fmt.Fprintf(w, shown, `["completion","tools","thinking","vision"]`, 131072)
	case model == "plain":
		fmt.Fprintf(w, shown, `["completion"]`, 32768)
	case model == "short":
		fmt.Fprintf(w, shown, `["completion","tools"]`, 4096)
	default:
		http.Error(w, fmt.Sprintf(`{"error":"model '%s' not found"}`, model), http.StatusNotFound)
	}
	return true
}

func (s *Server) choose(req *Request, out *stream) ([]step, error) {
	s.mu.Lock()
	switch req.Purpose {
	case "turn":
		unmarked := Unmarked(req.Body)
		out.cached = SharedPrefix(s.previous, unmarked) / 4
		s.previous = unmarked
	case "refresh":
		out.cached = SharedPrefix(history(s.previous), history(Unmarked(req.Body))) / 4
	}
	var steps []step
	if i := slices.IndexFunc(s.replies, func(r *reply) bool { return r.fits(req) }); i >= 0 {
		steps = s.replies[i].give()
	}
	respond := s.options.Respond
	s.mu.Unlock()
	if steps == nil && respond != nil {
		if replies := parse(respond(req)); len(replies) > 0 {
			steps = replies[0].give()
		}
	}
	switch {
	case steps != nil:
		return steps, check(steps, req)
	case req.Purpose != "turn":
		return []step{{"text", "Some work was done."}}, nil
	default:
		return nil, fmt.Errorf("the script has no reply for a request that ends:\n%s", req.Last())
	}
}

func (s *Server) fault(out *stream, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fmt.Errorf("request %d: %w", out.request.Number, err))
	// A status that lathe neither retries nor works around, so that the test ends here.
	out.refuse(http.StatusTeapot, err.Error())
}

// SharedPrefix is the number of bytes with which two bodies start alike.
func SharedPrefix(a, b []byte) (n int) {
	limit := min(len(a), len(b))
	for n+4096 <= limit && string(a[n:n+4096]) == string(b[n:n+4096]) {
		n += 4096
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// Unmarked is a body without its cache marks, which move from one request to the next and are no part of the prompt.
func Unmarked(body []byte) []byte { return bytes.ReplaceAll(body, []byte(cacheMark), nil) }

// history is a body from its tools on, and so without the settings.
func history(body []byte) []byte {
	_, rest, _ := bytes.Cut(body, []byte(`"tools":`))
	return rest
}
