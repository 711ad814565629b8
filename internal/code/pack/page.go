// Package pack writes what the index knows as text that fits a budget of tokens.
package pack

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"lathe/internal/code/syntax"
	"lathe/internal/sys/textfile"
)

// Tokens estimates what text costs a model. It errs high, so that a budget holds for any tokenizer:
// numbered code runs to about 3.3 bytes a token, and Chinese to about a token a character.
func Tokens(text string) int { return (thirds(text) + 2) / 3 }

func thirds(text string) (n int) {
	for _, r := range text {
		n++
		if r >= utf8.RuneSelf || r < ' ' && r != '\n' && r != '\t' {
			n += 3
		}
	}
	return n
}

// Page is text that never grows past its budget.
type Page struct {
	text strings.Builder
	left int // thirds of a token
}

// NewPage returns an empty page.
func NewPage(tokens int) *Page { return &Page{left: 3 * min(tokens, 1<<28)} }

// Left is the number of tokens that still fit.
func (p *Page) Left() int { return p.left / 3 }

// Add appends text if all of it fits.
func (p *Page) Add(text string) bool { return p.AddLeaving(0, text) }

// AddLeaving appends text if all of it fits with some tokens to spare.
func (p *Page) AddLeaving(spare int, text string) bool {
	cost := thirds(text)
	if cost > p.left-3*spare {
		return false
	}
	p.left -= cost
	p.text.WriteString(text)
	return true
}

// noteRoom is enough for a line that says how much was left out.
const noteRoom = 20

// List appends as many of n items as fit, then says how many did not. It returns how many fitted.
func (p *Page) List(n int, noun string, item func(i int) string) int {
	for i := range n {
		if !p.AddLeaving(noteRoom, item(i)) {
			p.Add(fmt.Sprintf("[%d more %s left out]\n", n-i, noun))
			return i
		}
	}
	return n
}

func (p *Page) String() string { return p.text.String() }

// maxLine is the most of one line of source that is shown, in bytes.
const maxLine = 400

// Numbered returns lines first to last, each after its number. Of a very long line it shows the part
// that holds the first of the terms to be found there.
func Numbered(lines *syntax.Lines, first, last int32, terms []string) string {
	var b strings.Builder
	for line := first; line <= min(last, lines.Count()); line++ {
		text := strings.TrimRight(lines.Span(line, line), "\r\n")
		if len(text) > maxLine {
			text = excerpt(text, terms)
		}
		fmt.Fprintf(&b, "%d\t%s\n", line, text)
	}
	return b.String()
}

// wordEnds are where a line is best cut: half of a secret would get past its mask.
const wordEnds = " \t\"'`,;"

func excerpt(line string, terms []string) string {
	lower := strings.ToLower(line)
	for _, term := range terms {
		if at := strings.Index(lower, term); at > maxLine/2 && at < len(line) {
			before := textfile.Tail(line[:at], maxLine/2)
			line = "…" + before[strings.IndexAny(before, wordEnds)+1:] + line[at:]
			break
		} else if at >= 0 {
			break
		}
	}
	if len(line) > maxLine {
		line = textfile.Head(line, maxLine)
		if end := strings.LastIndexAny(line, wordEnds); end > maxLine*2/3 {
			line = line[:end+1]
		}
		return line + "…"
	}
	return line
}

// Signature returns a symbol as one line of an outline.
func Signature(file *syntax.File, s *syntax.Symbol) string {
	indent := ""
	for parent := s.Parent; parent != syntax.Top; parent = file.Symbols[parent].Parent {
		indent += "  "
	}
	return fmt.Sprintf("%d\t%s%s\n", s.Line, indent, s.Signature)
}

// Outline lists a file's definitions. If they do not all fit, it drops fields and values first, and
// then the parameters.
func Outline(file *syntax.File, tokens int) string {
	var lines []string
	for detail := range 3 {
		lines = lines[:0]
		for i := range file.Symbols {
			switch s := file.Symbols[i]; {
			case detail > 0 && s.Kind >= syntax.Constant && s.Kind <= syntax.Field:
			case detail > 1:
				s.Signature = s.Name
				fallthrough
			default:
				lines = append(lines, Signature(file, &s))
			}
		}
		if Tokens(strings.Join(lines, ""))+noteRoom <= tokens {
			break
		}
	}
	page := NewPage(tokens)
	page.List(len(lines), "definitions", func(i int) string { return lines[i] })
	return page.String()
}
