// Package text is styled text measured in terminal cells. A Span can only be
// made by S, which cleans it, so nothing that lathe draws can act on the terminal.
package text

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Span is a run of text in one style, with no control character in it.
type Span struct {
	text  string
	style Style
	// link is the address that it leads to, if any. It is printable ASCII.
	link string
}

// Line is one row.
type Line []Span

// S makes a line of one span.
func S(style Style, s string) Line {
	if s == "" {
		return nil
	}
	return Line{{text: Clean(s), style: style}}
}

// Clean turns what a terminal would obey into what it shows: ESC becomes ␛, and
// a mark that reorders or hides text its code point. A tab becomes four spaces.
func Clean(s string) string {
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\t':
			b.WriteString("    ")
		case r < ' ':
			b.WriteRune('␀' + r)
		case r == utf8.RuneError || !unsafe(r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, "<U+%04X>", r)
		}
	}
	return b.String()
}

func unsafe(r rune) bool {
	if r < 0x7f {
		return r < ' '
	}
	return r <= 0x9f || r == utf8.RuneError || r == '\u200b' || r == '\u2028' || r == '\u2029' || r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r)
}

// Output splits a program's output into lines as they would have ended up on a
// screen: without colours, and with only the last state of a progress bar.
func Output(s string) []string {
	s = strings.TrimRight(s, " \r\n")
	if s == "" {
		return nil
	}
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
		if strings.Contains(lines[i], "\x1b") {
			lines[i] = ansi.Strip(lines[i])
		}
	}
	return lines
}

// Join puts lines end to end.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// Spaces is n blank cells.
func Spaces(n int) Line { return S(Plain, strings.Repeat(" ", max(n, 0))) }

// String gives the text without styles.
func (l Line) String() string {
	if len(l) == 1 {
		return l[0].text
	}
	var b strings.Builder
	for _, span := range l {
		b.WriteString(span.text)
	}
	return b.String()
}

// Width counts cells.
func (l Line) Width() int { return Width(l.String()) }

// Width counts the cells of clean text.
func Width(s string) (cells int) {
	for s != "" {
		size, width := Next(s)
		s, cells = s[size:], cells+width
	}
	return cells
}

// Next gives the bytes and cells of the first character of s, as a reader
// would count characters: a letter with its accents, or a joined emoji.
func Next(s string) (size, width int) {
	if s[0] < utf8.RuneSelf && (len(s) == 1 || s[1] < utf8.RuneSelf) {
		return 1, 1
	}
	cluster, width := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
	return len(cluster), width
}

// With adds a style. A span that has a colour keeps it.
func (l Line) With(style Style) Line {
	styled := make(Line, len(l))
	for i, span := range l {
		styled[i] = (Span{span.text, span.style | style&^colours, span.link})
		if span.style&colours == Plain {
			styled[i].style |= style
		}
	}
	return styled
}

// Slice gives the part between two byte offsets of String.
func (l Line) Slice(from, to int) (part Line) {
	for _, span := range l {
		if start, end := max(from, 0), min(to, len(span.text)); start < end {
			part = append(part, Span{span.text[start:end], span.style, span.link})
		}
		from, to = from-len(span.text), to-len(span.text)
		if to <= 0 {
			break
		}
	}
	return part
}

// Restyle changes the part between two byte offsets of String.
func (l Line) Restyle(from, to int, change func(Line) Line) Line {
	return Join(l.Slice(0, from), change(l.Slice(from, to)), l.Slice(to, math.MaxInt))
}

// Fit cuts a line that is too wide, and ends it with an ellipsis.
func (l Line) Fit(width int) Line {
	s := l.String()
	if fitting(s, width) == len(s) {
		return l
	}
	return Join(l.Slice(0, fitting(s, width-1)), S(Muted, "…"))
}

// FitEnd is Fit for a line whose end matters most, such as a path.
func (l Line) FitEnd(width int) Line {
	s := l.String()
	excess := Width(s) - width
	if excess <= 0 {
		return l
	}
	at := 0
	for cut := 0; cut <= excess && at < len(s); {
		size, cells := Next(s[at:])
		at, cut = at+size, cut+cells
	}
	return Join(S(Muted, "…"), l.Slice(at, len(s)))
}

// fitting counts the bytes at the start of s that fit in width.
func fitting(s string, width int) (n int) {
	for n < len(s) {
		size, cells := Next(s[n:])
		width -= cells
		if width < 0 {
			break
		}
		n += size
	}
	return n
}

// Pad fills the line with spaces up to width.
func (l Line) Pad(width int) Line { return Join(l, Spaces(width-l.Width())) }

// Indent puts first before the first row and rest before the others.
func Indent(rows []Line, first, rest Line) []Line {
	for i, row := range rows {
		if i > 0 {
			first = rest
		}
		if len(row) > 0 || strings.TrimSpace(first.String()) != "" {
			rows[i] = Join(first, row)
		}
	}
	return rows
}
