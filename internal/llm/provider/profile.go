package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/cloud"
	"lathe/internal/llm/openai"
)

// Profile is a named endpoint, as the "providers" setting holds it. It says where a key is, never what it is.
type Profile struct {
	Name       string   `json:"-"`
	Source     string   `json:"-"`
	API        string   `json:"api"`
	BaseURL    string   `json:"baseUrl"`
	Model      string   `json:"model,omitempty"`
	SmallModel string   `json:"smallModel,omitempty"`
	Window     int      `json:"window,omitzero"`
	KeyEnv     string   `json:"keyEnv,omitempty"`
	KeyCommand string   `json:"keyCommand,omitempty"`
	KeyFile    string   `json:"keyFile,omitempty"`
	Headers    []string `json:"headers,omitempty"`
}

// Presets are the well-known services. Those with no model need one named.
var Presets = []Profile{
	{Name: "anthropic", API: "anthropic", BaseURL: anthropicURL, KeyEnv: "ANTHROPIC_API_KEY", Model: "sonnet"},
	{Name: "openai", API: "openai", BaseURL: openaiURL, KeyEnv: "OPENAI_API_KEY", Model: "gpt-6.2-sol"},
	{Name: "azure", API: azureAPI},
	{Name: "deepseek", API: "openai", BaseURL: "https://api.deepseek.com/v1", KeyEnv: "DEEPSEEK_API_KEY", Model: "deepseek-v4-pro"},
	{Name: "kimi", API: "openai", BaseURL: "https://api.moonshot.ai/v1", KeyEnv: "MOONSHOT_API_KEY"},
	{Name: "glm", API: "anthropic", BaseURL: "https://api.z.ai/api/anthropic", KeyEnv: "ZAI_API_KEY"},
	{Name: "qwen", API: "openai", BaseURL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", KeyEnv: "DASHSCOPE_API_KEY"},
	{Name: "gemini", API: "openai", BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", KeyEnv: "GEMINI_API_KEY"},
	{Name: "openrouter", API: "openai", BaseURL: "https://openrouter.ai/api/v1", KeyEnv: "OPENROUTER_API_KEY"},
	{Name: "ollama", API: "ollama", BaseURL: "http://127.0.0.1:11434"},
	{Name: "llamacpp", API: "openai", BaseURL: "http://127.0.0.1:8080/v1", Model: "default"},
	{Name: "vllm", API: "openai", BaseURL: "http://127.0.0.1:8000/v1"},
	{Name: "lmstudio", API: "openai", BaseURL: "http://127.0.0.1:1234/v1"},
}

// Profiles lists them by name. Of two with one name, the higher layer's wins whole,
// so no layer can point another's key at a URL of its own.
func (s *Set) Profiles() (profiles []Profile, err error) {
	for layer, raw := range s.cfg.All("providers") {
		var named map[string]Profile
		if err := json.Unmarshal(raw, &named); err != nil {
			return nil, fmt.Errorf(`"providers" in %s: %w`, layer.Path, err)
		}
		for name, p := range named {
			p.Name, p.Source = name, layer.Path
			if !slices.ContainsFunc(profiles, func(q Profile) bool { return q.Name == name }) {
				profiles = append(profiles, p)
			}
		}
	}
	slices.SortFunc(profiles, func(a, b Profile) int { return cmp.Compare(a.Name, b.Name) })
	return profiles, nil
}

// azureAPI is Responses as Azure serves it.
const azureAPI = "azure"

func (p *Profile) adapter() (llm.API, error) {
	switch p.API {
	case "openai":
		return openaiAPI(p.BaseURL, llm.Model{}), nil
	case azureAPI:
		return openai.Responses{}, nil
	case "anthropic", "openai-responses", "openai-chat", "ollama":
		return Encoder(p.API)
	}
	return nil, fmt.Errorf("the API must be anthropic, openai, openai-responses, openai-chat, azure or ollama, not %q", p.API)
}

// Check says what is wrong with a profile.
func (p *Profile) Check() error {
	if _, err := p.adapter(); err != nil {
		return err
	}
	u, err := url.Parse(p.BaseURL)
	switch keys := slices.DeleteFunc([]string{p.KeyEnv, p.KeyCommand, p.KeyFile}, func(s string) bool { return s == "" }); {
	case p.Name == "" || !httpguts.ValidHeaderFieldName(p.Name):
		return fmt.Errorf("a profile's name has letters, digits, dots and dashes; %q does not", p.Name)
	case p.API != "ollama" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https"):
		return errors.New("the base URL must start with http:// or https://")
	case len(keys) > 1:
		return errors.New("a key comes from a variable, a command or a file, not from several")
	case strings.Trim(p.KeyEnv, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") != "":
		return errors.New("--key-env takes the name of a variable, not the key itself")
	case p.Window < 0:
		return errors.New("the window cannot be negative")
	}
	return addHeaders(http.Header{}, p.Headers, "the profile")
}

func (s *Set) profileRoute(p Profile) (r Route, err error) {
	source := fmt.Sprintf("the profile %s (from %s)", p.Name, p.Source)
	if err := p.Check(); err != nil {
		return r, fmt.Errorf("%s: %w", source, err)
	}
	r = Route{Prefix: p.Name, Profile: p.Name, Header: http.Header{}, Small: p.SmallModel, Window: p.Window}
	r.API, _ = p.adapter()
	r.EitherAPI = p.API == "openai"
	r.URL = Value{baseOf(r.API, p.BaseURL), source}
	r.Model = Value{p.Model, source}
	if r.API == (anthropic.API{}) {
		r.Model, _ = s.alias(r, r.Model, true)
	}
	r.Key = Key{Value: Value{Source: source}, Command: p.KeyCommand, Headers: []string{bearer}}
	switch {
	case p.API == azureAPI:
		place := cloud.AzureOpenAI(p.BaseURL)
		r.URL.Value = place.URL
		r.Key.Headers = []string{place.KeyHeader}
		r.Key.Chain = place.Chain
	case r.URL.Value == anthropicURL:
		r.Key.Headers = []string{apiKey}
	case r.API == (anthropic.API{}): // relays differ in which of the two they read
		r.Key.Headers = []string{apiKey, bearer}
	}
	switch {
	case p.KeyEnv != "":
		r.Key.Value = s.variable(p.KeyEnv)
		if r.Key.Value.Value == "" {
			return r, fmt.Errorf("%s takes its key from %s, which is not set", source, p.KeyEnv)
		}
	case p.KeyFile != "":
		path := s.cfg.Dirs.ExpandHome(p.KeyFile)
		r.Key.Source = path
		if r.Key.Value.Value, err = readKeyFile(path); err != nil {
			return r, fmt.Errorf("%s: %w", source, err)
		}
	}
	return r, addHeaders(r.Header, p.Headers, source)
}

// Save adds a profile to the user's settings, or replaces the one with its name.
func Save(dirs config.Dirs, p Profile) error {
	return editProfiles(dirs, func(profiles, _ map[string]json.RawMessage) error {
		profiles[p.Name] = llm.JSON(p)
		return nil
	})
}

// Remove deletes a profile from the user's settings.
func Remove(dirs config.Dirs, name string) error {
	return editProfiles(dirs, func(profiles, settings map[string]json.RawMessage) error {
		if profiles[name] == nil {
			return fmt.Errorf("%s has no profile named %q, only %v", dirs.UserSettings(), name, slices.Sorted(maps.Keys(profiles)))
		}
		delete(profiles, name)
		if string(settings["provider"]) == string(llm.JSON(name)) {
			delete(settings, "provider")
		}
		return nil
	})
}

// Activate makes a profile the default. With no name, the variables decide again.
func Activate(dirs config.Dirs, name string) error {
	return config.Update(dirs.UserSettings(), func(settings map[string]json.RawMessage) error {
		settings["provider"] = llm.JSON(name)
		if name == "" {
			delete(settings, "provider")
		}
		return nil
	})
}

func editProfiles(dirs config.Dirs, edit func(profiles, settings map[string]json.RawMessage) error) error {
	return config.Update(dirs.UserSettings(), func(settings map[string]json.RawMessage) error {
		profiles := map[string]json.RawMessage{}
		if raw := settings["providers"]; raw != nil && string(raw) != "null" {
			if err := json.Unmarshal(raw, &profiles); err != nil {
				return fmt.Errorf(`"providers" in %s: %w`, dirs.UserSettings(), err)
			}
		}
		err := edit(profiles, settings)
		settings["providers"] = llm.JSON(profiles)
		return err
	})
}
