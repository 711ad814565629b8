package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/protocol"
	"lathe/internal/sys/wording"
	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

// frame lays out the live part. No full-width rule is drawn above the caret:
// the fewer rows a resize can rewrap there, the less can go wrong.
func (m *model) frame() screen.Frame {
	width, room := m.screen.Width, m.screen.Height-1
	if d := m.dialog(); d != nil && d.armed {
		return m.dialogFrame(d)
	}
	input, caret := m.draft.View(width - 2)
	input = text.Indent(input, promptMark, margin)
	caret.Offset += len(margin.String())
	if caret.Row == 0 {
		caret.Offset += len(promptMark.String()) - len(margin.String())
	}
	if input[caret.Row] == nil {
		input[caret.Row] = margin
	}
	from := max(caret.Row+1-max(room/2, 1), 0)
	input = input[from:min(from+max(room/2, 1), len(input))]
	caret.Row -= from

	below := slices.Concat([]text.Line{text.S(text.Muted, strings.Repeat("─", width))}, m.footer(width, room/2-1))
	above := text.Last(slices.Concat(m.feed.live(m.now), m.activity(width), []text.Line{nil}), room-len(input)-len(below))
	caret.Row += len(above)
	return screen.Frame{Rows: slices.Concat(above, input, below), Caret: caret}
}

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// activity says what the turn is doing, what is planned and what waits.
func (m *model) activity(width int) (rows []text.Line) {
	if len(m.dialogs) > 0 {
		rows = append(rows, text.S(text.Warn, "? A question is waiting"))
		if m.now.Sub(m.typed) < typingPause {
			rows[0] = text.Join(rows[0], text.S(text.Muted, " for a pause in your typing"))
		}
	} else if m.busy() {
		rows = m.progress(width)
	}
	rows = append(rows, m.todoRows()...)
	if m.busy() {
		rows = append(rows, m.queueRows(width)...)
	}
	if len(rows) == 0 {
		return nil
	}
	return slices.Insert(rows, 0, nil)
}

func (m *model) queueRows(width int) (rows []text.Line) {
	const most = 3
	if earlier := len(m.queued) - most; earlier > 0 {
		rows = append(rows, text.S(text.Muted, fmt.Sprintf("  %d more queued", earlier)))
	}
	for _, p := range text.Last(m.queued, most) {
		first, _, cut := strings.Cut(p.draft.Text(), "\n")
		if cut {
			first += " …"
		}
		rows = append(rows, text.Join(text.S(text.Muted, "  Queued: "), text.S(text.Plain, first)))
	}
	if hint := text.S(text.Muted, keyHint("history:previous", "edits")); len(rows) > 0 {
		rows[len(rows)-1] = text.Join(rows[len(rows)-1].Fit(width-hint.Width()), hint)
	}
	return rows
}

func (m *model) progress(width int) []text.Line {
	took := m.now.Sub(m.began)
	mark := text.S(text.Accent, string(spinner[int(took/spinTime)%len(spinner)])+" ")
	if r, wait := m.feed.retry, m.feed.retryAt.Sub(m.now); wait > 0 {
		countdown := fmt.Sprintf("Retrying in %s (%d of %d)", duration(wait+time.Second), r.Try, r.Tries)
		reason := text.Paragraphs(margin, text.Muted, r.Reason, width)
		return append([]text.Line{text.Join(mark, text.S(text.Warn, countdown), text.S(text.Muted, keyHint("chat:cancel", "stops")))}, reason[:min(len(reason), 2)]...)
	}
	doing := "Working"
	hints := keyHint("chat:cancel", "stops")
	if i := slices.IndexFunc(m.todos, isStarted); i >= 0 {
		doing = cmp.Or(m.todos[i].ActiveForm, doing)
	}
	if b := m.feed.block; b != nil && b.kind == "reasoning" {
		doing = "Thinking"
	}
	if m.feed.runsCommand() && width >= 70 {
		hints += keyHint("task:background", "backgrounds")
	}
	after := text.S(text.Muted, " "+duration(took)+hints)
	return []text.Line{text.Join(mark, text.S(text.Accent, doing).Fit(width-2-after.Width()), after)}
}

func isStarted(t protocol.Todo) bool { return t.Status == "in_progress" }

// todoRows shows the items around the first that is not done.
func (m *model) todoRows() (rows []text.Line) {
	const most = 5
	next := slices.IndexFunc(m.todos, func(t protocol.Todo) bool { return t.Status != "completed" })
	if m.hideTodos || next < 0 {
		return nil
	}
	from := max(min(next-1, len(m.todos)-most), 0)
	for _, t := range m.todos[from:min(from+most, len(m.todos))] {
		switch t.Status {
		case "completed":
			rows = append(rows, text.Join(text.S(text.Good, "  ✓ "), text.S(text.Muted, t.Content)))
		case "in_progress":
			rows = append(rows, text.Join(text.S(text.Accent, "  ▸ "), text.S(text.Bold, t.Content)))
		default:
			rows = append(rows, text.Join(text.S(text.Muted, "  ☐ "), text.S(text.Plain, t.Content)))
		}
	}
	if left := len(m.todos) - from - len(rows); left > 0 {
		rows = append(rows, text.S(text.Muted, fmt.Sprintf("    and %d more", left)))
	}
	return rows
}

