// Package lex splits source in the style of C into tokens, and pairs their brackets.
package lex

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the sort of a token.
type Kind uint8

// The kinds.
const (
	Mark Kind = iota // an operator or a bracket
	Word
	Number
	String // with its quotes. Each piece of code in it follows, between parentheses that have no width
)

// Token is one word, literal or mark.
type Token struct {
	Text       string
	Start, End int
	// Partner is the index of the matching bracket, or else the token's own. A bracket that is left
	// open ends with the one around it.
	Partner int
	// Indent is the column of a token that starts its line, and otherwise -1.
	Indent int
	Kind   Kind
}

// Quote is one way to write a string.
type Quote struct {
	Open, Close string
	Raw         bool   // a backslash escapes nothing
	Doubled     bool   // Close written twice stands for itself
	Lines       bool   // it may run over several lines
	Hole        string // starts code inside it, and ends in a bracket
	NameHole    byte   // starts a single name inside it
}

// Notation says how a language writes what is not code. Comments are always // and /* */.
type Notation struct {
	Quotes         []Quote // the longest first
	NestedComments bool
	Characters     bool // 'x' is a character, and an apostrophe may also stand alone
	Directives     bool // a line that starts with # is for the compiler, and of #if … #else both sides are read
	Patterns       bool // /text/ is a regular expression, where a value is expected
	QuotedNames    bool // `name` is a word
}

// maxNesting bounds the strings inside the code inside strings.
const maxNesting = 32

type lexer struct {
	*Notation
	text    string
	at      int
	indent  int
	tokens  []Token
	open    []int
	nesting int
}

// Split returns the tokens of text from offset start on.
func (n *Notation) Split(text string, start int) []Token {
	l := &lexer{Notation: n, text: text, at: start, tokens: make([]Token, 0, (len(text)-start)/6)}
	l.code(-1)
	l.closeDownTo(0)
	return l.tokens
}

// code reads to the end, or past the bracket that leaves only depth of them open.
func (l *lexer) code(depth int) {
	for l.at < len(l.text) && len(l.open) > depth {
		switch c, rest := l.text[l.at], l.text[l.at:]; {
		case c == '\n':
			l.at++
			l.indent = 0
		case c <= ' ':
			l.at++
			if l.indent >= 0 {
				l.indent++
			}
		case strings.HasPrefix(rest, "//"), c == '#' && l.isDirective(rest):
			l.at += lineLength(rest)
		case strings.HasPrefix(rest, "/*"):
			l.comment()
		case c == '/' && l.Patterns && l.expectsValue():
			l.quote(&Quote{Open: "/", Close: "/"})
		case l.quoted():
		default:
			l.token(rest, depth)
		}
	}
}

func (l *lexer) expectsValue() bool {
	return len(l.tokens) > 0 && slices.Contains([]string{"(", "[", ",", ":", "="}, l.tokens[len(l.tokens)-1].Text)
}

func lineLength(text string) int {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return end
	}
	return len(text)
}

// isDirective leaves out what only starts like one: a raw string, or a macro that is called.
func (l *lexer) isDirective(rest string) bool {
	after := rest[1+wordLength(rest[1:]):]
	return l.Directives && l.indent >= 0 && !strings.HasPrefix(after, "(") && !strings.HasPrefix(after, `"`)
}

func (l *lexer) comment() {
	depth := 1
	for l.at += 2; l.at < len(l.text) && depth > 0; l.at++ {
		if rest := l.text[l.at:]; strings.HasPrefix(rest, "*/") {
			depth--
			l.at++
		} else if l.NestedComments && strings.HasPrefix(rest, "/*") {
			depth++
			l.at++
		}
	}
}

func (l *lexer) emit(kind Kind, text string, width int) {
	l.tokens = append(l.tokens, Token{Text: text, Start: l.at, End: l.at + width, Partner: len(l.tokens), Indent: l.indent, Kind: kind})
	l.at, l.indent = l.at+width, -1
}

func wordLength(text string) int {
	for i, r := range text {
		if r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return i
		}
	}
	return len(text)
}

func (l *lexer) token(rest string, depth int) {
	c, word := rest[0], wordLength(rest)
	switch {
	case '0' <= c && c <= '9':
		l.emit(Number, rest[:word], word)
	case word > 0:
		l.emit(Word, rest[:word], word)
	case c == '`' && l.QuotedNames && strings.HasPrefix(rest[1+wordLength(rest[1:]):], "`"):
		word = wordLength(rest[1:])
		l.emit(Word, rest[1:1+word], word+2)
	case c == '\'' && l.Characters && characterLength(rest) > 0:
		l.emit(String, rest[:characterLength(rest)], characterLength(rest))
	case c == '(' || c == '[' || c == '{':
		l.open = append(l.open, len(l.tokens))
		l.emit(Mark, rest[:1], 1)
	case c == ')' || c == ']' || c == '}':
		l.close(c, max(depth, 0))
		l.emit(Mark, rest[:1], 1)
	default:
		l.emit(Mark, rest[:markLength(rest)], markLength(rest))
	}
}

