package headless

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
)

// Controls are the requests of a host that reach past the conversation, to what it is built from.
type Controls interface {
	// Reload reads the settings, plugins, skills and servers again, and counts the problems in them.
	Reload() (problems int)
	Settings() *config.Config
	ChangeOptions(func(*config.Options)) error
	SetEffort(effort string) error
	Rename(title string)
	StopJob(ctx context.Context, id string) error
	ReadFile(path string) (absolute string, data []byte, err error)
	// SeedRead counts a file as read by the model, unless it has changed since a time.
	SeedRead(ctx context.Context, path string, asOf time.Time)
	ReadResource(ctx context.Context, server, uri string) (json.RawMessage, error)
	ToggleServer(ctx context.Context, name string, on bool) error
	// ReplaceServers takes an object of servers in place of those of an earlier call, and says what came of it.
	ReplaceServers(ctx context.Context, servers string) (added, removed []string, failures map[string]string)
}

// EffortFor gives the level nearest to a budget of tokens for thinking, since current models take a level.
func EffortFor(tokens int) string { return protocol.Efforts[min(tokens/8000+1, 3)] }

// adjust answers the requests that need Controls.
func (s *server) adjust(ctx context.Context, id string, request gjson.Result) (response any, err error) {
	c := s.controls
	subtype := request.Get("subtype").Str
	unsupported := fmt.Errorf("lathe does not support the control request %q", subtype)
	if c == nil {
		return nil, unsupported
	}
	switch subtype {
	case "reload_plugins", "reload_skills", "reload_output_styles":
		return s.reloaded(c.Reload()), nil
	case "get_settings":
		return settings(c.Settings()), nil
	case "apply_flag_settings":
		return object{}, s.applySettings(id, request.Get("settings"))
	case "update_settings":
		return object{}, s.saveSettings(request.Get("source").Str, request.Get("settings"))
	case "set_max_thinking_tokens":
		return object{}, s.setThinking(request.Get("max_thinking_tokens"))
	case "rename_session":
		title := textfile.Head(strings.Join(strings.Fields(request.Get("title").Str), " "), 200)
		if title == "" {
			return nil, errors.New("the title is empty")
		}
		c.Rename(title)
		return object{}, nil
	case "stop_task":
		return object{}, c.StopJob(ctx, request.Get("task_id").Str)
	case "read_file":
		return s.readFile(request)
	case "seed_read_state":
		c.SeedRead(ctx, request.Get("path").Str, time.UnixMilli(request.Get("mtime").Int()))
		return object{}, nil
	case "mcp_read_resource":
		return c.ReadResource(ctx, request.Get("serverName").Str, request.Get("uri").Str)
	case "mcp_toggle":
		return object{}, c.ToggleServer(ctx, request.Get("serverName").Str, request.Get("enabled").Bool())
	case "mcp_set_servers":
		added, removed, failures := c.ReplaceServers(ctx, cmp.Or(request.Get("servers").Raw, "{}"))
		return object{"added": added, "removed": removed, "errors": failures}, nil
	default:
		return nil, unsupported
	}
}

// reloaded has the fields of the answer to each of the three requests to reload.
func (s *server) reloaded(problems int) object {
	all := s.introduction()
	status := s.session.Status()
	skills := slices.DeleteFunc(slices.Clone(all["commands"].([]object)), func(c object) bool { return !slices.Contains(status.Skills, c["name"].(string)) })
	return object{
		"commands": all["commands"], "agents": all["agents"], "available_output_styles": all["available_output_styles"],
		"skills": skills, "plugins": plugins(status), "mcpServers": servers(status), "error_count": problems,
	}
}

func settings(cfg *config.Config) object {
	sources := []object{}
	for _, layer := range slices.Backward(cfg.Layers) {
		sources = append(sources, object{"source": layer.Path, "settings": layer.Settings.Values()})
	}
	return object{"effective": cfg.Effective(), "sources": sources}
}

// applySettings adds to those of --settings. A new model is taken up before the next turn.
func (s *server) applySettings(id string, settings gjson.Result) error {
	if !settings.IsObject() {
		return errors.New("the settings must be an object")
	}
	if err := s.controls.ChangeOptions(func(o *config.Options) { o.Applied = append(slices.Clip(o.Applied), settings.Raw) }); err != nil {
		return err
	}
	if effort := settings.Get("effortLevel"); effort.Exists() {
		if err := s.controls.SetEffort(effort.Str); err != nil {
			return err
		}
	}
	if mode := settings.Get("permissions.defaultMode").Str; mode != "" {
		if err := s.setMode(mode); err != nil {
			return err
		}
	}
	if model := settings.Get("model"); model.Exists() {
		return cmp.Or(s.session.Submit(protocol.SetModel{ID: id, Name: model.Str}), errLater)
	}
	return nil
}

// saveSettings writes to lathe's own file for a source, since it never writes to Claude Code's.
func (s *server) saveSettings(source string, settings gjson.Result) error {
	dirs := s.controls.Settings().Dirs
	path := map[string]string{"localSettings": dirs.SavedSettings(), "userSettings": dirs.UserSettings()}[source]
	if path == "" || !settings.IsObject() {
		return errors.New("lathe saves an object of settings to localSettings or userSettings")
	}
	if err := config.CheckSettings(settings.Raw); err != nil {
		return err
	}
	defer s.controls.Reload()
	return config.Update(path, func(saved map[string]json.RawMessage) error {
		return config.Patch(saved, settings)
	})
}

func (s *server) setThinking(budget gjson.Result) error {
	effort, variable := "", ""
	if tokens := int(budget.Int()); budget.Type == gjson.Number && tokens >= 0 {
		variable = strconv.Itoa(tokens)
		if tokens > 0 {
			effort = EffortFor(tokens)
		}
	}
	return cmp.Or(s.controls.SetEffort(effort), s.controls.ChangeOptions(func(o *config.Options) {
		env := map[string]string{}
		maps.Copy(env, o.Env)
		env["MAX_THINKING_TOKENS"], o.Env = variable, env
	}))
}

func (s *server) readFile(request gjson.Result) (object, error) {
	path, data, err := s.controls.ReadFile(request.Get("path").Str)
	if err != nil {
		return nil, err
	}
	most := int(cmp.Or(max(request.Get("max_bytes").Int(), 0), 1<<20))
	file := object{"absPath": path, "truncated": len(data) > most, "contents": textfile.Head(string(data), most)}
	if request.Get("encoding").Str == "base64" {
		file["encoding"] = "base64"
		file["contents"] = base64.StdEncoding.EncodeToString(data[:min(len(data), most)])
	}
	return file, nil
}
