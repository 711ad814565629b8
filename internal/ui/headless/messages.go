package headless

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// object is a JSON object in Claude Code's output format.
type object = map[string]any

// Compatible is the release of Claude Code whose formats lathe follows. The SDKs check it.
const Compatible = "2.1.358"

// translator turns events into the messages of the json and stream-json formats.
type translator struct {
	session protocol.Session
	partial bool
	replay  bool
	status  protocol.Status
}

func (t *translator) message(kind string, fields object) object {
	fields["type"], fields["session_id"] = kind, t.status.Conversation
	if fields["uuid"] == nil {
		fields["uuid"] = uuid.NewString()
	}
	return fields
}

func (t *translator) translate(event protocol.Event) (messages []object) {
	add := func(kind string, fields object) { messages = append(messages, t.message(kind, fields)) }
	switch e := event.(type) {
	case protocol.StatusChanged:
		t.status = e.Status
	case protocol.TurnStarted:
		t.status = t.session.Status()
		add("system", t.init())
	case protocol.Said:
		if t.replay {
			add("user", object{"uuid": e.ID, "isReplay": true, "parent_tool_use_id": nil, "message": object{"role": "user", "content": e.Text}})
		}
	case protocol.Delta:
		for _, raw := range streamEvents(e, t.partial) {
			add("stream_event", object{"event": raw, "parent_tool_use_id": orNull(e.Parent)})
		}
	case protocol.Replied:
		for i, b := range e.Blocks {
			if content := block(b); content != nil {
				add("assistant", object{"uuid": protocol.BlockID(e.ID, i), "parent_tool_use_id": orNull(e.Parent), "message": reply(e.ID, e.Model, e.Usage, content)})
			}
		}
		if t.partial {
			closing := object{"type": "message_delta", "delta": object{"stop_reason": orNull(e.Stop), "stop_sequence": nil}, "usage": usage(e.Usage)}
			add("stream_event", object{"event": closing, "parent_tool_use_id": orNull(e.Parent)})
			add("stream_event", object{"event": object{"type": "message_stop"}, "parent_tool_use_id": orNull(e.Parent)})
		}
	case protocol.CallEnded:
		var content any = e.Text
		if len(e.Media) > 0 {
			parts := []object{{"type": "text", "text": e.Text}}
			for _, b := range e.Media {
				parts = append(parts, block(b))
			}
			content = parts
		}
		result := object{"type": "tool_result", "tool_use_id": e.ID, "content": content, "is_error": e.IsError}
		add("user", object{"parent_tool_use_id": orNull(e.Parent), "message": object{"role": "user", "content": []object{result}}})
	case protocol.Retrying:
		add("system", object{
			"subtype": "api_retry", "attempt": e.Try - 1, "max_retries": e.Tries - 1,
			"retry_delay_ms": e.Wait.Milliseconds(), "error_status": orNull(e.Status), "error": e.Reason,
		})
	case protocol.Compacted:
		trigger := "auto"
		if e.Manual {
			trigger = "manual"
		}
		add("system", object{"subtype": "compact_boundary", "compact_metadata": object{"trigger": trigger, "pre_tokens": e.Before, "post_tokens": e.After}})
	case protocol.TurnEnded:
		add("result", t.result(e))
	}
	return messages
}

func (t *translator) init() object {
	s := t.status
	commands, agents, tools := []string{}, []string{}, []string{}
	for _, c := range t.session.Commands() {
		commands = append(commands, c.Name)
	}
	for _, a := range s.Agents {
		agents = append(agents, a.Value)
	}
	for _, name := range s.Tools {
		tools = append(tools, reportedName(name))
	}
	source, _, isSet := strings.Cut(s.KeySource, " (from ")
	if !isSet {
		source = "none"
	}
	return object{
		"subtype": "init", "cwd": s.Root, "model": s.Model, "tools": tools, "mcp_servers": servers(s),
		"permissionMode": s.Mode, "slash_commands": commands, "apiKeySource": source,
		"claude_code_version": Compatible, "output_style": cmp.Or(s.Style, "default"), "skills": s.Skills, "agents": agents, "plugins": plugins(s),
	}
}

