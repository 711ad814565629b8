package terminal

import (
	"slices"
"strings"

"lathe/internal/protocol"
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
	m.screen.Finish(m.feed.take())
	m.screen.Cover(true)
	m.pager = p
}

func (m *model) closePager() {
	p := m.pager
	if p == nil {
		return
	}
	m.screen.Cover(false)
	m.pager = nil
	if p.question != "" {
		m.settle(protocol.Answer{ID: p.question})
	}
}

// press reports whether the pager stays open.
func (p *pager) press(key string, height int) bool {
	page := max(height-2, 1)
	moves := map[string]int{
		"up": 1, "k": 1, "down": -1, "j": -1, "pgup": page, "b": page, "pgdown": -page, "space": -page,
		"ctrl+u": page / 2, "ctrl+d": -page / 2, "home": all / 2, "g": all / 2, "end": -p.up, "G": -p.up,
	}
	p.up = min(max(p.up+moves[key], 0), all/2)
	return !slices.Contains([]string{"q", "esc", "ctrl+c", "ctrl+o"}, key)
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
	bar := text.S(text.Reverse, " ↑↓ PgUp PgDn g G scroll · q closes ")
	if p.title != "" {
		bar = text.Join(bar, text.S(text.Bold, " "+p.title))
	}
	return screen.Frame{Rows: append(page, bar), Caret: screen.Caret{Hidden: true}}
}
