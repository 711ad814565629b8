package review

import (
	"lathe/internal/ui/terminal/keymap"
)

// move handles the actions that only go somewhere, and reports whether this is one.
func (b *Browser) move(action keymap.Action) bool {
	switch action {
	case "diff:nextLine":
		b.step(1)
	case "diff:previousLine":
		b.step(-1)
	case "diff:pageDown":
		b.step(b.room)
	case "diff:pageUp":
		b.step(-b.room)
	case "diff:nextHunk":
		b.stepHunk(1)
	case "diff:previousHunk":
		b.stepHunk(-1)
	case "diff:nextFile":
		b.goTo(b.at+1, firstChange)
	case "diff:previousFile":
		b.goTo(b.at-1, firstChange)
	case "diff:firstFile":
		b.goTo(0, firstChange)
	case "diff:lastFile":
		b.goTo(len(b.listed)-1, firstChange)
	default:
		return false
	}
	return true
}

func (b *Browser) goTo(at int, land landing) {
	if at >= 0 && at < len(b.listed) {
		b.show(at, land)
	}
}

// step moves by lines. From the edge of a file it goes on into the next, unless lines are being selected.
func (b *Browser) step(by int) {
	cursor := max(min(b.cursor+by, len(b.lines)-1), 0)
	switch {
	case cursor != b.cursor || b.anchor >= 0:
		if by*by > 1 {
			b.top = max(min(b.top+by, len(b.lines)-b.room), 0)
		}
		b.cursor = cursor
	case by > 0:
		b.goTo(b.at+1, firstLine)
	default:
		b.goTo(b.at-1, lastLine)
	}
}

func (b *Browser) stepHunk(by int) {
	b.anchor = -1
	for i, l := range b.lines {
		if l.IsChange() && l.Hunk == b.lines[b.cursor].Hunk+by {
			b.cursor = i
			if i >= b.top+b.room-contextLines { // so that the hunk shows, and not only its first line
				b.top = max(min(i-contextLines, len(b.lines)-b.room), 0)
			}
			return
		}
	}
	if by > 0 {
		b.goTo(b.at+1, firstChange)
	} else {
		b.goTo(b.at-1, lastChange)
	}
}
