// Package skill reads the Markdown files that users write to teach lathe:
// commands, skills and sub-agent definitions, in Claude Code's formats.
package skill

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/extend/hook"
	"lathe/internal/guard/rule"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/frontmatter"
	"lathe/internal/sys/textfile"
)

// BuiltIn is the Path of what ships with lathe.
const BuiltIn = "built in"

// Origin says where a definition came from.
type Origin struct {
	// Path is its file, BuiltIn, or the flag that gave it.
	Path string
	// InProject says that it arrived with the project, and so needs trust to do more than speak.
	InProject bool
	// Plugin is the one that it belongs to, or nil.
	Plugin *plugin.Plugin
}

// unqualified gives a name without that of the plugin.
func (o Origin) unqualified(name string) string {
	return strings.TrimPrefix(name, o.Plugin.Qualify(""))
}

// skillFile makes a folder a skill.
const skillFile = "SKILL.md"

// Skill is a skill or a command. It holds what a listing needs; Load reads the rest.
type Skill struct {
	Origin
	// Name is that of its folder or file. Aliases are the one in its front matter, and for a plugin's the same without the plugin.
	Name              string
	Aliases           []string
	Description, Hint string
	// ForUser and ForModel say who may call it.
	ForUser, ForModel bool

	text string // of a built-in one
}

// Named reports whether the skill answers to a name.
func (s *Skill) Named(name string) bool { return name == s.Name || slices.Contains(s.Aliases, name) }

// Dir is the folder that holds the skill's own files, or "".
func (s *Skill) Dir() string {
	if s.Path == BuiltIn {
		return ""
	}
	return filepath.Dir(s.Path)
}

func (s *Skill) describe(text string) {
	fields, body := frontmatter.Parse(text)
	if name := fields.String("name"); name != s.Name && name != "" && s.HasFolder() && !strings.ContainsAny(name, " \t\n/") {
		s.Aliases = []string{name}
	}
	if s.Plugin != nil {
		s.qualify()
	}
	opening, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	about := cmp.Or(fields.String("description"), strings.TrimLeft(opening, "# ")) + " " + fields.String("when_to_use")
	if paths := fields.List("paths"); len(paths) > 0 {
		about += " (for " + strings.Join(paths, ", ") + ")"
	}
	s.Description = oneLine(about)
	s.Hint = oneLine(fields.String("argument-hint"))
	s.ForUser = flag(fields, "user-invocable", true)
	s.ForModel = !flag(fields, "disable-model-invocation", false)
}

// qualify puts the plugin's name before the skill's. The names without it still work, unless another skill has them.
func (s *Skill) qualify() {
	for _, alias := range s.Aliases {
		s.Aliases = append(s.Aliases, s.Plugin.Qualify(alias))
	}
	s.Name, s.Aliases = s.Plugin.Qualify(s.Name), append(s.Aliases, s.Name)
}

// HasFolder tells a skill, which may have other files, from a command.
func (s *Skill) HasFolder() bool { return filepath.Base(s.Path) == skillFile }

func oneLine(text string) string {
	return strings.Join(strings.Fields(textfile.Printable(textfile.Head(text, 1536))), " ")
}

func flag(fields frontmatter.Fields, key string, absent bool) bool {
	switch strings.ToLower(fields.String(key)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	default:
		return absent
	}
}

// Loaded is a skill as it stands when it is called.
type Loaded struct {
	*Skill
	Body string
	// Trusted says that its inline commands may run. Without it, Allowed and Hooks are empty.
	Trusted bool
	// Withheld says that it asks for something that only trust gives.
	Withheld bool
	// Allowed are rules that it grants for the turn, and Barred tools that it takes away.
	Allowed, Barred []string
	Hooks           []hook.Hook
	Model, Effort   string
	// Agent, if set, is the type of sub-agent that runs it.
	Agent    string
	Problems []string

	argumentNames []string
	// declaresArguments says that its front matter names or describes some.
	declaresArguments bool
}

// Load reads the skill's file as it is now.
func (s *Skill) Load(cfg *config.Config) (*Loaded, error) {
	text := s.text
	if s.Path != BuiltIn {
		var err error
		if text, err = s.read(cfg); err != nil {
			return nil, err
		}
	}
	trusted := s.trusts(cfg, text) && (s.Plugin == nil || cfg.CoversPlugin(s.Plugin))
	fields, body := frontmatter.Parse(textfile.Printable(text))
	l := &Loaded{
		Skill: s, Body: strings.TrimSpace(body), Trusted: trusted, Barred: rule.Split(fields.List("disallowed-tools")...),
		Model: fields.String("model"), Effort: fields.String("effort"), argumentNames: argumentNames(fields),
	}
	l.declaresArguments = len(l.argumentNames) > 0 || fields.String("argument-hint") != ""
	if fields.String("context") == "fork" {
		l.Agent = cmp.Or(fields.String("agent"), GeneralPurpose)
	}
	if trusted {
		l.Allowed = rule.Split(fields.List("allowed-tools")...)
		l.Hooks, l.Problems = s.hooksIn(fields)
	} else {
		l.Withheld = fields["allowed-tools"] != "" || fields["hooks"] != "" || len(inlineCommands(body)) > 0
	}
	return l, nil
}

func (o Origin) read(cfg *config.Config) (string, error) {
	text, err := cfg.Definition(o.Path)
	if err == nil && strings.Contains(text, "\x00") {
		err = fmt.Errorf("%s: %w", o.Path, textfile.ErrBinary)
	}
	return text, err
}

// trusts reports whether exactly this text may act.
func (o Origin) trusts(cfg *config.Config, text string) bool {
	return !o.InProject || cfg.Covers(o.Path, []byte(text))
}

func (o Origin) hooksIn(fields frontmatter.Fields) ([]hook.Hook, []string) {
	if fields["hooks"] == "" {
		return nil, nil
	}
	value, err := asJSON(fields, "hooks")
	if err != nil {
		return nil, []string{fmt.Sprintf("%s: its hooks will not run: %v", o.Path, err)}
	}
	hooks, problems := hook.Parse(o.Path, value)
	for i := range hooks {
		hooks[i].Plugin = o.Plugin
	}
	return hooks, problems
}

func asJSON(fields frontmatter.Fields, key string) ([]byte, error) {
	var value any
	if err := fields.Decode(key, &value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}
