package rank

import (
	"strings"
	"unicode"
	"unicode/utf8"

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

// translate returns nil for a run with no Chinese.
func translate(run string) []glossary.Word {
	if !strings.ContainsFunc(run, glossary.IsChinese) {
		return nil
	}
	return glossary.Split(run)
}

func isChinesePair(text string) bool {
	return strings.ContainsFunc(text, glossary.IsChinese) && utf8.RuneCountInString(text) == 2
}

// addTranslation adds the terms that English code would have for a run of Chinese.
func addTranslation(b *bag, run string, weight float64) {
	var before []string
	for _, chinese := range translate(run) {
		if !chinese.Known { // only Chinese in the code can cover it
			b.add(chinese.Chinese, weight*0.2, false)
		}
		for i, sense := range chinese.English {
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
		before = chinese.English
	}
}

// inEnglish replaces each Chinese word with its likeliest sense.
func inEnglish(text string) string {
	if !strings.ContainsFunc(text, glossary.IsChinese) {
		return text
	}
	var lines []string
	for line := range strings.Lines(text) {
		var words []string
		for field := range strings.FieldsSeq(line) {
			translation := translate(field)
			if translation == nil {
				words = append(words, field)
			}
			for _, word := range translation {
				words = append(words, word.English[:min(len(word.English), 1)]...)
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}
