// Package syntax colours source code one line at a time, which is how it streams.
// It knows comments, strings, numbers and keywords, and costs nothing at start-up.
package syntax

import (
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/ui/terminal/text"
)

// Lexer colours consecutive lines. The zero value colours nothing, and a copy is independent.
type Lexer struct {
	language *language
	// open is the comment or string that the last line left unclosed.
	open *region
}

// For finds a lexer by a language's name or a file's path.
func For(name string) Lexer {
	name = strings.ToLower(filepath.Base(name))
	name = name[strings.LastIndexByte(name, '.')+1:]
	if i := slices.IndexFunc(languages, func(l language) bool { return hasWord(l.names, name) }); i >= 0 {
		return Lexer{language: &languages[i]}
	}
	return Lexer{}
}

// longestLine bounds the work on minified code.
const longestLine = 2000

// Line colours the next line.
func (l *Lexer) Line(s string) (line text.Line) {
	switch {
	case l.language == nil || len(s) > longestLine:
		return text.S(text.Plain, s)
	case l.language.isDiff && s != "":
		return text.S(map[byte]text.Style{'+': text.Good, '-': text.Bad, '@': text.Muted}[s[0]], s)
	}
	plain := 0
	for at := 0; at < len(s); {
		size, style := l.token(s, at)
		if style != text.Plain {
			line = append(append(line, text.S(text.Plain, s[plain:at])...), text.S(style, s[at:at+size])...)
			plain = at + size
		}
		at += size
	}
	return append(line, text.S(text.Plain, s[plain:])...)
}

func (l *Lexer) token(s string, at int) (size int, style text.Style) {
	rest := s[at:]
	if open := l.open; open != nil {
		return l.through(open, rest, 0), open.style
	}
	for i := range l.language.regions {
		r := &l.language.regions[i]
		if !strings.HasPrefix(rest, r.start) || r.start == "#" && at > 0 && s[at-1] != ' ' && s[at-1] != '\t' {
			continue
		}
		if r.end == "" {
			return len(rest), r.style
		}
		size = l.through(r, rest, len(r.start))
		if l.open == nil || r.multiline {
			return size, r.style
		}
		l.open = nil // a lone quote is an apostrophe
	}
	for size = 0; size < len(rest) && inWord(rest[size]); {
		size++
	}
	word := rest[:size]
	if l.language.anyCase {
		word = strings.ToLower(word)
	}
	switch {
	case size == 0:
		return 1, text.Plain
	case word[0] <= '9' || hasWord(constants, word):
		return size, text.Literal
	case hasWord(l.language.keywords, word) && (at == 0 || s[at-1] != '.'):
		return size, text.Keyword
	}
	return size, text.Plain
}

// through finds the end of a region, and leaves it open if s ends first.
func (l *Lexer) through(r *region, s string, at int) int {
	for l.open = r; at < len(s); at++ {
		if strings.HasPrefix(s[at:], r.end) {
			l.open = nil
			return at + len(r.end)
		}
		if s[at] == '\\' && !r.raw {
			at++
		}
	}
	return len(s)
}

func inWord(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func hasWord(list, word string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }
