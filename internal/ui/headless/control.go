package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"lathe/internal/protocol"
)

// errLater says that an event will answer a request.
var errLater = errors.New("the answer comes later")

// control answers a request of the host's.
func (s *server) control(ctx context.Context, id string, request gjson.Result) (response any, err error) {
	switch request.Get("subtype").Str {
	case "initialize":
		return s.introduction(), nil
	case "interrupt":
		return object{"still_queued": []string{}}, s.session.Submit(protocol.Interrupt{})
	case "set_permission_mode":
		return object{"mode": request.Get("mode").Str}, s.setMode(request.Get("mode").Str)
	case "set_model":
		name := request.Get("model").Str
		if name == "default" {
			name = ""
		}
		return nil, cmp.Or(s.session.Submit(protocol.SetModel{ID: id, Name: name}), errLater)
	case "rewind_files":
		return s.rewindFiles(ctx, request.Get("user_message_id").Str, request.Get("dry_run").Bool())
	case "mcp_reconnect":
		return nil, cmp.Or(s.session.Submit(protocol.Reconnect{ID: id, Server: request.Get("serverName").Str}), errLater)
	case "mcp_status":
		return object{"mcpServers": servers(s.session.Status())}, nil
	case "get_context_usage":
		return contextUsage(s.session.Status()), nil
	case "get_usage":
		return s.totals.report(s.session.Status()), nil
	case "list_models":
		return object{"models": s.introduction()["models"]}, nil
	case "get_binary_version":
		return object{"version": Compatible}, nil
	case "background_tasks":
		return object{"backgrounded": s.session.Submit(protocol.Background{}) == nil}, nil
	default:
		return s.adjust(ctx, id, request)
	}
}

func (s *server) introduction() object {
	status := s.session.Status()
	commands, agents := []object{}, []object{}
	for _, c := range s.session.Commands() {
		commands = append(commands, object{"name": c.Name, "description": c.Description, "argumentHint": c.Hint})
	}
	for _, a := range status.Agents {
		agents = append(agents, object{"name": a.Value, "description": a.Detail})
	}
	choices, models := s.models, []object{}
	if !slices.ContainsFunc(choices, func(m protocol.Option) bool { return m.Value == status.Model }) {
		choices = append([]protocol.Option{{Value: status.Model, Label: status.Model, Detail: "The model in use"}}, choices...)
	}
	for _, m := range choices {
		models = append(models, object{"value": m.Value, "displayName": m.Label, "description": m.Detail})
	}
	return object{
		"commands": commands, "agents": agents, "account": object{}, "claude_code_version": Compatible,
		"models": models, "output_style": cmp.Or(status.Style, "default"), "available_output_styles": append([]string{"default"}, status.Styles...),
		"plugins_applied": true, "hooks_applied": true, "hook_on_failure_supported": true, "mcp_servers_applied": true,
		"settings_applied": true, "disallowed_tools_applied": true, "additional_directories_applied": true,
	}
}

func (s *server) rewindFiles(ctx context.Context, turn string, dryRun bool) (any, error) {
	if err := s.session.Submit(protocol.RewindFiles{Turn: turn, DryRun: dryRun}); err != nil {
		return nil, err
	}
	for event := range s.events {
		rewound, ok := event.(protocol.FilesRewound)
		switch {
		case !ok:
			s.relay(ctx, event)
		case rewound.Error == "":
			return object{"canRewind": true, "filesChanged": rewound.Paths}, nil
		case dryRun:
			return object{"canRewind": false, "error": rewound.Error}, nil
		default:
			return nil, fmt.Errorf("%s", rewound.Error)
		}
	}
	return nil, context.Canceled
}

func servers(status protocol.Status) []object {
	list := []object{}
	for _, server := range status.Servers {
		entry := object{"name": server.Name, "status": server.State}
		if server.Error != "" {
			entry["error"] = server.Error
		}
		list = append(list, entry)
	}
	return list
}

func contextUsage(s protocol.Status) object {
	none := []object{}
	return object{
		"categories": []object{
			{"name": "In use", "tokens": s.Used, "color": "text", "kind": "used"},
			{"name": "Free space", "tokens": max(s.Window-s.Used, 0), "color": "inactive", "kind": "free"},
		},
		"totalTokens": s.Used, "maxTokens": s.Window, "rawMaxTokens": s.Window, "percentage": 100 * s.Used / max(s.Window, 1), "model": s.Model,
		"gridRows": none, "memoryFiles": none, "mcpTools": none, "agents": none, "isAutoCompactEnabled": !s.NoAutoCompact,
	}
}
