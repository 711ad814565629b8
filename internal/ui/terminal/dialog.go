package terminal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/editor"
	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

// dialog is a choice in progress. Permissions, questions and pickers are all one.
type dialog struct {
	protocol.Choice
	id string
	// kind is the context of its keys, besides Select.
	kind keymap.Context
	// body draws what the choice is about.
	body func(width int) []text.Line
	// spilled, if set, keeps the body out of the scrollback while it fits, and is told when it does not.
	spilled func()
	// other is the label of the option that takes the user's own words.
	other string
	// extra, if set, comes after that one. It has no number, since habit presses the last one for No.
	extra *protocol.Option
	// otherToo, if set, is a number that picks other even when there are fewer options.
	otherToo int
	// blankOK lets that option be taken with no words.
	blankOK bool
	// numbered lets a digit pick an option even from the empty field of other.
	numbered bool
	// reply gets the values picked and the user's own words, or ok false if they cancelled.
	reply func(picked []string, words string, ok bool)
	guard
	search

	// listed are the options that match the search, and at the highlighted one. One past them is other.
	listed []protocol.Option
	at     int
	ticked []string
	typing editor.Editor
}

func (d *dialog) contexts() []keymap.Context { return []keymap.Context{d.kind, keymap.Select} }

// action gives what a key does. In a field, one that types does only that.
func (d *dialog) action(key stroke) keymap.Action {
	if d.field() != nil && key.Text != "" {
		return ""
	}
	return key.action(d.contexts()...)
}

func (d *dialog) length() int {
	if d.extra != nil {
		return len(d.listed) + 2
	}
	if d.Other {
		return len(d.listed) + 1
	}
	return len(d.listed)
}

func (d *dialog) onOther() bool { return d.Other && d.at == len(d.listed) }

// field gives the editor that takes text just now, if any.
func (d *dialog) field() *editor.Editor {
	if d.Search || d.onOther() {
		return &d.typing
	}
	return nil
}

// number gives the option that a key names, or 0.
func (d *dialog) number(key stroke) int {
	numbered := d.length()
	if d.extra != nil {
		numbered--
	}
	n, _ := strconv.Atoi(key.Text)
	if n == d.otherToo && n > 0 {
		return numbered
	}
	if n > numbered {
		return 0
	}
	return n
}

// press reports whether the key was the dialog's.
func (d *dialog) press(key stroke) bool {
	number := d.number(key)
	n := max(d.length(), 1)
	switch action := d.action(key); {
	case action == "select:cancel" || action == "app:interrupt":
		d.reply(nil, "", false)
	case action == "select:previous":
		d.at = (d.at + n - 1) % n
	case action == "select:next":
		d.at = (d.at + 1) % n
	case action == "select:pageUp":
		d.at = max(d.at-pageOptions, 0)
	case action == "select:pageDown":
		d.at = min(d.at+pageOptions, n-1)
	case action == "select:widen" && d.Find != nil:
		d.wide = !d.wide
		d.narrow()
	case action == "select:accept" && d.stopSearch != nil:
		d.acceptsFirst = true
	case action == "select:accept":
		d.confirm()
	case d.field() != nil && (!d.numbered || number == 0 || d.typing.Text() != ""):
		before := d.typing.Text()
		d.typing.Press(key.Key)
		if d.typing.Text() != before {
			d.narrow()
		}
	case number > 0:
		d.at, d.numbered = number-1, false
		if d.Multiple {
			d.toggle()
		} else if !d.onOther() {
			d.confirm()
		}
	case key.name == "space" && d.Multiple:
		d.toggle()
	default:
		return false
	}
	return true
}

func (d *dialog) toggle() {
	if d.at >= len(d.listed) {
		return
	}
	if i := slices.Index(d.ticked, d.listed[d.at].Value); i >= 0 {
		d.ticked = slices.Delete(d.ticked, i, i+1)
	} else {
		d.ticked = append(d.ticked, d.listed[d.at].Value)
	}
}

func (d *dialog) confirm() {
	picked, words := d.ticked, ""
	if d.onOther() || d.Multiple && d.Other {
		words, _ = d.typing.Message()
		words = strings.TrimSpace(words)
	}
	if len(picked) == 0 && d.at < len(d.listed) {
		picked = []string{d.listed[d.at].Value}
	}
	if d.at > len(d.listed) {
		picked = []string{d.extra.Value}
	}
	if len(picked) > 0 || words != "" || d.blankOK {
		d.reply(picked, words, true)
	}
}

