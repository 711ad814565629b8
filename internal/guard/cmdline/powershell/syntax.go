// Package powershell reads the plain part of PowerShell: commands with literal arguments, in pipelines
// and lists. The language can compute anything else, the name of a command too, so all else is an error.
package powershell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Pipeline is commands that feed each other.
type Pipeline struct {
	Text     string
	Commands []Command
	// Then is what follows it: "&&", "||" or ";".
	Then string
}

// Command is one stage of a pipeline.
type Command struct {
	Text string
	// Name is empty if it only sets Variable, in the environment.
	Name, Variable string
	Args           []Arg
	// Outputs are the files that it is redirected to.
	Outputs []string
}

// Arg is one argument.
type Arg struct {
	// Values holds one text, or several for a list such as a,b. A block that only looks at $_ has none.
	Values []string
	// Quoted says that it starts with a quote, and so is not a parameter's name.
	Quoted bool
}

// Parse reads a line. Its error names the first thing that is not plain.
func Parse(text string) ([]Pipeline, error) {
	if at := strings.IndexFunc(text, isLookalike); at >= 0 {
		return nil, fmt.Errorf("PowerShell may take %q for a quote, a dash or a space", []rune(text[at:])[0])
	}
	s := &scanner{text: text}
	var all []Pipeline
	for s.skip(" \t\r\n;"); s.rest() != ""; s.skip(" \t\r\n;") {
		all = append(all, s.pipeline())
	}
	return all, s.err
}

func isLookalike(r rune) bool {
	return '\u2013' <= r && r <= '\u2015' || '\u2018' <= r && r <= '\u201e' ||
		(unicode.IsSpace(r) || unicode.IsControl(r)) && !strings.ContainsRune(" \t\r\n", r)
}

// scanner stops at its first error, by skipping to the end.
type scanner struct {
	text string
	at   int
	err  error
}

func (s *scanner) rest() string { return s.text[s.at:] }

// before reports whether the text ends here, or goes on with one of some characters.
func (s *scanner) before(characters string) bool {
	return s.at == len(s.text) || strings.IndexByte(characters, s.text[s.at]) >= 0
}

