// Package review is the diff browser. It fills the screen, and never waits:
// whatever reads or writes a file runs beside the front end's loop.
package review

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	"lathe/internal/ui/terminal/diff"
	"lathe/internal/ui/terminal/editor"
	"lathe/internal/ui/terminal/keymap"
)

// Host is the front end around a browser.
type Host struct {
	Keys *keymap.Map
	// Name shortens a path.
	Name func(path string) string
	// Go runs work outside the loop, and then what that returns inside it.
	Go func(work func(context.Context) (then func()))
	// Edit lends the terminal to the user's editor.
	Edit func(path string, line int, then func(error))
	// Close ends the review. Comments, if there are any, are a message for the model, to be sent or left in the draft.
	Close func(comments string, send bool)
}

// Browser belongs to the front end's loop.
type Browser struct {
	Host
	review protocol.Review
	set    int
	// all are the set's files, listed those that the filter lets through, and at the current one of those.
	all, listed []*file
	at          int
	filter      string

	opened
	comments []*comment
	// undone counts what has been taken back here and can be redone.
	undone int

	// prompt, if set, takes the keys.
	prompt *prompt
	// news replaces the footer until the next key.
	news    string
	isError bool
	// While it is busy, keys wait, so that none acts on something other than what it was pressed for.
	busy    bool
	waiting []press
	// room is how many rows the diff had when it was last drawn.
	room int
}

type file struct {
	protocol.ReviewedFile
	name string
	// asked says that its counts have been asked for.
	asked bool
}

// opened is the current file's diff.
type opened struct {
	file *file
	protocol.FileDiff
	lines  []diff.Line
	digits int
	// cursor, top and anchor are indexes into lines. The selection runs from anchor, unless that is -1, to the cursor.
	cursor, top, anchor int
}

type press struct {
	key    tea.Key
	action keymap.Action
}

// Open starts on the review's first set.
func Open(review protocol.Review, host Host) *Browser {
	b := &Browser{Host: host, review: review, room: 1}
	b.list(firstChange)
	return b
}

// Press takes a key, and the action that the review's context gives it.
func (b *Browser) Press(key tea.Key, action keymap.Action) {
	switch {
	case action == "app:interrupt" && (b.prompt == nil || b.busy):
		b.close(false)
	case b.busy:
		b.waiting = append(b.waiting, press{key, action})
	case b.prompt != nil:
		b.answer(key, action)
	default:
		b.news, b.isError = "", false
		if !b.move(action) {
			b.act(action)
		}
	}
}

// Paste goes into the field, if one is open.
func (b *Browser) Paste(content string) {
	if b.IsTyping() {
		b.prompt.field.Paste(content)
		b.prompt.edited()
	}
}

// IsTyping reports whether keys go into a field.
func (b *Browser) IsTyping() bool { return b.prompt != nil && b.prompt.field != nil }

// await is Go for work that the next key depends on.
func (b *Browser) await(work func(context.Context) (then func())) {
	b.busy = true
	b.Go(func(ctx context.Context) func() {
		then := work(ctx)
		return func() {
			b.busy = false
			then()
			for !b.busy && len(b.waiting) > 0 {
				next := b.waiting[0]
				b.waiting = b.waiting[1:]
				b.Press(next.key, next.action)
			}
		}
	})
}

func (b *Browser) close(send bool) {
	b.waiting = nil
	b.Close(b.message(), send)
}

func (b *Browser) fail(err error) {
	if err != nil {
		b.news, b.isError = err.Error(), true
	}
}

// landing picks the line on which the cursor starts in a file.
type landing func(lines []diff.Line) int

func firstChange(lines []diff.Line) int { return slices.IndexFunc(lines, diff.Line.IsChange) }
func firstLine([]diff.Line) int         { return 0 }
func lastLine(lines []diff.Line) int    { return len(lines) - 1 }

func lastChange(lines []diff.Line) int {
	return slices.IndexFunc(lines, func(l diff.Line) bool { return l.IsChange() && l.Hunk == lines[len(lines)-1].Hunk })
}

// list reads the set's files afresh, and stays on the current one if that is still among them.
func (b *Browser) list(land landing) {
	files := b.review.Sets[b.set].Files
	b.await(func(ctx context.Context) func() {
		found, err := files(ctx)
		all := make([]*file, len(found))
		for i, f := range found {
			all[i] = &file{ReviewedFile: f, name: b.Name(f.Path)}
		}
		return func() {
			b.fail(err)
			b.all = all
			b.narrow(land)
		}
	})
}

// narrow applies the filter.
func (b *Browser) narrow(land landing) {
	words := strings.Fields(strings.ToLower(b.filter))
	b.listed = slices.DeleteFunc(slices.Clone(b.all), func(f *file) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(f.name), word) })
	})
	at := slices.IndexFunc(b.listed, func(f *file) bool { return b.file != nil && f.Path == b.file.Path })
	if at < 0 { // the next file has moved up into its place
		at = b.at
		land = firstChange
	}
	b.show(min(at, len(b.listed)-1), land)
}

const (
	contextLines = 3
	// No screen has room for more of one line.
	longestLine = 20_000
)

// show opens one of the listed files.
func (b *Browser) show(at int, land landing) {
	if at < 0 {
		b.at, b.opened = 0, opened{anchor: -1}
		return
	}
	f := b.listed[at]
	b.await(func(ctx context.Context) func() {
		next := opened{file: f, FileDiff: f.Open(ctx), anchor: -1}
		for _, side := range [][]string{next.Old, next.New} {
			for i, line := range side {
				side[i] = textfile.Head(line, longestLine)
			}
		}
		next.lines = diff.OfHunks(f.Path, next.Old, next.New, next.Hunks, contextLines).Styled(len(next.Old) + 2*len(next.New) + 2)
		next.digits = diff.Digits(next.lines)
		next.Old = nil
		next.New = nil
		next.cursor = max(min(land(next.lines), len(next.lines)-1), 0)
		return func() {
			if b.file != nil && b.file.Path == f.Path {
				next.top = min(b.top, next.cursor)
			}
			b.at, b.opened = at, next
			b.placeComments()
		}
	})
}

// count asks for the counts of the files that have none yet.
func (b *Browser) count(files []*file) {
	files = slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.asked })
	if len(files) == 0 {
		return
	}
	for _, f := range files {
		f.asked = true
	}
	b.Go(func(ctx context.Context) func() {
		counted := make([]protocol.ChangedFile, len(files))
		for i, f := range files {
			counted[i] = f.Count(ctx)
		}
		return func() {
			for i, f := range files {
				f.Added = counted[i].Added
				f.Removed = counted[i].Removed
				f.Counted = counted[i].Counted
			}
		}
	})
}

// prompt is a question at the foot of the screen: a field, a list, a yes or no, or the help.
type prompt struct {
	title   string
	field   *editor.Editor
	options []protocol.Option
	at      int
	// edited follows each change to the field. Done is told whether the user accepted.
	edited func()
	done   func(accepted bool)
}
