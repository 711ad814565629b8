// Package provider turns settings and a model's name into a client. The order
// is: the flag, the active profile, the settings' env, the shell.
package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/cloud"
	"lathe/internal/llm/ollama"
	"lathe/internal/llm/openai"
	"lathe/internal/sys/network"
)

// Set is the models that the settings reach. It is safe for concurrent use.
type Set struct {
	// Run runs a key's helper command, and gives its output.
	Run func(ctx context.Context, line string) (string, error)
	// Attended says that a user is there to see a long wait count down, and to end it.
	Attended bool
	// Notice, if set, is told each time that a model's name cannot be honoured.
	Notice func(string)

	cfg       *config.Config
	transport func() (*http.Transport, error)

	mu sync.Mutex
	// routes has every client that was made, so that each is made once.
	routes  map[*llm.Client]Route
	inUse   []string
	watcher func(key string)
}

// New reads nothing until a model is asked for.
func New(cfg *config.Config) *Set {
	return &Set{cfg: cfg, routes: map[*llm.Client]Route{}, watcher: func(string) {}, transport: sync.OnceValues(func() (*http.Transport, error) {
		return network.Transport(func(name string) string { value, _ := cfg.Lookup(name); return value })
	})}
}

var adapters = []llm.API{anthropic.API{}, openai.Responses{}, openai.Chat{}, ollama.API{}, cloud.Bedrock{}, cloud.Vertex{}}

// Encoder finds an adapter by the name that the log has for it.
func Encoder(name string) (llm.API, error) {
	if i := slices.IndexFunc(adapters, func(api llm.API) bool { return api.Name() == name }); i >= 0 {
		return adapters[i], nil
	}
	return nil, fmt.Errorf("there is no API named %q", name)
}

// ErrNoModel is wrapped by the three lines that say how to set a model up.
var ErrNoModel = errors.New("no model is configured")

// Connect makes the client for a model's name. An empty name is the configured default.
func (s *Set) Connect(name string) (*llm.Client, error) {
	route, err := s.Route(name)
	if errors.Is(err, ErrNoModel) {
		local := "lathe --model ollama/NAME    # a local model"
		if names := s.localModels(context.Background()); len(names) > 0 {
			local = fmt.Sprintf("lathe --model ollama/%s    # Ollama is running here, with %s", names[0], strings.Join(names[:min(len(names), 8)], ", "))
		}
		return nil, fmt.Errorf("%w. Run `lathe login`, or do one of these:\n  export ANTHROPIC_API_KEY=...    # for a relay, ANTHROPIC_BASE_URL too\n  %s", err, local)
	} else if err != nil {
		return nil, err
	}
	return s.Open(context.Background(), route)
}

// Beside gives another model at main's endpoint, so that a side job never sends
// the user's code elsewhere. An alias that means nothing there gives main itself.
// Only a name that spells out its provider leads to another endpoint.
func (s *Set) Beside(main *llm.Client, name string) (*llm.Client, error) {
	return s.beside(main, name, true)
}

// beside takes an endpoint that serves one Claude model to have the others only if the user named the one that is wanted.
func (s *Set) beside(main *llm.Client, name string, named bool) (*llm.Client, error) {
	s.mu.Lock()
	route := s.routes[main]
	s.mu.Unlock()
	// A relay may have an "openai/…" of its own, but "ollama/…" must never be sent to a hosted service.
	prefix, _, prefixed := s.prefixed(name)
	leavesAnthropic := prefixed && route.URL.Value == anthropicURL
	goesToAzure := prefixed && prefix == "azure" && route.Prefix != prefix
	goesToOllama := prefix == "ollama" && route.API != (ollama.API{})
	if leavesAnthropic || goesToAzure || goesToOllama || s.namesProfile(name) {
		return s.Connect(name)
	}
	if rest, ok := strings.CutPrefix(name, route.Prefix+"/"); ok && route.Prefix != "" {
		name = rest
	}
	hasClaude := route.URL.Value == anthropicURL || route.Cloud != nil || named && route.servesClaude() && strings.HasPrefix(main.Model.ID, "claude-")
	model, known := s.alias(route, Value{name, "the setting for a side job"}, hasClaude)
	if name == "" || name == "inherit" {
		return main, nil
	}
	if !known {
		if named && s.Notice != nil {
			s.Notice(fmt.Sprintf("The model %q means nothing at this endpoint, so %s stands in for it. Name one of the endpoint's own models instead.", name, main.Model.ID))
		}
		return main, nil
	}
	route.Model = model
	return s.Open(context.Background(), route)
}

// Fallback gives the model that takes over from main. The name is read as --model reads it,
// but leads away from main's endpoint only if it spells out its provider.
func (s *Set) Fallback(main *llm.Client, name string) (*llm.Client, error) {
	_, _, prefixed := s.prefixed(name)
	if route, err := s.Route(name); prefixed || err == nil && route.URL.Value == main.URL {
		return s.Connect(name)
	}
	return s.Beside(main, name)
}

// For gives the model that does a side job for main. A title goes to the small
// model. So does a summary, but only if the user has said so, since much rides on it.
func (s *Set) For(purpose llm.Purpose, main *llm.Client) *llm.Client {
	name := "haiku"
	if purpose != llm.ForTitle {
		name = ""
		_, _ = s.cfg.Get("summaryModel", &name) // a bad value leaves it to main
	}
	if client, err := s.beside(main, name, purpose != llm.ForTitle); err == nil {
		return client
	}
	return main
}
