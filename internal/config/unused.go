package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// usedKeys are the top-level keys of the settings that lathe reads.
const usedKeys = `$schema agent apiKeyHelper autoMemoryEnabled blockedMarketplaces claudeMdExcludes diagnostics disableAllHooks
	disabledMcpjsonServers editorMode effortLevel enabledPlugins env extraKnownMarketplaces fallbackModel fileEncodings hooks
	lspServers mcpServers model modelOverrides outputStyle passEnv permissions pluginConfigs preferredNotifChannel provider providers sandbox
	statusLine strictKnownMarketplaces summaryModel theme webSearch`

// whyUnused says, for some of Claude Code's settings and variables, why lathe does without them.
var whyUnused = [...][2]string{
	{"availableModels", "models are not restricted"},
	{"attribution", "lathe adds no attribution"},
	{"includeCoAuthoredBy", "lathe adds no attribution"},
	{"forceLoginMethod", "lathe signs in with a key"},
	{"cleanupPeriodDays", "conversations stay until you delete them"},
	{"awsAuthRefresh", "sign in to AWS before you start"},
	{"gcpAuthRefresh", "sign in to Google before you start"},
	{"awsCredentialExport", "use credential_process in your AWS profile"},
	{"otelHeadersHelper", "lathe sends no telemetry"},
	{"CLAUDE_CODE_OAUTH_TOKEN", "subscription logins are for Claude Code alone"},
	{"CLAUDE_CODE_ENABLE_TELEMETRY", "lathe sends no telemetry"},
}

// Unused lists the parts of the user's set-up that have no effect in lathe.
func (c *Config) Unused() (lines []string) {
	for _, layer := range c.Layers {
		var unknown []string
		for _, key := range slices.Sorted(maps.Keys(layer.Settings.raw)) {
			if i := slices.IndexFunc(whyUnused[:], func(known [2]string) bool { return known[0] == key }); i >= 0 {
				lines = append(lines, fmt.Sprintf("%q in %s: %s", key, layer.Path, whyUnused[i][1]))
			} else if !slices.Contains(strings.Fields(usedKeys), key) || key == "mcpServers" && !layer.Scope.holdsServers() {
				unknown = append(unknown, strconv.Quote(key))
			}
		}
		if len(unknown) > 0 {
			lines = append(lines, fmt.Sprintf("%s in %s", strings.Join(unknown, ", "), layer.Path))
		}
	}
	for _, known := range whyUnused {
		if value, source := c.Lookup(known[0]); value != "" {
			lines = append(lines, fmt.Sprintf("%s (from %s): %s", known[0], source, known[1]))
		}
	}
	plugins, _ := c.Plugins()
	for _, p := range plugins {
		if len(p.Unsupported) > 0 {
			lines = append(lines, fmt.Sprintf("in the plugin %s: %s", p.Name, strings.Join(p.Unsupported, ", ")))
		}
	}
	return lines
}
