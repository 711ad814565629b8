package skill

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Search gives the entries that have any of a query's words, the best first. A rare word counts
// for more than a common one, and one in a name for more than one in a description.
func Search(entries []Entry, query string) []Entry {
	scores := map[string]float64{}
	for _, word := range strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		word = stem(word)
		weights := map[string]float64{}
		for _, entry := range entries {
			if hasWord(entry.Name, word) {
				weights[entry.Name] += 2
			}
			if hasWord(entry.About, word) {
				weights[entry.Name]++
			}
		}
		rarity := math.Log(1 + float64(len(entries))/float64(len(weights)+1))
		for name, weight := range weights {
			scores[name] += weight * rarity
		}
	}
	found := slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool { return scores[entry.Name] == 0 })
	slices.SortStableFunc(found, func(a, b Entry) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return found
}

// stem cuts the commonest English endings, so that "migrations" finds "migrate".
func stem(word string) string {
	for _, ending := range []string{"ions", "ion", "ing", "ed", "es", "s", "e"} {
		if rest, found := strings.CutSuffix(word, ending); found && len(rest) >= 4 {
			return rest
		}
	}
	return word
}

// hasWord reports whether a word in text starts with prefix. In a script without spaces, any place is a start.
func hasWord(text, prefix string) bool {
	pieces := strings.Split(strings.ToLower(text), prefix)
	return slices.ContainsFunc(pieces[:len(pieces)-1], func(before string) bool {
		return before == "" || before[len(before)-1] < 'a' || before[len(before)-1] > 'z'
	})
}
