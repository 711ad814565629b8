package plugins

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/lsp"
)

// LanguageServers gives those of the plugins in use. Warn is told of each that cannot be started.
func LanguageServers(cfg *config.Config, warn func(string)) (servers []lsp.Server) {
	plugins, _ := cfg.Plugins()
	for _, p := range plugins {
		servers = append(servers, languageServersOf(p, cfg.Dirs.Root, warn)...)
	}
	return servers
}

func languageServersOf(p *plugin.Plugin, project string, warn func(string)) (servers []lsp.Server) {
	expand := func(text string) string { return p.Expand(strings.ReplaceAll(text, "${CLAUDE_PROJECT_DIR}", project)) }
	for _, declared := range p.LanguageServers {
		for name, entry := range gjson.ParseBytes(declared.JSON).ForEach {
			server := lsp.Server{Name: p.Qualify(name.Str), Readable: []string{p.Root, p.Data}}
			if json.Unmarshal([]byte(entry.Raw), &server) != nil || server.Command == "" || len(server.Languages) == 0 {
				warn(fmt.Sprintf(`%s: the language server %s needs a "command" and an "extensionToLanguage", and each field in its own type`, declared.Path, name.Str))
				continue
			}
			server.Command = expand(server.Command)
			server.WorkspaceFolder = expand(server.WorkspaceFolder)
			for i, arg := range server.Args {
				server.Args[i] = expand(arg)
			}
			env := map[string]string{"CLAUDE_PROJECT_DIR": project, "CLAUDE_PLUGIN_ROOT": p.Root, "CLAUDE_PLUGIN_DATA": p.Data}
			for variable, value := range server.Env {
				env[variable] = expand(value)
			}
			server.Env = env
			servers = append(servers, server)
		}
	}
	return servers
}
