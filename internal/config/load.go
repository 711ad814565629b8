package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"lathe/internal/config/plugin"
	"lathe/internal/sys/filepath"
)

// Load reads the settings. A file that does not parse is an error, whoever
// wrote it: going on without it would drop its deny rules.
func Load(dirs Dirs, o Options) (*Config, error) { return load(dirs, o, nil) }

// Reload reads the settings again, with the same options.
func (c *Config) Reload() (*Config, error) { return load(c.Dirs, c.options, c.pinned) }

// stamp is a value that differs once one of the files has changed on disk.
func stamp(paths []string) string {
	var stamp []byte
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamp = fmt.Appendf(stamp, "%d %d %d,", i, info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(stamp)
}

func load(dirs Dirs, o Options, pinned []Active) (*Config, error) {
	for _, source := range o.Sources {
		if !slices.Contains([]string{"user", "project", "local", ""}, source) {
			return nil, fmt.Errorf("--setting-sources: %q is not user, project or local", source)
		}
	}
	c := &Config{Dirs: dirs, options: o, pinned: pinned, unclaimed: new(sync.Map), watched: []string{dirs.trustFile()}}
	c.folders = dirs.Folders()
	c.plugins, c.sources = sync.OnceValues(c.loadPlugins), sync.OnceValue(c.findSources)
	layers := c.candidates()
	for _, layer := range layers {
		c.watched = append(c.watched, layer.Path)
	}
	c.watched = append(c.watched, filepath.Join(dirs.Root, ".mcp.json"), dirs.Plugins().File(plugin.InstalledFile), dirs.Plugins().File(plugin.SecretsFile))
	c.stamp = stamp(c.watched)
	texts := map[string][]byte{}
	for _, layer := range layers {
		data, err := []byte(o.Settings), error(nil)
		if layer.Path != inlineSettings {
			data, err = readText(layer.Path)
		}
		if absent(err) && layer.Scope != ScopeFlag {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read settings: %w", err)
		}
		if layer.Settings, err = parse(layer.Path, data); err != nil {
			return nil, err
		}
		if layer.Scope == ScopeFlag && len(o.Applied) > 0 {
			if layer.Settings, err = layer.Settings.with(layer.Path, o.Applied); err != nil {
				return nil, err
			}
		}
		texts[layer.Path] = data
		c.Layers = append(c.Layers, layer)
	}
	if !o.Bare {
		c.active = c.findActive(texts)
	}
	c.judgeTrust()
	for i := range c.Layers {
		layer := &c.Layers[i]
		switch asked := layer.Scope == ScopeManaged || layer.Scope == ScopeFlag; {
		case layer.Scope == ScopeSaved && layer.Project != dirs.Root: // what was approved in a folder above was approved for there
			layer.Settings = layer.Settings.restrictions()
		case o.Bare && !asked, layer.Scope.InProject() && !c.Trusted:
			layer.Settings = layer.Settings.restrictions()
		case layer.Scope.InProject():
			maps.DeleteFunc(layer.Settings.Env, func(name string, _ Scalar) bool {
				return name == "HOME" || name == "CLAUDE_CONFIG_DIR" || strings.HasPrefix(name, "XDG_")
			})
		}
	}
	c.expandEnv()
	return c, nil
}

// inlineSettings is the Path of a layer that was given as JSON text.
const inlineSettings = "--settings"

// candidates lists the places that settings may be, highest precedence first.
func (c *Config) candidates() []Layer {
	d := c.Dirs
	var layers []Layer
	add := func(scope Scope, path, base string) {
		if c.options.wants(scope) {
			layers = append(layers, Layer{Scope: scope, Path: path, Base: base, Project: d.Root})
		}
	}
	dropIns, _ := os.ReadDir(filepath.Join(d.Managed, "managed-settings.d"))
	for _, entry := range slices.Backward(dropIns) {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && name[0] != '.' {
			add(ScopeManaged, filepath.Join(d.Managed, "managed-settings.d", name), d.Root)
		}
	}
	add(ScopeManaged, filepath.Join(d.Managed, "managed-settings.json"), d.Root)
	if flag := strings.TrimSpace(c.options.Settings); strings.HasPrefix(flag, "{") || flag == "" && len(c.options.Applied) > 0 {
		add(ScopeFlag, inlineSettings, d.Root)
	} else if path, err := filepath.Abs(flag); flag != "" && err == nil {
		add(ScopeFlag, path, filepath.Dir(path))
	}
	add(ScopeSaved, d.SavedSettings(), d.Root)
	for _, folder := range c.folders {
		if above, known := d.at(folder); known && folder != d.Root && c.options.wants(ScopeSaved) {
			layers = append(layers, Layer{Scope: ScopeSaved, Path: above.SavedSettings(), Base: folder, Project: folder})
		}
	}
	addInProject := func(scope Scope, name string) {
		for _, folder := range c.folders {
			if c.options.wants(scope) {
				layers = append(layers, Layer{Scope: scope, Path: filepath.Join(folder, ".claude", name), Base: folder, Project: folder})
			}
		}
	}
	addInProject(ScopeLocal, "settings.local.json")
	addInProject(ScopeProject, "settings.json")
	add(ScopeUser, d.UserSettings(), d.Config)
	if startedAtHome := len(c.folders) == 0; startedAtHome && c.options.wants(ScopeLocal) {
		add(ScopeClaude, filepath.Join(d.Root, ".claude", "settings.local.json"), d.Root)
	}
	add(ScopeClaude, filepath.Join(d.Claude, "settings.json"), d.Claude)
	return layers
}

func (o Options) wants(scope Scope) bool {
	source := map[Scope]string{ScopeSaved: "local", ScopeLocal: "local", ScopeProject: "project", ScopeUser: "user", ScopeClaude: "user"}[scope]
	return o.Sources == nil || source == "" || slices.Contains(o.Sources, source)
}

// SavedSettings is the file for what the user has lathe save about this project.
func (d Dirs) SavedSettings() string { return filepath.Join(d.Project(), "settings.json") }

// UserSettings is lathe's own settings file for the user.
func (d Dirs) UserSettings() string { return filepath.Join(d.Config, "settings.json") }

// Folders lists the folders whose ".claude" belongs to the project: Root, then
// its parents up to the top of its repository. The home folder is never one,
// since what is there is the user's own.
func (d Dirs) Folders() []string {
	home, _ := filepath.EvalSymlinks(d.Home)
	var folders []string
	for dir := d.Root; dir != home; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return folders
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return folders[:min(len(folders), 1)]
}

// rootAndFolders is the project's folders, and Root even if that is the home folder.
func (c *Config) rootAndFolders() []string {
	return slices.Compact(append([]string{c.Dirs.Root}, c.folders...))
}

// Top is the outermost of Folders, or Root if there are none.
func (d Dirs) Top() string {
	folders := d.Folders()
	if len(folders) == 0 {
		return d.Root
	}
	return folders[len(folders)-1]
}
