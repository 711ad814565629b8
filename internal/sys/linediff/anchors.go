package linediff

import (
	"slices"
	"sort"
)

// pair is the places of one item in the two sequences.
type pair struct{ old, new int }

// anchors gives the longest run, in order, of the items that stand exactly once in each sequence: a patience diff's.
func anchors(before, after []string) []pair {
	type tally struct{ inOld, inNew, oldPlace int }
	tallies := make(map[string]tally, len(before))
	for i, item := range before {
		tallies[item] = tally{inOld: tallies[item].inOld + 1, oldPlace: i}
	}
	for _, item := range after {
		if t, shared := tallies[item]; shared {
			t.inNew++
			tallies[item] = t
		}
	}
	var unique []pair
	for i, item := range after {
		if t := tallies[item]; t.inOld == 1 && t.inNew == 1 {
			unique = append(unique, pair{t.oldPlace, i})
		}
	}
	return longestRising(unique)
}

// longestRising picks the most pairs whose old places rise. Their new places do already.
func longestRising(pairs []pair) (run []pair) {
	// ends[n] is the pair that ends the best run of n+1, and previous links each pair to the one before it.
	var ends []int
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		length := sort.Search(len(ends), func(n int) bool { return pairs[ends[n]].old > p.old })
		previous[i] = -1
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	if len(ends) == 0 {
		return nil
	}
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		run = append(run, pairs[i])
	}
	slices.Reverse(run)
	return run
}
