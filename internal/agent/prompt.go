package agent

import (
	"context"
	"fmt"
	"strings"

	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/window"
)

// Screen shows a message, as it was typed, to the features. It gives what they add, or why they refuse it.
func (t *Turn) Screen(ctx context.Context, typed string) (added []llm.Block, err error) {
	for _, p := range t.parts {
		if p.Screen == nil {
			continue
		}
		blocks, err := p.Screen(ctx, t, typed)
		if err != nil {
			return nil, err
		}
		added = append(added, blocks...)
	}
	return added, nil
}

// Hear logs a message for the model, with its media and whatever the features attach.
func (t *Turn) Hear(ctx context.Context, input conversation.Input, media []llm.Block) error {
	for _, b := range media {
		if b.Kind == llm.KindText && b.Name != "" {
			b = t.attachment(b)
		}
		input.Attached = append(input.Attached, b)
	}
	for _, p := range t.parts {
		if p.OnPrompt == nil {
			continue
		}
		if err := p.OnPrompt(ctx, t, &input); err != nil {
			return err
		}
	}
	t.Window.Sync()
	t.Log.Append(conversation.Record{User: &input})
	return nil
}

// attachment words a file whose text a front end has supplied. It shows no more than reading the file would.
func (t *Turn) attachment(file llm.Block) llm.Block {
	path, _, _ := strings.Cut(file.Name, "#L")
	if t.Gate.HiddenThroughLinks(t.Workspace().Abs(path)) {
		refusal := file.Name + " was not attached, since it is secret or a rule keeps it from being read."
		t.Warn(refusal)
		return llm.Text(window.Reminder(refusal))
	}
	return llm.Text(fmt.Sprintf("<attached name=%q>\n%s\n</attached>", file.Name, file.Text))
}

// steer lets in what the user has typed meanwhile, and reports whether there was any.
func (t *Turn) steer(ctx context.Context) (steered bool) {
	for t.IsMain() {
		prompt, waiting := t.Session.Steering()
		if !waiting {
			break
		}
		added, err := t.Screen(ctx, prompt.Text)
		if ctx.Err() != nil {
			break // it is still queued, and so starts the next turn
		}
		if !t.Session.Dequeue(prompt.ID) {
			continue
		}
		t.Emit(protocol.Said{ID: prompt.ID, Text: prompt.Text, Media: prompt.Media})
		if err == nil {
			err = t.Hear(ctx, conversation.Input{ID: prompt.ID, Text: prompt.Text, Attached: added, Steers: true}, prompt.Media)
		}
		if err != nil {
			t.Warn(err.Error())
			continue
		}
		steered = true
	}
	return steered
}
