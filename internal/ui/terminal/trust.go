package terminal

import (
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/config"
	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

// Trust is the answer to AskTrust.
type Trust int

// The answers.
const (
	Leave Trust = iota
	Trusted
	Untrusted
)

// AskTrust shows every part of a project that can act, and asks whether it may.
func AskTrust(ctx context.Context, root string, files []config.Active) (answer Trust, err error) {
	events := make(chan protocol.Event)
	defer close(events)
	err = run(ctx, func(s *screen.Screen, tty *screen.TTY) *model {
		m := newModel(ctx, noSession{}, events, s, tty, Options{})
		m.feed.add(warning(short(root, "") + " has settings that can run programs or change what lathe may do."))
		for _, file := range files {
			m.feed.print(append(text.Paragraphs(margin, text.Bold, fmt.Sprintf("%s (%s)", text.Clean(file.Path), file.What), s.Width),
				verbatim(strings.ReplaceAll(file.Content, "\r\n", "\n"), outputMark, text.Plain, s.Width)...), false)
		}
		d := &dialog{at: 1, guard: guard{unbidden: true}, Choice: protocol.Choice{Title: "Trust this project?", Options: []protocol.Option{
			{Value: "yes", Label: "Yes", Detail: "lathe asks again if these files change"},
			{Value: "no", Label: "No, go on without them"},
		}}}
		d.reply = func(picked []string, _ string, ok bool) {
			if ok {
				answer = map[string]Trust{"yes": Trusted, "no": Untrusted}[picked[0]]
			}
			m.start(tea.Quit)
		}
		m.open(d)
		return m
	})
	return answer, err
}

// noSession stands where the session will be, once it is known what it may load.
type noSession struct{ protocol.Session }

func (noSession) Submit(protocol.Submission) error { return nil }
func (noSession) Status() protocol.Status          { return protocol.Status{} }
func (noSession) Commands() []protocol.Command     { return nil }
