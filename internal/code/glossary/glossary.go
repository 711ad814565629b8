// Package glossary gives the English words that code uses for the words of a Chinese question.
package glossary

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"
)

var (
	//go:embed chinese.txt
	entries string
	// Pairs of a traditional character and its simplified form, for the characters in entries.
	//go:embed traditional.txt
	characterPairs string
)

// Word is one word of a text, in Chinese.
type Word struct {
	Chinese string
	// English holds its senses, the likeliest first. Each is one or more words.
	// It is empty for a word that says nothing of code, or that is not known.
	English []string
	Known   bool
}

type glossary struct {
	english    map[string][]string
	simplified map[rune]rune
	longest    int // in characters
}

// load runs at the first Chinese question, so no other pays for it.
var load = sync.OnceValue(func() *glossary {
	g := &glossary{english: map[string][]string{}, simplified: map[rune]rune{}}
	var lesser [][2]string
	for line := range strings.Lines(entries) {
		if line[0] == '#' {
			continue
		}
		english, chinese, _ := strings.Cut(line, ":")
		for i, word := range strings.Fields(chinese) {
			if i == 0 {
				g.add(word, english)
			} else {
				lesser = append(lesser, [2]string{word, english})
			}
		}
	}
	for _, entry := range lesser {
		g.add(entry[0], entry[1])
	}
	for pair := range strings.FieldsSeq(characterPairs) {
		characters := []rune(pair)
		g.simplified[characters[0]] = characters[1]
	}
	return g
})

func (g *glossary) add(word, english string) {
	senses := g.english[word]
	for sense := range strings.SplitSeq(english, ", ") {
		if sense != "" && !slices.Contains(senses, sense) {
			senses = append(senses, sense)
		}
	}
	g.english[word] = senses
	g.longest = max(g.longest, len([]rune(word)))
}

// IsChinese reports whether r is a character that Split takes.
func IsChinese(r rune) bool { return r >= 0x3400 && unicode.Is(unicode.Han, r) }

// Split divides a run of Chinese characters into words. Chinese has no spaces, so it picks the
// division with the fewest words and unknown characters.
func Split(text string) []Word {
	g := load()
	written := []rune(text)
	simplified := slices.Clone(written)
	for i, r := range written {
		if simple, ok := g.simplified[r]; ok {
			simplified[i] = simple
		}
	}

	// From the end: the least cost of what follows each place, and the length of the word that gives it.
	const wordCost, loneCharacterCost, unknownCost = 4, 5, 7
	cost := make([]int, len(written)+1)
	length := make([]int, len(written))
	for i := range slices.Backward(written) {
		cost[i], length[i] = cost[i+1]+unknownCost, 1
		for n := 1; n <= min(g.longest, len(written)-i); n++ {
			if _, known := g.english[string(simplified[i:i+n])]; !known {
				continue
			}
			total := cost[i+n] + wordCost
			if n == 1 {
				total = cost[i+n] + loneCharacterCost
			}
			if total <= cost[i] {
				cost[i], length[i] = total, n
			}
		}
	}

	var words []Word
	for i := 0; i < len(written); i += length[i] {
		end := i + length[i]
		english, known := g.english[string(simplified[i:end])]
		words = append(words, Word{string(written[i:end]), english, known})
	}
	return words
}