// footer is what goes under the draft, in at most room rows.
func (m *model) footer(width, room int) []text.Line {
	switch {
	case len(m.menu.items) > 0:
		return m.menu.view(width, max(room, 1))
	case m.showKeys:
		return m.keyRows(width)
	case m.now.Before(m.hintUntil):
		return []text.Line{text.S(text.Warn, "  "+m.hint)}
	}
	rows := []text.Line{m.statusRow(width)}
	for _, line := range text.Last(text.Output(m.status.Line), 3) {
		rows = append(rows, text.S(text.Muted, "  "+line))
	}
	return rows
}

var modes = map[protocol.Mode]text.Line{
	protocol.ModeDefault:     text.S(text.Muted, "default"),
	protocol.ModeAcceptEdits: text.S(text.Good, "accept edits"),
	protocol.ModePlan:        text.S(text.Accent, "plan mode"),
	protocol.ModeAuto:        text.S(text.Warn, "auto"),
	protocol.ModeDontAsk:     text.S(text.Warn, "don't ask"),
	protocol.ModeBypass:      text.S(text.Bad|text.Bold, "bypass permissions"),
}

// statusRow gives the mode, model, window and cost. On a narrow screen the model's name gives way.
func (m *model) statusRow(width int) text.Line {
	s := m.status
	dot := text.S(text.Muted, " · ")
	mode := modes[s.Mode]
	if s.Mode == protocol.ModeBypass && width < 60 {
		mode = text.S(text.Bad|text.Bold, "bypass")
	}
	if strings.HasPrefix(m.draft.Text(), "!") {
		mode = text.S(text.Warn, "shell command")
	}
	if m.usesVim() && m.vim.Normal {
		mode = text.Join(text.S(text.Accent|text.Bold, "NORMAL"), dot, mode)
	} else if m.usesVim() {
		mode = text.Join(text.S(text.Muted, "INSERT"), dot, mode)
	}
	if s.Model == "" {
		return text.Join(margin, mode, dot, text.S(text.Warn, "no model: /model"))
	}
	share := s.Used * 100 / max(s.Window, 1)
	style := text.Muted
	if share >= 80 {
		style = text.Warn
	}
	used := fmt.Sprintf("%d%%", share)
	if width >= 60 {
		used += " of window"
	}
	figures := text.Join(dot, text.S(style, used))
	if dollars, known := s.Cost(); known {
		figures = text.Join(figures, dot, text.S(text.Muted, fmt.Sprintf("$%.2f", dollars)))
	} else if dollars > 0 {
		figures = text.Join(figures, dot, text.S(text.Muted, fmt.Sprintf("$%.2f+", dollars)))
	}
	if s.Jobs > 0 {
		figures = text.Join(figures, dot, text.S(text.Accent, wording.Count(s.Jobs, "job")))
	}
	start := text.Join(margin, mode, dot)
	name := strings.TrimSpace(s.Model + " " + s.Effort)
	if start.Width()+text.Width(name)+figures.Width() > width {
		name = strings.TrimPrefix(s.Model, "claude-")
	}
	row := text.Join(start, text.S(text.Muted, name).Fit(width-start.Width()-figures.Width()), figures)
	var help text.Line
	if _, folded := m.draft.NearestPaste(); folded && keys.Label("chat:openPaste") != "" {
		help = text.S(text.Muted, "  "+keys.Label("chat:openPaste")+" opens the paste")
	} else if m.draft.Text() == "" {
		help = text.S(text.Muted, "  ? for keys")
	}
	if help != nil && row.Width()+help.Width() < width {
		row = text.Join(row.Pad(width-1-help.Width()), help)
	}
	return row
}

func (m *model) keyRows(width int) []text.Line {
	hints := append([]keymap.Hint{{Key: "/", Does: "commands"}, {Key: "@", Does: "files"}, {Key: "!", Does: "shell"}}, keys.Hints(keymap.Chat, keymap.Global, keymap.Task)...)
	for i, hint := range hints {
		if hint.Key == "Ctrl+J" && m.tellsKeysApart && keys.Action("shift+enter", keymap.Chat) == keys.Action("ctrl+j", keymap.Chat) {
			hints[i].Key = "Shift+Enter"
		}
	}
	rows := keymap.Columns(hints, width)
	if len(keys.Ignored) > 0 {
		rows = append(rows, text.Paragraphs(margin, text.Warn, "Not used from keybindings.json: "+wording.List(keys.Ignored, 6), width)...)
	}
	return rows
}
