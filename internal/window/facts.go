package window

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/conversation"
	"lathe/internal/llm"
)

//go:embed system.md
var habits string

// Small reports whether a window calls for the shorter prompt and tool set.
func Small(tokens int) bool { return tokens < 40_000 }

// Habits is lathe's own system prompt, for a window of this size.
func Habits(tokens int) string {
	core, rest, _ := strings.Cut(habits, "<!-- a small window ends here -->\n")
	if Small(tokens) {
		rest = ""
	}
	return strings.TrimSpace(core + rest)
}

// Setting is what the model should know before the first message.
type Setting struct {
	// Window is the size that it is meant for.
	Window int
	Base   string
	Facts  []conversation.Fact
	Tools  []llm.ToolSpec
}

// Prompt writes the setting out as the start of a request.
func (s Setting) Prompt() conversation.Prompt {
	s.Base = strings.TrimSpace(s.Base)
	prompt := conversation.Prompt{System: s.Base, Tools: s.Tools, Facts: conversation.WithFacts(nil, s.Facts), Base: len(s.Base), Window: s.Window}
	add := func(shared bool) {
		for _, fact := range prompt.Facts {
			if fact.Shared == shared {
				prompt.System += "\n\n" + fact.Text
			}
		}
		prompt.System = strings.TrimSpace(prompt.System)
	}
	add(true)
	prompt.Shared = len(prompt.System)
	add(false)
	return prompt
}

// Sync brings the model up to date with the setting. The first time, that is
// the system prompt. What has been sent never changes, so later it is a reminder.
func (w *Window) Sync() {
	if client, _, err := w.host.Model(llm.ForTurn); err == nil {
		w.sync(w.limits(client.Model))
	}
}

func (w *Window) sync(limits limits) {
	setting := w.host.Setting(limits.window)
	state := w.log.State()
	switch {
	case len(state.Messages) == 0, state.Prompt.Window == 0: // a history that began in another program has no prompt
		w.log.Append(conversation.Record{Prompt: new(setting.Prompt())})
	case outgrown(state.Prompt, setting), hasGrammar(state.Prompt.Tools) != hasGrammar(setting.Tools):
		w.commit(w.edited(conversation.Resized, state, state.Messages, limits))
	case !w.checked && quotesReasoning(state.Messages[0]):
		w.commit(w.edited(conversation.Repaired, state, withoutQuotedReasoning(state.Messages), limits))
	default:
		w.update(setting, &state)
	}
	w.checked = true
}

// hasGrammar tells the tools of a model that writes patches from those of any other. No reminder can stand in for such a tool.
func hasGrammar(tools []llm.ToolSpec) bool {
	return slices.ContainsFunc(tools, func(t llm.ToolSpec) bool { return t.Grammar != "" })
}

// outgrown reports whether a window has shrunk so far that it calls for a shorter prompt.
func outgrown(sent conversation.Prompt, now Setting) bool {
	return now.Window < sent.Window && promptSize(now.Prompt()) < promptSize(sent)*9/10
}

func (w *Window) update(setting Setting, state *conversation.State) {
	facts := slices.Concat(setting.Facts, departures(setting, state.Prompt))
	var note conversation.Note
	var texts []string
	for _, fact := range facts {
		i := slices.IndexFunc(state.Facts, func(told conversation.Fact) bool { return told.Key == fact.Key })
		switch {
		case fact.Text == "" || i >= 0 && state.Facts[i].Text == fact.Text:
			continue
		case i >= 0:
			texts = append(texts, fmt.Sprintf("This replaces what you were told about %s.\n%s", fact.Key, fact.Text))
		default:
			texts = append(texts, fact.Text)
		}
		note.Facts = append(note.Facts, fact)
	}
	for _, told := range state.Facts {
		if !slices.ContainsFunc(facts, func(f conversation.Fact) bool { return f.Key == told.Key && f.Text != "" }) {
			texts = append(texts, fmt.Sprintf("What you were told about %s no longer applies.", told.Key))
			note.Facts = append(note.Facts, conversation.Fact{Key: told.Key})
		}
	}
	if len(texts) > 0 {
		note.Text = Reminder(strings.Join(texts, "\n\n"))
		w.log.Append(conversation.Record{Note: &note})
	}
}

// departures are the facts that make up for a prompt which can no longer change.
func departures(now Setting, sent conversation.Prompt) (facts []conversation.Fact) {
	base := strings.TrimSpace(now.Base)
	if base != "" && base != strings.TrimSpace(sent.System[:min(sent.Base, len(sent.System))]) {
		facts = append(facts, conversation.Fact{Key: "the system prompt", Text: "The opening of the system prompt is now:\n" + now.Base})
	}
	for _, tool := range now.Tools {
		if !slices.ContainsFunc(sent.Tools, func(t llm.ToolSpec) bool { return t.Name == tool.Name }) {
			facts = append(facts, conversation.Fact{
				Key:  "the tool " + tool.Name,
				Text: fmt.Sprintf("You can now call the tool %s. %s\nIts arguments: %s", tool.Name, tool.Description, tool.Schema),
			})
		}
	}
	return facts
}

// Remind tells the model something with the next request.
func (w *Window) Remind(text string) {
	w.log.Append(conversation.Record{Note: &conversation.Note{Text: Reminder(text)}})
}

// Reminder marks text as lathe's own words to the model.
func Reminder(text string) string { return "<system-reminder>\n" + text + "\n</system-reminder>" }
