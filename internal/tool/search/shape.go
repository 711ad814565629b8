package search

import (
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// shape is a run of ASCII character classes that every match contains. It narrows
// the search for patterns with no useful literal, such as dates and hashes.
type shape struct {
	// misfits has bit n set for each byte that cannot be the run's nth.
	misfits [256]uint64
	length  int
}

// shapeOf finds the longest such run in a simplified regex.
func shapeOf(re *syntax.Regexp) *shape {
	var run, best [][]rune // each class as pairs of bounds
	var visit func(re *syntax.Regexp)
	extend := func(class ...rune) {
		if len(class) == 0 || class[len(class)-1] >= utf8.RuneSelf {
			run = nil
			return
		}
		run = append(run, class)
		if len(run) > len(best) {
			best = run
		}
	}
	visit = func(re *syntax.Regexp) {
		switch re.Op {
		case syntax.OpConcat, syntax.OpCapture:
			for _, sub := range re.Sub {
				visit(sub)
			}
		case syntax.OpCharClass:
			extend(re.Rune...)
		case syntax.OpLiteral:
			for _, r := range re.Rune {
				if re.Flags&syntax.FoldCase != 0 && unicode.SimpleFold(r) != r {
					extend()
				} else {
					extend(r, r)
				}
			}
		case syntax.OpPlus: // its first round ends one run, and its last starts another
			visit(re.Sub[0])
			run = nil
			if re.Sub[0].Op == syntax.OpCharClass {
				visit(re.Sub[0])
			}
		default:
			run = nil
		}
	}
	visit(re)
	s := &shape{length: min(len(best), 64)}
	for c := range s.misfits {
		s.misfits[c] = ^uint64(0)
	}
	for n, class := range best[:s.length] {
		for i := 0; i < len(class); i += 2 {
			for c := class[i]; c <= class[i+1]; c++ {
				s.misfits[c] &^= 1 << n
			}
		}
	}
	return s
}

// index returns the last byte of the first run in text, or -1. It is the shift-or
// algorithm: bit n of state is clear when the last n+1 bytes start a run.
func (s *shape) index(text []byte) int {
	state := ^uint64(0)
	done := uint64(1) << (s.length - 1)
	for i, c := range text {
		state = state<<1 | s.misfits[c]
		if state&done == 0 {
			return i
		}
	}
	return -1
}
