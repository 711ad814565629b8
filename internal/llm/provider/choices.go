package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/ollama"
	"lathe/internal/protocol"
)

// Known lists the newest models of the default route and of OpenAI, and each profile's. It asks no server.
func (s *Set) Known() (options []protocol.Option) {
	for _, alias := range []string{"sonnet", "opus", "fable", "haiku"} {
		if route, err := s.Route(alias); err == nil && route.Prefix == "" {
			options = withOption(options, optionAt(route, route.Model.Value))
		}
	}
	if route, err := s.openaiRoute(); err == nil && route.URL.Value == openaiURL {
		options = append(options, optionAt(route, "gpt-6.2-astra"), optionAt(route, "gpt-6.2-sol"))
	}
	profiles, _ := s.Profiles() // Connect has reported a bad one
	for _, p := range profiles {
		options = append(options, protocol.Option{Value: p.Name, Label: p.Name, Detail: p.Model})
	}
	return options
}

// Choices lists the known models, and those that the endpoints in use and Ollama say that they have.
func (s *Set) Choices(ctx context.Context) []protocol.Option {
	options := slices.Concat(s.Known(), s.served(ctx))
	for _, name := range s.localModels(ctx) {
		options = append(options, protocol.Option{Value: "ollama/" + name, Label: "ollama/" + name, Detail: "local"})
	}
	var distinct []protocol.Option
	for _, option := range options {
		distinct = withOption(distinct, option)
	}
	return distinct
}

func withOption(options []protocol.Option, option protocol.Option) []protocol.Option {
	if slices.ContainsFunc(options, func(o protocol.Option) bool { return o.Value == option.Value }) {
		return options
	}
	return append(options, option)
}

// optionAt gives the choice of a model at a route.
func optionAt(r Route, model string) protocol.Option {
	name := strings.TrimPrefix(r.Prefix+"/"+model, "/")
	option := protocol.Option{Value: name, Label: name, Detail: "price unknown"}
	if price := llm.Lookup(model).Price; price != nil {
		option.Detail = fmt.Sprintf("$%.4g in, $%.4g out per million tokens", price.Input, price.Output)
	}
	return option
}

// served asks each endpoint that has been opened for its models, and does not wait long.
func (s *Set) served(ctx context.Context) (options []protocol.Option) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	type opened struct {
		client *llm.Client
		route  Route
	}
	var endpoints []opened
	s.mu.Lock()
	for client, route := range s.routes {
		isNew := !slices.ContainsFunc(endpoints, func(e opened) bool { return e.route.Prefix == route.Prefix })
		if isNew && route.Cloud == nil && route.Prefix != "ollama" {
			endpoints = append(endpoints, opened{client, route})
		}
	}
	s.mu.Unlock()
	slices.SortFunc(endpoints, func(a, b opened) int { return cmp.Compare(a.route.Prefix, b.route.Prefix) })
	for _, e := range endpoints {
		for _, model := range modelsAt(ctx, e.client) {
			options = append(options, optionAt(e.route, model))
		}
	}
	return options
}

// modelsAt gives none for a server that has no list.
func modelsAt(ctx context.Context, c *llm.Client) (names []string) {
	wire := llm.Wire{Path: "/models"}
	switch c.API.(type) {
	case ollama.API:
		names, _ = ollama.Models(ctx, c)
		return names
	case anthropic.API:
		wire = llm.Wire{Path: "/v1/models", Header: http.Header{"Anthropic-Version": {"2023-06-01"}}}
	}
	list, _ := c.Query(ctx, wire)
	for _, id := range list.Get("data.#.id").Array() {
		names = append(names, id.Str)
	}
	return names
}

// localModels asks Ollama for its models, and does not wait long.
func (s *Set) localModels(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	c, err := s.endpoint(s.ollamaRoute())
	if err != nil {
		return nil
	}
	return modelsAt(ctx, c) // most people do not run it
}
