package command

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
)

// setting is one that /config can change. Its first value is the default.
type setting struct {
	key, label string
	values     []protocol.Option
	// apply, if set, makes the session follow it now. It may refuse a value.
	apply func(ctx context.Context, value string) error
	// list, if set, gives values that take time to find. Any other may be typed.
	list func(context.Context) []protocol.Option
}

const modeKey = "defaultMode"

func (c *commands) settings() []setting {
	choice := func(value, detail string) protocol.Option {
		return protocol.Option{Value: value, Label: value, Detail: detail}
	}
	var efforts []protocol.Option
	for _, level := range protocol.Efforts {
		efforts = append(efforts, choice(level, ""))
	}
	return []setting{
		{key: "theme", label: "Theme", values: []protocol.Option{
			choice("auto", "follows the terminal's background"), choice("dark", ""), choice("light", ""), choice("ansi", "the terminal's own 16 colours"),
		}},
		{key: "editorMode", label: "Editing keys", values: []protocol.Option{choice("normal", "as in readline"), choice("vim", "")}},
		{key: "preferredNotifChannel", label: "Notifications", values: []protocol.Option{
			choice("auto", "the bell, and the desktop's where the terminal has them"), choice("terminal_bell", "the bell alone"),
			choice("iterm2", "OSC 9"), choice("kitty", "OSC 99"), choice("ghostty", "OSC 777"), choice("notifications_disabled", ""),
		}},
		{key: "model", label: "Model", list: c.Models, apply: c.Session.SetModel},
		{key: "effortLevel", label: "Effort", values: efforts, apply: func(_ context.Context, level string) error { return c.Session.SetEffort(level) }},
		{key: modeKey, label: "Mode to start in", values: []protocol.Option{
			choice("default", "asks before changes"), choice("acceptEdits", ""), choice("plan", ""), choice("auto", "a sandbox in place of prompts"),
		}},
	}
}

// preferences adds the terminal's settings to a status.
func (c *commands) preferences(status *protocol.Status) {
	status.Theme, _ = c.valueOf("theme")
	status.EditorMode, _ = c.valueOf("editorMode")
	status.Notifications, _ = c.valueOf("preferredNotifChannel")
}

// valueOf gives a setting's value and the file that it comes from, or nothing if it is not set.
func (c *commands) valueOf(key string) (value, source string) {
	cfg := c.agent.Settings.Config()
	if key == modeKey {
		for _, layer := range cfg.Layers {
			if mode := layer.Settings.Permissions.DefaultMode; mode != "" {
				return mode, layer.Path
			}
		}
		return "", ""
	}
	source, err := cfg.Get(key, &value)
	if err != nil && c.hasDialogs() {
		c.agent.Session.WarnOnce(err.Error())
	}
	return value, source
}

func (c *commands) config(ctx context.Context, args string) (response agent.Response, err error) {
	key, value, _ := strings.Cut(strings.Replace(args, "=", " ", 1), " ")
	settings := c.settings()
	menu := protocol.Choice{Title: "Change which setting?"}
	var rows [][]string
	var keys []string
	for _, s := range settings {
		now, _ := c.valueOf(s.key)
		now = cmp.Or(now, "not set")
		menu.Options = append(menu.Options, protocol.Option{Value: s.key, Label: s.label, Detail: now})
		rows = append(rows, []string{wording.Code(s.key), now})
		keys = append(keys, s.key)
	}
	if key == "" && !c.hasDialogs() {
		return agent.Response{Markdown: wording.Table([]string{"Setting", "Now"}, rows) + "\n\nChange one with `/config NAME VALUE`."}, nil
	}
	if key == "" {
		if key, err = c.agent.Choose(ctx, menu); err != nil {
			return response, err
		}
	}
	i := slices.IndexFunc(keys, func(known string) bool { return strings.EqualFold(known, key) })
	if i < 0 {
		return response, fmt.Errorf("/config changes %s; %q is none of those, so set it in %s", strings.Join(keys, ", "), key, c.agent.Settings.Config().Dirs.UserSettings())
	}
	if value, err = c.valueFor(ctx, settings[i], strings.TrimSpace(value)); err != nil {
		return response, err
	}
	return c.save(ctx, settings[i], value)
}

// valueFor checks the value that was typed or, if none was, has the user pick one.
func (c *commands) valueFor(ctx context.Context, s setting, typed string) (string, error) {
	if typed == "" && s.list != nil {
		return c.agent.Choose(ctx, protocol.Choice{Title: s.label, Options: s.list(ctx), Other: true, OtherLabel: "Another, by its name"})
	}
	if typed == "" {
		return c.agent.Choose(ctx, protocol.Choice{Title: s.label, Options: s.values})
	}
	var allowed []string
	for _, option := range s.values {
		allowed = append(allowed, option.Value)
	}
	if s.list == nil && !slices.Contains(allowed, typed) {
		return "", fmt.Errorf("%s is one of %s, not %q", s.key, strings.Join(allowed, ", "), typed)
	}
	return typed, nil
}

func (c *commands) save(ctx context.Context, s setting, value string) (response agent.Response, err error) {
	if s.apply != nil {
		if err := s.apply(ctx, value); err != nil {
			return response, err
		}
	}
	path := c.agent.Settings.Config().Dirs.UserSettings()
	if s.key == modeKey {
		err = config.SaveMode(path, value)
	} else {
		err = config.Update(path, func(settings map[string]json.RawMessage) error {
			settings[s.key] = llm.JSON(value)
			return nil
		})
	}
	if err != nil {
		return response, err
	}
	c.agent.Settings.Reload()
	c.agent.Session.StatusChanged()
	response.Markdown = fmt.Sprintf("Saved %s as %s, for every project.", wording.Code(s.key), wording.Code(value))
	if now, source := c.valueOf(s.key); now != value && source != "" {
		response.Markdown += fmt.Sprintf(" Here %s overrules it with %s.", wording.Code(source), wording.Code(now))
	}
	return response, nil
}
