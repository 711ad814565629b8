package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"lathe/internal/config/plugin"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/parallel"
	"lathe/internal/sys/paths"
)

// Plugins is lathe's own shelf.
func (d Dirs) Plugins() plugin.Shelf { return plugin.Shelf(filepath.Join(d.State, "plugins")) }

// ClaudePlugins is Claude Code's shelf, which lathe only reads.
func (d Dirs) ClaudePlugins() plugin.Shelf { return plugin.Shelf(filepath.Join(d.Claude, "plugins")) }

// PluginDir is what --plugin-dir gives. NoServers leaves its MCP servers to the program that runs lathe.
type PluginDir struct {
	Path      string
	NoServers bool
}

// KnownPlugin is one that is installed, given by a flag, or kept in a folder of skills.
type KnownPlugin struct {
	ID string
	// By says who put it there: one of the constants below, or a folder.
	By string
	// Off says why it is not in use, if it is not.
	Off string
	// Load reads it.
	Load func() (*plugin.Plugin, error)
}

// Who can provide a plugin.
const (
	ByLathe  = "lathe"
	ByClaude = "Claude Code"
	ByFlag   = "--plugin-dir"
)

// Plugins gives those that are in use. Problems name each that should be and is not, and the mistakes in the others.
func (c *Config) Plugins() (plugins []*plugin.Plugin, problems []string) { return c.plugins() }

func (c *Config) loadPlugins() (plugins []*plugin.Plugin, problems []string) {
	known, problems := c.KnownPlugins()
	known = slices.DeleteFunc(known, func(k KnownPlugin) bool { return k.Off != "" })
	loaded := make([]*plugin.Plugin, len(known))
	failures := make([]error, len(known))
	parallel.Each(len(known), func(i int) { loaded[i], failures[i] = known[i].Load() })
	for i, p := range loaded {
		if failures[i] != nil {
			problems = append(problems, fmt.Sprintf("The plugin %s cannot be loaded: %v", known[i].ID, failures[i]))
			continue
		}
		rival := slices.IndexFunc(plugins, func(other *plugin.Plugin) bool { return other.Name == p.Name })
		switch {
		case rival >= 0 && known[slices.Index(loaded, plugins[rival])].By == ByFlag: // the flag is how a new version is tried
		case rival >= 0:
			problems = append(problems, fmt.Sprintf("The plugin %s is not in use, since %s has the same name", p.ID, plugins[rival].ID))
		case p.EnabledByDefault || known[i].By == ByFlag || c.switchOf(p.ID).Bool():
			plugins = append(plugins, p)
			problems = append(problems, p.Problems...)
		}
	}
	return plugins, append(problems, unmetDependencies(plugins)...)
}

func unmetDependencies(plugins []*plugin.Plugin) (problems []string) {
	for _, p := range plugins {
		for _, needed := range p.Dependencies {
			name, _, _ := strings.Cut(needed, "@")
			if !slices.ContainsFunc(plugins, func(other *plugin.Plugin) bool { return other.Name == name || strings.HasPrefix(other.ID, name+"@") }) {
				problems = append(problems, fmt.Sprintf("The plugin %s needs the plugin %s; run `lathe plugin install %[2]s`", p.Name, needed))
			}
		}
	}
	return problems
}

// KnownPlugins lists them, in use or not, from the highest precedence down.
func (c *Config) KnownPlugins() (known []KnownPlugin, problems []string) {
	for _, dir := range c.options.PluginDirs {
		for _, root := range pluginsIn(dir.Path) {
			k := c.loosePlugin(root, "inline", ByFlag)
			if p, err := k.Load(); err == nil && dir.NoServers {
				p.Servers = nil
			}
			known = append(known, k)
		}
	}
	if c.options.Bare {
		return known, nil
	}
	for _, shelf := range []plugin.Shelf{c.Dirs.Plugins(), c.Dirs.ClaudePlugins()} {
		installed, err := shelf.Installed()
		if err != nil {
			problems = append(problems, err.Error())
		}
		locator := shelf.Locator()
		for _, id := range slices.Sorted(maps.Keys(installed)) {
			installation, applies := c.installationHere(installed[id])
			if applies && !slices.ContainsFunc(known, func(k KnownPlugin) bool { return k.ID == id }) {
				known = append(known, c.installedPlugin(shelf, locator, id, installation))
			}
		}
	}
	known = append(known, c.pluginsAmongSkills()...)
	return known, append(problems, c.missingPlugins(known)...)
}

// pluginsIn takes a folder that is a plugin, or one that holds plugins.
func pluginsIn(dir string) []string {
	if slices.ContainsFunc([]string{plugin.ManifestFile, "skills", "commands", "agents", "hooks", "SKILL.md"}, func(name string) bool {
		return paths.Exists(filepath.Join(dir, name))
	}) {
		return []string{dir}
	}
	if roots := foldersWithManifests(dir); len(roots) > 0 {
		return roots
	}
	return []string{dir}
}

func foldersWithManifests(dir string) (roots []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if root := filepath.Join(dir, entry.Name()); paths.Exists(filepath.Join(root, plugin.ManifestFile)) {
			roots = append(roots, root)
		}
	}
	return roots
}

