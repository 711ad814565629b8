package rank

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/term"
)

// A bug report gets a third pass. It tells of a symptom, in the words of a test or of an entry point,
// so its best files are ordered again by signals that cost too much to work out for every file.

// Signal is one kind of evidence that a file holds a report's fault.
type Signal int

// The signals. Each is about one at its best.
const (
	standing      Signal = iota // its place after the second pass
	wholeText                   // BM25 of the whole file
	bestChunk                   // the score of its best definition
	isSource                    // by its role
	isTest                      // likewise
	isIndex                     // it stands for its folder, and mostly passes names on
	placed                      // the report gives its path or module
	wordsInPath                 // words of the report anywhere in its path
	nameInTitle                 // the first line spells its whole name, of several words
	nameInReport                // any line does
	usesNames                   // it uses the names that the report gives
	ownsWords                   // how much of all the uses of the report's words it has
	sharesPairs                 // pairs of neighbouring words that few other files share with the report
	isQuoted                    // longer runs of them, such as an error's text
	calledByNamed               // the definitions that the report names call into it
	testedByMatch               // the tests and examples that match best import it, or are named after it
	nearMatch                   // the source that matches best imports it, or lies beside it
	signalCount
)

func (s Signal) String() string {
	return [signalCount]string{
		"standing", "wholeText", "bestChunk", "isSource", "isTest", "isIndex", "placed", "wordsInPath", "nameInTitle", "nameInReport",
		"usesNames", "ownsWords", "sharesPairs", "isQuoted", "calledByNamed", "testedByMatch", "nearMatch",
	}[s]
}

// Signals holds a value, or a weight, for each Signal.
type Signals [signalCount]float64

// Dot is the score that weights give to these values.
func (s *Signals) Dot(weights *Signals) (sum float64) {
	for i := range s {
		sum += s[i] * weights[i]
	}
	return sum
}

// Suspect is a file in the third pass.
type Suspect struct {
	Path    string
	Signals Signals
	file    *file
}

// mostSuspects is how many files the third pass looks at. The answer is seldom further down.
const mostSuspects = 40

// Suspects returns the files of the third pass in the order of the second, for fitting the weights.
func Suspects(snap *index.Snapshot, report string) []Suspect {
	s, files := score(snap, report, 0, nil)
	return s.suspects(files)
}

// reorder gives the best scores of the second pass to the files that the third prefers.
func (s *search) reorder(files []*file) {
	suspects := s.suspects(files)
	scores := make([]float64, len(suspects))
	for i, suspect := range suspects {
		scores[i] = suspect.file.score
	}
	slices.SortStableFunc(suspects, func(x, y Suspect) int {
		return cmp.Compare(y.Signals.Dot(&reportWeights), x.Signals.Dot(&reportWeights))
	})
	for i, suspect := range suspects {
		suspect.file.score = scores[i]
	}
}

// lineup is the suspects of one report, while their signals are worked out.
type lineup struct {
	*search
	suspects []Suspect
	byID     map[index.FileID]*Signals
}

func (s *search) suspects(files []*file) []Suspect {
	slices.SortStableFunc(files, byScore)
	l := lineup{s, make([]Suspect, min(len(files), mostSuspects)), map[index.FileID]*Signals{}}
	for i := range l.suspects {
		l.suspects[i] = Suspect{Path: files[i].path, file: files[i]}
		l.byID[files[i].id] = &l.suspects[i].Signals
	}
	l.noteStanding()
	l.noteNames()
	l.noteWords()
	l.noteQuotes()
	l.noteNeighbours(files)
	for _, signal := range []Signal{wholeText, bestChunk, wordsInPath, usesNames, ownsWords, sharesPairs, isQuoted, calledByNamed} {
		l.scale(signal)
	}
	return l.suspects
}

// add gives a file more of a signal, if it is a suspect.
func (l lineup) add(id index.FileID, signal Signal, amount float64) {
	if signals := l.byID[id]; signals != nil {
		signals[signal] += amount
	}
}

// scale makes one the greatest value of a signal. Values that are all small stay so.
func (l lineup) scale(signal Signal) {
	top := 1.0
	for _, suspect := range l.suspects {
		top = max(top, suspect.Signals[signal]*l.prior(suspect.file.role))
	}
	for i := range l.suspects {
		l.suspects[i].Signals[signal] /= top
	}
}

func (l lineup) noteStanding() {
	for i := range l.suspects {
		f, signals := l.suspects[i].file, &l.suspects[i].Signals
		signals[standing] = 1 - math.Log1p(float64(i))/math.Log(mostSuspects)
		signals[wholeText] = float64(f.text)
		for _, c := range f.chunks {
			signals[bestChunk] = max(signals[bestChunk], c.score)
		}
		switch f.role {
		case index.Source:
			signals[isSource] = 1
		case index.Test:
			signals[isTest] = 1
		}
		if !strings.HasPrefix(path.Base(f.path), index.Stem(f.path)) {
			signals[isIndex] = 1
		}
		if m := l.placed[f.id]; m != nil {
			signals[placed] = m.weight
		}
	}
}

// noteNames finds files' names in the report however they are spelled: "no multi spaces" is NoMultiSpaces.
func (l lineup) noteNames() {
	title, _, _ := strings.Cut(l.text, "\n")
	title = spelledOut(title)
	report := spelledOut(l.text)
	for _, suspect := range l.suspects {
		stem := index.Stem(suspect.Path)
		if len(term.Parts(nil, stem)) < 2 {
			continue
		}
		name := spelledOut(stem)
		if strings.Contains(title, name) {
			l.add(suspect.file.id, nameInTitle, 1)
		}
		if strings.Contains(report, name) {
			l.add(suspect.file.id, nameInReport, 1)
		}
	}
}

// spelledOut gives the stem of each word and part of an identifier, with a space on both sides.
func spelledOut(text string) string {
	parts := term.Parts(nil, text)
	for i, part := range parts {
		parts[i] = term.Stem(part)
	}
	return " " + strings.Join(parts, " ") + " "
}

func (l lineup) noteWords() {
	for _, word := range l.terms {
		inSource := 0.0
		for p := range word.postings {
			if p.Role == index.Source {
				inSource += float64(p.Count)
			}
		}
		for p := range word.postings {
			l.add(p.File, ownsWords, word.weight*min(float64(p.Count)/(inSource+1), 1))
			if p.InPath {
				l.add(p.File, wordsInPath, word.weight)
			}
		}
	}
	for _, name := range l.names {
		users := l.snap.Postings(term.Uses(name.text))
		sources := 0
		for p := range users {
			if p.Role == index.Source {
				sources++
			}
		}
		for p := range users {
			l.add(p.File, usesNames, name.weight/math.Sqrt(float64(max(sources, 1))))
		}
	}
}
