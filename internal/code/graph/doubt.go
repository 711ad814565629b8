package graph

import (
	"cmp"
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
)

// A Doubt is a file that an answer could not account for: it may belong in the answer, or not.
type Doubt struct {
	File   *File
	Line   int32 // 0 if the doubt is about all of the file
	Reason Reason
	Text   string // of the line
}

// Reason says why there is a doubt.
type Reason uint8

// The reasons, the most likely to hide a use first.
const (
	Unresolved Reason = iota
	Unimported
	Untraced
	NotParsed
	Quoted
	NotIndexed
	// The rest settle a doubt: they say what else the mention is.
	Comment
	Local
	Namesake
)

func (r Reason) String() string {
	return [...]string{"import not resolved", "used with no import", "not traced", "not parsed", "in a string", "minified, binary or too large",
		"a comment", "a local variable", "something else of this name"}[r]
}

// A lead is a word whose every mention has to be accounted for.
type lead struct {
	word string
	// file is set if the word is only the name of this file, and not of anything that it defines.
	file *File
	// owners are the types that have a field of this name.
	owners []string
	// skip, if set, tells the files in which a mention means nothing.
	skip func(*File) bool
}

// Account sorts the files that hold name but are not among its uses: the settled ones are known to
// mean something else by it. The doubts also have the files whose import of it did not resolve.
func (g *Graph) Account(name string, defs []Def, refs []Ref) (doubts, settled []Doubt) {
	listed := map[*File]bool{}
	for _, r := range refs {
		if !listed[r.File] && r.ByName {
			doubts = append(doubts, g.unresolved(r.File, func(imp *syntax.Import) bool { return imp.Alias == name || imp.Name == name })...)
		}
		listed[r.File] = true
	}
	homes := filesOf(defs)
	word := lead{word: strings.TrimSuffix(name, "=")} // a setter is called without its sign
	for _, d := range defs {
		if d.Symbol().Kind == syntax.Field {
			word.owners = append(word.owners, lastPart(d.Symbol().Container))
		}
		if g.isDefault(d) {
			doubts = append(doubts, g.unresolvedImporters(d.File)...)
		}
	}
	open, settled := g.follow([]lead{word}, listed, homes, false)
	return tidyDoubts(append(doubts, open...)), slices.DeleteFunc(settled, func(d Doubt) bool { return slices.Contains(homes, d.File) })
}

// Stray returns the files that hold a word but are left out of the index, so that no search finds them.
func (g *Graph) Stray(word string) []Doubt {
	var doubts []Doubt
	for _, f := range g.nodes(g.snap.Unindexed()) {
		if !f.Hidden() {
			for _, m := range f.mentions([]lead{{word: word}}) {
				doubts = append(doubts, Doubt{File: f, Line: m.line, Reason: NotIndexed})
			}
		}
	}
	return doubts
}

// HiddenDependents returns the files that may depend on the targets although no step reached them.
func (g *Graph) HiddenDependents(targets []*File, steps []Step, further bool) []Doubt {
	const fewTargets = 8
	listed := map[*File]bool{}
	var leads []lead
	var doubts []Doubt
	for _, f := range targets {
		listed[f] = true
		doubts = append(doubts, g.unresolvedImporters(f)...)
		leads = append(leads, leadsTo(f, len(targets) <= fewTargets)...)
	}
	for _, s := range steps {
		if further && s.First {
			doubts = append(doubts, g.unresolvedImporters(s.Far)...)
		}
		listed[s.Far] = true
	}
	doubts = slices.DeleteFunc(doubts, func(d Doubt) bool { return listed[d.File] })
	open, _ := g.follow(leads, listed, targets, true)
	return tidyDoubts(append(doubts, open...))
}

// HiddenDependencies returns the source files among these whose own edges are missing or incomplete.
func (g *Graph) HiddenDependencies(files []*File) (doubts []Doubt) {
	g.Link(files)
	for _, f := range files {
		g.linksOf(f)
		switch {
		case f.language.Family == lang.Other, f.outlined && !f.has(lang.Configuration), len(files) == 1 && !f.language.Linked():
			doubts = append(doubts, Doubt{File: f, Reason: NotParsed})
		case f.dangling:
			doubts = append(doubts, g.unresolved(f, nil)...)
		}
	}
	slices.SortStableFunc(doubts, compareDoubts)
	return doubts
}

// leadsTo returns the words by which another file could reach f: its own name and, if asked, those of
// its definitions that are unlikely to be there by chance.
func leadsTo(f *File, definitions bool) []lead {
	const most = 40
	leads := []lead{{word: index.Stem(f.Path), file: f}}
	skip := func(other *File) bool {
		return other.language.Family == lang.Prose || other.kin(f) && traced(f) && traced(other)
	}
	for _, s := range f.Syntax().Symbols {
		switch {
		case s.Container != "" || s.Private || s.Kind > syntax.Macro:
		case s.Name == leads[0].word && s.Kind.HasMembers():
			leads[0].file = nil
		case definitions && len(leads) < most && (compound(s.Name) || s.Kind.HasMembers() && !traced(f)):
			leads = append(leads, lead{word: s.Name, skip: skip})
		}
	}
	return leads
}

// traced reports whether each of f's uses of a top-level name has given an edge, if it could be parsed.
func traced(f *File) bool {
	return f.has(lang.EdgesFromUses) && f.has(lang.FixedMembers) && f.Role != index.Skipped
}

func compound(name string) bool { return len(term.Parts(nil, name)) > 1 }

// unresolved returns f's imports that led nowhere and that keep accepts; nil accepts all.
func (g *Graph) unresolved(f *File, keep func(*syntax.Import) bool) (doubts []Doubt) {
	for i := range f.Syntax().Imports {
		imp := &f.parsed.Imports[i]
		if (keep == nil || keep(imp)) && g.importOf(f, i).dangles() {
			doubts = append(doubts, Doubt{f, imp.Line, Unresolved, imp.Statement})
		}
	}
	return slices.Compact(doubts)
}

// unresolvedImporters returns the imports that led nowhere but end as the target's path does, or may fit it.
func (g *Graph) unresolvedImporters(target *File) (doubts []Doubt) {
	stem := index.Stem(target.Path)
	for _, f := range g.loaded(g.snap.Importing(stem)) {
		if !f.Hidden() && (f.kin(target) || !target.language.Linked()) {
			doubts = append(doubts, g.unresolved(f, func(imp *syntax.Import) bool { return index.ImportedStem(f.language, imp) == stem })...)
		}
	}
	return append(doubts, g.patternImporters(target)...)
}

func compareDoubts(a, b Doubt) int {
	return cmp.Or(remoteness(a.File)-remoteness(b.File), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.File.Role, b.File.Role),
		strings.Compare(a.File.Path, b.File.Path), cmp.Compare(a.Line, b.Line))
}

// remoteness orders files by how unlikely a mention in them is to matter to the program.
func remoteness(f *File) int {
	switch f.Role {
	case index.Data:
		return 1
	case index.Skipped:
		return 2
	case index.Document:
		return 3
	}
	return 0
}

// tidyDoubts puts code before data and documents, and keeps one doubt for each file.
func tidyDoubts(doubts []Doubt) []Doubt {
	slices.SortStableFunc(doubts, compareDoubts)
	seen := map[*File]bool{}
	return slices.DeleteFunc(doubts, func(d Doubt) bool {
		again := seen[d.File]
		seen[d.File] = true
		return again
	})
}