// So many options show at once, or fewer if they have excerpts.
const pageOptions, pageExcerpts = 8, 5

// view draws the title and the options around the highlighted one.
func (d *dialog) view(width int) (rows []text.Line, caret screen.Caret) {
	rows = text.Paragraphs(text.S(text.Warn|text.Bold, "? "), text.Bold, d.Title, width)
	addField := func(mark text.Line, placeholder string) {
		typed, at := d.typing.View(width - mark.Width())
		if d.typing.Text() == "" {
			typed = text.S(text.Muted, placeholder).Wrap(width - mark.Width())
		}
		for i, row := range typed {
			if i == at.Row {
				caret = screen.Caret{Row: len(rows), Offset: len(mark.String()) + at.Offset}
			}
			rows = append(rows, text.Join(mark, row))
			mark = text.Spaces(mark.Width())
		}
	}
	if d.Search {
		addField(text.S(text.Muted, "  Search: "), "")
	}
	page := pageOptions
	if slices.ContainsFunc(d.excerpts, func(excerpt string) bool { return excerpt != "" }) {
		page = pageExcerpts
	}
	from := max(min(d.at-page/2, d.length()-page), 0)
	for i := from; i < min(from+page, d.length()); i++ {
		mark, style := d.markOf(i)
		switch {
		case i == d.at && d.onOther() && !d.Search:
			addField(mark, d.other)
		case i == len(d.listed):
			rows = append(rows, text.Hang(mark, text.S(style, d.other), width)...)
		case i > len(d.listed):
			rows = append(rows, optionRows(mark, style, *d.extra, width)...)
		case d.Search: // a long list keeps to a row each
			label, _, _ := strings.Cut(strings.TrimSpace(d.listed[i].Label), "\n")
			detail := text.S(text.Muted, strings.TrimRight("  "+d.listed[i].Detail, " ")).Fit(width / 2)
			rows = append(rows, text.Join(text.Join(mark, text.S(style, label)).Fit(width-detail.Width()), detail))
			rows = append(rows, d.excerptRows(i, width)...)
		default:
			if i == d.at {
				caret = screen.Caret{Row: len(rows), Hidden: true}
			}
			rows = append(rows, optionRows(mark, style, d.listed[i], width)...)
		}
	}
	return append(rows, text.S(text.Muted, "  "+strings.TrimPrefix(d.help(page), " · "))), caret
}

func (d *dialog) markOf(i int) (mark text.Line, style text.Style) {
	mark = margin
	if i == d.at {
		mark, style = promptMark, text.Accent
	}
	if i > len(d.listed) {
		mark = text.Join(mark, text.S(style, "↓  "))
	} else if !d.Search {
		mark = text.Join(mark, text.S(style, fmt.Sprintf("%d. ", i+1)))
	}
	if d.Multiple && i < len(d.listed) {
		box := "[ ] "
		if slices.Contains(d.ticked, d.listed[i].Value) {
			box = "[x] "
		}
		mark = text.Join(mark, text.S(style, box))
	}
	return mark, style
}

// optionRows puts the detail beside the label if it fits, and below it if not.
func optionRows(mark text.Line, style text.Style, o protocol.Option, width int) []text.Line {
	if row := text.Join(mark, text.S(style, o.Label), text.S(text.Muted, strings.TrimRight("  "+o.Detail, " "))); row.Width() <= width {
		return []text.Line{row}
	}
	return append(text.Hang(mark, text.S(style, o.Label), width), text.Paragraphs(text.Spaces(mark.Width()), text.Muted, o.Detail, width)...)
}

func (d *dialog) help(page int) string {
	ending := keyHint("select:cancel", "cancels")
	if d.Find != nil && d.wide {
		ending = keyHint("select:widen", "leaves out "+d.WideLabel) + ending
	} else if d.Find != nil {
		ending = keyHint("select:widen", "adds "+d.WideLabel) + ending
	}
	switch {
	case d.length() == 0 && d.stopSearch != nil:
		return "Searching" + ending
	case d.length() == 0:
		return "Nothing matches" + ending
	case d.Multiple:
		return "Space ticks" + keyHint("select:accept", "sends") + ending
	case d.length() > page:
		return fmt.Sprintf("%d of %d", d.at+1, d.length()) + keyHint("select:accept", "picks") + ending
	}
	return keyHint("select:accept", "picks") + ending
}