func (s *scanner) take(prefix string) bool {
	found := len(s.rest()) >= len(prefix) && strings.EqualFold(s.rest()[:len(prefix)], prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

// span takes the longest run of some characters.
func (s *scanner) span(characters string) string {
	start := s.at
	s.at = len(s.text) - len(strings.TrimLeft(s.rest(), characters))
	return s.text[start:s.at]
}

// skip passes over some characters, and over comments.
func (s *scanner) skip(characters string) {
	for s.span(characters); s.take("#"); s.span(characters) {
		for !s.before("\r\n") {
			s.at++
		}
	}
}

func (s *scanner) fail(what string) {
	if s.err == nil {
		s.err = errors.New("it holds " + what)
	}
	s.at = len(s.text)
}

func (s *scanner) pipeline() (p Pipeline) {
	start := s.at
	for p.Then == "" {
		p.Commands = append(p.Commands, s.command())
		p.Text = strings.TrimSpace(s.text[start:s.at])
		switch {
		case s.take("&&"):
			p.Then = "&&"
		case s.take("||"):
			p.Then = "||"
		case s.take("|"):
			s.skip(" \t\r\n")
		case s.before(";\r\n"):
			p.Then = ";"
		default:
			s.fail("a background job")
		}
	}
	return p
}

const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

func (s *scanner) command() (c Command) {
	start := s.at
	s.head(&c)
	for s.skip(" \t"); !s.before("|&;\r\n"); s.skip(" \t") {
		if c.Variable != "" {
			s.fail("an expression")
		} else if !s.redirection(&c) {
			c.Args = append(c.Args, s.argument())
		}
	}
	c.Text = strings.TrimSpace(s.text[start:s.at])
	return c
}

// head reads what a command starts with.
func (s *scanner) head(c *Command) {
	switch {
	case s.take("$env:"):
		c.Variable = s.span(letters)
		s.span(" \t")
		assigns := s.take("=")
		s.span(" \t")
		if !assigns || c.Variable == "" || !s.literal() {
			s.fail("a variable")
		}
	case s.take("&"):
		s.span(" \t")
		c.Name = s.word()
	case s.rest() != "" && s.before(`'"`): // a text by itself is printed
		c.Name = "Write-Output"
		c.Args = []Arg{{Values: []string{s.word()}, Quoted: true}}
		s.span(" \t")
		if !s.before("|&;\r\n>") {
			s.fail("an expression")
		}
	case s.before("[-+!,"):
		s.fail("an expression")
	default:
		start := s.at
		c.Name = s.word()
		keywords := []string{".", "return", "throw", "exit", "break", "continue", "using"}
		if slices.Contains(keywords, strings.ToLower(c.Name)) || c.Name != s.text[start:s.at] {
			s.fail(s.text[start:s.at])
		}
	}
	if c.Name == "" && c.Variable == "" {
		s.fail("an empty command")
	}
}

// literal takes a quoted text or a whole number.
func (s *scanner) literal() bool {
	if s.rest() != "" && s.before(`'"`) {
		s.quoted()
		return true
	}
	return s.span("0123456789") != ""
}

func (s *scanner) redirection(c *Command) bool {
	start := s.at
	if len(s.span("123456*")) > 1 || !s.take(">") {
		s.at = start
		return false
	}
	if s.take("&1") {
		return true
	}
	s.take(">")
	s.span(" \t")
	if strings.HasPrefix(s.rest(), "-") { // PowerShell reads a parameter there, which ends at a dot
		s.fail("an unusual redirection")
	}
	if !s.take("$null") {
		c.Outputs = append(c.Outputs, s.word())
	}
	if !s.before(" \t|&;\r\n") {
		s.fail("an unusual redirection")
	}
	return true
}

func (s *scanner) argument() Arg {
	if s.take("{") {
		s.block()
		return Arg{}
	}
	arg := Arg{Quoted: s.before(`'"`)}
	for {
		arg.Values = append(arg.Values, s.word())
		end := s.at
		s.span(" \t")
		if !s.take(",") {
			s.at = end
			return arg
		}
		s.span(" \t\r\n")
	}
}

// wordEnds are the characters before which a word is whole.
const wordEnds = " \t\r\n|&;,"

func (s *scanner) word() string {
	if s.before(wordEnds + "@#") {
		s.fail("an expression")
		return ""
	}
	if s.before(`'"`) {
		text := s.quoted()
		if !s.before(wordEnds) { // which would start another argument
			s.fail("text right after a quote")
		}
		return text
	}
	var text strings.Builder
	for !s.before(wordEnds) {
		switch {
		case s.before(`'"`):
			text.WriteString(s.quoted())
		case s.before("$"):
			s.fail("a variable")
		case s.before("`(){}<>"):
			s.fail("an expression")
		default:
			text.WriteByte(s.text[s.at])
			s.at++
		}
	}
	if text.String() == "--%" {
		s.fail("--%")
	}
	return text.String()
}

func (s *scanner) quoted() string {
	quote := s.rest()[:1]
	var pieces []string // a doubled quote stands for one
	for s.take(quote) {
		piece, _, closed := strings.Cut(s.rest(), quote)
		if !closed {
			s.fail("a quote that is not closed")
			break
		}
		s.at += len(piece) + 1
		// A dollar sign at the very end, as in a regular expression, starts no variable.
		if quote == `"` && strings.ContainsAny(strings.TrimSuffix(piece, "$"), "$`") {
			s.fail("a variable or an escape in a string")
		}
		pieces = append(pieces, piece)
	}
	return strings.Join(pieces, quote)
}

// block reads one such as { $_.Length -gt 1kb }, which can only compare the properties of what it is given.
func (s *scanner) block() {
	comparisons := strings.Fields("eq ne gt ge lt le like notlike match notmatch cmatch clike ceq and or not")
	for s.span(" \t"); s.err == nil && !s.take("}"); s.span(" \t") {
		known := false
		switch {
		case s.take("$_"):
			property := s.span(letters + ".")
			known = property == "" || property[0] == '.'
		case s.take("$true"), s.take("$false"), s.take("$null"):
			known = true
		case s.take("-"):
			known = slices.Contains(comparisons, strings.ToLower(s.span(letters)))
		case s.literal():
			known = true
			_ = s.take("kb") || s.take("mb")
		}
		if !known || !s.before(" \t}") {
			s.fail("a script block")
		}
	}
}
