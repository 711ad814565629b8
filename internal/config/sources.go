package config

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/tidwall/gjson"

	"lathe/internal/config/plugin"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// Source is one place that extensions come from: a settings file, a folder such as .claude, or a plugin.
type Source struct {
	Scope Scope
	// Plugin is nil for any other kind of source.
	Plugin *plugin.Plugin
	// Project is the folder that its hooks run in, and know as CLAUDE_PROJECT_DIR.
	Project string
	// These hold folders, which need not exist, and single files.
	Skills, Commands, Agents, Styles []string
	// These hold JSON objects, by event and by server.
	Hooks, Servers []plugin.Declaration
}

// Sources is the one list of where extensions come from, from the highest precedence down.
// It leaves out what the flags rule out, and the hooks and servers that wait for trust.
type Sources struct {
	List []Source
	// DisabledServers are off wherever they are set, and DisabledInProject only in a .mcp.json.
	DisabledServers, DisabledInProject []string
	// Problems name the files of servers that could not be read.
	Problems []string
}

// Sources finds them the first time that it is called.
func (c *Config) Sources() *Sources { return c.sources() }

func (c *Config) findSources() *Sources {
	d, s := c.Dirs, &Sources{}
	for _, layer := range c.Layers {
		source := Source{Scope: layer.Scope, Project: layer.Project, Hooks: layer.declaration("hooks")}
		if layer.Scope.holdsServers() {
			source.Servers = layer.declaration("mcpServers")
		}
		s.List = append(s.List, source)
	}
	for _, value := range c.All("disabledMcpjsonServers") {
		s.DisabledInProject = append(s.DisabledInProject, names(gjson.ParseBytes(value))...)
	}
	s.addFolder(ScopeManaged, filepath.Join(d.Managed, ".claude"))
	if c.Discovers(ScopeUser) {
		s.addFolder(ScopeUser, d.Config)
		s.addFolder(ScopeClaude, d.Claude)
		s.List = append(s.List, Source{Scope: ScopeClaude, Skills: []string{filepath.Join(d.Home, ".agents", "skills")}})
	}
	if c.Discovers(ScopeProject) {
		for _, folder := range c.folders {
			s.addFolder(ScopeProject, filepath.Join(folder, ".claude"))
			s.List = append(s.List, Source{Scope: ScopeProject, Skills: []string{filepath.Join(folder, ".agents", "skills")}})
		}
		s.addProjectServers(c)
	}
	s.addClaudeServers(c)
	plugins, _ := c.Plugins()
	for _, p := range plugins {
		s.List = append(s.List, SourceOf(p, d.Root))
	}
	slices.SortStableFunc(s.List, func(a, b Source) int { return a.Scope.rank() - b.Scope.rank() })
	return s
}

// SourceOf is a plugin as a source, for the project in a folder.
func SourceOf(p *plugin.Plugin, project string) Source {
	return Source{
		Scope: ScopePlugin, Plugin: p, Project: project,
		Skills: p.Skills, Commands: p.Commands, Agents: p.Agents, Styles: p.Styles, Hooks: p.Hooks, Servers: p.Servers,
	}
}

// holdsServers reports whether "mcpServers" counts in a scope's settings. Claude Code keeps its servers in other files.
func (s Scope) holdsServers() bool { return !s.InProject() && s != ScopeClaude }

// In gives the sources of some scopes, in the order of those.
func (s *Sources) In(scopes ...Scope) (found []Source) {
	for _, scope := range scopes {
		for _, source := range s.List {
			if source.Scope == scope {
				found = append(found, source)
			}
		}
	}
	return found
}

func (l Layer) declaration(key string) []plugin.Declaration {
	if value := l.Settings.raw[key]; value != nil && string(value) != "null" {
		return []plugin.Declaration{{Path: l.Path, JSON: value}}
	}
	return nil
}

func (s *Sources) addFolder(scope Scope, dir string) {
	in := func(name string) []string { return []string{filepath.Join(dir, name)} }
	s.List = append(s.List, Source{Scope: scope, Skills: in("skills"), Commands: in("commands"), Agents: in("agents"), Styles: in("output-styles")})
}

func (s *Sources) addServers(scope Scope, project, path string, servers gjson.Result) {
	if servers.IsObject() {
		s.List = append(s.List, Source{Scope: scope, Project: project, Servers: []plugin.Declaration{{Path: path, JSON: json.RawMessage(servers.Raw)}}})
	}
}

func (s *Sources) addProjectServers(c *Config) {
	for _, folder := range c.rootAndFolders() {
		path := filepath.Join(folder, ".mcp.json")
		if data := s.read(path); len(data) > 0 && c.Covers(path, data) {
			servers, err := ServersIn(path, data)
			if err != nil {
				s.Problems = append(s.Problems, err.Error())
			}
			s.addServers(ScopeProject, folder, path, servers)
		}
	}
}

// ServersIn takes the object of servers out of {"mcpServers": {…}}.
func ServersIn(path string, data []byte) (gjson.Result, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return gjson.Result{}, errors.New(path + " is " + explain(err))
	}
	servers := gjson.GetBytes(data, "mcpServers")
	if !servers.IsObject() && len(gjson.ParseBytes(data).Map()) > 0 {
		return gjson.Result{}, errors.New(path + ` must hold {"mcpServers": {"NAME": {…}}}`)
	}
	return servers, nil
}

// addClaudeServers reads the file in which Claude Code keeps the user's servers, for each project and for all.
func (s *Sources) addClaudeServers(c *Config) {
	if !c.Discovers(ScopeUser) && !c.Discovers(ScopeLocal) {
		return
	}
	d := c.Dirs
	path := filepath.Join(d.Claude, ".claude.json")
	if d.Claude == filepath.Join(d.Home, ".claude") {
		path = d.Claude + ".json"
	}
	file := gjson.ParseBytes(s.read(path))
	folders := c.rootAndFolders()
	for folder, project := range file.Get("projects").ForEach {
		if slices.Contains(folders, folder.Str) && c.Discovers(ScopeLocal) {
			s.addServers(ScopeLocal, folder.Str, path, project.Get("mcpServers"))
			s.DisabledServers = append(s.DisabledServers, names(project.Get("disabledMcpServers"))...)
			s.DisabledInProject = append(s.DisabledInProject, names(project.Get("disabledMcpjsonServers"))...)
		}
	}
	if c.Discovers(ScopeUser) {
		s.addServers(ScopeClaude, d.Root, path, file.Get("mcpServers"))
	}
}

func (s *Sources) read(path string) []byte {
	data, _, err := textfile.Read(path, 256<<20) // Claude Code's file grows with use
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Problems = append(s.Problems, err.Error())
	}
	return textfile.Unmark(data)
}

func names(list gjson.Result) (names []string) {
	for _, name := range list.Array() {
		names = append(names, name.Str)
	}
	return names
}
