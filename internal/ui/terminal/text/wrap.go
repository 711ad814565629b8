package text

import (
	"strings"
	"unicode/utf8"
)

// Breaks gives the offsets at which the rows of s start, the first being 0.
// A row ends after a space or beside a wide character where it can. One space
// may hang past width.
func Breaks(s string, width int) []int {
	starts := []int{0}
	used := 0
	chance := 0
	usedAtChance := 0
	afterWide := false
	indent := len(s) - len(strings.TrimLeft(s, " "))
	for at := 0; at < len(s); {
		size, cells := Next(s[at:])
		if s[at] != ' ' && at > indent && (s[at-1] == ' ' || cells > 1 || afterWide) && !closes(s[at:]) {
			chance, usedAtChance = at, used
		}
		for used > 0 && used+cells > width && (s[at] != ' ' || used > width) {
			if chance <= starts[len(starts)-1] {
				chance, usedAtChance = at, used
			}
			starts = append(starts, chance)
			used -= usedAtChance
		}
		at, used, afterWide = at+size, used+cells, cells > 1
	}
	return starts
}

// closes reports whether s starts with a mark that must not begin a row of Chinese or Japanese.
func closes(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return r >= utf8.RuneSelf && strings.ContainsRune("，。、；：！？）】」』》", r)
}

// Wrap breaks prose into rows of at most width.
func (l Line) Wrap(width int) []Line {
	rows := l.Split(width)
	for i, row := range rows {
		rows[i] = row.Slice(0, len(strings.TrimRight(row.String(), " ")))
	}
	return rows
}

// Split breaks like Wrap but drops no space, so a row may take one cell more than width.
func (l Line) Split(width int) []Line {
	s := l.String()
	starts := append(Breaks(s, width), len(s))
	rows := make([]Line, len(starts)-1)
	for i := range rows {
		rows[i] = l.Slice(starts[i], starts[i+1])
	}
	return rows
}

// Fold breaks a line at exactly width and drops nothing, as a terminal does.
func (l Line) Fold(width int) (rows []Line) {
	s := l.String()
	for at := 0; at < len(s); {
		size, _ := Next(s[at:])
		end := at + max(fitting(s[at:], width), size)
		rows = append(rows, l.Slice(at, end))
		at = end
	}
	if rows == nil {
		return []Line{nil}
	}
	return rows
}

// Hang wraps a line after a marker, and lines up its other rows under the first.
func Hang(marker, l Line, width int) []Line {
	return Indent(l.Wrap(width-marker.Width()), marker, Spaces(marker.Width()))
}

// Paragraphs wraps plain text of several lines after a marker.
func Paragraphs(marker Line, style Style, s string, width int) (rows []Line) {
	for line := range strings.Lines(s) {
		rows = append(rows, S(style, strings.TrimRight(line, "\r\n")).LinkAddresses().Wrap(width-marker.Width())...)
	}
	return Indent(rows, marker, Spaces(marker.Width()))
}

// Last gives at most the last n items.
func Last[T any](items []T, n int) []T { return items[len(items)-min(max(n, 0), len(items)):] }
