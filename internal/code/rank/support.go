package rank

import (
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/term"
)

// Support is how much of a question a project has words for.
type Support int

// The degrees of support.
const (
	Nothing Support = iota // no file holds a word of it
	Little                 // no file holds more than half of it
	Enough
)

// wholeProject holds the words of a question that the project's outline answers, though no file need hold them.
const wholeProject = `architecture architectural codebase code design explain describe flow layer layout main module
	organised organized overall overview part project purpose repo repository structure summarise summarize summary`

// SupportOf says how well the project's words match a question.
func SupportOf(snap *index.Snapshot, question string) Support {
	if snap.Files == 0 {
		return Nothing
	}
	s := newSearch(snap, question)
	if len(s.placed) > 0 || len(s.named) > 0 {
		return Enough
	}
	byOutline := 0.0
	for _, w := range s.words {
		if !w.derived && slices.ContainsFunc(strings.Fields(wholeProject), func(word string) bool { return term.Stem(word) == w.text }) {
			byOutline += w.weight * s.rarityOf(snap.Postings(term.Of(w.text)))
		}
	}
	byFile, matches := 0.0, false
	for _, f := range s.bestFiles(s.pool, nil) {
		byFile = max(byFile, float64(f.covered))
		matches = matches || f.text > 0
	}
	switch {
	// No one file holds most of a long report, however well it fits.
	case byFile+byOutline > s.total/2 || s.report && matches:
		return Enough
	case matches || byOutline > 0:
		return Little
	}
	return Nothing
}
