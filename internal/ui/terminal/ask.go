package terminal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	"lathe/internal/ui/terminal/editor"
	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/markdown"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

// A question that the user did not call up shows its options, and takes keys,
// only after noticeTime, and only once typing has paused for typingPause.
const (
	noticeTime  = 300 * time.Millisecond
	typingPause = 1200 * time.Millisecond
)

// guard keeps keys that were meant for the draft from answering a dialog.
type guard struct {
	unbidden bool
	// since is when the dialog came to the front.
	since time.Time
	armed bool
	// heeded says that a key has been given to it.
	heeded bool
}

func (m *model) ask(e protocol.Asked) {
	switch {
	case e.Permission != nil:
		m.present(e.ID, m.permissionDialog(e.ID, e.Permission), true)
	case e.Plan != nil:
		m.reviewPlan(e.ID, *e.Plan, e.Plan.Text)
	case e.Questions != nil:
		m.askQuestions(e.ID, e.Questions.List, map[string]string{})
	case e.Page != nil:
		m.showPage(e.ID, e.Page)
	case e.Choice != nil:
		d := choiceDialog(*e.Choice)
		d.reply = func(picked []string, words string, ok bool) {
			m.settle(protocol.Answer{ID: e.ID, Verdict: protocol.Verdict{Allow: ok, Message: words}, Picked: withWords(picked, words)})
		}
		// A picker that a command has just opened is expected, unless typing has gone on.
		m.present(e.ID, d, len(m.feed.calls) > 0 || m.now.Sub(m.typed) < typingPause)
	default:
		m.away(func() error { return borrow(e) }, func(err error) {
			m.report(err)
			m.settle(protocol.Answer{ID: e.ID, Verdict: protocol.Verdict{Allow: err == nil}})
		})
	}
}

// present opens the dialog for a question. Unbidden says that the user did not call it up.
func (m *model) present(id string, d *dialog, unbidden bool) {
	d.id, d.unbidden = id, unbidden
	if unbidden {
		d.kind = keymap.Confirmation
		m.summon(d.Title)
	}
	if m.pager != nil {
		m.closePager()
	}
	m.open(d)
}

func (m *model) open(d *dialog) {
	d.beside = m.beside
	d.narrow()
	m.menu.close()
	m.dialogs = append(m.dialogs, d)
}

func (m *model) dismiss(id string) {
	m.dialogs = slices.DeleteFunc(m.dialogs, func(d *dialog) bool { return d.id == id })
}

func (m *model) settle(a protocol.Answer) {
	m.dismiss(a.ID)
	_ = m.session.Submit(a) // it fails only if the question was withdrawn meanwhile
}

// dialog gives the one in front, if any, and arms it if it is time. Only
// drawing calls it, so no key reaches options that have not been drawn.
func (m *model) dialog() *dialog {
	if len(m.dialogs) == 0 {
		return nil
	}
	d := m.dialogs[0]
	if d.since.IsZero() {
		d.since = m.now
	}
	d.armed = d.armed || !d.unbidden || !m.now.Before(m.armsAt())
	return d
}

// shown gives the dialog that takes keys, if any.
func (m *model) shown() *dialog {
	if len(m.dialogs) > 0 && (m.dialogs[0].armed || !m.dialogs[0].unbidden) {
		return m.dialogs[0]
	}
	return nil
}

func (m *model) armsAt() time.Time {
	since := m.dialogs[0].since
	if since.Sub(m.typed) > typingPause && m.draft.Text() == "" {
		return since.Add(noticeTime)
	}
	return later(since, m.typed).Add(typingPause)
}

// answer gives a key to a dialog. It reports false for one that belongs to the draft after all.
func (m *model) answer(d *dialog, key stroke) bool {
	edits := key.Text != "" || key.name == "backspace"
	if d.action(key) == "select:accept" && !edits && d.onOther() && m.runBesideQuestion(&d.typing) {
		return true
	}
	// Over an unsent draft, a dialog must be taken up on purpose: by a number or an arrow.
	if d.unbidden && !d.heeded && m.draft.Text() != "" {
		if d.action(key) == "select:accept" && !edits {
			if !m.runBesideQuestion(&m.draft) {
				m.say("Your draft is kept. Pick by number.", "")
			}
			return true
		}
		if edits && d.number(key) == 0 {
			d.armed = false
			return false
		}
	}
	if taken := d.press(key); taken || !d.unbidden || !edits {
		d.heeded = d.heeded || taken
		return true
	}
	d.armed, d.heeded = false, false
	return false
}

// runBesideQuestion sends what was typed if it is a command that runs at once, such as /btw, and reports whether it was.
// The question goes on waiting, and is guarded again so that a second Enter does not answer it.
func (m *model) runBesideQuestion(typed *editor.Editor) bool {
	words := strings.Fields(typed.Text())
	isCalled := func(c protocol.Command) bool { return c.Instant && words[0] == "/"+c.Name }
	if len(words) == 0 || !m.busy() || !slices.ContainsFunc(m.session.Commands(), isCalled) {
		return false
	}
	if message, _ := typed.Message(); m.send(protocol.Prompt{Text: message}) {
		*typed = editor.Editor{}
		m.typed, m.dialogs[0].armed, m.dialogs[0].heeded = m.now, false, false
	}
	return true
}

