// Package hook runs the user's own programs at fixed points of a conversation,
// with Claude Code's settings, input and output.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/sys/textfile"
)

// The events that lathe fires.
const (
	PreToolUse          = "PreToolUse"
	PermissionRequest   = "PermissionRequest"
	PostToolUse         = "PostToolUse"
	PostToolUseFailure  = "PostToolUseFailure"
	UserPromptSubmit    = "UserPromptSubmit"
	Stop                = "Stop"
	SubagentStart       = "SubagentStart"
	SubagentStop        = "SubagentStop"
	SessionStart        = "SessionStart"
	SessionEnd          = "SessionEnd"
	PreCompact          = "PreCompact"
	Notification        = "Notification"
	UserPromptExpansion = "UserPromptExpansion"
	PostCompact         = "PostCompact"
	StopFailure         = "StopFailure"
)

// A model can decide the hooks of the first events, and not those of the second.
var (
	decisions = [...]string{PreToolUse, PermissionRequest, PostToolUse, PostToolUseFailure, UserPromptSubmit, UserPromptExpansion, Stop, SubagentStop}
	occasions = [...]string{SubagentStart, SessionStart, SessionEnd, PreCompact, PostCompact, StopFailure, Notification}
)

// Hook is one handler for one event. It has a Command, a URL, a Prompt, a Tool or a Func.
type Hook struct {
	Event   string `json:"-"`
	Matcher string `json:"-"`
	// Source says where it was set.
	Source string `json:"-"`
	// Plugin is the one that it belongs to, or nil. Project, if set, is the folder whose settings hold it.
	Plugin  *plugin.Plugin `json:"-"`
	Project string         `json:"-"`
	// Timeout is the event's default if it is zero.
	Timeout time.Duration `json:"-"`

	// Type is "command", "http", "prompt", "agent" or "mcp_tool". It is empty for a Func.
	Type string `json:"type"`

	// Command is a shell line, or a program if there are Args.
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Shell is "powershell" if the line is written for that.
	Shell string `json:"shell"`

	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// AllowedEnvVars are the only variables that Headers may name.
	AllowedEnvVars []string `json:"allowedEnvVars"`

	// Prompt is a question for a Model. Without ContinueOnBlock, a no about a call ends the turn.
	Prompt          string `json:"prompt"`
	Model           string `json:"model"`
	ContinueOnBlock bool   `json:"continueOnBlock"`

	// Tool is one of an MCP Server's, and Input its arguments.
	Server string         `json:"server"`
	Tool   string         `json:"tool"`
	Input  map[string]any `json:"input"`

	// Func takes what a command gets on stdin, and gives what it would print.
	// If it fails or times out, a PreToolUse call is blocked.
	Func func(ctx context.Context, input json.RawMessage) (output json.RawMessage, err error) `json:"-"`

	// If is a permission rule that the call must match.
	If string `json:"if"`
	// Async hooks are not waited for, and decide nothing.
	Async bool `json:"async"`
	// AsyncRewake is Async, but exit code 2 takes RewakeMessage and the hook's output to the model.
	AsyncRewake   bool   `json:"asyncRewake"`
	RewakeMessage string `json:"rewakeMessage"`
	// OnFailure is "block" if a crash or a timeout is to block the event.
	OnFailure string `json:"onFailure"`
}

// String names the handler, in one line.
func (h *Hook) String() string {
	if h.Func != nil {
		return "a callback"
	}
	name := strings.Join(strings.Fields(h.target()), " ")
	if head := textfile.Head(name, 120); head != name {
		return head + "…"
	}
	return name
}

// target is what the hook runs, asks or calls.
func (h *Hook) target() string {
	switch h.Type {
	case "http":
		return h.URL
	case "prompt", "agent":
		return h.Prompt
	case "mcp_tool":
		return h.Server + " " + h.Tool
	default:
		return h.Command + " " + strings.Join(h.Args, " ")
	}
}

