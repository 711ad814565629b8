package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/extend/hook"
	"lathe/internal/protocol"
)

// Setup is what a host asks for in its first request. It adds to the flags.
type Setup struct {
	Host *Host
	// SystemPrompt is nil unless the host has its own.
	SystemPrompt        *string
	AppendPrompt, Title string
	// These four are JSON, as the flags for them take it, or empty.
	Schema, Agents, Servers, Settings string
	// HostServers names the MCP servers that live in the host.
	HostServers     []string
	Denied, AddDirs []string
	PluginDirs      []config.PluginDir
	Hooks           []hook.Hook
	// Skills, if not nil, are the only ones for the model.
	Skills []string
	// Models are those to offer the host. Whoever opens the session fills them in, and Controls.
	Models   []protocol.Option
	Controls Controls
}

// harmless are the fields that ask for something lathe does anyway, or that change only what a host is shown.
const harmless = `subtype agentSdkVersion sdkMcpServerConfigs sdkMcpServerManifests excludeDynamicSections systemPromptSnapshot
	forwardSubagentText forwardNestedSubagentToolCalls askWhenAutoModeCannotCheck supportedDialogKinds`

func (s *Setup) read(request gjson.Result, warn func(string)) error {
	for name, value := range request.Map() {
		if value.Type == gjson.Null || value.Raw == "[]" && name != "skills" || value.Raw == "{}" || value.Raw == "false" {
			continue
		}
		switch name {
		case "systemPrompt":
			parts := slices.DeleteFunc(texts(value), func(part string) bool { return part == "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__" })
			s.SystemPrompt = new(strings.Join(parts, "\n\n"))
		case "appendSystemPrompt":
			s.AppendPrompt = value.Str
		case "title":
			s.Title = value.Str
		case "jsonSchema":
			s.Schema = value.Raw
		case "agents":
			s.Agents = value.Raw
		case "mcpServers":
			s.Servers = `{"mcpServers":` + value.Raw + "}"
		case "settings":
			s.Settings = value.String()
		case "sdkMcpServers":
			s.HostServers = texts(value)
		case "disallowedTools":
			s.Denied = texts(value)
		case "additionalDirectories":
			s.AddDirs = texts(value)
		case "skills":
			if value.IsArray() {
				s.Skills = append([]string{}, texts(value)...)
			}
		case "hooks":
			s.readHooks(value)
		case "plugins":
			for _, one := range value.Array() {
				s.PluginDirs = append(s.PluginDirs, config.PluginDir{Path: one.Get("path").Str, NoServers: one.Get("skipMcpDiscovery").Bool()})
			}
		case "managedSettings", "toolAliases": // going on without these could run what they forbid
			return fmt.Errorf("lathe does not support the option %s", name)
		default:
			if !slices.Contains(strings.Fields(harmless), name) {
				warn(fmt.Sprintf("The option %s is not supported, and has no effect.", name))
			}
		}
	}
	return nil
}

func texts(list gjson.Result) (items []string) {
	for _, item := range list.Array() {
		items = append(items, item.Str)
	}
	return items
}

func (s *Setup) readHooks(events gjson.Result) {
	for event, matchers := range events.ForEach {
		for _, matcher := range matchers.Array() {
			for _, id := range texts(matcher.Get("hookCallbackIds")) {
				s.Hooks = append(s.Hooks, hook.Hook{
					Event: event.Str, Matcher: matcher.Get("matcher").Str, Source: "the SDK's callback " + id,
					Timeout: time.Duration(matcher.Get("timeout").Float() * float64(time.Second)), OnFailure: matcher.Get("onFailure").Str,
					Func: func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
						return s.Host.Request(ctx, object{
							"subtype": "hook_callback", "callback_id": id, "input": input, "tool_use_id": orNull(gjson.GetBytes(input, "tool_use_id").Str),
						})
					},
				})
			}
		}
	}
}
