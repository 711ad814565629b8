package search

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLiterals bounds the sets below. A class of characters is spelled out only
// if it is smaller than maxClass.
const (
	maxLiterals = 128
	maxClass    = 11
)

// literals is what can be said of a regex's matches in plain strings. Go's regexp
// is many times slower than a search for those, so it runs only where they occur.
type literals struct {
	// all, unless nil, holds every string that can match.
	all []string
	// some, unless nil, holds strings of which every match contains one.
	some []string
}

// analysis finds a regex's literals.
type analysis struct {
	// fold says that the literals are in ASCII lower case, and stand for either
	// case. The two other letters that fold to ASCII, ſ and the Kelvin sign, are
	// left out: they would multiply the literals of every word with an s or a k.
	fold bool
	// conditional says that the regex has an anchor or a word boundary.
	conditional bool
}

func folds(re *syntax.Regexp) bool {
	return re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, folds)
}

func (a *analysis) of(re *syntax.Regexp) literals {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return exactly("")
	case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		a.conditional = true
		return exactly("")
	case syntax.OpLiteral:
		parts := make([]literals, len(re.Rune))
		for i, r := range re.Rune {
			cases := []rune{r}
			for c := unicode.SimpleFold(r); re.Flags&syntax.FoldCase != 0 && c != r; c = unicode.SimpleFold(c) {
				if c < utf8.RuneSelf || r >= utf8.RuneSelf {
					cases = append(cases, c)
				}
			}
			parts[i] = a.oneOf(cases)
		}
		return concat(parts)
	case syntax.OpCharClass:
		var runes []rune
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := bounds[0]; r <= bounds[1]; r++ {
				runes = append(runes, r)
				if len(runes) == maxClass {
					return literals{}
				}
			}
		}
		return a.oneOf(runes)
	case syntax.OpCapture:
		return a.of(re.Sub[0])
	case syntax.OpQuest:
		return alternate([]literals{a.of(re.Sub[0]), exactly("")})
	case syntax.OpPlus:
		return literals{some: a.of(re.Sub[0]).some}
	case syntax.OpConcat, syntax.OpAlternate:
		parts := make([]literals, len(re.Sub))
		for i, sub := range re.Sub {
			parts[i] = a.of(sub)
		}
		if re.Op == syntax.OpConcat {
			return concat(parts)
		}
		return alternate(parts)
	default:
		return literals{}
	}
}

func (a *analysis) oneOf(runes []rune) literals {
	var set []string
	for _, r := range runes {
		if r == utf8.RuneError || !utf8.ValidRune(r) { // the first matches any bad byte
			return literals{}
		}
		if a.fold && r < utf8.RuneSelf {
			r = unicode.ToLower(r)
		}
		set = append(set, string(r))
	}
	return exactly(set...)
}

func exactly(set ...string) literals {
	slices.Sort(set)
	set = slices.Compact(set)
	if slices.Contains(set, "") {
		return literals{all: set}
	}
	return literals{set, set}
}

// concat joins neighbouring exact parts into runs, and keeps the best run.
func concat(parts []literals) literals {
	run, unbroken := exactly(""), true
	var best []string
	for _, part := range parts {
		if part.all != nil && len(run.all)*len(part.all) <= maxLiterals {
			var joined []string
			for _, left := range run.all {
				for _, right := range part.all {
					joined = append(joined, left+right)
				}
			}
			run = exactly(joined...)
			continue
		}
		best = better(better(best, run.some), part.some)
		unbroken = false
		run = exactly("")
		if part.all != nil {
			run = part
		}
	}
	if unbroken {
		return run
	}
	return literals{some: better(best, run.some)}
}

func alternate(parts []literals) literals {
	var all, some []string
	haveAll, haveSome := true, true
	for _, part := range parts {
		all = append(all, part.all...)
		some = append(some, part.some...)
		haveAll = haveAll && part.all != nil
		haveSome = haveSome && part.some != nil
	}
	switch {
	case haveAll && len(all) <= maxLiterals:
		return exactly(all...)
	case haveSome:
		return literals{some: some}
	default:
		return literals{}
	}
}

// better prefers the set of more worth, then the smaller one.
func better(a, b []string) []string {
	if wa, wb := worth(a), worth(b); wb > wa || wb == wa && len(b) < len(a) {
		return b
	}
	return a
}

// worth is the length of a set's shortest string, or -1 for no set. Blanks are
// everywhere in source, so those at the ends count for nothing.
func worth(set []string) int {
	if set == nil {
		return -1
	}
	shortest := len(set[0])
	for _, s := range set {
		shortest = min(shortest, len(strings.TrimSpace(s)))
	}
	return shortest
}
