package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
)

// introDelay lets the response that names a new session go out before its first update.
const introDelay = 50 * time.Millisecond

// pump tells the editor of each event.
func (s *session) pump() {
	defer close(s.drained)
	asks := map[string]context.CancelFunc{}
	var held []protocol.Event
	var release <-chan time.Time
	for first := true; ; {
		select {
		case <-release:
		case event, more := <-s.Events():
			if !more {
				return
			}
			if opened, ok := event.(protocol.Opened); ok && first {
				for _, past := range opened.History {
					if s.replay {
						s.retell(past)
					}
				}
				first = false
				release = time.After(introDelay)
				close(s.opened)
				continue
			}
			held = append(held, event)
			if _, prompted := event.(protocol.TurnStarted); first || release != nil && !prompted {
				continue
			}
		}
		for _, event := range held {
			s.tell(event, asks)
		}
		held, release = held[:0], nil
	}
}

func (s *session) update(kind string, fields object) {
	fields["sessionUpdate"] = kind
	// An editor that has gone is noticed by the reader.
	_ = s.conn.SendNotification(context.Background(), "session/update", json.RawMessage(llm.JSON(object{"sessionId": s.id, "update": fields})))
}

func text(text string) object { return object{"type": "text", "text": text} }

func (s *session) say(kind, words string) {
	if words != "" {
		s.update(kind, object{"content": text(words)})
	}
}

var chunks = map[llm.Kind]string{"text": "agent_message_chunk", "reasoning": "agent_thought_chunk"}

// retell sends a part of the history, which has whole messages where a live turn has deltas.
func (s *session) retell(event protocol.Event) {
	switch e := event.(type) {
	case protocol.Said:
		s.say("user_message_chunk", e.Text)
	case protocol.Replied:
		for _, b := range e.Blocks {
			if kind := chunks[b.Kind]; kind != "" {
				s.say(kind, b.Text)
			}
		}
	default:
		s.tell(event, nil)
	}
}

func (s *session) tell(event protocol.Event, asks map[string]context.CancelFunc) {
	switch e := event.(type) {
	case protocol.Delta:
		if kind := chunks[e.Block.Kind]; kind != "" && e.Parent == "" {
			s.streamed = s.streamed || e.Block.Kind == "text"
			s.say(kind, e.Text)
		}
	case protocol.Replied:
		s.streamed = false
	case protocol.Retrying:
		if s.streamed { // the protocol cannot take text back
			s.say(chunks["text"], "\n\n*That reply broke off, and starts again.*\n\n")
		}
		s.streamed = false
		s.say(chunks["reasoning"], e.Reason+" Retrying.\n\n")
	case protocol.Notice:
		kind := llm.KindReasoning
		if e.Warning {
			kind = llm.KindText
		}
		s.say(chunks[kind], "> "+e.Text+"\n\n")
	case protocol.Output:
		s.say(chunks["text"], e.Markdown+"\n\n")
		if len(e.Changes) > 0 {
			s.update("tool_call", object{"toolCallId": llm.NewCallID(), "title": "Changes", "kind": "read", "status": "completed", "content": diffs(e.Changes)})
		}
	case protocol.CallStarted:
		s.update("tool_call", callOf(e))
	case protocol.CallProgress:
		s.update("tool_call_update", object{"toolCallId": e.ID, "content": output(e.Tail)})
	case protocol.CallEnded:
		content := diffs(e.Changes)
		if len(content) == 0 {
			content = output(e.Text)
		}
		status := "completed"
		if e.IsError {
			status = "failed"
		}
		s.update("tool_call_update", object{"toolCallId": e.ID, "status": status, "content": content})
	case protocol.TodosChanged:
		s.plan(e.Todos)
	case protocol.StatusChanged:
		s.status(e.Status)
	case protocol.Asked:
		var ctx context.Context
		ctx, asks[e.ID] = context.WithCancel(context.Background())
		go s.ask(ctx, e)
	case protocol.Withdrawn:
		if cancel := asks[e.ID]; cancel != nil { // a background command's question can outlast its turn
			cancel()
		}
	case protocol.TurnStarted:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running = e.ID
		_ = s.enforce() // a closed session has stopped in any case
	case protocol.TurnEnded:
		for id, cancel := range asks {
			cancel()
			delete(asks, id)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if t, ok := s.turns[e.ID]; ok {
			t.ended <- e
		}
	}
}

func callOf(e protocol.CallStarted) object {
	kinds := map[string]string{"read": "read", "search": "search", "write": "edit", "run": "execute", "fetch": "fetch", "session": "think"}
	locations := []object{}
	for _, path := range e.Paths {
		locations = append(locations, object{"path": path})
	}
	return object{
		"toolCallId": e.ID, "title": strings.TrimSpace(e.Tool + " " + e.Title), "kind": cmp.Or(kinds[e.Action], "other"),
		"status": "in_progress", "rawInput": e.Input, "locations": locations,
	}
}

// output fences a result, so that the editor shows it as text and not as Markdown.
func output(result string) []object {
	return []object{{"type": "content", "content": text(textfile.Fenced(result))}}
}

func diffs(changes []protocol.Change) (content []object) {
	for _, change := range changes {
		diff := object{"type": "diff", "path": change.Path, "oldText": change.Old, "newText": change.New}
		if change.Created {
			diff["oldText"] = nil
		}
		content = append(content, diff)
	}
	return content
}

func (s *session) plan(todos []protocol.Todo) {
	if todos == nil {
		return
	}
	entries := []object{}
	for _, todo := range todos {
		entries = append(entries, object{"content": todo.Content, "status": todo.Status, "priority": "medium"})
	}
	s.update("plan", object{"entries": entries})
}

func (s *session) status(status protocol.Status) {
	if status.Mode != s.mode {
		s.mode = status.Mode
		s.update("current_mode_update", object{"currentModeId": s.mode})
	}
	commands := []object{}
	for _, c := range s.Commands() {
		// The editor owns the window, the clipboard and which conversation is open.
		if command := (object{"name": c.Name, "description": c.Description}); !slices.Contains([]string{"exit", "copy", "clear", "resume"}, c.Name) {
			commands = append(commands, command)
			if c.Hint != "" {
				command["input"] = object{"hint": c.Hint}
			}
		}
	}
	if list := string(llm.JSON(commands)); list != s.announced {
		s.announced = list
		s.update("available_commands_update", object{"availableCommands": commands})
	}
	if status.Used > 0 && len(status.Spend) > 0 {
		usage := object{"used": status.Used, "size": status.Window}
		if dollars, known := status.Cost(); known {
			usage["cost"] = object{"amount": dollars, "currency": "USD"}
		}
		s.update("usage_update", usage)
	}
}
