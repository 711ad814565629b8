package search

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"sync"
	"unicode/utf8"

	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// maxLine is how much of one line is shown.
const maxLine = 400

// printer shows matching lines under their file's name, as "12:text", with
// context as "13-text" and "--" at a gap. "[in Name, lines 10-20]" comes before the matches in a definition.
type printer struct {
	*grep
	page
	cut bool // a line was too long
	// mask comes before any cut, and before -o picks out part of a line.
	mask func(string) string

	src      []byte
	heading  string // not yet written
	at, line int    // the start and number of the first line not yet passed
	// definitions are the file's, and within is that of the last match. Its label is not yet written.
	definitions func() []tool.Definition
	within      tool.Definition
	label       string
}

func (p *printer) file(ctx context.Context, name string, src []byte) {
	p.src = src
	p.heading = name
	p.at = 0
	p.line = 1
	p.within, p.label = tool.Definition{}, ""
	p.definitions = sync.OnceValue(func() []tool.Definition {
		if p.outline == nil {
			return nil
		}
		return p.outline(name, src)
	})
	owed := 0 // lines of context after the last match
	for start, end := range p.matcher.lines(ctx, src) {
		for ; owed > 0 && p.at < start; owed-- {
			p.print('-')
		}
		if !p.next() {
			if p.full {
				return
			}
			continue
		}
		if p.OnlyMatch {
			p.moveTo(start)
			p.printMatches(src[start:end])
			continue
		}
		from := start
		for n := 0; n < min(p.Before, defaultLimit) && from > p.at; n++ {
			from = lineStart(src, from-1)
		}
		if from > p.at && p.heading == "" && (p.Before > 0 || p.After > 0) {
			p.write("--")
		}
		p.enter(p.line + bytes.Count(src[p.at:start], []byte("\n")))
		for p.moveTo(from); p.at < start; {
			p.print('-')
		}
		for p.at <= end {
			p.print(':')
		}
		owed = p.After
	}
	for ; owed > 0 && p.at < len(src); owed-- {
		p.print('-')
	}
}

// enter labels a match whose definition differs from the last one's.
func (p *printer) enter(line int) {
	switch around := tool.Enclosing(p.definitions(), line); {
	case around == p.within:
	case around.Name == "":
		p.within, p.label = around, "[at the top level]"
	default:
		p.within = around
		p.label = fmt.Sprintf("[in %s, lines %d-%d]", textfile.Head(p.mask(around.Name), maxLine/4), around.First, around.Last)
	}
}

func (p *printer) moveTo(start int) {
	p.line += bytes.Count(p.src[p.at:start], []byte("\n"))
	p.at = start
}

// print shows the next line and passes it.
func (p *printer) print(mark byte) {
	end := lineEnd(p.src, p.at)
	line, focus := trimCR(p.src[p.at:end]), 0
	if len(line) > maxLine {
		line = []byte(p.mask(string(line)))
		if at := p.matcher.re.FindIndex(line); at != nil && mark == ':' {
			focus = at[0]
		}
	}
	p.emit(p.line, mark, line, focus)
	p.at, p.line = end+1, p.line+1
}

func (p *printer) printMatches(lines []byte) {
	lines = []byte(p.mask(string(lines)))
	matches := p.matcher.re.FindAllIndex(trimCR(lines), maxBytes)
	if len(matches) == 0 {
		p.emit(p.line, ':', []byte("[The match is in a masked secret.]"), 0)
	}
	number, counted := p.line, 0
	for _, at := range matches {
		if at[0] < at[1] && !p.full {
			number += bytes.Count(lines[counted:at[0]], []byte("\n"))
			counted = at[0]
			p.emit(number, ':', lines[at[0]:at[1]], 0)
		}
	}
}

// emit writes a line, or the part of a long one that is around focus.
func (p *printer) emit(number int, mark byte, line []byte, focus int) {
	// The page is otherwise closed between matches, but one match can be huge.
	if p.text.Len() > maxBytes+maxBytes/4 {
		p.full = true
		return
	}
	if p.heading != "" {
		if p.text.Len() > 0 {
			p.write("")
		}
		p.write(p.heading)
		p.heading = ""
	}
	if p.label != "" {
		p.write(p.label)
		p.label = ""
	}
	start := max(min(focus-maxLine/4, len(line)-maxLine), 0)
	end := min(start+maxLine, len(line))
	for start > 0 && start < focus && !utf8.RuneStart(line[start]) {
		start++
	}
	for end < len(line) && end > start && !utf8.RuneStart(line[end]) {
		end--
	}
	text := string(line[start:end])
	if start > 0 {
		text, p.cut = "…"+text, true
	}
	if end < len(line) {
		text, p.cut = text+"…", true
	}
	if p.Numbers == nil || *p.Numbers {
		text = strconv.Itoa(number) + string(mark) + text
	}
	p.write(text)
}
