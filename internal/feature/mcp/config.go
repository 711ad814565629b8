// Package mcp is the client for Model Context Protocol servers. They start in
// the background, and their schemas stay out of the prompt until asked for.
package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/sys/textfile"
)

// Config is one server, as an entry of "mcpServers" has it.
type Config struct {
	Name string `json:"-"`
	// Source says where it was set.
	Source string `json:"-"`
	// Transport, if set, reaches the server, and the fields below are ignored.
	// It is connected again if the session ends.
	Transport sdk.Transport `json:"-"`

	// Type is "stdio", "http" or "sse". An entry of the type "sdk" needs a Transport.
	Type    string                   `json:"type,omitempty"`
	Command string                   `json:"command,omitempty"`
	Args    []string                 `json:"args,omitempty"`
	Env     map[string]config.Scalar `json:"env,omitempty"`
	URL     string                   `json:"url,omitempty"`
	Headers map[string]string        `json:"headers,omitempty"`
	OAuth   OAuth                    `json:"oauth,omitzero"`

	flaw error
}

// Target is the command line or the URL, without what may hold a secret.
func (c *Config) Target() string {
	if u, err := url.Parse(c.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host + u.Path
	}
	return strings.TrimSpace(c.URL + c.Command + " " + strings.Join(c.Args, " "))
}

// Check says why the entry could never connect.
func (c *Config) Check() error {
	switch {
	case c.Transport != nil:
		return nil
	case c.flaw != nil:
		return c.flaw
	case c.Type == "" && c.URL != "":
		return errors.New(`an entry with a url needs "type": "http"`)
	case c.Type == "" || c.Type == "stdio":
		if c.Command == "" {
			return errors.New("it has no command")
		}
	case c.Type == "http" || c.Type == "streamable-http" || c.Type == "sse":
		if !strings.HasPrefix(c.URL, "http://") && !strings.HasPrefix(c.URL, "https://") && !strings.HasPrefix(c.URL, "${") {
			return errors.New("its url must start with http:// or https://")
		}
	default:
		return fmt.Errorf("lathe does not support the type %q, only stdio, http and sse", c.Type)
	}
	return nil
}

// Parse reads {"mcpServers": {…}}. An entry that is wrong is kept, and fails when it is started.
func Parse(source string, data []byte) ([]Config, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("%s is not valid JSON: %w", source, err)
	}
	servers := gjson.GetBytes(data, "mcpServers")
	if !servers.IsObject() && len(gjson.ParseBytes(data).Map()) > 0 {
		return nil, fmt.Errorf(`%s must hold {"mcpServers": {"NAME": {…}}}`, source)
	}
	return entries(source, servers), nil
}

func entries(source string, servers gjson.Result) (configs []Config) {
	if !servers.IsObject() {
		return nil
	}
	for name, entry := range servers.ForEach {
		c := Config{Name: name.Str, Source: source}
		if bad, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal([]byte(entry.Raw), &c)); ok {
			c.flaw = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(bad.Field, "the entry"), bad.Value)
		}
		if !entry.Get("disabled").Bool() {
			configs = append(configs, c)
		}
	}
	return configs
}

// Find lists the servers in the user's and the project's files: local ones, then the project's, then the user's.
func Find(cfg *config.Config) (configs []Config, problems []string) {
	d := cfg.Dirs
	read := func(path string) []byte {
		data, _, err := textfile.Read(path, 256<<20) // Claude Code's file grows with use
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err.Error())
		}
		return textfile.Unmark(data)
	}
	own := func(scopes ...config.Scope) {
		for layer, value := range cfg.All("mcpServers") {
			if slices.Contains(scopes, layer.Scope) {
				configs = append(configs, entries(layer.Path, gjson.ParseBytes(value))...)
			}
		}
	}
	claudeFile := filepath.Join(d.Claude, ".claude.json")
	if d.Claude == filepath.Join(d.Home, ".claude") {
		claudeFile = d.Claude + ".json"
	}
	var claude gjson.Result
	if cfg.Discovers(config.ScopeUser) || cfg.Discovers(config.ScopeLocal) {
		claude = gjson.ParseBytes(read(claudeFile))
	}
	folders := slices.Compact(append([]string{d.Root}, d.Folders()...))
	var off, offInProject []string
	names := func(list gjson.Result) (names []string) {
		for _, name := range list.Array() {
			names = append(names, name.Str)
		}
		return names
	}

	own(config.ScopeManaged, config.ScopeFlag, config.ScopeSaved)
	for folder, project := range claude.Get("projects").ForEach {
		if slices.Contains(folders, folder.Str) && cfg.Discovers(config.ScopeLocal) {
			configs = append(configs, entries(claudeFile, project.Get("mcpServers"))...)
			off, offInProject = append(off, names(project.Get("disabledMcpServers"))...), append(offInProject, names(project.Get("disabledMcpjsonServers"))...)
		}
	}
	for _, value := range cfg.All("disabledMcpjsonServers") {
		offInProject = append(offInProject, names(gjson.ParseBytes(value))...)
	}
	for _, folder := range folders {
		path := filepath.Join(folder, ".mcp.json")
		if data := read(path); len(data) > 0 && cfg.Discovers(config.ScopeProject) && cfg.Covers(path, data) {
			found, err := Parse(path, data)
			if err != nil {
				problems = append(problems, err.Error())
			}
			configs = append(configs, slices.DeleteFunc(found, func(c Config) bool { return slices.Contains(offInProject, c.Name) })...)
		}
	}
	if own(config.ScopeUser); cfg.Discovers(config.ScopeUser) {
		configs = append(configs, entries(claudeFile, claude.Get("mcpServers"))...)
	}
	return slices.DeleteFunc(configs, func(c Config) bool { return slices.Contains(off, c.Name) }), problems
}

// expand fills in ${VAR} and ${VAR:-default}. A variable that is not set stays as it is written.
func expand(text string, lookup func(name string) (value string, set bool)) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return regexp.MustCompile(`\$\{\w+(:-[^}]*)?\}`).ReplaceAllStringFunc(text, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(reference[2:len(reference)-1], ":-")
		switch value, set := lookup(name); {
		case value == "" && hasFallback:
			return fallback
		case set:
			return value
		default:
			return reference
		}
	})
}

// clean makes a name fit for every model's API.
func clean(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}
