// Package mcp is the client for Model Context Protocol servers. They start in
// the background, and their schemas stay out of the prompt until asked for.
package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/extend/skill"
)

// Config is one server, as an entry of "mcpServers" has it.
type Config struct {
	Name string `json:"-"`
	// Source says where it was set.
	Source string `json:"-"`
	// Transport, if set, reaches the server, and the fields below are ignored.
	// It is connected again if the session ends.
	Transport sdk.Transport `json:"-"`

	// Off keeps it from being started.
	Off bool `json:"-"`

	// Type is "stdio", "http" or "sse". An entry of the type "sdk" needs a Transport.
	Type    string                   `json:"type,omitempty"`
	Command string                   `json:"command,omitempty"`
	Args    []string                 `json:"args,omitempty"`
	Env     map[string]config.Scalar `json:"env,omitempty"`
	Dir     string                   `json:"cwd,omitempty"`
	URL     string                   `json:"url,omitempty"`
	Headers map[string]string        `json:"headers,omitempty"`
	OAuth   OAuth                    `json:"oauth,omitzero"`
	// HeadersHelper is a shell line that prints more headers.
	HeadersHelper string `json:"headersHelper,omitempty"`
	// Timeout is how long a call may take, in milliseconds.
	Timeout config.Scalar `json:"timeout,omitempty"`

	flaw error
	// plugin is the one that it belongs to, or nil, and project the folder that it was set for.
	plugin  *plugin.Plugin
	project string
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
	servers, err := config.ServersIn(source, data)
	return entries(source, servers), err
}

// OfAgent gives the servers that an agent's definition describes.
func OfAgent(role *skill.Agent) (configs []Config) {
	for _, item := range gjson.ParseBytes(role.Servers).Array() {
		configs = append(configs, entries(role.Path, item)...)
	}
	return configs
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

// Find lists the servers of every source, from the highest precedence down.
func Find(cfg *config.Config) (configs []Config, problems []string) {
	sources := cfg.Sources()
	for _, source := range sources.List {
		for _, c := range In(source) {
			off := slices.Contains(sources.DisabledServers, c.Name) || source.Scope == config.ScopeProject && slices.Contains(sources.DisabledInProject, c.Name)
			if !off {
				configs = append(configs, c)
			}
		}
	}
	return configs, slices.Clip(sources.Problems)
}

// In gives the servers of one source.
func In(source config.Source) (configs []Config) {
	for _, declared := range source.Servers {
		for _, c := range entries(declared.Path, gjson.ParseBytes(declared.JSON)) {
			c.plugin, c.project = source.Plugin, source.Project
			if c.plugin != nil {
				c.Name = "plugin:" + c.plugin.Qualify(c.Name)
			}
			configs = append(configs, c)
		}
	}
	return configs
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
