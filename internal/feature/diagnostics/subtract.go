package diagnostics

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"lathe/internal/lsp"
)

// likenesses are the ways in which an error may be one from before, the surest first. None uses the line's number, which any edit above it changes.
var likenesses = [...]func(lsp.Problem) lsp.Problem{
	func(p lsp.Problem) lsp.Problem { return lsp.Problem{Path: p.Path, Message: gist(p), Text: p.Text} },
	// Its line was edited.
	func(p lsp.Problem) lsp.Problem { return lsp.Problem{Path: p.Path, Message: gist(p)} },
	// Its code moved to another file.
	func(p lsp.Problem) lsp.Problem { return lsp.Problem{Message: gist(p), Text: p.Text} },
	// Its message names a type that has changed.
	func(p lsp.Problem) lsp.Problem {
		return lsp.Problem{Path: p.Path, Code: p.Code, Text: p.Text, Column: p.Column}
	},
}

// gist is a message without its numbers, which are often those of lines.
func gist(p lsp.Problem) string {
	return strings.Join(strings.FieldsFunc(p.Message, unicode.IsDigit), "")
}

// subtract gives the errors of now that were not there before, by file and line.
// Each old error accounts for one other at most, except that a file may repeat one: a name that the server could not find before is no worse for another use.
func subtract(now, was map[string][]lsp.Problem) []lsp.Problem {
	fresh, old := flatten(now), flatten(was)
	for _, key := range likenesses {
		fresh, old = without(fresh, old, key), without(old, fresh, key)
	}
	return slices.DeleteFunc(fresh, func(p lsp.Problem) bool {
		return slices.ContainsFunc(was[p.Path], func(old lsp.Problem) bool { return old.Message == p.Message && isAboutAnUnknownName(p.Message) })
	})
}

func isAboutAnUnknownName(message string) bool {
	return slices.ContainsFunc([]string{"Cannot find", "not defined", "undefined: ", "could not be resolved", "Cannot resolve"}, func(words string) bool {
		return strings.Contains(message, words)
	})
}

func without(problems, others []lsp.Problem, key func(lsp.Problem) lsp.Problem) (rest []lsp.Problem) {
	counts := map[lsp.Problem]int{}
	for _, other := range others {
		counts[key(other)]++
	}
	for _, problem := range problems {
		if counts[key(problem)] > 0 {
			counts[key(problem)]--
		} else {
			rest = append(rest, problem)
		}
	}
	return rest
}

func flatten(byFile map[string][]lsp.Problem) []lsp.Problem {
	all := slices.Concat(slices.Collect(maps.Values(byFile))...)
	slices.SortFunc(all, func(a, b lsp.Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return all
}
