package review

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/sys/wording"
	"lathe/internal/ui/terminal/diff"
	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

const (
	// From sideBySide columns on, the files are beside the diff and not above it.
	sideBySide = 100
	// A set of up to mostTotalled files is counted whole, for the total. Of a larger one, only those in view are.
	mostTotalled = 200
)

var (
	cursorMark = text.S(text.Accent|text.Bold, "▸ ")
	lineMark   = text.S(text.Accent|text.Bold, "❯ ")
	noMark     = text.Spaces(2)
)

// View draws the whole screen. Alert, if set, is the front end's own news.
func (b *Browser) View(width, height int, alert text.Line) screen.Frame {
	foot := b.foot(width, max(height/2, 1))
	room := max(height-1-len(foot.Rows), 0)
	var body []text.Line
	switch {
	case b.file == nil:
		body = []text.Line{rule(nil, width), text.S(text.Muted, "  "+b.emptiness())}
	case width >= sideBySide:
		body = b.beside(width, room)
	default:
		body = b.stacked(width, room)
	}
	body = append(body, make([]text.Line, room)...)[:room]
	foot.Caret.Row += 1 + room
	return screen.Frame{Rows: slices.Concat([]text.Line{b.heading(width, alert)}, body, foot.Rows), Caret: foot.Caret}
}

func (b *Browser) emptiness() string {
	switch {
	case b.busy || b.isError:
		return ""
	case b.filter != "":
		return "No file matches."
	}
	return "No changes here." + b.suggest("diff:nextSource", "shows others")
}

func (b *Browser) heading(width int, alert text.Line) text.Line {
	set := b.review.Sets[b.set]
	dot := text.S(text.Muted, " · ")
	figures := text.S(text.Muted, wording.Count(len(b.all), "file"))
	if b.filter != "" {
		figures = text.S(text.Muted, fmt.Sprintf("%d of %d match %s", len(b.listed), len(b.all), b.filter))
	} else if len(b.all) <= mostTotalled {
		b.count(b.all)
		added, removed := 0, 0
		for _, f := range b.all {
			added, removed = added+f.Added, removed+f.Removed
		}
		if added+removed > 0 {
			figures = text.Join(figures, text.Spaces(1), diff.Counts(added, removed))
		}
	}
	if alert != nil {
		figures = alert
	}
	title := text.S(text.Bold, "  "+set.Label)
	if set.Detail != "" && width-title.Width()-figures.Width() > 16 {
		title = text.Join(title, dot, text.S(text.Muted, set.Detail))
	}
	return spread(title, figures, width-1)
}

// spread puts one text at each end of a row. The left one gives way.
func spread(left, right text.Line, width int) text.Line {
	room := max(width-right.Width(), 1)
	return text.Join(left.Fit(room-1).Pad(room), right)
}

// rule is a line across, with a title in it.
func rule(title text.Line, width int) text.Line {
	if title != nil {
		title = text.Join(text.S(text.Muted, "─ "), title, text.Spaces(1))
	}
	return text.Join(title, text.S(text.Muted, strings.Repeat("─", max(width-title.Width(), 0))))
}

func (b *Browser) beside(width, room int) []text.Line {
	const narrowest, countsRoom = 24, 14
	longest := 0
	for _, f := range b.all {
		longest = max(longest, len(f.name))
	}
	listWidth := max(min(longest+countsRoom, width/3), narrowest)
	files := slices.Insert(b.fileRows(listWidth-1, room-1), 0, rule(nil, listWidth))
	lines := b.diffRows(width-listWidth-1, room)
	rows := make([]text.Line, room)
	divider := "┬"
	for i := range rows {
		if i < len(files) {
			rows[i] = files[i]
		}
		rows[i] = text.Join(rows[i].Pad(listWidth), text.S(text.Muted, divider))
		divider = "│"
		if i < len(lines) {
			rows[i] = text.Join(rows[i], lines[i])
		}
	}
	return rows
}

func (b *Browser) stacked(width, room int) []text.Line {
	var files []text.Line
	if len(b.listed) > 1 {
		files = b.fileRows(width-1, room/4)
	}
	return append(files, b.diffRows(width, room-len(files))...)
}

// around gives the start of a window onto a list that has an item near its middle.
func around(at, length, room int) int { return max(min(at-room/2, length-room), 0) }

func (b *Browser) fileRows(width, room int) (rows []text.Line) {
	room = max(room, 0)
	from := min(around(b.at, len(b.listed), room), len(b.listed))
	inView := b.listed[from:min(from+room, len(b.listed))]
	b.count(inView)
	for _, f := range inView {
		mark, style := noMark, text.Plain
		if f == b.file {
			mark, style = cursorMark, text.Accent|text.Bold
		}
		brief := diff.Brief(f.ChangedFile)
		if slices.ContainsFunc(b.comments, func(c *comment) bool { return c.name == f.name }) {
			brief = text.Join(text.S(text.Warn, "✎ "), brief)
		}
		rows = append(rows, spread(text.Join(mark, text.S(style, f.name).FitEnd(width-3-brief.Width())), brief, width))
	}
	return rows
}

// diffRows draws the open file under its name, scrolled so that the cursor shows.
func (b *Browser) diffRows(width, room int) []text.Line {
	var position text.Line
	if len(b.listed) > 1 {
		position = text.S(text.Muted, fmt.Sprintf(" · %d of %d", b.at+1, len(b.listed)))
	}
	rows := []text.Line{rule(text.Join(text.S(text.Bold, b.file.name).FitEnd(width-4-position.Width()), position), width)}
	for _, note := range b.Notes {
		rows = append(rows, text.Paragraphs(noMark, text.Muted, note, width)...)
	}
	if len(b.lines) == 0 {
		return append(rows, b.commentRows(0, width)...)
	}
	b.room = max(room-len(rows), 1)
	b.scroll(width)
	for i := b.top; i < len(b.lines) && len(rows) < room; i++ {
		rows = append(rows, b.lineRows(i, width)...)
	}
	return rows
}