func characterLength(text string) int {
	_, size := utf8.DecodeRuneInString(text[1:])
	if strings.HasPrefix(text[1:], `\`) && len(text) > 3 {
		size = 2 + strings.IndexByte(text[3:min(len(text), 12)], '\'')
	}
	if strings.HasPrefix(text[1+size:], "'") {
		return size + 2
	}
	return 0
}

func markLength(text string) int {
	if strings.HasPrefix(text, "...") || strings.HasPrefix(text, "..<") {
		return 3
	}
	switch text[:min(len(text), 2)] {
	case "=>", "->", "<-", "?.", "??", "==", "!=", "<=", "&&", "||", "::", "..", "<:", ">:", "+=", "-=":
		return 2
	}
	_, size := utf8.DecodeRuneInString(text)
	return size
}

// close pairs the bracket that is about to be emitted. A stray one must not close all that is open, so
// only a brace looks far for its partner.
func (l *lexer) close(c byte, floor int) {
	const farthest = 16
	opener := "([{"[strings.IndexByte(")]}", c)]
	for i := len(l.open) - 1; i >= max(floor, len(l.open)-farthest); i-- {
		switch l.tokens[l.open[i]].Text[0] {
		case opener:
			l.closeDownTo(i + 1)
			l.tokens[l.open[i]].Partner, l.open = len(l.tokens), l.open[:i]
			return
		case '{':
			return
		}
	}
}

// closeDownTo makes up the brackets that are missing here, until depth are left open.
func (l *lexer) closeDownTo(depth int) {
	for len(l.open) > depth {
		last := len(l.open) - 1
		l.tokens[l.open[last]].Partner, l.open = len(l.tokens), l.open[:last]
		l.emit(Mark, ")", 0)
	}
}

// quoted reads a string, if one starts here.
func (l *lexer) quoted() bool {
	for i := range l.Quotes {
		if q := &l.Quotes[i]; l.text[l.at] == q.Open[0] && strings.HasPrefix(l.text[l.at:], q.Open) {
			l.quote(q)
			return true
		}
	}
	return false
}

func (l *lexer) quote(q *Quote) {
	index, start := len(l.tokens), l.at
	l.emit(String, "", len(q.Open))
	l.content(q)
	l.at = min(l.at, len(l.text))
	l.tokens[index].Text, l.tokens[index].End = l.text[start:l.at], l.at
	l.tokens[len(l.tokens)-1].End = l.at
}

func (l *lexer) content(q *Quote) {
	for l.at < len(l.text) {
		switch rest := l.text[l.at:]; {
		case q.Doubled && strings.HasPrefix(rest, q.Close+q.Close), q.Hole == "{" && strings.HasPrefix(rest, "{{"), q.NameHole != 0 && strings.HasPrefix(rest, "$$"):
			l.at += 2
		case strings.HasPrefix(rest, q.Close):
			l.at += len(q.Close)
			for len(q.Close) > 1 && strings.HasPrefix(l.text[l.at:], `"`) { // the first quotes were its content
				l.at++
			}
			return
		case rest[0] == '\n' && !q.Lines:
			return
		case q.Hole != "" && strings.HasPrefix(rest, q.Hole) && l.nesting < maxNesting:
			l.at += len(q.Hole) - 1
			l.hole()
		case q.NameHole != 0 && rest[0] == q.NameHole && wordLength(rest[1:]) > 0:
			name, _, _ := strings.Cut(rest[1:1+wordLength(rest[1:])], "$")
			l.at++
			l.open = append(l.open, len(l.tokens))
			l.emit(Mark, "(", 0)
			l.emit(Word, name, len(name))
			l.closeDownTo(len(l.open) - 1)
		case rest[0] == '\\' && !q.Raw:
			l.at += 2
		default:
			l.at++
		}
	}
}

// hole reads the code from a bracket in a string to its partner.
func (l *lexer) hole() {
	first, depth := len(l.tokens), len(l.open)
	l.token(l.text[l.at:], depth)
	l.nesting++
	l.code(depth)
	l.nesting--
	l.closeDownTo(depth)
	l.tokens[first].Text, l.tokens[len(l.tokens)-1].Text = "(", ")"
}

// Unquote returns what stands between the quotes of a string, and the text of any other token.
func (t Token) Unquote() string {
	const quotes = "\"'`"
	return strings.Trim(t.Text[max(strings.IndexAny(t.Text, quotes), 0):], quotes)
}

// Script is the notation of JavaScript.
var Script = Notation{Patterns: true, Quotes: []Quote{{Open: `"`, Close: `"`}, {Open: "'", Close: "'"}, {Open: "`", Close: "`", Lines: true, Hole: "${"}}}
