package pack

import (
	"fmt"
	"slices"

	"lathe/internal/code/graph"
	"lathe/internal/code/rank"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
	"lathe/internal/sys/wording"
)

// leastPart is the fewest tokens of a body that say more than its signature does.
const leastPart = 50

// part shows a hit that is too long: a type by its members, and anything else by the lines that match
// best. It is empty if too little would fit.
func part(f *graph.File, h rank.Hit, tokens int) string {
	page, first := NewPage(tokens-1), h.Start+1
	if !page.Add(Place(h)+" (in part)\n"+signature(f, h)) || page.Left() < leastPart+noteRoom {
		return ""
	}
	if s := h.Symbol; s != nil {
		first = s.Line + 1
		members := slices.DeleteFunc(slices.Clone(f.Syntax().Symbols), func(m syntax.Symbol) bool {
			return m.Container != s.Qualified() || m.Line <= s.Line || m.Line > h.End
		})
		if s.Kind.HasMembers() && len(members) > 0 {
			page.List(len(members), "members", func(i int) string { return Signature(f.Syntax(), &members[i]) })
			return page.String() + "\n"
		}
	}
	lines := numberedLines(f, h, first)
	worth := worthOf(lines, h.Terms)
	for _, line := range h.Lines {
		if first <= line && line <= h.End {
			worth[line-first] += len(h.Terms)*termWorth + 1
		}
	}
	gap := func(n int) {
		if n > 0 {
			page.Add(fmt.Sprintf("[%s left out]\n", wording.Count(n, "line")))
		}
	}
	from, to := richest(lines, worth, 3*(page.Left()-noteRoom))
	gap(from)
	for _, line := range lines[from:to] {
		page.Add(line)
	}
	gap(len(lines) - to)
	return page.String() + "\n"
}

func numberedLines(f *graph.File, h rank.Hit, first int32) (lines []string) {
	for line := first; line <= h.End; line++ {
		lines = append(lines, Numbered(f.Lines(), line, line, h.Terms))
	}
	return lines
}

const termWorth = 1 << 20

// worthOf shares out the same worth for each term among the lines that hold it.
func worthOf(lines, terms []string) []int {
	holders := map[string][]int{}
	worth := make([]int, len(lines))
	var split []string
	for i, line := range lines {
		for _, word := range term.Words(line) {
			split = term.Split(split[:0], word)
			for _, t := range split {
				holders[t] = append(holders[t], i)
			}
		}
	}
	for _, t := range terms {
		for _, i := range holders[t] {
			worth[i] += termWorth / len(holders[t])
		}
	}
	return worth
}

// richest returns the run of lines that is worth most within room, with its matches in the middle.
func richest(lines []string, worth []int, room int) (from, to int) {
	for start, end, cost, sum, best := 0, 0, 0, 0, 0; end < len(lines); end++ {
		cost += thirds(lines[end])
		sum += worth[end]
		for ; start <= end && (cost > room || worth[start] == 0); start++ {
			cost -= thirds(lines[start])
			sum -= worth[start]
		}
		if sum > best {
			from, to, best = start, end+1, sum
		}
	}
	for _, line := range lines[from:to] {
		room -= thirds(line)
	}
	for size := -1; size < to-from; {
		size = to - from
		if to < len(lines) && thirds(lines[to]) <= room {
			room, to = room-thirds(lines[to]), to+1
		}
		if from > 0 && thirds(lines[from-1]) <= room {
			room -= thirds(lines[from-1])
			from--
		}
	}
	return from, to
}