// dialogFrame draws a dialog. A body that does not fit goes whole into the scrollback.
func (m *model) dialogFrame(d *dialog) screen.Frame {
	options, caret := d.view(m.screen.Width)
	if m.now.Before(m.hintUntil) {
		options[len(options)-1] = text.S(text.Warn, "  "+m.hint)
	}
	above := []text.Line{nil}
	if d.body != nil {
		body := d.body(m.screen.Width)
		fits := len(body)+len(options)+2 < m.screen.Height && !slices.ContainsFunc(body, func(row text.Line) bool { return row.Width() > m.screen.Width })
		if fits && d.spilled != nil {
			above = slices.Concat(above, body, above)
		} else {
			draw := d.body
			m.feed.add(entry{size: len(body) * m.screen.Width, draw: func(width int, _ bool) []text.Line { return draw(width) }})
			d.body = nil
			if d.spilled != nil {
				d.spilled()
			}
		}
	}
	caret.Row += len(above)
	return screen.Frame{Rows: append(above, options...), Caret: caret}
}

// choiceDialog leaves the body, such as a plan, in the scrollback.
func choiceDialog(c protocol.Choice) *dialog {
	d := &dialog{Choice: c, other: cmp.Or(c.OtherLabel, "Something else")}
	if c.Body != "" {
		d.body = func(width int) []text.Line { return text.Indent(markdown.Render(c.Body, width-2), margin, margin) }
	}
	return d
}

// withWords adds the user's own words, if any, to what they picked.
func withWords(picked []string, words string) []string {
	if words == "" {
		return picked
	}
	return append(picked, words)
}

func (m *model) permissionDialog(id string, p *protocol.Permission) *dialog {
	d := &dialog{other: "No, and say what to do instead", blankOK: true, otherToo: 3} // in Claude Code, 3 is No
	d.Title = "Allow " + p.Tool + "?"
	d.Other = true
	d.Options = []protocol.Option{{Value: "once", Label: "Yes"}}
	if len(p.Rules) > 0 {
		d.Options = append(d.Options, protocol.Option{Value: "always", Label: "Yes, and save this rule: " + strings.Join(p.Rules, ", ")})
	}
	if p.OffersAuto {
		d.extra = &protocol.Option{Value: "auto", Label: "Yes, and use auto mode in this project: a sandbox in place of prompts"}
	}
	if p.Warning != "" {
		d.Title = "Allow " + p.Tool + " despite the warning?"
		d.at, d.numbered = len(d.Options), true // so that Enter by habit declines
	}
	d.body = permissionBody(p, m.feed.call(p.CallID), m.feed.root)
	d.spilled = func() {
		if c := m.feed.call(p.CallID); c != nil {
			c.reviewed = len(p.Changes) > 0
		}
	}
	d.reply = func(picked []string, words string, _ bool) {
		// A bare no stops the turn, since the model would only try something like it.
		if len(picked) == 0 && words == "" {
			m.submit(protocol.Interrupt{})
		}
		verdict := protocol.Verdict{Allow: len(picked) > 0, Always: slices.Contains(picked, "always"), Auto: slices.Contains(picked, "auto"), Message: words}
		m.settle(protocol.Answer{ID: id, Verdict: verdict})
	}
	return d
}

func permissionBody(p *protocol.Permission, c *call, root string) func(width int) []text.Line {
	diffs := diffsOf(p.Changes)
	subject := p.Title
	heading := text.S(text.Bold, p.Tool)
	var arguments bytes.Buffer
	if (c != nil && c.Action == "external" || subject == "") && json.Indent(&arguments, p.Input, "", "  ") == nil {
		subject = strings.TrimSpace(subject + "\n" + arguments.String())
	}
	if len(diffs) == 1 {
		heading = text.Join(heading, text.S(text.Plain, " "+short(diffs[0].Path, root)), text.S(text.Muted, " · "), diffs[0].Counts())
	}
	if c != nil && c.Parent != "" {
		heading = text.Join(heading, text.S(text.Muted, " · for a sub-agent"))
	}
	purpose := purposeOf(p.Input)
	return func(width int) []text.Line {
		rows := text.Hang(text.S(text.Accent, "○ "), heading, width)
		if len(diffs) == 0 {
			rows = append(rows, verbatim(subject, outputMark, text.Plain, width)...)
		}
		rows = append(rows, text.Indent(diffRows(diffs, root, len(diffs) > 1, width-2, all), margin, margin)...)
		if purpose != "" {
			rows = append(rows, text.Paragraphs(margin, text.Muted, "The model says: "+purpose, width)...)
		}
		rows = append(rows, text.Paragraphs(margin, text.Muted, "Asking because "+p.Reason, width)...)
		if p.Warning != "" {
			rows = append(rows, nil, text.Join(margin, text.S(text.Bad|text.Bold|text.Reverse, " WARNING ")))
			rows = append(rows, text.Paragraphs(margin, text.Bad|text.Bold, p.Warning, width)...)
		}
		return rows
	}
}

// purposeOf gives the model's words for what a command is for, in one short line that cannot pass for more of the question.
func purposeOf(input json.RawMessage) string {
	if !gjson.GetBytes(input, "command").Exists() {
		return ""
	}
	words := strings.Fields(gjson.GetBytes(input, "description").Str)
	return textfile.Head(strings.Join(words, " "), 160)
}
