package conversation

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/unicode/norm"

	"lathe/internal/sys/textfile"
)

// Match is a conversation that a search found.
type Match struct {
	Entry
	// Root is its project.
	Root string `json:"root"`
	// Line is part of the line that fits the words best. It is empty if only the title has any.
	Line string `json:"line"`
	// together says that one line, or the title, has them all.
	together bool
}

// Search finds the conversations in which the user and the model said all the words, in any case, or whose
// title has the rest. Those with all of them in one line come first, and then the newest.
// Mask is applied to Claude Code's conversations. lathe's own were masked as they were written.
func (s Store) Search(ctx context.Context, query string, everywhere bool, mask func(string) string) ([]Match, error) {
	entries, err := s.List(everywhere)
	if err != nil {
		return nil, err
	}
	words := bytes.Fields([]byte(folded(query)))
	matches := make([]Match, len(entries))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var buffer bytes.Buffer
			for i := next.Add(1) - 1; int(i) < len(entries) && ctx.Err() == nil; i = next.Add(1) - 1 {
				matches[i] = s.saidIn(entries[i], mask, &buffer).match(entries[i], words)
			}
		})
	}
	workers.Wait()
	s.dropStraySaid(entries)

	var together, apart []Match
	for _, m := range matches {
		if m.together {
			together = append(together, m)
		} else if m.ID != "" {
			apart = append(apart, m)
		}
	}
	return slices.Concat(together, apart), ctx.Err()
}

// folded is the form in which words are compared. An accent may be a character of its own, as in macOS's file names.
func folded(text string) string { return strings.ToLower(norm.NFC.String(text)) }

// match gives the zero Match unless every word is there.
func (said said) match(e Entry, words [][]byte) Match {
	title := []byte(folded(e.Title))
	var spoken [][]byte
	for _, word := range words {
		if bytes.Contains(said.lower, word) {
			spoken = append(spoken, word)
		} else if !bytes.Contains(title, word) {
			return Match{}
		}
	}
	m := Match{Entry: e, Root: said.root, together: countIn(title, words) == len(words)}
	if len(spoken) > 0 {
		number, count := bestLine(said.lower, spoken)
		m.Line = excerpt(lineOf(said.text, number), spoken)
		m.together = m.together || count == len(words)
	}
	return m
}

func countIn(line []byte, words [][]byte) (count int) {
	for _, word := range words {
		if bytes.Contains(line, word) {
			count++
		}
	}
	return count
}

// bestLine looks at the lines that have the rarest of the words. It gives the index of the first that has the most words, and how many.
func bestLine(text []byte, words [][]byte) (number, count int) {
	rarest, fewest := words[0], len(text)
	for i := 0; len(words) > 1 && i < len(words); i++ {
		if n := bytes.Count(text, words[i]); n < fewest {
			rarest, fewest = words[i], n
		}
	}
	best := 0
	for from := 0; count < len(words); {
		at := bytes.Index(text[from:], rarest)
		if at < 0 {
			break
		}
		start := bytes.LastIndexByte(text[:from+at], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], []byte{'\n'})
		if n := countIn(line, words); n > count {
			best, count = start, n
		}
		from = start + len(line)
	}
	return bytes.Count(text[:best], []byte{'\n'}), count
}

func lineOf(text []byte, number int) string {
	for line := range bytes.Lines(text) {
		number--
		if number < 0 {
			return strings.TrimSpace(string(line))
		}
	}
	return ""
}

// excerpt starts shortly before the first of the words.
func excerpt(line string, words [][]byte) string {
	const lead, most = 24, 200
	lower, first := folded(line), len(line)
	for _, word := range words {
		if at := strings.Index(lower, string(word)); at >= 0 {
			first = min(first, at)
		}
	}
	if first > 2*lead {
		line = "…" + line[len(textfile.Head(line, first-lead)):]
	}
	if len(line) > most {
		return textfile.Head(line, most) + "…"
	}
	return line
}
