package rank

import (
	"strings"
	"unicode"

	"lathe/internal/code/glossary"
	"lathe/internal/code/term"
)

// spaced sets each run of Chinese, Japanese or Korean apart from the words and punctuation around it.
func spaced(text string) string {
	if !strings.ContainsFunc(text, term.Ideograph) {
		return text
	}
	var b strings.Builder
	inRun := false
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.IsPunct(r) {
			r = ' '
		}
		if term.Ideograph(r) != inRun && !unicode.IsSpace(r) {
			b.WriteByte(' ')
		}
		inRun = term.Ideograph(r)
		b.WriteRune(r)
	}
	return b.String()
}

// translate returns the English senses of each Chinese word in a run that has any.
// A word that has none is given as nil, as it parts its neighbours.
func translate(run string) (senses [][]string) {
	if !strings.ContainsFunc(run, glossary.IsChinese) {
		return nil
	}
	for _, word := range glossary.Split(run) {
		senses = append(senses, word.English)
	}
	return senses
}

// addTranslation adds the terms that English code would have for a run of Chinese.
func addTranslation(b *bag, run string, weight float64) {
	var before []string
	for _, senses := range translate(run) {
		for i, sense := range senses {
			share := weight
			if i > 0 {
				share *= otherSenseWeight
			}
			words := strings.Fields(sense)
			for _, word := range words {
				b.add(term.Stem(word), share, i > 0)
				if i == 0 {
					addAbbreviations(b, word, share)
				}
			}
			if len(words) > 1 {
				b.add(term.Stem(strings.Join(words, "")), share, true)
			}
			// Chinese orders a compound as English does: 连接池 is connection, pool.
			for _, first := range before {
				b.add(term.Stem(first[strings.LastIndexByte(first, ' ')+1:]+words[0]), share*joinedWeight, true)
			}
		}
		before = senses
	}
}

// inEnglish replaces each Chinese word with its likeliest sense.
func inEnglish(text string) string {
	if !strings.ContainsFunc(text, glossary.IsChinese) {
		return text
	}
	var words []string
	for field := range strings.FieldsSeq(text) {
		translation := translate(field)
		if translation == nil {
			words = append(words, field)
		}
		for _, senses := range translation {
			words = append(words, senses[:min(len(senses), 1)]...)
		}
	}
	return strings.Join(words, " ")
}
