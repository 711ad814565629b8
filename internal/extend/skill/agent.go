package skill

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/extend/hook"
	"lathe/internal/guard/rule"
	"lathe/internal/sys/frontmatter"
	"lathe/internal/sys/textfile"
)

// GeneralPurpose is the type of sub-agent that runs when none is named.
const GeneralPurpose = "general-purpose"

// Agent defines a type of sub-agent. Its JSON form is that of --agents.
type Agent struct {
	Origin      `json:"-"`
	Name        string `json:"-"`
	Description string `json:"description"`
	// Prompt replaces lathe's own system prompt. It may be only the start of that; see Instructions.
	Prompt string `json:"prompt"`
	// Tools, if not nil, are the only ones that it has. Barred ones it never has.
	Tools  []string `json:"tools"`
	Barred []string `json:"disallowedTools"`
	// Model is empty or "inherit" for that of the conversation.
	Model    string `json:"model"`
	Effort   string `json:"effort"`
	MaxTurns int    `json:"maxTurns"`
	// Skills are loaded into its prompt.
	Skills     []string `json:"skills"`
	Background bool     `json:"background"`
	// Isolation is "worktree" if it always works in a copy.
	Isolation string `json:"isolation"`
	// Mode is "plan" if it may only read. The conversation's mode decides everything else.
	Mode  string      `json:"permissionMode"`
	Hooks []hook.Hook `json:"-"`
	// Servers holds MCP servers of its own: an object of entries, or a list of such objects and of the conversation's servers' names.
	Servers json.RawMessage `json:"mcpServers"`
	// Problems are the parts of its definition that have no effect.
	Problems []string `json:"-"`
}

// ReadOnly reports whether the agent may only read.
func (a *Agent) ReadOnly() bool { return a.Mode == "plan" }

// ParseAgents reads definitions given as {"NAME": {"description": …, "prompt": …}}. Source names them in errors and lists.
func ParseAgents(source string, data []byte) (agents []*Agent, err error) {
	var byName map[string]struct {
		Agent
		Hooks json.RawMessage
	}
	if err := json.Unmarshal(data, &byName); err != nil {
		return nil, fmt.Errorf(`%s must be JSON such as {"reviewer": {"description": "…", "prompt": "…", "tools": ["Read"]}}: %w`, source, err)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		given := byName[name]
		a := &given.Agent
		a.Name, a.Path, a.Description = name, source, oneLine(a.Description)
		if a.Description == "" {
			return nil, fmt.Errorf("%s: the agent %q has no description", source, name)
		}
		if given.Hooks != nil {
			a.Hooks, a.Problems = hook.Parse(source, given.Hooks)
		}
		raw := gjson.GetBytes(data, gjson.Escape(name))
		a.noteUnsupported(func(field string) bool { return raw.Get(field).Type != gjson.Null })
		agents = append(agents, a)
	}
	return agents, nil
}

var errNoAgent = errors.New("an agent needs a name and a description in its front matter")

// parseAgent reads a definition. Place is its file's path among the agents, with colons.
func parseAgent(origin Origin, place, text string, trusted bool) (*Agent, error) {
	fields, body := frontmatter.Parse(text)
	for key, value := range fields {
		fields[key] = textfile.Printable(value)
	}
	if fields == nil && (origin.Plugin != nil || isDocument(place)) {
		return nil, nil
	}
	a := &Agent{
		Origin: origin, Name: fields.String("name"), Description: oneLine(fields.String("description")), Prompt: strings.TrimSpace(body),
		Tools: rule.Split(fields.List("tools")...), Barred: rule.Split(fields.List("disallowedTools")...),
		Model: fields.String("model"), Effort: fields.String("effort"), Skills: fields.List("skills"),
		Background: flag(fields, "background", false), Isolation: fields.String("isolation"), Mode: fields.String("permissionMode"),
	}
	if p := origin.Plugin; p != nil {
		folders := place[:strings.LastIndexByte(place, ':')+1]
		a.Name = p.Qualify(folders + cmp.Or(a.Name, place[len(folders):]))
		a.Description = cmp.Or(a.Description, "An agent of the plugin "+p.Name+".")
	}
	if a.Name == "" || a.Description == "" {
		return nil, fmt.Errorf("%s: %w", origin.Path, errNoAgent)
	}
	if strings.TrimSpace(fields["tools"]) == "[]" {
		a.Tools = []string{}
	}
	a.MaxTurns, _ = strconv.Atoi(fields.String("maxTurns"))
	if origin.Plugin != nil {
		a.noteUnhonoured(fields)
	} else if trusted {
		a.Hooks, a.Problems = origin.hooksIn(fields)
		a.readServers(fields)
	}
	a.noteUnsupported(func(field string) bool { return fields[field] != "" })
	return a, nil
}

// isDocument reports whether a file with no front matter is only kept among the agents: in a subfolder, or named as README is.
func isDocument(place string) bool {
	name, _, _ := strings.Cut(place, ".")
	return strings.Contains(place, ":") || name == strings.ToUpper(name)
}

// Instructions is its prompt as the model gets it. That of a plugin's agent is read only now.
func (a *Agent) Instructions(cfg *config.Config) (string, error) {
	prompt := a.Prompt
	if a.Plugin != nil {
		text, err := a.read(cfg)
		if err != nil {
			return "", err
		}
		_, prompt = frontmatter.Parse(text)
	}
	variables := a.Plugin.Variables()
	variables["CLAUDE_PROJECT_DIR"] = cfg.Dirs.Root
	return plugin.Fill(textfile.Printable(strings.TrimSpace(prompt)), variables), nil
}

func (a *Agent) readServers(fields frontmatter.Fields) {
	if fields["mcpServers"] == "" {
		return
	}
	var err error
	if a.Servers, err = asJSON(fields, "mcpServers"); err != nil {
		a.Problems = append(a.Problems, fmt.Sprintf("%s: its mcpServers cannot be read: %v", a.Path, err))
	}
}

// ServerNames lists the servers that the definition names or describes.
func (a *Agent) ServerNames() (names []string) {
	for _, item := range gjson.ParseBytes(a.Servers).Array() {
		if item.Type == gjson.String {
			names = append(names, item.Str)
		}
		names = append(names, slices.Sorted(maps.Keys(item.Map()))...)
	}
	return names
}

// noteUnhonoured names what Claude Code too keeps from a plugin's agents.
func (a *Agent) noteUnhonoured(fields frontmatter.Fields) {
	for _, field := range []string{"hooks", "mcpServers"} {
		if fields[field] != "" {
			a.Problems = append(a.Problems, fmt.Sprintf("%s: %s has no effect in a plugin's agent", a.Path, field))
		}
	}
}

func (a *Agent) noteUnsupported(has func(field string) bool) {
	for _, field := range [][2]string{
		{"memory", "only the main agent has one"}, {"initialPrompt", "send it as the first message"},
	} {
		if has(field[0]) {
			a.Problems = append(a.Problems, fmt.Sprintf("%s: %s has no effect; %s", a.Path, field[0], field[1]))
		}
	}
	if !slices.Contains([]string{"", "default", "plan"}, a.Mode) {
		a.Problems = append(a.Problems, fmt.Sprintf("%s: permissionMode %s has no effect; an agent runs in the conversation's mode", a.Path, a.Mode))
	}
}
