package search

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"lathe/internal/sys/wording"
)

// mostNamed is how many paths a note names of each kind.
const mostNamed = 5

// gaps holds the absolute paths where a survey did not look, by the reason.
type gaps struct {
	hidden                       []string
	ignoredFolders, ignoredFiles []string
	dependencies                 []string
	links                        []string
	binary                       []string
	// undecoded files were searched, but only their ASCII could match.
	undecoded []string
	// failures are already worded, each with its cause.
	failures []string
}

func (s *survey) leaveOut(list *[]string, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, path)
}

func (s *survey) fail(path string, why error) {
	if named, ok := errors.AsType[*fs.PathError](why); ok {
		why = named.Err
	}
	s.leaveOut(&s.failures, fmt.Sprintf("%s (%v)", s.show(path), why))
}

// notes words the gaps. The usual ones are only counted, unless nothing was found: then the answer
// may well lie in one of them.
func (s *survey) notes() (notes []string) {
	if len(s.hidden) > 0 {
		notes = append(notes, wording.Count(len(s.hidden), "file")+" left out by permission rules.")
	}
	if len(s.failures) > 0 {
		slices.Sort(s.failures)
		notes = append(notes, "Skipped "+wording.List(s.failures, mostNamed)+".")
	}
	if len(s.undecoded) > 0 {
		notes = append(notes, fmt.Sprintf("Only ASCII was searched in %s that did not decode%s. Read one with its encoding first; the user can state them in the fileEncodings setting.",
			wording.Count(len(s.undecoded), "file"), s.names(s.undecoded)))
	}
	var kinds []string
	describe := func(paths []string, noun string) {
		if len(paths) > 0 && len(s.found) > 0 {
			kinds = append(kinds, wording.Count(len(paths), noun))
		} else if len(paths) > 0 {
			kinds = append(kinds, wording.Count(len(paths), noun)+s.names(paths))
		}
	}
	describe(s.ignoredFolders, "ignored folder")
	describe(s.ignoredFiles, "ignored file")
	describe(s.dependencies, "dependency folder")
	describe(s.links, "link")
	describe(s.binary, "binary file")
	if len(kinds) > 0 {
		notes = append(notes, "Not searched: "+strings.Join(kinds, ", ")+".")
	}
	return notes
}

// names lists in brackets the paths nearest the top, and counts the rest. It names none that is hidden.
func (s *survey) names(paths []string) string {
	slices.SortFunc(paths, func(a, b string) int {
		if deeper := strings.Count(a, "/") - strings.Count(b, "/"); deeper != 0 {
			return deeper
		}
		return strings.Compare(a, b)
	})
	var named []string
	for _, path := range paths {
		if len(named) < mostNamed && !s.grant.Hidden(path) {
			named = append(named, s.show(path))
		}
	}
	switch {
	case len(named) == 0:
		return ""
	case len(named) < len(paths):
		return fmt.Sprintf(" (%s and %d more)", strings.Join(named, ", "), len(paths)-len(named))
	}
	return " (" + strings.Join(named, ", ") + ")"
}
