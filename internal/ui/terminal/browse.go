package terminal

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/review"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

// beside runs work outside the loop, and then what that returns inside it.
func (m *model) beside(work func(context.Context) (then func())) {
	m.start(func() tea.Msg { return doneMsg(work(m.ctx)) })
}

func (m *model) openReview(offer protocol.Review) {
	if m.review != nil {
		return
	}
	root := m.feed.root
	m.review = review.Open(offer, review.Host{
		Keys: &keys, Go: m.beside, Close: m.closeReview,
		Name: func(path string) string { return short(path, root) },
		Edit: func(path string, line int, then func(error)) {
			m.away(func() error { return runEditor(path, line) }, then)
		},
	})
}

func (m *model) closeReview(comments string, send bool) {
	m.review = nil
	m.closePager()
	if comments == "" || send && m.send(protocol.Prompt{Text: comments}) {
		return
	}
	if m.draft.Text() != "" {
		comments = "\n\n" + comments
	}
	m.draft.Paste(comments)
}

// reviewFrame draws the review, which stays in front of a question.
func (m *model) reviewFrame() screen.Frame {
	var alert text.Line
	if len(m.dialogs) > 0 {
		alert = text.S(text.Warn|text.Bold, "? A question is waiting")
	}
	return m.review.View(m.screen.Width, m.screen.Height, alert)
}
