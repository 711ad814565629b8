package diff

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/ui/terminal/syntax"
	"lathe/internal/ui/terminal/text"
)

// Styled gives up to most lines, with their syntax in colour and their changed words marked.
func (d Diff) Styled(most int) []Line {
	lines := slices.Clone(d.lines[:min(len(d.lines), most)])
	// Each side has its own lexer, so that a comment opened on one does not colour the other.
	before := syntax.For(d.Path)
	after := syntax.For(d.Path)
	for i := range lines {
		switch l := &lines[i]; l.Sign {
		case '+':
			l.code = after.Line(l.Text)
		case '-':
			l.code = before.Line(l.Text)
		case ' ':
			l.code = after.Line(l.Text)
			before.Line(l.Text)
		default:
			before = syntax.For(d.Path)
			after = syntax.For(d.Path)
		}
	}
	markWords(lines)
	return lines
}

// Digits is the width of the widest line number.
func Digits(lines []Line) int {
	highest := 0
	for _, l := range lines {
		highest = max(highest, l.Number)
	}
	return len(strconv.Itoa(highest))
}

// Below narrow columns, indentation gives way to code.
const narrow = 56

// Rows draws a styled line, wrapped to width. Its tint covers at most tinted cells of code.
func (l Line) Rows(digits, width, tinted int) (rows []text.Line) {
	var tint, signStyle text.Style
	switch l.Sign {
	case 0:
		return []text.Line{text.Join(text.Spaces(digits-1), text.S(text.Muted, l.Text)).Fit(width)}
	case '+':
		tint, signStyle = text.Added, text.Good
	case '-':
		tint, signStyle = text.Removed, text.Bad
	}
	number := text.Spaces(digits + 1)
	if l.Number > 0 {
		number = text.S(text.Muted, fmt.Sprintf("%*d ", digits, l.Number))
	}
	room := max(width-digits-3, 3)
	code := l.code
	if width < narrow { // each leading tab shrinks from four cells to two
		tabs := len(l.Text) - len(strings.TrimLeft(l.Text, "\t"))
		code = code.Slice(2*tabs, math.MaxInt)
	}
	for _, part := range code.Split(room - 1) {
		if tint != 0 {
			part = part.Pad(min(tinted, room))
		}
		rows = append(rows, text.Join(number, text.Join(text.S(signStyle, string(l.Sign)+" "), part).With(tint)))
		number = text.Spaces(digits + 1)
	}
	return rows
}

// Rows draws up to about most rows, and counts the lines that it left out.
func (d Diff) Rows(width, most int) (rows []text.Line, left int) {
	lines := d.Styled(most)
	digits, widest := Digits(lines), 0
	for _, l := range lines {
		widest = max(widest, l.code.Width())
	}
	for i, l := range lines {
		rows = append(rows, l.Rows(digits, width, widest+1)...)
		left = len(d.lines) - i - 1
		if len(rows) > most {
			return rows[:most], left + 1
		}
		if len(rows) == most {
			break
		}
	}
	return rows, left
}
