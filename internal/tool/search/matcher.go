package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// matcher finds the lines of a text that match a pattern.
type matcher struct {
	re        *regexp.Regexp
	multiline bool
	// beyondASCII says that the pattern names a character whose bytes depend on the encoding.
	beyondASCII bool
	// candidate, unless nil, gives a place on the first line that may match, or -1.
	candidate func(text []byte) int
	certain   bool // a candidate needs no second look
}

func newMatcher(pattern string, ignoreCase, multiline bool) (*matcher, error) {
	written, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf(`%w; RE2 has no lookaround or backreferences, and a literal ( [ { * + ? needs a \`, err)
	}
	flags := "m"
	if ignoreCase {
		flags += "i"
	}
	if multiline {
		flags += "s"
	}
	source := "(?" + flags + ")" + pattern
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	m := &matcher{multiline: multiline, beyondASCII: beyondASCII(written)}
	if m.re, err = regexp.Compile(source); err != nil {
		return nil, err
	}
	a := analysis{fold: folds(tree)}
	tree = tree.Simplify()
	known := a.of(tree)
	if !multiline && known.some != nil { // no line holds a newline
		known.some = slices.DeleteFunc(slices.Clone(known.some), func(s string) bool { return strings.Contains(s, "\n") })
		if len(known.some) == 0 {
			return nil, errors.New("the pattern spans lines; set multiline")
		}
	}
	if run, w := shapeOf(tree), worth(known.some); w < 3 && run.length > 2*max(w, 0) {
		m.candidate = run.index
	} else if known.some != nil {
		m.candidate = newFinder(known.some, a.fold).index
		uniformCase := !a.fold || ignoreCase && !strings.Contains(pattern, "(?")
		m.certain = known.all != nil && !a.conditional && uniformCase && !strings.Contains(strings.Join(known.all, ""), "\r")
	}
	return m, nil
}

// grepOperatorNote explains an escape that is an operator to grep, lest "no matches" be taken for an absence.
func grepOperatorNote(pattern string) []string {
	unescaped := strings.ReplaceAll(pattern, `\\`, "")
	for _, operator := range []string{`\<`, `\>`, `\|`} {
		if strings.Contains(unescaped, operator) {
			return []string{"In RE2, " + operator + ` is a plain character. Write \b for the edge of a word, and | for alternatives.`}
		}
	}
	return nil
}

// beyondASCII reports whether a pattern tells one character outside ASCII from another.
func beyondASCII(re *syntax.Regexp) bool {
	// A class such as [^a] holds all of them, in a last range that ends with the last character.
	singlesOut := func(r rune) bool { return r > unicode.MaxASCII && r != unicode.MaxRune }
	return slices.ContainsFunc(re.Rune, singlesOut) || slices.ContainsFunc(re.Sub, beyondASCII)
}

// prepare makes a file's text ready for lines.
func (m *matcher) prepare(text []byte) []byte {
	if m.multiline && bytes.IndexByte(text, '\r') >= 0 {
		return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	return text
}

// lines yields the start and end of each matching line, without its newline. A
// multiline match yields all the lines that it touches as one.
func (m *matcher) lines(ctx context.Context, text []byte) iter.Seq2[int, int] {
	if m.multiline {
		return m.blocks(text)
	}
	return func(yield func(start, end int) bool) {
		for start, n := 0, 1; start < len(text); n++ {
			at := start
			if m.candidate != nil {
				i := m.candidate(text[start:])
				if i < 0 {
					return
				}
				at += i
				start = lineStart(text, at)
			}
			end := lineEnd(text, at)
			if (m.certain || m.re.Match(trimCR(text[start:end]))) && !yield(start, end) {
				return
			}
			start = end + 1
			if n%4096 == 0 && ctx.Err() != nil {
				return
			}
		}
	}
}

func (m *matcher) blocks(text []byte) iter.Seq2[int, int] {
	const most = 100_000 // bounds memory, and is far more than anyone pages through
	return func(yield func(start, end int) bool) {
		if m.candidate != nil && m.candidate(text) < 0 {
			return
		}
		done := -1
		for _, at := range m.re.FindAllIndex(text, most) {
			last := max(at[0], at[1]-1)
			if last <= done || last == len(text) {
				continue
			}
			start := lineStart(text, max(at[0], done+1))
			done = lineEnd(text, last)
			if !yield(start, done) {
				return
			}
		}
	}
}

func lineStart(text []byte, at int) int { return bytes.LastIndexByte(text[:at], '\n') + 1 }

func lineEnd(text []byte, at int) int {
	if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(text)
}

func trimCR(line []byte) []byte { return bytes.TrimSuffix(line, []byte("\r")) }