func plugins(status protocol.Status) []object {
	list := []object{}
	for _, p := range status.Plugins {
		list = append(list, object{"name": p.Name, "path": p.Path, "source": p.ID, "version": p.Version})
	}
	return list
}

// reportedName is a tool's name in init and in denials, where Agent keeps its old one.
func reportedName(name string) string {
	if name == "Agent" {
		return "Task"
	}
	return name
}

func (t *translator) result(e protocol.TurnEnded) object {
	denials := []object{}
	for _, d := range e.Denials {
		denials = append(denials, object{"tool_name": reportedName(d.Tool), "tool_use_id": d.CallID, "tool_input": d.Input})
	}
	result := object{
		"subtype": "success", "is_error": e.Outcome != protocol.Done, "num_turns": e.Steps, "stop_reason": orNull(e.Stop),
		"duration_ms": e.Elapsed.Milliseconds(), "duration_api_ms": e.APITime.Milliseconds(),
		"total_cost_usd": price(t.status.Cost()), "usage": usage(e.Usage), "modelUsage": modelUsage(t.status), "permission_denials": denials,
	}
	switch e.Outcome {
	case protocol.Done:
		result["result"] = e.Text
		if e.Structured != nil {
			result["structured_output"] = e.Structured
		}
	case protocol.APIFailed, protocol.Refused:
		result["result"] = e.Error
	default:
		subtypes := map[protocol.Outcome]string{
			protocol.OutOfTurns: "error_max_turns", protocol.OutOfBudget: "error_max_budget_usd", protocol.OffSchema: "error_max_structured_output_retries",
		}
		result["subtype"] = cmp.Or(subtypes[e.Outcome], "error_during_execution")
		result["errors"] = []string{e.Error}
	}
	return result
}

// price is null when it is unknown: a zero would say that the run was free.
func price(dollars float64, known bool) any {
	if !known {
		return nil
	}
	return dollars
}

func streamEvents(d protocol.Delta, wanted bool) []object {
	if !wanted {
		return nil
	}
	grow := func(kind, field, text string) object {
		return object{"type": "content_block_delta", "index": d.Index, "delta": object{"type": kind, field: text}}
	}
	switch {
	case d.Phase == llm.ReplyBegins:
		return []object{{"type": "message_start", "message": reply(d.Block.ID, d.Block.Name, llm.Usage{})}}
	case d.Block.Kind == "opaque":
		return nil
	case d.Phase == llm.BlockBegins:
		d.Block.Input = json.RawMessage("{}")
		return []object{{"type": "content_block_start", "index": d.Index, "content_block": block(d.Block)}}
	case d.Phase == llm.BlockEnds && d.Block.Signature != "":
		return []object{grow("signature_delta", "signature", d.Block.Signature), {"type": "content_block_stop", "index": d.Index}}
	case d.Phase == llm.BlockEnds:
		return []object{{"type": "content_block_stop", "index": d.Index}}
	case d.Block.Kind == "call":
		return []object{grow("input_json_delta", "partial_json", d.Text)}
	case d.Block.Kind == "reasoning":
		return []object{grow("thinking_delta", "thinking", d.Text)}
	default:
		return []object{grow("text_delta", "text", d.Text)}
	}
}

func reply(id, model string, u llm.Usage, content ...object) object {
	return object{
		"id": id, "type": "message", "role": "assistant", "model": model, "content": content,
		"stop_reason": nil, "stop_sequence": nil, "usage": usage(u),
	}
}

func block(b llm.Block) object {
	switch b.Kind {
	case "text":
		return object{"type": "text", "text": b.Text}
	case "reasoning":
		return object{"type": "thinking", "thinking": b.Text, "signature": b.Signature}
	case "call":
		return object{"type": "tool_use", "id": b.ID, "name": b.Name, "input": b.Input}
	case "image", "document":
		return object{"type": b.Kind, "source": object{"type": "base64", "media_type": b.MediaType, "data": b.Data}}
	default:
		return nil
	}
}

func usage(u llm.Usage) object {
	return object{
		"input_tokens": u.Input, "output_tokens": u.Output, "cache_read_input_tokens": u.CacheRead,
		"cache_creation_input_tokens": u.CacheWrite, "server_tool_use": object{"web_search_requests": u.Searches},
	}
}

func orNull[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}
