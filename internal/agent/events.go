package agent

import (
	"slices"

	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/tool"
)

// Started is the event for a call of a tool, which may be nil if there is no such tool.
func Started(call llm.Block, called *tool.Tool) protocol.CallStarted {
	var prepared tool.Call
	if called != nil {
		prepared, _ = called.Prepare(call.Input) // a call that is refused has no title
	}
	return started(call, called, prepared.Title, prepared.Effects)
}

func started(call llm.Block, called *tool.Tool, title string, effects []tool.Effect) protocol.CallStarted {
	event := protocol.CallStarted{ID: call.ID, Tool: call.Name, Title: title, Input: call.Input}
	if called != nil {
		event.Label, event.Quiet = called.Label, called.Quiet
	}
	for _, effect := range slices.Backward(effects) {
		event.Action = string(effect.Action)
		if onPath(effect) {
			event.Paths = append(event.Paths, effect.Target)
		}
	}
	return event
}

// Ended is the event for a call's result.
func Ended(id string, result tool.Result) protocol.CallEnded {
	return protocol.CallEnded{
		ID: id, Text: result.Text, Media: result.Media, Summary: result.Summary,
		IsError: result.IsError, Changes: result.Changes, Files: result.Files, Detached: result.Detached,
	}
}

// replayBytes is how much of the end of a log is shown again on resuming.
const replayBytes = 4 << 20

// Replay retells the conversation as the events that it once made.
func (a *Agent) Replay() (events []protocol.Event) {
	reader, err := conversation.Read(a.Log.Path())
	if err != nil {
		return nil
	}
	defer reader.Close()
	records, whole := reader.Story(replayBytes)
	if !whole {
		events = append(events, protocol.Notice{Text: "Earlier messages are not shown; `lathe history show` has them all."})
	}
	var waiting []llm.Block
	giveUpWaiting := func() {
		for _, call := range waiting {
			events = append(events, a.retell(call, &conversation.Result{Content: []llm.Block{llm.Text("Interrupted.")}, IsError: true})...)
		}
		waiting = nil
	}
	for _, r := range records {
		switch {
		case r.User != nil:
			giveUpWaiting()
			events = append(events, protocol.Said{ID: r.User.ID, Text: r.User.Shown()})
		case r.Assistant != nil:
			giveUpWaiting()
			blocks := r.Assistant.Message.Blocks
			events = append(events, protocol.Replied{ID: r.Assistant.ID, Model: r.Assistant.Model, Blocks: blocks})
			waiting = slices.DeleteFunc(slices.Clone(blocks), func(b llm.Block) bool { return b.Kind != llm.KindCall })
		case r.Result != nil:
			i := slices.IndexFunc(waiting, func(call llm.Block) bool { return call.ID == r.Result.ID })
			if i < 0 {
				continue
			}
			events = append(events, a.retell(waiting[i], r.Result)...)
			waiting = slices.Delete(waiting, i, i+1)
		}
	}
	giveUpWaiting()
	return events
}

func (a *Agent) retell(call llm.Block, result *conversation.Result) []protocol.Event {
	called := a.Tool(call.Name)
	ended := protocol.CallEnded{
		ID: call.ID, Text: llm.TextOf(result.Content), Summary: result.Summary, IsError: result.IsError, MoreFiles: result.MoreFiles,
	}
	for _, file := range result.Files {
		if !filepath.IsAbs(file.Path) {
			file.Path = filepath.Join(a.Workspace().Root, file.Path)
		}
		ended.Files = append(ended.Files, file)
	}
	if called != nil && called.Retell != nil && !result.IsError {
		ended.Parts = called.Retell(call.Input, result.Summary)
	}
	return []protocol.Event{Started(call, called), ended}
}
