package provider

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"lathe/internal/llm"
	"lathe/internal/llm/cloud"
)

// unsupportedSwitch chooses a route of Claude Code's that lathe does not have.
const unsupportedSwitch = "CLAUDE_CODE_USE_GATEWAY"

// cloudSwitch gives the name of the variable that asks for a cloud, and its source, if there is one.
func (s *Set) cloudSwitch() Value {
	names := []string{unsupportedSwitch}
	for _, route := range cloud.Routes {
		names = append(names, route.Switch)
	}
	for _, name := range names {
		if v := s.variable(name); v.on() {
			return Value{name, v.Source}
		}
	}
	return Value{}
}

func (s *Set) cloudRoute(chosen Value) (Route, error) {
	i := slices.IndexFunc(cloud.Routes, func(route cloud.Route) bool { return route.Switch == chosen.Value })
	if i < 0 {
		return Route{}, fmt.Errorf("%s asks for a route that lathe does not support, so nothing was sent anywhere. Unset it to use another endpoint", chosen.Source)
	}
	r := Route{Cloud: &cloud.Routes[i], URL: Value{Source: chosen.Source}, Header: http.Header{}}
	return r, s.addAnthropicHeaders(r.Header)
}

func (s *Set) azureRoute() Route {
	endpoint := s.variable("AZURE_OPENAI_ENDPOINT")
	place := cloud.AzureOpenAI(endpoint.Value)
	if s.getenv("AZURE_OPENAI_API_KEY") != "" {
		place.KeyVariable = "AZURE_OPENAI_API_KEY"
	}
	return Route{
		Prefix: "azure", API: place.API, URL: Value{place.URL, endpoint.Source},
		Key: s.keyOf(place), Model: s.variable("AZURE_OPENAI_DEPLOYMENT"),
	}
}

func (s *Set) keyOf(place cloud.Place) Key {
	switch {
	case place.KeyVariable != "":
		return Key{Value: s.variable(place.KeyVariable), Headers: []string{place.KeyHeader}}
	case place.Chain != nil:
		return Key{Value: Value{Source: place.Chain.Name}, Chain: place.Chain}
	default:
		return Key{Value: Value{Source: "ANTHROPIC_CUSTOM_HEADERS"}}
	}
}

// locate completes a route for its model, and describes that model under the name that the endpoint knows it by.
func (s *Set) locate(r Route) (Route, llm.Model, error) {
	name, _ := cutLong(r.Model.Value)
	model, err := s.identify(r, name)
	if r.EitherAPI {
		r.API = openaiAPI(r.URL.Value, model)
	}
	if err != nil || r.Cloud == nil {
		return r, model, err
	}
	place, err := r.Cloud.Locate(s.getenv, model.ID)
	if err != nil {
		return r, model, fmt.Errorf("%s asks for a cloud, but %w. Nothing was sent anywhere", r.URL.Source, err)
	}
	r.API = place.API
	r.URL.Value = baseOf(place.API, place.URL)
	r.Key = s.keyOf(place)
	r.Header = r.Header.Clone()
	maps.Copy(r.Header, place.Header)
	if listed := llm.Lookup(place.Model); listed.Price != nil { // a region's price differs
		model = listed
	}
	model.ID = place.Model
	return r, model, nil
}

// identify describes the model behind a name. A deployment's name or an ARN says nothing of that,
// so the setting modelOverrides, which maps the catalogue's names to the endpoint's, is read both ways.
func (s *Set) identify(r Route, name string) (llm.Model, error) {
	var overrides map[string]string
	if _, err := s.cfg.Get("modelOverrides", &overrides); err != nil {
		return llm.Model{}, err
	}
	like := name
	for _, listed := range slices.Sorted(maps.Keys(overrides)) {
		if overrides[listed] == name {
			like = listed
		}
	}
	model := llm.Lookup(like)
	// Claude's names are overridden only on the route that Claude Code's variables describe.
	if r.Prefix == "" || !model.Is("claude") {
		name = cmp.Or(overrides[name], name)
	}
	if r.Cloud != nil && !model.Is("claude") { // nothing else is served there
		model = llm.Lookup("claude-" + s.pinnedLine(name))
	}
	model.ID = name
	return model, nil
}

// pinnedLine gives the alias whose variable is set to this name, or else sonnet.
func (s *Set) pinnedLine(name string) string {
	for _, line := range []string{"opus", "haiku", "fable"} {
		if pinned, _ := cutLong(s.getenv("ANTHROPIC_DEFAULT_" + strings.ToUpper(line) + "_MODEL")); pinned == name {
			return line
		}
	}
	return "sonnet"
}
