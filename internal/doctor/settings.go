package doctor

import (
	"fmt"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/llm/provider"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// definition is one place where something is set.
type definition struct{ name, value, source string }

// definitions finds every place that sets a variable, or a key of the settings (in quotes), from the highest down.
func definitions(cfg *config.Config, names ...string) (found []definition) {
	for _, name := range names {
		if key, isKey := strings.CutPrefix(name, `"`); isKey {
			for layer, raw := range cfg.All(strings.TrimSuffix(key, `"`)) {
				found = append(found, definition{name, gjson.ParseBytes(raw).String(), name + " in " + layer.Path})
			}
			continue
		}
		for _, layer := range cfg.Layers {
			if value, ok := layer.Settings.Env[name]; ok {
				found = append(found, definition{name, string(value), name + " (from " + layer.Path + ")"})
			}
		}
		if value := os.Getenv(name); value != "" {
			found = append(found, definition{name, value, name + " (from the environment)"})
		}
	}
	return found
}

// shown masks a value that may be or hold a credential.
func shown(name, value string) string {
	name = strings.ToUpper(name)
	switch {
	case value == "":
		return "(none)"
	case strings.Contains(name, "HELPER"):
		return "(a command)"
	case strings.Contains(name, "HEADERS"):
		return "(hidden)"
	case strings.HasSuffix(name, "KEY") || strings.HasSuffix(name, "TOKEN"):
		if len(value) < 20 {
			return "…"
		}
		return "…" + value[len(value)-4:]
	case strings.Contains(value, "://"):
		return provider.Redacted(value)
	case strings.Contains(name, "PROXY"):
		return value[strings.LastIndexByte(value, '@')+1:]
	}
	return value
}

func setting(cfg *config.Config, name string, v provider.Value, rivals ...string) Setting {
	s := Setting{Name: name, Value: shown(name, v.Value), Source: v.Source}
	for _, d := range definitions(cfg, rivals...) {
		if d.source != v.Source && !strings.HasPrefix(v.Source, strings.Trim(d.name, `"`)+" (from "+strings.TrimPrefix(d.source, d.name+" in ")) {
			s.Overrides = append(s.Overrides, shown(d.name, d.value)+", "+d.source)
		}
	}
	return s
}

// RouteSettings explains the model in force.
func RouteSettings(cfg *config.Config, r provider.Route) (settings []Setting) {
	if r.Profile != "" {
		settings = append(settings, Setting{Name: "profile", Value: r.Profile, Source: r.URL.Source})
	}
	key := setting(cfg, "key", r.Key.Value, "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", `"apiKeyHelper"`)
	if r.Key.Command != "" {
		key.Value = "(a command)"
	}
	url := setting(cfg, "endpoint", r.URL, "ANTHROPIC_BASE_URL")
	url.Source = strings.Replace(url.Source, "your connection", "lathe's default", 1)
	return append(settings, setting(cfg, "model", r.Model, "ANTHROPIC_MODEL", `"model"`), Setting{Name: "API", Value: r.API.Name(), Source: url.Source}, url, key)
}

// tunables are the other variables and keys that change what lathe does.
const tunables = `"provider" "fallbackModel" "summaryModel" "effortLevel" "passEnv" "modelOverrides"
	"theme" "editorMode" "preferredNotifChannel"
	ANTHROPIC_DEFAULT_FABLE_MODEL ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL
	ANTHROPIC_SMALL_FAST_MODEL CLAUDE_CODE_SUBAGENT_MODEL ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_BETAS
	OPENAI_BASE_URL OPENAI_API_KEY OLLAMA_HOST OLLAMA_CONTEXT_LENGTH LATHE_CONTEXT_WINDOW CLAUDE_CODE_MAX_OUTPUT_TOKENS MAX_THINKING_TOKENS
	API_TIMEOUT_MS LATHE_STALL_TIMEOUT_MS LATHE_BACKOFF_MS CLAUDE_CODE_MAX_RETRIES DISABLE_PROMPT_CACHING DISABLE_AUTO_COMPACT
	LATHE_MAX_WAIT_SECONDS LATHE_CACHE_SECONDS LATHE_CACHE_REFRESHES ENABLE_PROMPT_CACHING_1H CLAUDE_CODE_EFFORT_LEVEL
	AWS_REGION AWS_PROFILE CLOUD_ML_REGION AZURE_OPENAI_ENDPOINT
	https_proxy HTTPS_PROXY http_proxy HTTP_PROXY no_proxy NO_PROXY NODE_EXTRA_CA_CERTS CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY
	CLAUDE_CONFIG_DIR BASH_DEFAULT_TIMEOUT_MS BASH_MAX_TIMEOUT_MS MCP_TIMEOUT MCP_TOOL_TIMEOUT MAX_MCP_OUTPUT_TOKENS`

// OtherSettings lists the tunables that are set, and the permission mode.
func OtherSettings(cfg *config.Config, mode string) (settings []Setting) {
	s := Setting{Name: "mode", Value: mode, Source: "lathe's default"}
	for _, layer := range cfg.Layers {
		source := `"permissions.defaultMode" in ` + layer.Path
		if set := layer.Settings.Permissions.DefaultMode; set == mode && s.Source == "lathe's default" {
			s.Source = source
		} else if set != "" {
			s.Overrides = append(s.Overrides, set+", "+source)
		}
	}
	settings = append(settings, s)
	for name := range strings.FieldsSeq(tunables) {
		if found := definitions(cfg, name); len(found) > 0 {
			settings = append(settings, setting(cfg, strings.Trim(name, `"`), provider.Value{Value: found[0].value, Source: found[0].source}, name))
		}
	}
	return settings
}

// NotCarriedOver lists what a Claude Code set-up has and lathe leaves aside.
func NotCarriedOver(cfg *config.Config) (lines []string) {
	lines = cfg.Unused()
	for layer, raw := range cfg.All("sandbox") {
		if layer.Scope != config.ScopeFlag && gjson.GetBytes(raw, "enabled").Bool() && gjson.GetBytes(raw, "autoAllowBashIfSandboxed").Type != gjson.False {
			lines = append(lines, fmt.Sprintf(`"sandbox.enabled" in %s: commands run unasked in the sandbox only in the mode auto`, layer.Path))
		}
		for key := range gjson.GetBytes(raw, "network").ForEach {
			if key.Str != "allowedDomains" && key.Str != "deniedDomains" {
				lines = append(lines, fmt.Sprintf(`"sandbox.network.%s" in %s: of these, only allowedDomains and deniedDomains are read`, key.Str, layer.Path))
			}
		}
	}
	if path := filepath.Join(cfg.Dirs.Claude, ".credentials.json"); paths.Exists(path) {
		lines = append(lines, path+": subscription logins are for Claude Code alone; use an API key")
	}
	return lines
}
