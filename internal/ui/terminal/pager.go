package terminal

import (
	"slices"
	"strings"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

// pager shows the conversation in full, on the alternate screen. It draws
// entries from the last one back, only as far as the user scrolls.
type pager struct {
	entries []entry
	width   int
	// rows are those of the last drawn entries, last row first.
	rows  []text.Line
	drawn int
	// up counts the rows below the screen.
	up int
	// title, if set, says what it shows, and question is the one that closing it answers.
	title, question string
}

func (m *model) openPager() {
	p := &pager{entries: slices.Clone(m.feed.entries)}
	if m.feed.dropped {
		p.entries = slices.Insert(p.entries, 0, note(nil, text.Muted, "Earlier entries are not kept here; /export has them all."))
	}
	m.page(p)
}

// showPage opens the pager on a command's text.
func (m *model) showPage(question string, page *protocol.Page) {
	body := entry{draw: func(width int, _ bool) []text.Line {
		return verbatim(strings.Join(text.Output(page.Text), "\n"), nil, text.Plain, width)
	}}
	m.page(&pager{entries: []entry{body}, title: page.Title, question: question})
}

func (m *model) page(p *pager) {
	m.closePager()
	m.pager = p
}

// cover shows a page on the alternate screen.
func (m *model) cover(page screen.Frame) {
	if !m.covered {
		m.screen.Finish(m.feed.take())
		m.screen.Cover(true)
		m.covered = true
	}
	m.screen.Page(page)
}

// closePager goes back to the ordinary screen. A review stays open, and covers it again with the next frame.
func (m *model) closePager() {
	if m.covered {
		m.screen.Cover(false)
	}
	p := m.pager
	m.pager, m.covered = nil, false
	if p != nil && p.question != "" {
		m.settle(protocol.Answer{ID: p.question})
	}
}

// press reports whether the pager stays open.
func (p *pager) press(action keymap.Action, height int) bool {
	page := max(height-2, 1)
	moves := map[keymap.Action]int{
		"scroll:lineUp": 1, "scroll:lineDown": -1, "scroll:pageUp": page, "scroll:pageDown": -page,
		"scroll:halfPageUp": page / 2, "scroll:halfPageDown": -page / 2, "scroll:top": all / 2, "scroll:bottom": -p.up,
	}
	p.up = min(max(p.up+moves[action], 0), all/2)
	return action != "transcript:exit" && action != "app:interrupt" && action != "app:toggleTranscript"
}

func (p *pager) view(width, height int) screen.Frame {
	if width != p.width {
		p.width, p.rows, p.drawn = width, nil, 0
	}
	room := height - 1
	for ; len(p.rows) < p.up+room && p.drawn < len(p.entries); p.drawn++ {
		p.rows = append(p.rows, nil)
		for _, row := range slices.Backward(p.entries[len(p.entries)-1-p.drawn].draw(width, true)) {
			for _, part := range slices.Backward(row.Fold(width)) {
				p.rows = append(p.rows, part)
			}
		}
	}
	p.up = max(min(p.up, len(p.rows)-room), 0)
	page := slices.Clone(p.rows[p.up:min(p.up+room, len(p.rows))])
	slices.Reverse(page)
	page = append(page, make([]text.Line, room-len(page))...)
	scrolls := []string{keys.Label("scroll:lineUp") + keys.Label("scroll:lineDown")}
	for _, action := range []keymap.Action{"scroll:pageUp", "scroll:pageDown", "scroll:top", "scroll:bottom"} {
		scrolls = append(scrolls, keys.Label(action))
	}
	bar := text.S(text.Reverse, " "+strings.Join(scrolls, " ")+" scroll"+keyHint("transcript:exit", "closes")+" ")
	if p.title != "" {
		bar = text.Join(bar, text.S(text.Bold, " "+p.title))
	}
	return screen.Frame{Rows: append(page, bar), Caret: screen.Caret{Hidden: true}}
}
