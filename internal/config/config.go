// Package config reads settings from every place they can come from, and keeps
// each with its source. A project's own settings stay inert until it is trusted.
package config

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"lathe/internal/config/plugin"
)

// Scope says what kind of place a layer came from.
type Scope string

// The scopes, from the highest precedence down.
const (
	ScopeManaged Scope = "managed" // the administrator's
	ScopeFlag    Scope = "flag"    // --settings
	ScopeSaved   Scope = "saved"   // what the user had lathe save for this project
	ScopeLocal   Scope = "local"   // .claude/settings.local.json
	ScopeProject Scope = "project" // .claude/settings.json
	ScopeUser    Scope = "user"    // lathe's own user file
	ScopeClaude  Scope = "claude"  // the user's Claude Code file
	ScopePlugin  Scope = "plugin"  // a plugin, which has extensions but no settings
)

func (s Scope) rank() int {
	return slices.Index([]Scope{ScopeManaged, ScopeFlag, ScopeSaved, ScopeLocal, ScopeProject, ScopeUser, ScopeClaude, ScopePlugin}, s)
}

// InProject reports whether the scope's files arrive with a clone, and so need trust.
func (s Scope) InProject() bool { return s == ScopeLocal || s == ScopeProject }

// Layer is one source of settings.
type Layer struct {
	Scope Scope
	// Path is the file, or "--settings" for JSON given on the command line.
	Path string
	// Base is the folder that a rule's "/path" starts from.
	Base string
	// Project is the folder that its relative paths start from: the one whose .claude holds it, or else Root.
	Project  string
	Settings Settings
}

// Options are the flags that choose which settings apply.
type Options struct {
	// Settings is a file name or JSON text.
	Settings string
	// Applied are JSON objects whose keys replace those of Settings, in order. A null takes a key away.
	Applied []string
	// Sources limits the files read to "user", "project" and "local". Nil is all.
	Sources []string
	// Trust trusts the project as it stands now, for this run alone.
	Trust bool
	// Bare keeps only deny and ask rules from files that were not asked for.
	Bare bool
	// Env holds the variables that flags stand for. They beat the shell's, and no child gets them.
	Env map[string]string
	// PluginDirs are plugins, or folders of them.
	PluginDirs []PluginDir
}

// Config is the settings as they stood at one moment. It never changes.
type Config struct {
	Dirs Dirs
	// Layers are the sources that exist, from the highest precedence down.
	Layers []Layer
	// Trusted says that the project's configuration may act. It is also true
	// when the project has none.
	Trusted bool
	// Skipped says in words what waits for trust.
	Skipped []string

	options Options
	active  []Active
	// pinned is the content that Options.Trust vouched for. A later change to the
	// project, which the agent itself could make, is not covered by the flag.
	pinned  []Active
	watched []string
	// unclaimed holds the text of each definition that was read to judge trust.
	unclaimed *sync.Map
	stamp     string
	// folders are Dirs.Folders, which takes a look at the disk.
	folders []string
	// projectPlugins are the folders among the project's skills that are plugins.
	projectPlugins []string

	// These are found when they are first asked for.
	plugins func() ([]*plugin.Plugin, []string)
	sources func() *Sources
}

// Lookup gives a variable's value and where it was set: a settings file, or
// "the environment". Both are empty if it is not set.
func (c *Config) Lookup(name string) (value, source string) {
	for _, layer := range c.Layers {
		if value, ok := layer.Settings.Env[name]; ok {
			return string(value), layer.Path
		}
	}
	if value, ok := c.options.Env[name]; ok {
		return value, "a flag"
	}
	if value, ok := os.LookupEnv(name); ok {
		return value, "the environment"
	}
	return "", ""
}

// Getenv is Lookup's value alone.
func (c *Config) Getenv(name string) string {
	value, _ := c.Lookup(name)
	return value
}

// SameButRules reports whether two versions of the settings differ in nothing but their permissions.
func (c *Config) SameButRules(other *Config) bool {
	return c == other || maps.Equal(c.options.Env, other.options.Env) && reflect.DeepEqual(c.withoutRules(), other.withoutRules())
}

func (c *Config) withoutRules() map[[2]string]string {
	values := map[[2]string]string{}
	for _, layer := range c.Layers {
		for key, value := range layer.Settings.raw {
			if key != "permissions" {
				values[[2]string{layer.Path, key}] = string(value)
			}
		}
	}
	return values
}

// Environ is the shell's environment with the settings' env applied.
func (c *Config) Environ() []string {
	set := map[string]Scalar{}
	for _, layer := range slices.Backward(c.Layers) {
		maps.Copy(set, layer.Settings.Env)
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := set[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(set)) {
		env = append(env, name+"="+string(set[name]))
	}
	return env
}

// Get decodes the highest layer's value of a top-level key, and names the
// layer. If no layer sets the key, source is empty and into is untouched.
func (c *Config) Get(key string, into any) (source string, err error) {
	for layer, value := range c.All(key) {
		if err := json.Unmarshal(value, into); err != nil {
			return layer.Path, fmt.Errorf("%s: %q: %s", layer.Path, key, explain(err))
		}
		return layer.Path, nil
	}
	return "", nil
}

// All yields every layer's value of a top-level key, highest precedence first.
func (c *Config) All(key string) iter.Seq2[Layer, json.RawMessage] {
	return func(yield func(Layer, json.RawMessage) bool) {
		for _, layer := range c.Layers {
			if value, ok := layer.Settings.raw[key]; ok && string(value) != "null" && !yield(layer, value) {
				return
			}
		}
	}
}

// Discovers reports whether the skills, agents and servers of a scope are to be looked for.
func (c *Config) Discovers(scope Scope) bool { return !c.options.Bare && c.options.wants(scope) }
