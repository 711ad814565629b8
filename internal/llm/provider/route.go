package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/cloud"
	"lathe/internal/llm/ollama"
	"lathe/internal/llm/openai"
)

const (
	anthropicURL = "https://api.anthropic.com"
	openaiURL    = "https://api.openai.com/v1"
	byDefault    = "lathe's default"
)

// Value is a setting's value, and words that say where it came from.
type Value struct{ Value, Source string }

func (v Value) on() bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(v.Value))
}

// Route is where a model is, and how to get in. A key belongs to one route and goes nowhere else.
type Route struct {
	// Prefix is what selects the route in a model's name, and Profile is set if it is one.
	Prefix, Profile string
	API             llm.API
	URL, Model      Value
	Key             Key
	Header          http.Header
	// Small is the profile's cheaper model, and Window its size in tokens.
	Small  string
	Window int

	// EitherAPI says that OpenAI's two APIs may both be there, and API is only the likelier.
	EitherAPI bool
	// Cloud is set for a route to Claude through one. Its API, URL and Key then depend on the model.
	Cloud *cloud.Route
}

// servesClaude reports whether the route can be taken to know Anthropic's own ids.
func (r Route) servesClaude() bool {
	return r.Cloud != nil || r.API == anthropic.API{} && (r.Profile == "" || r.URL.Value == anthropicURL || strings.HasPrefix(r.Model.Value, "claude-"))
}

// variable gives the first of the variables that is set. One set in a settings file beats one in the shell.
func (s *Set) variable(names ...string) (found Value) {
	for _, name := range names {
		value, where := s.cfg.Lookup(name)
		if v := (Value{strings.TrimSpace(value), name + " (from " + where + ")"}); v.Value != "" && where != "the environment" {
			return v
		} else if v.Value != "" && found.Value == "" {
			found = v
		}
	}
	return found
}

func (s *Set) getenv(name string) string { return s.variable(name).Value }

// Route resolves a model's name, as given to --model. An empty name is the configured default.
func (s *Set) Route(name string) (r Route, err error) {
	model := Value{name, "--model"}
	var active string
	activeSource, err := s.cfg.Get("provider", &active)
	if err != nil {
		return r, err
	}
	if name == "" && active == "" {
		if model, err = s.configuredModel(); err != nil {
			return r, err
		}
	}
	prefix, rest, prefixed := s.prefixed(model.Value)
	switch {
	case prefixed && (name != "" || s.namesProfile(prefix) || s.variable("ANTHROPIC_BASE_URL").Value == ""):
		r, err = s.named(prefix)
		model.Value = rest
	case active != "" && s.cloudSwitch().Value != "":
		err = fmt.Errorf(`%s asks for a cloud, and "provider" in %s for the profile %s, so nothing was sent anywhere. Unset the first, run `+"`lathe provider use none`"+`, or give --model %[3]s`,
			s.cloudSwitch().Source, activeSource, active)
	case active != "":
		if r, err = s.named(active); err != nil {
			err = fmt.Errorf(`"provider" in %s: %w`, activeSource, err)
		}
	default:
		r, err = s.anthropicRoute()
	}
	if err != nil {
		return r, err
	}
	if model.Value != "" {
		if resolved, known := s.alias(r, model, r.servesClaude() && (r.Profile == "" || model.Value != "default")); known {
			r.Model = resolved
		}
	}
	if r.Model.Value == "" {
		return r, fmt.Errorf("name a model: --model %s/NAME", r.Prefix)
	}
	r, _, err = s.locate(r)
	return r, err
}

func (s *Set) configuredModel() (model Value, err error) {
	model = s.variable("ANTHROPIC_MODEL")
	if model.Value != "" {
		return model, nil
	}
	source, err := s.cfg.Get("model", &model.Value)
	model = (Value{strings.TrimSpace(model.Value), `"model" in ` + source})
	if model.Value == "" {
		model = Value{"default", byDefault}
	}
	return model, err
}

