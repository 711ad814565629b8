package terminal

import (
	"fmt"
	"math"
	"strings"
	"time"

	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/wording"
	"lathe/internal/ui/terminal/diff"
	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/markdown"
	"lathe/internal/ui/terminal/text"
)

// entry is one finished thing in the conversation. It is drawn briefly for the
// scrollback, and in full for Ctrl+O.
type entry struct {
	draw func(width int, full bool) []text.Line
	// size is about the bytes that draw holds on to.
	size             int
	isCall, fromUser bool
}

// Each mark differs in shape as well as colour.
var (
	margin      = text.Spaces(2)
	promptMark  = text.S(text.Accent|text.Bold, "❯ ")
	replyMark   = text.S(text.Plain, "● ")
	thoughtMark = text.S(text.Muted, "∴ ")
	outputMark  = text.S(text.Muted, "  │ ")
)

// all is the limit on rows that never bites.
const all = math.MaxInt32

func banner(version, root string) entry {
	return entry{draw: func(width int, _ bool) []text.Line {
		return text.Join(text.S(text.Bold, "lathe"), text.S(text.Muted, " "+version+" · "+short(root, ""))).Wrap(width)
	}}
}

// short gives a path relative to root, or else to the user's home.
func short(path, root string) string {
	if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	if rel, err := filepath.Rel(paths.Home(), path); err == nil && filepath.IsLocal(rel) {
		return filepath.Join("~", rel)
	}
	return path
}

func note(mark text.Line, style text.Style, message string) entry {
	return entry{size: len(message), draw: func(width int, _ bool) []text.Line { return text.Paragraphs(mark, style, message, width) }}
}

func warning(message string) entry {
	return note(text.S(text.Warn|text.Bold, "! "), text.Plain, message)
}

func said(e protocol.Said) entry {
	const briefRows, briefBytes = 12, 4000
	message := e.Text
	if e.Shell {
		message = "!" + message
	}
	return entry{size: len(message), fromUser: true, draw: func(width int, full bool) []text.Line {
		if full {
			return text.Paragraphs(promptMark, text.Bold, message, width)
		}
		rows := text.Paragraphs(promptMark, text.Bold, message[:min(len(message), briefBytes)], width)
		if len(rows) > briefRows || len(message) > briefBytes {
			rows = append(rows[:min(len(rows), briefRows/2)], more(wording.Count(strings.Count(strings.TrimSpace(message), "\n")+1, "line")+" in all", width))
		}
		return rows
	}}
}

func reply(source string) entry {
	return entry{size: len(source), draw: func(width int, _ bool) []text.Line {
		return text.Indent(markdown.Render(source, width-2), replyMark, margin)
	}}
}

func thought(thinking string, took time.Duration) entry {
	heading := "Thought"
	if took >= time.Second {
		heading += " for " + duration(took)
	}
	thinking = strings.TrimSpace(thinking)
	return entry{size: len(thinking), draw: func(width int, full bool) []text.Line {
		row := text.Join(thoughtMark, text.S(text.Muted, heading))
		if full {
			return append([]text.Line{row}, text.Paragraphs(margin, text.Muted|text.Italic, thinking, width)...)
		}
		if first, _, _ := strings.Cut(thinking, "\n"); first != "" {
			row = text.Join(row, text.S(text.Muted, " · "), text.S(text.Muted|text.Italic, strings.Trim(first, "*")))
		}
		return []text.Line{row.Fit(width)}
	}}
}

// output is what a slash command shows.
func output(e protocol.Output, root string) entry {
	source := e.Markdown
	diffs := diffsOf(e.Changes)
	return entry{size: len(source) + sizeOf(diffs), draw: func(width int, _ bool) []text.Line {
		rows := markdown.Render(source, width-2)
		if len(rows) > 0 && len(diffs) > 0 {
			rows = append(rows, nil)
		}
		return text.Indent(append(rows, diffRows(diffs, root, true, width-2, all)...), margin, margin)
	}}
}

// nested is a sub-agent's entry.
func nested(e entry) entry {
	draw := e.draw
	e.draw = func(width int, full bool) []text.Line {
		return text.Indent(draw(width-2, full), text.S(text.Muted, "↳ "), margin)
	}
	return e
}

func diffsOf(changes []protocol.Change) (diffs []diff.Diff) {
	for _, change := range changes {
		diffs = append(diffs, diff.Of(change))
	}
	return diffs
}

func sizeOf(diffs []diff.Diff) (size int) {
	for _, d := range diffs {
		size += d.Size
	}
	return size
}

// diffRows draws up to most rows of each diff, under its file's name if named.
func diffRows(diffs []diff.Diff, root string, named bool, width, most int) (rows []text.Line) {
	for i, d := range diffs {
		if i > 0 {
			rows = append(rows, nil)
		}
		if named {
			name := text.S(text.Bold, short(d.Path, root)+" ")
			if d.Created {
				name = text.Join(name, text.S(text.Muted, "(new) "))
			}
			rows = append(rows, text.Join(name, d.Counts()).Wrap(width)...)
		}
		body, left := d.Rows(width, most)
		rows = append(rows, body...)
		if left > 0 {
			rows = append(rows, more(wording.Count(left, "more line"), width))
		}
	}
	return rows
}

// more says what a brief entry leaves out.
func more(what string, width int) text.Line {
	return text.S(text.Muted, "  … "+what+inBrackets("app:toggleTranscript")).Fit(width)
}

// inBrackets is " (Ctrl+O)", or nothing if the action has no key.
func inBrackets(action keymap.Action) string {
	if key := keys.Label(action); key != "" {
		return " (" + key + ")"
	}
	return ""
}

func compact(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%.1fk", float64(n)/1000)
}

func duration(d time.Duration) string { return d.Truncate(time.Second).String() }