// scroll moves the top as little as it takes to show the cursor, with a line or two beyond it.
func (b *Browser) scroll(width int) {
	margin := min(2, (b.room-1)/2)
	b.top = max(min(b.top, b.cursor-margin), 0)
	used := 0
	for i := min(b.cursor+margin, len(b.lines)-1); i >= b.top; i-- {
		used += len(b.lineRows(i, width))
		if used > b.room {
			b.top = min(i+1, b.cursor)
			return
		}
	}
}

// lineRows draws a line. A bar marks the selection, or else the hunk that would be taken back.
func (b *Browser) lineRows(i, width int) []text.Line {
	l, bar := b.lines[i], noMark
	if from, to := b.selection(); b.anchor >= 0 && from <= i && i <= to {
		bar = text.S(text.Warn, "┃ ")
	} else if b.anchor < 0 && l.IsChange() && l.Hunk == b.lines[b.cursor].Hunk {
		bar = text.S(text.Accent, "▏ ")
	}
	first := bar
	if i == b.cursor {
		first = lineMark
	}
	rows := l.Rows(b.digits, width-3, width)
	if i == b.cursor && l.Sign != 0 {
		rows[0] = rows[0].Restyle(0, b.digits, func(number text.Line) text.Line { return text.S(text.Accent|text.Reverse, number.String()) })
	}
	if len(rows) > b.room {
		rows = append(rows[:b.room-1], text.S(text.Muted, "… the line goes on"))
	}
	return append(text.Indent(rows, first, bar), b.commentRows(i, width)...)
}

func (b *Browser) commentRows(line, width int) (rows []text.Line) {
	for _, c := range b.commentsUnder(line) {
		rows = append(rows, text.Paragraphs(text.Join(text.Spaces(b.digits+3), text.S(text.Warn, "✎ ")), text.Warn, c.words, width-1)...)
	}
	return rows
}

// foot draws the prompt, the news or the main keys, under a rule, in at most room rows more.
func (b *Browser) foot(width, room int) screen.Frame {
	var rows []text.Line
	caret := screen.Caret{Hidden: true}
	switch p := b.prompt; {
	case p == nil && b.isError:
		rows = text.Paragraphs(text.S(text.Bad, "✗ "), text.Bad, b.news, width)
	case p == nil && b.news != "":
		rows = text.Paragraphs(noMark, text.Plain, b.news, width)
	case p == nil:
		rows = []text.Line{b.hints(width)}
	case p.field != nil:
		rows, caret = p.fieldRows(width, room)
	case p.options != nil:
		rows = p.optionRows(width, room)
	case p.title != "":
		rows = text.Paragraphs(text.S(text.Warn|text.Bold, "? "), text.Bold, p.title, width)
	default:
		rows = keymap.Columns(b.Keys.Hints(keymap.Review), width)
		room = room*2 - 2
	}
	caret.Row++
	return screen.Frame{Rows: slices.Insert(rows[:min(len(rows), max(room, 1))], 0, rule(nil, width)), Caret: caret}
}

func (p *prompt) fieldRows(width, room int) ([]text.Line, screen.Caret) {
	typed, caret := p.field.View(width - 2)
	from := max(caret.Row+2-room, 0)
	rows := []text.Line{text.Join(text.S(text.Bold, "  "+p.title), text.S(text.Muted, "  Enter keeps it · Esc cancels"))}
	for _, row := range typed[min(from, caret.Row):] {
		rows = append(rows, text.Join(noMark, row))
	}
	return rows, screen.Caret{Row: caret.Row - min(from, caret.Row) + 1, Offset: caret.Offset + 2, Hidden: room < 2}
}

func (p *prompt) optionRows(width, room int) []text.Line {
	rows := []text.Line{text.Join(text.S(text.Warn|text.Bold, "? "), text.S(text.Bold, p.title))}
	from := around(p.at, len(p.options), room-1)
	for i := from; i < min(from+room-1, len(p.options)); i++ {
		mark, style := noMark, text.Plain
		if i == p.at {
			mark, style = cursorMark, text.Accent|text.Bold
		}
		rows = append(rows, text.Join(mark, text.S(style, p.options[i].Label), text.S(text.Muted, "  "+p.options[i].Detail)).Fit(width))
	}
	return rows
}

// hints gives as many of the main keys as fit, and always those for help and closing.
func (b *Browser) hints(width int) (row text.Line) {
	hint := func(does string, actions ...keymap.Action) text.Line {
		var keys string
		for _, action := range actions {
			keys += b.Keys.Label(action)
		}
		if keys == "" {
			return nil
		}
		return text.Join(noMark, keymap.Hint{Key: keys, Does: does}.Line())
	}
	main := []text.Line{
		hint("undo hunk", "diff:undoHunk"), hint("files", "diff:previousFile", "diff:nextFile"), hint("comment", "diff:comment"),
		hint("other changes", "diff:nextSource"), hint("undo file", "diff:undoFile"), hint("edit", "diff:edit"), hint("next hunk", "diff:nextHunk"),
	}
	if len(b.comments) > 0 {
		main = slices.Insert(main, 0, hint("send "+wording.Count(len(b.comments), "comment"), "diff:send"))
	}
	always := text.Join(hint("keys", "diff:help"), hint("close", "diff:dismiss"))
	for _, next := range main {
		if row.Width()+next.Width()+always.Width() >= width {
			break
		}
		row = text.Join(row, next)
	}
	return text.Join(row, always)
}