// installationHere picks the one that was made for this project, or else for the user.
// The project's settings may also turn on one that was made for a checkout elsewhere.
func (c *Config) installationHere(all []plugin.Installation) (plugin.Installation, bool) {
	if len(all) == 0 {
		return plugin.Installation{}, false
	}
	here := slices.IndexFunc(all, func(one plugin.Installation) bool {
		return one.ProjectPath != "" && slices.Contains(c.folders, one.ProjectPath)
	})
	if here >= 0 {
		return all[here], true
	}
	return all[max(0, slices.IndexFunc(all, forEveryProject))], true
}

func forEveryProject(one plugin.Installation) bool {
	return one.Scope == "user" || one.Scope == "managed"
}

func (c *Config) installedPlugin(shelf plugin.Shelf, locator *plugin.Locator, id string, installation plugin.Installation) KnownPlugin {
	k := KnownPlugin{ID: id, By: ByClaude, Off: c.switchedOff(id)}
	if shelf == c.Dirs.Plugins() {
		k.By = ByLathe
	}
	switch {
	case c.switchOf(id).Exists():
	case !forEveryProject(installation):
		k.Off = "not enabled for this project"
	case !c.Discovers(ScopeUser):
		k.Off = "left out by --setting-sources"
	}
	k.Load = sync.OnceValues(func() (*plugin.Plugin, error) {
		p, err := plugin.Load(locator.Locate(id, installation))
		if err == nil {
			p.Version = cmp.Or(p.Version, installation.Version)
			c.adopt(p, id)
		}
		return p, err
	})
	return k
}

// loosePlugin is one that no marketplace lists. From stands in for that in its ID.
func (c *Config) loosePlugin(root, from, by string) KnownPlugin {
	p, err := plugin.Load(plugin.Place{Root: root})
	k := KnownPlugin{ID: filepath.Base(root) + "@" + from, By: by, Load: func() (*plugin.Plugin, error) { return p, err }}
	if err == nil {
		k.ID = p.Name + "@" + from
		c.adopt(p, k.ID)
	}
	return k
}

// pluginsAmongSkills finds those that are kept in a folder of skills. A project's wait for trust.
func (c *Config) pluginsAmongSkills() (known []KnownPlugin) {
	add := func(root string, trusted bool) {
		k := c.loosePlugin(root, "skills-dir", filepath.Dir(root))
		k.Off = c.switchedOff(k.ID)
		if !trusted {
			k.Off = "waiting for `lathe trust`"
		}
		known = append(known, k)
	}
	if c.Discovers(ScopeUser) {
		for _, dir := range []string{c.Dirs.Config, c.Dirs.Claude} {
			for _, root := range foldersWithManifests(filepath.Join(dir, "skills")) {
				add(root, true)
			}
		}
	}
	if c.Discovers(ScopeProject) {
		for _, root := range c.projectPlugins {
			add(root, c.Trusted)
		}
	}
	return known
}

// switchOf gives a plugin's entry in the highest "enabledPlugins" that has one.
func (c *Config) switchOf(id string) gjson.Result {
	for _, raw := range c.All("enabledPlugins") {
		if value := gjson.GetBytes(raw, gjson.Escape(id)); value.Type != gjson.Null {
			return gjson.Parse(fmt.Sprint(value.Type != gjson.False)) // a list of versions turns it on too
		}
	}
	return gjson.Result{}
}

func (c *Config) switchedOff(id string) string {
	if c.switchOf(id).Type == gjson.False {
		return "disabled"
	}
	return ""
}

func (c *Config) missingPlugins(known []KnownPlugin) (problems []string) {
	for layer, raw := range c.All("enabledPlugins") {
		for key := range gjson.ParseBytes(raw).ForEach {
			id := key.Str
			isKnown := slices.ContainsFunc(known, func(k KnownPlugin) bool { return k.ID == id })
			if !isKnown && c.switchOf(id).Bool() && !strings.HasSuffix(id, "@builtin") {
				problems = append(problems, fmt.Sprintf("The plugin %s is enabled in %s, but not installed; run `lathe plugin install %[1]s`", id, layer.Path))
			}
		}
	}
	return problems
}

// adopt gives a plugin its ID, the folder for its data, and the user's options. A project cannot set those.
func (c *Config) adopt(p *plugin.Plugin, id string) {
	p.ID, p.Data = id, c.Dirs.Plugins().Data(id)
	if earlier := c.Dirs.ClaudePlugins().Data(id); paths.IsDir(earlier) && !paths.IsDir(p.Data) {
		p.Data = earlier
	}
	if len(p.Options) == 0 {
		return
	}
	secrets, err := c.Dirs.Plugins().Read(plugin.SecretsFile)
	if err != nil {
		p.Problems = append(p.Problems, err.Error())
	}
	settings := []gjson.Result{secrets.Get(gjson.Escape(id))}
	for layer, raw := range c.All("pluginConfigs") {
		if !layer.Scope.InProject() {
			settings = append(settings, gjson.GetBytes(raw, gjson.Escape(id)+".options"))
		}
	}
	p.Configure(settings...)
	for key, option := range p.Options {
		if option.Type == "directory" || option.Type == "file" {
			p.Values[key] = c.Dirs.ExpandHome(p.Values[key])
		}
	}
}
