// Package markdown draws Markdown while it streams. It works a line at a time
// and gives out each row as soon as no later text can change it, so a reply
// costs the same per row however long it grows.
package markdown

import (
	"slices"
	"strings"

	"lathe/internal/ui/terminal/syntax"
	"lathe/internal/ui/terminal/text"
)

// Stream is one text in progress. The zero value is ready.
type Stream struct {
	partial string
	// begun is the form of a line whose first rows are already out.
	begun *form
	// held lines have a pipe in them, and so may be a table.
	held []string

	fence       string
	fenceIndent int
	lexer       syntax.Lexer

	started, gap bool
}

// form is how one line of prose is set.
type form struct {
	first, rest text.Line
	style       text.Style
}

// Render draws a whole text. Only rows of code can be wider than width.
func Render(source string, width int) []text.Line {
	var s Stream
	return append(s.Write(source, width), s.Close(width)...)
}

// Write takes more text, and gives the rows that it finishes.
func (s *Stream) Write(chunk string, width int) (rows []text.Line) {
	for {
		line, rest, ended := strings.Cut(chunk, "\n")
		s.partial += line
		if !ended {
			return append(rows, s.settle(width)...)
		}
		rows = append(rows, s.line(strings.TrimSuffix(s.partial, "\r"), width)...)
		s.partial, s.begun, chunk = "", nil, rest
	}
}

// Close gives the remaining rows.
func (s *Stream) Close(width int) (rows []text.Line) {
	if s.partial != "" {
		rows = s.line(s.partial, width)
	}
	return append(rows, s.release(width)...)
}

// Pending previews the end of what Close would give.
func (s *Stream) Pending(width int) []text.Line {
	const tableRows, lineBytes = 12, 4000
	preview := *s
	preview.partial = strings.ToValidUTF8(s.partial[max(len(s.partial)-lineBytes, 0):], "")
	head := min(len(s.held), 2)
	preview.held = slices.Concat(s.held[:head], text.Last(s.held[head:], tableRows))
	return preview.Close(width)
}

// settle gives out the full rows of a long line that has not ended yet.
func (s *Stream) settle(width int) []text.Line {
	mayBeTable := s.held != nil || s.begun == nil && strings.Contains(s.partial, "|")
	if len(s.partial) <= width || s.fence != "" || mayBeTable {
		return nil
	}
	f, body := s.formOf(s.partial)
	line, unclosed := inline(body)
	shown := line.String()
	starts := text.Breaks(shown, width-f.rest.Width())
	last := starts[len(starts)-1]
	// Markup that is still open may yet change these rows, but is not waited for without end.
	const patience = 6
	if last == 0 || unclosed && len(starts) < patience {
		return nil
	}
	// The source can be cut where the last row starts, unless that is inside markup.
	for cut := len(body); cut > max(len(body)-4*width, 0); cut-- {
		if after, _ := inline(body[cut:]); after.String() != shown[last:] {
			continue
		}
		if before, _ := inline(body[:cut]); before.String() == shown[:last] {
			s.partial, s.begun = body[cut:], &form{f.rest, f.rest, f.style}
			return s.spaced(f.set(line.Slice(0, last), width))
		}
	}
	return nil
}

func (s *Stream) line(line string, width int) []text.Line {
	trimmed := strings.TrimSpace(line)
	switch {
	case s.fence != "":
		if strings.HasPrefix(trimmed, s.fence) && strings.Trim(trimmed, s.fence[:1]) == "" {
			s.fence = ""
			return nil
		}
		return s.spaced([]text.Line{text.Join(text.Spaces(2), s.lexer.Line(line[min(s.fenceIndent, indentOf(line)):]))})
	case s.begun != nil:
		return s.prose(line, width)
	case strings.Contains(line, "|") && fenceOf(trimmed) == "":
		var rows []text.Line
		if len(s.held) == 1 && alignments(line) == nil {
			rows = s.release(width)
		}
		s.held = append(s.held, line)
		return rows
	}
	rows := s.release(width)
	switch {
	case trimmed == "":
		s.gap = true
	case fenceOf(trimmed) != "":
		s.fence = fenceOf(trimmed)
		s.fenceIndent = indentOf(line)
		name, _, _ := strings.Cut(strings.TrimSpace(trimmed[len(s.fence):]), " ")
		s.lexer = syntax.For(name)
	case isRule(trimmed):
		rows = append(rows, s.spaced([]text.Line{text.S(text.Muted, strings.Repeat("─", max(min(width, 24), 1)))})...)
	default:
		rows = append(rows, s.prose(line, width)...)
	}
	return rows
}

// release sets the held lines, as a table if they turned out to be one.
func (s *Stream) release(width int) []text.Line {
	held := s.held
	s.held = nil
	switch len(held) {
	case 0:
		return nil
	case 1:
		return s.prose(held[0], width)
	}
	return s.spaced(table(held, width))
}

func (s *Stream) prose(source string, width int) []text.Line {
	f, body := s.formOf(source)
	line, _ := inline(body)
	return s.spaced(f.set(line, width))
}

func (f form) set(line text.Line, width int) []text.Line {
	return text.Indent(line.With(f.style).Wrap(width-f.rest.Width()), f.first, f.rest)
}

// spaced puts one blank row before rows where the source had any number.
func (s *Stream) spaced(rows []text.Line) []text.Line {
	if s.gap && s.started {
		rows = slices.Insert(rows, 0, nil)
	}
	s.gap, s.started = false, true
	return rows
}

// formOf reads the marks that start a line: indentation, quotes, a heading's or a list item's.
func (s *Stream) formOf(line string) (f form, body string) {
	if s.begun != nil {
		return *s.begun, line
	}
	const deepest = 12
	f.rest = text.S(text.Plain, line[:min(indentOf(line), deepest)])
	body = line[indentOf(line):]
	for strings.HasPrefix(body, ">") && f.rest.Width() < deepest {
		f.rest = text.Join(f.rest, text.S(text.Muted, "│ "))
		body = strings.TrimLeft(body[1:], " ")
	}
	f.first = f.rest
	mark, after, spaced := strings.Cut(body, " ")
	number := strings.TrimLeft(mark, "0123456789")
	switch {
	case !spaced:
		return f, body
	case len(mark) <= 6 && strings.Trim(mark, "#") == "":
		f.style = text.Bold
		if len(mark) <= 2 {
			f.style |= text.Accent
		}
		return f, after
	case mark == "-" || mark == "*" || mark == "+":
		mark = "•"
		if task, ok := strings.CutPrefix(after, "[ ] "); ok {
			mark, after = "☐", task
		} else if task, ok := strings.CutPrefix(after, "[x] "); ok {
			mark, after = "☑", task
		}
	case number == mark || len(mark) > 5 || number != "." && number != ")":
		return f, body
	}
	f.first = text.Join(f.rest, text.S(text.Muted, mark+" "))
	f.rest = f.rest.Pad(f.first.Width())
	return f, after
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// fenceOf gives the run of backticks or tildes with which a line opens a block of code.
func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	if n := runAt(line, 0); !strings.Contains(line[n:], "`") {
		return line[:n]
	}
	return ""
}

func isRule(line string) bool {
	return strings.ContainsAny(line[:1], "-*_") && strings.Count(line, line[:1]) >= 3 && strings.Trim(line, line[:1]+" ") == ""
}
