package rank

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/term"
)

// quoteLength is how many pairs in a row make a quotation: five words.
const quoteLength = 4

// noteQuotes reads the suspects for what the report repeats word for word, such as an error's text or
// a line of a stack trace. The index knows no order of words. A match is split among the files that have it.
func (l lineup) noteQuotes() {
	inReport := map[uint64]bool{}
	for line := range strings.Lines(l.text) {
		for pair := range wordPairs(line) {
			inReport[pair] = true
		}
	}
	pairs, quotes := holders{}, holders{}
	for _, suspect := range l.suspects {
		if suspect.file.role > index.Generated {
			continue
		}
		id, run := suspect.file.id, 0
		for pair := range wordPairs(l.snap.Lines(id).Text) {
			if !inReport[pair] {
				run = 0
				continue
			}
			run++
			pairs.add(pair, id)
			if run >= quoteLength {
				quotes.add(pair, id)
			}
		}
	}
	l.share(pairs, sharesPairs)
	l.share(quotes, isQuoted)
}

// holders lists the files that have each pair of words.
type holders map[uint64][]index.FileID

func (h holders) add(pair uint64, id index.FileID) {
	if ids := h[pair]; len(ids) == 0 || ids[len(ids)-1] != id {
		h[pair] = append(ids, id)
	}
}

func (l lineup) share(h holders, signal Signal) {
	for _, pair := range slices.Sorted(maps.Keys(h)) { // in a fixed order, so that the sums are the same each time
		for _, id := range h[pair] {
			l.add(id, signal, 1/float64(len(h[pair])))
		}
	}
}

// wordPairs yields a hash of each word with the one before it, whatever their case or what lies between.
func wordPairs(text string) iter.Seq[uint64] {
	const prime, lowerCase = 1099511628211, 0x20
	return func(yield func(uint64) bool) {
		var previous uint64
		for i := 0; i < len(text); i++ {
			var word uint64
			for ; i < len(text) && term.InWord(text[i]); i++ {
				word = (word ^ uint64(text[i]|lowerCase)) * prime
			}
			if word == 0 {
				continue
			}
			if previous != 0 && !yield(previous*prime*prime^word) {
				return
			}
			previous = word
		}
	}
}
