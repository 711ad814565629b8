package web

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/guard/rule"
	"lathe/internal/llm"
	"lathe/internal/sys/network"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// mostHits bounds the results of one search.
const mostHits = 10

//go:embed search.md
var searchDescription string

// Hit is one result of a search.
type Hit struct{ Title, URL, Excerpt string }

// Engine searches the web. One that is a model also gives a digest of what it read.
type Engine func(ctx context.Context, query string) (digest string, hits []Hit, err error)

type searchArgs struct {
	Query   string   `json:"query"`
	Allowed []string `json:"allowed_domains"`
	Blocked []string `json:"blocked_domains"`
}

// Search returns WebSearch.
func Search(engine Engine) *tool.Tool {
	const schema = `{"type":"object","properties":{"query":{"type":"string"},"allowed_domains":{"type":"array","items":{"type":"string"}}},"required":["query"]}`
	return tool.New("WebSearch", searchDescription, schema, func(a searchArgs) (tool.Call, error) {
		if strings.TrimSpace(a.Query) == "" {
			return tool.Call{}, errors.New("the query is empty")
		}
		return tool.Call{Title: a.Query, Effects: []tool.Effect{{Action: tool.Fetch}}, Run: func(ctx context.Context, _ tool.Grant) (tool.Result, error) {
			digest, hits, err := engine(ctx, a.query())
			if err != nil {
				return tool.Result{}, fmt.Errorf("the search failed: %w", err)
			}
			found := len(hits)
			hits = slices.DeleteFunc(hits, func(hit Hit) bool {
				return len(a.Allowed) > 0 && !within(hit.URL, a.Allowed) || within(hit.URL, a.Blocked)
			})
			if len(hits) < found { // it may draw on the sites that were ruled out
				digest = ""
			}
			parts := []string{textfile.Head(digest, 8000)}
			for _, hit := range hits[:min(len(hits), mostHits)] {
				parts = append(parts, strings.TrimSpace(textfile.Head(hit.Title, 200)+"\n"+textfile.Head(hit.URL, 1000)+"\n"+textfile.Head(hit.Excerpt, 500)))
			}
			text := strings.TrimSpace(strings.Join(parts, "\n\n"))
			if text == "" {
				return tool.Result{Text: "Nothing was found.", Summary: "no results"}, nil
			}
			return tool.Result{Text: outside("a web search", text), Summary: wording.Count(len(parts)-1, "result")}, nil
		}}, nil
	})
}

// query adds the domains in the form that search engines take.
func (a searchArgs) query() string {
	query := a.Query
	if len(a.Allowed) > 0 {
		query += " site:" + strings.Join(a.Allowed, " OR site:")
	}
	for _, domain := range a.Blocked {
		query += " -site:" + domain
	}
	return query
}

func within(address string, domains []string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool {
		return strings.HasSuffix("."+rule.Host(address), "."+strings.ToLower(domain))
	})
}

// SearXNG is the engine of the instance at base.
func SearXNG(base string, getenv func(string) string) Engine {
	return func(ctx context.Context, query string) (_ string, hits []Hit, err error) {
		ctx, cancel := context.WithTimeout(ctx, timeLimit)
		defer cancel()
		address := strings.TrimSuffix(strings.TrimRight(base, "/"), "/search") + "/search?" + url.Values{"q": {query}, "format": {"json"}}.Encode()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return "", nil, err
		}
		transport, err := network.Transport(getenv)
		if err != nil {
			return "", nil, err
		}
		defer transport.CloseIdleConnections()
		response, err := (&http.Client{Transport: transport, CheckRedirect: network.SameHost}).Do(request)
		if err != nil {
			return "", nil, err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(io.LimitReader(response.Body, mostBytes))
		results := gjson.GetBytes(body, "results")
		if err == nil && !results.IsArray() {
			err = fmt.Errorf("SearXNG answered %s with no results in JSON; its settings must list json under search.formats", response.Status)
		}
		for _, r := range results.Array() {
			hits = append(hits, Hit{r.Get("title").Str, r.Get("url").Str, r.Get("content").Str})
		}
		return "", hits, err
	}
}

// ProviderPrompt is the system prompt of a request in which a provider searches.
const ProviderPrompt = "Search the web for the user's query. Report briefly what the results say, with exact names, versions and dates, and the address of each source. Add nothing from memory."

// FromReply reads what a provider found out of its reply.
func FromReply(reply *llm.Reply) (digest string, hits []Hit, err error) {
	for _, b := range reply.Blocks {
		if b.Kind == llm.KindText { // a citation splits a sentence over several blocks
			digest += b.Text
		}
		raw := gjson.ParseBytes(b.Raw)
		if failure := raw.Get("content.error_code"); failure.Exists() {
			err = errors.New("the provider says " + failure.Str)
		}
		for _, r := range raw.Get(`content.#(type=="web_search_result")#`).Array() {
			hits = append(hits, Hit{r.Get("title").Str, r.Get("url").Str, r.Get("page_age").Str})
		}
		for _, r := range raw.Get(`content.#.annotations|@flatten|#(type=="url_citation")#`).Array() { // OpenAI's way
			hit := Hit{Title: r.Get("title").Str, URL: r.Get("url").Str}
			if !slices.Contains(hits, hit) {
				hits = append(hits, hit)
			}
		}
	}
	if len(hits) > 0 {
		err = nil
	}
	return digest, hits, err
}
