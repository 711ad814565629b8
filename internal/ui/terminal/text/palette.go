package text

import "strings"

// Style is one colour role and any number of attributes. A Palette says what they look like.
type Style uint16

// The colour roles.
const (
	Plain Style = iota
	Muted
	Accent
	Good
	Bad
	Warn
	Keyword
	Quoted
	Literal

	colours Style = 1<<4 - 1
)

// The attributes. Added and Removed tint the background, and Marked deepens the tint.
const (
	Bold Style = 1 << (4 + iota)
	Italic
	Underline
	Strike
	Reverse
	Added
	Removed
	Marked
)

// Palette holds the SGR parameters of each style.
type Palette struct {
	roles          [colours + 1]string
	added, removed string
	// markedAdded and markedRemoved are for the words that changed. Without them, those are underlined.
	markedAdded, markedRemoved string
}

// The palettes. Basic is for 16 colours or an unknown background, so it has no
// yellow, cyan or blue: each of those is illegible on some common background.
var (
	Colourless = &Palette{}
	Basic      = &Palette{roles: [...]string{Muted: "2", Accent: "35", Good: "32", Bad: "31", Warn: "1", Keyword: "35", Quoted: "32", Literal: "31", colours: ""}}
	Dark       = &Palette{
		roles: [...]string{
			Muted: "38;5;246", Accent: "38;5;110", Good: "38;5;114", Bad: "38;5;210", Warn: "38;5;179",
			Keyword: "38;5;176", Quoted: "38;5;150", Literal: "38;5;216", colours: "",
		},
		added: "48;5;22", removed: "48;5;52", markedAdded: "48;5;28", markedRemoved: "48;5;88",
	}
	Light = &Palette{
		roles: [...]string{
			Muted: "38;5;242", Accent: "38;5;25", Good: "38;5;28", Bad: "38;5;160", Warn: "38;5;130",
			Keyword: "38;5;90", Quoted: "38;5;22", Literal: "38;5;94", colours: "",
		},
		added: "48;5;194", removed: "48;5;224", markedAdded: "48;5;157", markedRemoved: "48;5;217",
	}
	// Dusk is Dark for a terminal with true colour, where the tints can be quieter.
	Dusk = &Palette{roles: Dark.roles, added: "48;2;24;58;36", removed: "48;2;74;30;34", markedAdded: "48;2;34;100;56", markedRemoved: "48;2;128;44;52"}
)

// Paint gives a line as a terminal takes it. It leaves no style on.
func (p *Palette) Paint(l Line, links bool) string {
	var b strings.Builder
	for _, span := range l {
		painted := span.text
		if codes := p.codes(span.style); codes != "" {
			painted = "\x1b[" + codes + "m" + painted + "\x1b[m"
		}
		if links && span.link != "" {
			painted = "\x1b]8;;" + span.link + "\x1b\\" + painted + "\x1b]8;;\x1b\\"
		}
		b.WriteString(painted)
	}
	return b.String()
}

func (p *Palette) codes(style Style) string {
	codes := p.roles[style&colours]
	switch {
	case p == Basic && style&Added != 0: // with no tint to be had, the text takes the colour
		codes = p.roles[Good]
	case p == Basic && style&Removed != 0:
		codes = p.roles[Bad]
	case style&colours == Muted && style&(Added|Removed) != 0: // grey is lost on a tint
		codes = ""
	}
	added, removed, marked := p.added, p.removed, "4"
	if style&Marked != 0 && p.markedAdded != "" { // the text's own colour would be hard to read on it
		codes = ""
		added = p.markedAdded
		removed = p.markedRemoved
		marked = ""
	}
	for i, code := range [...]string{"1", "3", "4", "9", "7", added, removed, marked} {
		if style&(Bold<<i) != 0 && code != "" {
			codes += ";" + code
		}
	}
	return strings.TrimPrefix(codes, ";")
}