// In gives the hooks of a source. Each problem names one that will not run.
func In(source config.Source) (hooks []Hook, problems []string) {
	for _, declared := range source.Hooks {
		found, bad := Parse(declared.Path, declared.JSON)
		problems = append(problems, bad...)
		for _, h := range found {
			h.Plugin, h.Project = source.Plugin, source.Project
			if h.Args == nil && strings.Contains(h.Command, "${"+plugin.OptionPrefix) {
				problems = append(problems, fmt.Sprintf(`%s: a %s hook will not run: a shell would run what is in an option; give it "args", or read $CLAUDE_PLUGIN_OPTION_NAME`, h.Source, h.Event))
			} else {
				hooks = append(hooks, h)
			}
		}
	}
	return hooks, problems
}

// Parse reads the value of a "hooks" key. Each problem names a hook that will not run.
func Parse(source string, value json.RawMessage) (hooks []Hook, problems []string) {
	var byEvent map[string]json.RawMessage
	if json.Unmarshal(value, &byEvent) != nil {
		return nil, []string{source + `: "hooks" must be an object with a list for each event, so none of its hooks run`}
	}
	for _, event := range slices.Sorted(maps.Keys(byEvent)) {
		var groups []struct {
			Matcher string
			Hooks   []json.RawMessage
		}
		skip := func(why error) {
			problems = append(problems, fmt.Sprintf("%s: a %s hook will not run: %v", source, event, why))
		}
		if json.Unmarshal(byEvent[event], &groups) != nil {
			skip(errShape)
			continue
		}
		for _, group := range groups {
			if group.Hooks == nil {
				skip(errShape)
			}
			for _, entry := range group.Hooks {
				h := Hook{Event: event, Matcher: group.Matcher, Source: source}
				if err := h.decode(entry); err != nil {
					skip(err)
				} else {
					hooks = append(hooks, h)
				}
			}
		}
	}
	return hooks, slices.Compact(problems)
}

var errShape = errors.New(`write it as [{"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}]`)

func (h *Hook) decode(entry json.RawMessage) error {
	var more struct{ Timeout float64 }
	if json.Unmarshal(entry, h) != nil || json.Unmarshal(entry, &more) != nil {
		return errors.New("one of its fields has the wrong type")
	}
	h.Timeout = time.Duration(min(more.Timeout, 1e6) * float64(time.Second))
	h.Type = cmp.Or(h.Type, "command")
	h.AsyncRewake = h.AsyncRewake && !h.asksModel()
	h.Async = h.Async && !h.asksModel() || h.AsyncRewake
	needs := map[string]string{"command": "command", "http": "url", "prompt": "prompt", "agent": "prompt", "mcp_tool": "server and tool"}[h.Type]
	if needs == "" {
		return fmt.Errorf("lathe does not support the type %q, only command, http, prompt, agent and mcp_tool", h.Type)
	}
	if strings.TrimSpace(h.target()) == "" || h.Type == "mcp_tool" && (h.Server == "" || h.Tool == "") {
		return errors.New("it has no " + needs)
	}
	return h.check()
}

func (h *Hook) check() error {
	switch {
	case slices.Contains(decisions[:], h.Event):
	case !slices.Contains(occasions[:], h.Event):
		return errors.New("lathe does not support that event")
	case h.asksModel():
		return fmt.Errorf("that event has nothing for a hook of the type %s to decide", h.Type)
	}
	if _, err := matches(h.Matcher, nil); err != nil {
		return fmt.Errorf("its matcher: %w", err)
	}
	return nil
}

// matches applies a matcher: everything, a list of exact names, or a regular expression.
func matches(matcher string, subjects []string) (bool, error) {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_- ,|"
	matcher = strings.TrimSpace(matcher)
	if matcher == "" || matcher == "*" {
		return true, nil
	}
	if strings.Trim(matcher, plain) == "" {
		names := strings.FieldsFunc(matcher, func(r rune) bool { return strings.ContainsRune(" ,|", r) })
		return slices.ContainsFunc(subjects, func(subject string) bool { return slices.Contains(names, subject) }), nil
	}
	pattern, err := regexp.Compile(matcher)
	return err == nil && slices.ContainsFunc(subjects, pattern.MatchString), err
}
