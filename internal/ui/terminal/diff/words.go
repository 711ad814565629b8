package diff

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"lathe/internal/sys/linediff"
	"lathe/internal/ui/terminal/text"
)

const (
	// A removed line looks for the line that it became among this many added ones.
	lookAhead = 4
	// A longer line is probably generated, and is not worth the time.
	longestMarked = 1000
)

// markWords pairs each run of removed lines with the added ones after it.
func markWords(lines []Line) {
	endOfRun := func(at int, sign byte) int {
		for at < len(lines) && lines[at].Sign == sign {
			at++
		}
		return at
	}
	for at := 0; at < len(lines); {
		middle := endOfRun(at, '-')
		end := endOfRun(middle, '+')
		markRun(lines[at:middle], lines[middle:end])
		at = max(end, at+1)
	}
}

func markRun(removed, added []Line) {
	for i := range removed {
		for j := range min(len(added), lookAhead) {
			if markPair(&removed[i], &added[j]) {
				added = added[j+1:]
				break
			}
		}
	}
}

// markPair marks what differs, and reports true, if the lines are mostly alike.
func markPair(removed, added *Line) bool {
	if max(len(removed.Text), len(added.Text)) > longestMarked {
		return false
	}
	before := words(removed.code.String())
	after := words(added.code.String())
	hunks := linediff.Between(before, after)
	changed := 0
	for _, h := range hunks {
		changed += ink(before[h.OldFrom:h.OldTo]) + ink(after[h.NewFrom:h.NewTo])
	}
	if changed*5 > (ink(before)+ink(after))*3 {
		return false
	}
	for i, h := range hunks {
		if i > 0 && ink(before[hunks[i-1].OldTo:h.OldFrom]) == 0 { // a gap of only spaces would look ragged
			h.OldFrom, h.NewFrom = hunks[i-1].OldTo, hunks[i-1].NewTo
		}
		removed.code = mark(removed.code, before, h.OldFrom, h.OldTo)
		added.code = mark(added.code, after, h.NewFrom, h.NewTo)
	}
	return true
}

func mark(code text.Line, words []string, from, to int) text.Line {
	offset := func(word int) int { return len(strings.Join(words[:word], "")) }
	return code.Restyle(offset(from), offset(to), func(part text.Line) text.Line { return part.With(text.Marked) })
}

// ink counts the bytes that are not spaces.
func ink(words []string) (n int) {
	for _, word := range words {
		n += len(strings.TrimSpace(word))
	}
	return n
}

// words splits a line into names, numbers and single other characters. A wide character stands alone.
func words(s string) (all []string) {
	start := 0
	for at := 0; at < len(s); {
		size, cells := text.Next(s[at:])
		r, _ := utf8.DecodeRuneInString(s[at:])
		if inName := cells == 1 && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_'); !inName {
			if start < at {
				all = append(all, s[start:at])
			}
			all = append(all, s[at:at+size])
			start = at + size
		}
		at += size
	}
	if start < len(s) {
		all = append(all, s[start:])
	}
	return all
}
