package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"lathe/internal/agent"
	"lathe/internal/tool"
)

// Feature gives WebFetch, and WebSearch, which is listed if there is anything to search with.
func Feature(a *agent.Agent) agent.Parts {
	fetcher := &Fetcher{
		Getenv: a.Settings.Getenv,
		Mask:   a.Gate.Mask,
		Room:   func() int { return min(a.PageBytes(), 30_000) },
		Again: func(ctx context.Context, id string, t *tool.Tool, input json.RawMessage) tool.Result {
			return a.Turn().CallAs(ctx, id, t, input)
		},
	}
	search := Search(func(ctx context.Context, query string) (string, []Hit, error) {
		engine := engineFor(a)
		if engine == nil {
			return "", nil, errors.New("this provider has no search, and no SearXNG endpoint is set")
		}
		return engine(ctx, query)
	})
	return agent.Parts{Tools: []*tool.Tool{
		fetcher.Tool().With(tool.Traits{Optional: true}),
		search.With(tool.Traits{Optional: true, Listed: func() bool { return engineFor(a) != nil }}),
	}}
}

// engineFor is the provider's own search, else the user's SearXNG, else nil.
func engineFor(a *agent.Agent) Engine {
	var setting struct {
		// Provider overrides lathe's knowledge of which endpoints can search.
		Provider *bool
		SearXNG  string
	}
	if _, err := a.Settings.Config().Get("webSearch", &setting); err != nil {
		a.Session.WarnOnce(err.Error())
	}
	if providerSearches(a.Model(), setting.Provider) {
		return func(ctx context.Context, query string) (string, []Hit, error) {
			reply, err := a.Window.Search(ctx, ProviderPrompt, query)
			if err != nil {
				return "", nil, err
			}
			return FromReply(reply)
		}
	}
	if base := cmp.Or(a.Settings.Getenv("SEARXNG_URL"), setting.SearXNG); base != "" {
		return SearXNG(base, a.Settings.Getenv)
	}
	return nil
}

func providerSearches(model agent.Choice, override *bool) bool {
	if model.Err != nil || !model.Client.Searches() {
		return false
	}
	if override != nil {
		return *override
	}
	return slices.Contains([]string{"https://api.anthropic.com", "https://api.openai.com/v1"}, model.Client.URL)
}
