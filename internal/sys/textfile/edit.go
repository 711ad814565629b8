package textfile

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The edits that would damage a file that does not decode.
var (
	ErrStandIn = errors.New("the text holds " + StandIn + ", which only stands in for bytes that do not decode and would destroy them; edit the text around them")
	ErrMixed   = errors.New("the file is not UTF-8, so adding non-ASCII text would mix two encodings; Read it with its encoding first, or use ASCII or escapes")
	ErrSplit   = errors.New("the text starts straight after a byte that is not UTF-8, so it may be half of a character; start it elsewhere")
)

// Match is one place where a document holds some text.
type Match struct {
	// Line is where it starts, counted from 1.
	Line int
	// WholeLines says that only blanks share its first and last lines.
	WholeLines bool
	// WholeWords says that it neither starts nor ends inside a word or a number.
	WholeWords bool

	start, end int
}

// Find returns every place that holds old, overlapping ones too. An LF in old
// stands for any line ending, unless old spells out a CR.
func (d *Document) Find(old string) []Match {
	view := d.text
	if !strings.Contains(old, "\r") {
		view = d.withLF()
	}
	var matches []Match
	starts := cursor{text: d.lined, view: view}
	ends := cursor{text: d.lined, view: view}
	for from, line, counted := 0, 1, 0; old != ""; from++ {
		i := strings.Index(view[from:], old)
		if i < 0 {
			break
		}
		from += i
		line += strings.Count(view[counted:from], "\n")
		counted = from
		before := strings.TrimRight(view[:from], " \t")
		after := strings.TrimLeft(view[from+len(old):], " \t")
		matches = append(matches, Match{
			Line: line,
			WholeLines: (before == "" || before[len(before)-1] == '\n' || old[0] == '\n') &&
				(after == "" || after[0] == '\n' || old[len(old)-1] == '\n'),
			WholeWords: !insideWord(view, from) && !insideWord(view, from+len(old)),
			start:      starts.seek(from),
			end:        ends.seek(from + len(old)),
		})
	}
	return matches
}

func insideWord(text string, at int) bool {
	isWord := func(r rune, _ int) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	return isWord(utf8.DecodeLastRuneInString(text[:at])) && isWord(utf8.DecodeRuneInString(text[at:]))
}

// cursor turns rising offsets in view, which is as long as text or is toLF(text), into offsets
// in text. None falls between a CR and its LF.
type cursor struct {
	text, view     string
	inText, inView int
}

func (c *cursor) seek(offset int) int {
	if len(c.text) == len(c.view) {
		return offset
	}
	for ; c.inView < offset; c.inView++ {
		if strings.HasPrefix(c.text[c.inText:], "\r\n") {
			c.inText++
		}
		c.inText++
	}
	return c.inText
}

// Replace puts with in place of each match that Find gave for old, leaving out
// any that overlaps an earlier one. New lines
// take the endings of those that they replace.
func (d *Document) Replace(matches []Match, old, with string) (*Document, error) {
	damaged := d.Undecodable()
	if damaged && strings.Contains(old+with, StandIn) {
		return nil, ErrStandIn
	}
	var spans []span
	end := 0
	for _, m := range matches {
		if m.start < end {
			continue
		}
		end = m.end
		s := span{m.start, m.end, with}
		if !strings.Contains(old, "\r") {
			s.with = d.fitEndings(with, m.start, m.end, m.end)
		}
		if damaged && d.encoding.IsUTF8() {
			if err := d.harm(s); err != nil {
				return nil, err
			}
		}
		spans = append(spans, s)
	}
	return d.splice(spans)
}

// harm says how s could corrupt text in an encoding that is not known.
func (d *Document) harm(s span) error {
	old := d.text[s.start:s.end]
	if strings.ContainsFunc(s.with, func(r rune) bool { return r >= utf8.RuneSelf && !strings.ContainsRune(old, r) }) {
		return ErrMixed
	}
	// In GBK, Big5 and Shift-JIS, a character's second byte can be '@' or above.
	r, size := utf8.DecodeLastRuneInString(d.text[:s.start])
	if r == utf8.RuneError && size == 1 && old[0] >= '@' && !strings.HasPrefix(s.with, old[:1]) {
		return ErrSplit
	}
	return nil
}

// Rewrite replaces all the text, and keeps the BOM, the encoding and the line
// endings. Text that spells out a CR keeps its own endings.
func (d *Document) Rewrite(text string) (*Document, error) {
	if d.Undecodable() && strings.Contains(text, StandIn) {
		return nil, ErrStandIn
	}
	if d.bom != "" {
		text = strings.TrimPrefix(text, bomUTF8)
	}
	if !strings.Contains(text, "\r") {
		text = d.fitEndings(text, 0, len(d.text), 0)
	}
	raw, err := d.encoding.encode(text)
	if err != nil {
		return nil, err
	}
	return newDocument(append([]byte(d.bom), raw...), d.bom, d.encoding), nil
}
