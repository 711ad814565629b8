package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/config/plugin"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// Powers lists all that a plugin can run or grant, one thing to an item, for the user to read before it does.
// Two versions that can do the same have the same items. They come from the plugin, so escape them for a terminal.
func Powers(p *plugin.Plugin) (powers []string) {
	add := func(format string, args ...any) { powers = append(powers, fmt.Sprintf(format, args...)) }
	compact := func(value gjson.Result) string { return value.Get("@ugly").Raw }
	for _, declared := range p.Hooks {
		for event, groups := range gjson.ParseBytes(declared.JSON).ForEach {
			for _, group := range groups.Array() {
				// The whole group is shown unless it is plain, since its readers take a key in any case, and the last of two.
				if !slices.Contains([]string{`["hooks"]`, `["matcher","hooks"]`, `["hooks","matcher"]`}, group.Get("@keys").Raw) {
					add("hook on %s: %s", event.Str, compact(group))
					continue
				}
				for _, handler := range group.Get("hooks").Array() {
					add("hook on %s: %s", strings.TrimSpace(event.Str+" "+group.Get("matcher").Str), compact(handler))
				}
			}
		}
	}
	for kind, declarations := range map[string][]plugin.Declaration{"MCP server": p.Servers, "language server": p.LanguageServers} {
		for _, declared := range declarations {
			for name, entry := range gjson.ParseBytes(declared.JSON).ForEach {
				add("%s %s: %s", kind, name.Str, compact(entry))
			}
		}
	}
	if p.Bin != "" {
		programs, _ := os.ReadDir(p.Bin)
		for _, program := range programs {
			add("program for commands: bin/%s", program.Name())
		}
	}
	for _, path := range definitionsOf(p) {
		data, _ := readText(path) // one that cannot be read does nothing
		if acts, content := activeParts(string(data)); len(acts) > 0 && p.Holds(path) {
			rel, _ := filepath.Rel(p.Root, path)
			add("%s in %s: %s", strings.Join(acts, " and "), rel, cmp.Or(withoutDescriptions(content), "nothing that lathe uses"))
		}
	}
	slices.Sort(powers)
	return slices.Compact(powers)
}

// definitionsOf lists the files of a plugin's skills and commands. Its agents can grant nothing.
func definitionsOf(p *plugin.Plugin) []string {
	files := markdownIn(p.Commands...)
	for _, dir := range p.Skills {
		files = append(files, filepath.Join(dir, "SKILL.md"))
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			files = append(files, filepath.Join(dir, entry.Name(), "SKILL.md"))
		}
	}
	return files
}

// withoutDescriptions drops the lines of front matter that only describe, so that a new wording is no new power.
func withoutDescriptions(content string) string {
	inCommands := false
	lines := slices.DeleteFunc(strings.Split(content, "\n"), func(line string) bool {
		inCommands = inCommands || strings.Contains(line, "!") && strings.ContainsAny(line, "`~")
		return line == "" || !inCommands && describes([]string{line})
	})
	return strings.Join(lines, "\n")
}

// CoversPlugin reports whether a plugin may act as it stands now. One that the project holds needs trust for that.
func (c *Config) CoversPlugin(p *plugin.Plugin) bool {
	i := slices.IndexFunc(c.projectPlugins, func(root string) bool { return paths.Resolve(root) == p.Root })
	return i < 0 || c.Covers(c.projectPlugins[i], []byte(powersAt(p.Root)))
}

// powersAt describes a folder that has not been loaded, for the user to trust.
func powersAt(root string) string {
	p, err := plugin.Load(plugin.Place{Root: root})
	if err != nil {
		return "It cannot be loaded."
	}
	return strings.Join(append([]string{"The plugin " + p.Name}, Powers(p)...), "\n")
}
