package markdown

import (
	"strings"

	"lathe/internal/ui/terminal/text"
)

// reach bounds the search for a closing mark, which keeps a line of stray marks linear.
const reach = 1000

// inline styles the code, emphasis and links in one line, and reports whether
// a mark was opened and not closed.
func inline(s string) (line text.Line, unclosed bool) {
	plain := 0
	for at := 0; at < len(s); {
		if !strings.ContainsRune("\\`*_~[", rune(s[at])) {
			at++
			continue
		}
		styled, size, open := marked(s[:min(at+reach, len(s))], at)
		unclosed = unclosed || open
		if styled != nil {
			line = append(append(line, text.S(text.Plain, s[plain:at])...), styled...)
			plain = at + size
		}
		at += size
	}
	return append(line, text.S(text.Plain, s[plain:])...).LinkAddresses(), unclosed
}

// marked reads the construct that starts at s[at]. Where there is none, it gives no line.
func marked(s string, at int) (line text.Line, size int, unclosed bool) {
	rest, n := s[at:], runAt(s, at)
	switch s[at] {
	case '\\':
		if len(rest) > 1 && !inPath(s, at) && strings.ContainsAny(rest[1:2], "\\`*_~[]()#|<>!+-.") {
			return text.S(text.Plain, rest[1:2]), 2, false
		}
		return nil, 1, false
	case '`':
		end := closing(rest, n)
		if end < 0 {
			return nil, n, true
		}
		code := rest[n:end]
		if len(code) > 2 && code[0] == ' ' && code[len(code)-1] == ' ' {
			code = code[1 : len(code)-1]
		}
		return text.S(text.Accent, code), end + n, false
	case '[':
		return link(rest)
	}
	// A mark inside a word is a name's or a formula's, as in snake_case and a*b.
	if n > 3 || s[at] == '~' && n != 2 || n < len(rest) && rest[n] == ' ' || at > 0 && inWord(s[at-1]) && (n == 1 || s[at] == '_') {
		return nil, n, false
	}
	if n < len(rest) && s[at] != '~' && (isSeparator(s, at-1) || s[at] == '*' && strings.ContainsRune("./", rune(rest[n])) && n == 1) { // src/*.ts, *.go
		return nil, n, false
	}
	end := closing(rest, n)
	if end < 0 {
		return nil, n, true
	}
	if s[at] == '_' && n == 2 && !strings.Contains(rest[:end], " ") { // __init__
		return nil, end + n, false
	}
	style := [...]text.Style{1: text.Italic, 2: text.Bold, 3: text.Bold | text.Italic}[n]
	if s[at] == '~' {
		style = text.Strike
	}
	inner, _ := inline(rest[n:end])
	return inner.With(style), end + n, false
}

// closing finds the match of the n marks that start s, or gives -1.
func closing(s string, n int) int {
	mark := s[0]
	for at := n; at < len(s); {
		run := runAt(s, at)
		switch {
		case s[at] != mark:
			if s[at] == '`' { // marks in code close nothing
				at += max(closing(s[at:], run), 0)
			}
		case mark == '`':
			if run == n {
				return at
			}
		case (run == n || run == 3) && s[at-1] != ' ' && !isGlob(s, at, run) && (at+run == len(s) || !inWord(s[at+run]) || mark == '*' && n > 1):
			return at + run - n
		}
		at += run
	}
	return -1
}

// link shows the address too, so that a label cannot pass for another one.
func link(s string) (line text.Line, size int, unclosed bool) {
	label, after, closed := strings.Cut(s[1:], "]")
	if !strings.HasPrefix(after, "(") {
		return nil, 1, !closed || after == ""
	}
	address, _, closed := strings.Cut(after[1:], ")")
	if !closed || address == "" || strings.Contains(address, " ") || !strings.ContainsAny(address, "/.#:") {
		return nil, 1, !closed
	}
	line, _ = inline(label)
	line = line.With(text.Underline)
	if line.String() != address {
		line = text.Join(line, text.S(text.Muted, " ("+address+")"))
	}
	return line, len(label) + len(address) + len("[]()"), false
}

// inPath reports whether a backslash separates the parts of a Windows path, and so escapes nothing.
func inPath(s string, at int) bool {
	start := strings.LastIndexAny(s[:at], " (\"'*") + 1
	word, _, _ := strings.Cut(s[start:], " ")
	for i := 0; i+1 < len(word); i++ {
		if word[i] == '\\' && (inWord(word[i+1]) || i == 2 && word[1] == ':') {
			return true
		}
	}
	return false
}

func isSeparator(s string, at int) bool { return at >= 0 && (s[at] == '/' || s[at] == '\\') }

// isGlob reports whether a run of stars has a part of a path on both sides, as in lib/*.js and src/**/a.
func isGlob(s string, at, run int) bool {
	after := at + run
	return s[at] == '*' && isSeparator(s, at-1) && after < len(s) && (s[after] == '/' || s[after] == '.' && after+1 < len(s) && inWord(s[after+1]))
}

func runAt(s string, at int) (n int) {
	for at+n < len(s) && s[at+n] == s[at] {
		n++
	}
	return n
}

func inWord(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