// prefixed splits a name that says which route it wants. Relays have models named
// "openai/…" too, so that prefix counts only if OpenAI is set up or no relay is.
func (s *Set) prefixed(name string) (prefix, model string, ok bool) {
	prefix, model, _ = strings.Cut(name, "/")
	switch {
	case s.namesProfile(name), prefix == "ollama":
		return prefix, model, true
	case prefix == "azure":
		return prefix, model, s.variable("AZURE_OPENAI_ENDPOINT").Value != ""
	case prefix == "openai":
		var active string
		_, _ = s.cfg.Get("provider", &active) // Route reports a bad value
		return prefix, model, s.variable("OPENAI_API_KEY", "OPENAI_BASE_URL").Value != "" || s.variable("ANTHROPIC_BASE_URL").Value+active == ""
	}
	return "", "", false
}

func (s *Set) namesProfile(name string) bool {
	prefix, _, _ := strings.Cut(name, "/")
	profiles, _ := s.Profiles()
	return slices.ContainsFunc(profiles, func(p Profile) bool { return p.Name == prefix })
}

func (s *Set) named(name string) (Route, error) {
	profiles, err := s.Profiles()
	if err != nil {
		return Route{}, err
	}
	if i := slices.IndexFunc(profiles, func(p Profile) bool { return p.Name == name }); i >= 0 {
		return s.profileRoute(profiles[i])
	}
	switch name {
	case "ollama":
		return s.ollamaRoute(), nil
	case "openai":
		return s.openaiRoute()
	case "azure":
		return s.azureRoute(), nil
	}
	return Route{}, fmt.Errorf("there is no profile named %q; `lathe provider list` shows them", name)
}

// alias resolves sonnet, opus and the like for a route. Claude says that the
// route serves Anthropic's own ids. Any other name stands for itself.
func (s *Set) alias(r Route, name Value, claude bool) (model Value, known bool) {
	short, long := cutLong(name.Value)
	family, isAlias := map[string]string{
		"default": "sonnet", "best": "fable", "opusplan": "opus", "sonnet": "sonnet", "opus": "opus", "haiku": "haiku", "fable": "fable",
	}[strings.ToLower(short)]
	if !isAlias {
		return name, true
	}
	if family == "haiku" && r.Small != "" {
		return Value{r.Small, r.Model.Source}, true
	}
	if r.Prefix == "" {
		variables := []string{"ANTHROPIC_DEFAULT_" + strings.ToUpper(family) + "_MODEL"}
		if family == "haiku" {
			variables = append(variables, "ANTHROPIC_SMALL_FAST_MODEL")
		}
		if pinned := s.variable(variables...); pinned.Value != "" {
			if _, already := cutLong(pinned.Value); long && !already {
				pinned.Value += "[1m]"
			}
			return pinned, true
		}
	}
	id := llm.Newest("claude-" + family)
	if r.Cloud != nil && r.Cloud.Alias != nil {
		id = cmp.Or(r.Cloud.Alias(s.getenv, family), id)
	}
	return Value{id, name.Source}, claude
}

// cutLong removes the suffix that claims a window of a million tokens.
func cutLong(name string) (string, bool) {
	if strings.HasSuffix(strings.ToLower(name), "[1m]") {
		return name[:len(name)-len("[1m]")], true
	}
	return name, false
}

// anthropicRoute is the one that Claude Code's own variables describe.
func (s *Set) anthropicRoute() (r Route, err error) {
	if chosen := s.cloudSwitch(); chosen.Value != "" {
		return s.cloudRoute(chosen)
	}
	r = Route{API: anthropic.API{}, URL: cmp.Or(s.variable("ANTHROPIC_BASE_URL"), Value{anthropicURL, "your connection"}), Header: http.Header{}}
	r.URL.Value = baseOf(r.API, r.URL.Value)
	key := s.variable("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
	r.Key = Key{Value: key, Headers: []string{bearer}}
	if strings.HasPrefix(key.Source, "ANTHROPIC_API_KEY") {
		r.Key.Headers = []string{apiKey}
	}
	if key.Value == "" {
		source, err := s.cfg.Get("apiKeyHelper", &r.Key.Command)
		r.Key.Source, r.Key.Headers = "apiKeyHelper (from "+source+")", []string{apiKey, bearer}
		switch {
		case err != nil:
			return r, err
		case r.Key.Command == "" && r.URL.Value == anthropicURL:
			return r, ErrNoModel
		case r.Key.Command == "":
			r.Key.Source = "ANTHROPIC_API_KEY (which is not set)"
		}
	}
	return r, s.addAnthropicHeaders(r.Header)
}

func (s *Set) addAnthropicHeaders(header http.Header) error {
	if betas := s.variable("ANTHROPIC_BETAS").Value; betas != "" {
		header.Set("Anthropic-Beta", betas)
	}
	custom := s.variable("ANTHROPIC_CUSTOM_HEADERS")
	return addHeaders(header, strings.Split(custom.Value, "\n"), custom.Source)
}

func addHeaders(header http.Header, lines []string, source string) error {
	for i, line := range lines {
		name, value, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		value = strings.TrimSpace(value)
		switch {
		case name == "" && !found:
		case !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return fmt.Errorf("header %d of %s is not of the form Name: value", i+1, source)
		default:
			header.Set(name, value)
		}
	}
	return nil
}

func (s *Set) openaiRoute() (Route, error) {
	r := Route{Prefix: "openai", URL: cmp.Or(s.variable("OPENAI_BASE_URL"), Value{openaiURL, "your connection"})}
	r.API = openaiAPI(r.URL.Value, llm.Model{})
	r.EitherAPI = true
	r.URL.Value = baseOf(r.API, r.URL.Value)
	r.Key = Key{Value: cmp.Or(s.variable("OPENAI_API_KEY"), Value{"", "OPENAI_API_KEY (which is not set)"}), Headers: []string{bearer}}
	if r.Key.Value.Value == "" && r.URL.Value == openaiURL {
		return r, fmt.Errorf("set OPENAI_API_KEY to use OpenAI, or OPENAI_BASE_URL for a compatible server")
	}
	return r, nil
}

// openaiAPI is Responses at OpenAI's own hosts, and elsewhere for the models that need it to reason with tools.
// A router that puts the maker in a model's name translates for it, and gets Chat Completions.
func openaiAPI(base string, model llm.Model) llm.API {
	var host string
	if u, err := url.Parse(base); err == nil {
		host = "." + u.Hostname()
	}
	needsResponses := model.WritesPatches() && !strings.Contains(model.ID, "/")
	if needsResponses || strings.HasSuffix(host, ".api.openai.com") {
		return openai.Responses{}
	}
	return openai.Chat{}
}

func (s *Set) ollamaRoute() Route {
	host := s.variable("OLLAMA_HOST")
	return Route{Prefix: "ollama", API: ollama.API{}, URL: Value{ollama.URL(host.Value), cmp.Or(host.Source, "OLLAMA_HOST")}, Key: Key{Value: Value{Source: "a profile's --key-env"}}}
}

// baseOf takes a base URL as people write it: with a final slash, with or without /v1, or with the endpoint's own path.
// A query stays at the end.
func baseOf(api llm.API, base string) string {
	if path, query, found := strings.Cut(base, "?"); found {
		return baseOf(api, path) + "?" + query
	}
	base = strings.TrimRight(base, "/")
	switch api {
	case cloud.Bedrock{}, cloud.Vertex{}:
		return base
	case anthropic.API{}:
		return strings.TrimSuffix(strings.TrimSuffix(base, "/v1/messages"), "/v1")
	case ollama.API{}:
		return strings.TrimSuffix(strings.TrimSuffix(ollama.URL(base), "/v1"), "/api")
	}
	base = strings.TrimSuffix(strings.TrimSuffix(base, "/chat/completions"), "/responses")
	if strings.Count(base, "/") == len("//") {
		return base + "/v1"
	}
	return base
}

// Redacted is a URL without the credentials that it may hold.
func Redacted(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "(not a URL)"
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
