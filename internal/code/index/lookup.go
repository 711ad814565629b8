package index

import (
	"os"
	"slices"
	"strings"
	"unsafe"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// The look-ups of this file give files in the order of their paths. They may give more than was asked
// for, never fewer, so callers check what a file really holds.

// Defining returns the files that define a name.
func (s *Snapshot) Defining(name string) []FileID { return s.holders(term.Defines(name), name) }

// Using returns the files that use or import a name.
func (s *Snapshot) Using(name string) []FileID { return s.holders(term.Uses(name), name) }

// Importing returns the files that have an import whose ImportedStem is stem.
func (s *Snapshot) Importing(stem string) []FileID { return s.holders(term.Imports(stem), stem) }

// ImportingEverywhere returns the files that have an import of the kind syntax.Everywhere.
func (s *Snapshot) ImportingEverywhere() []FileID { return s.Importing(everywhere) }

const everywhere = "global using"

// ImportingByPattern returns the files that have an import of the kind syntax.ByPattern.
func (s *Snapshot) ImportingByPattern() (ids []FileID) {
	for p := range s.Postings(term.Imports(byPattern)) {
		ids = append(ids, p.File)
	}
	all, paths := s.All()
	for i, id := range all {
		if s.Sketched(id) && lang.Of(paths[i]).Has(lang.DefaultExport) && lang.MayImportByPattern(s.Text(id)) {
			ids = append(ids, id)
		}
	}
	return slices.Compact(s.byPath(ids))
}

const byPattern = "by pattern"

// InPackage returns the files that declare a package.
func (s *Snapshot) InPackage(name string) []FileID { return s.holders(term.Package(name), name) }

// Requiring returns the files in which an implicit interface has a method of this name.
func (s *Snapshot) Requiring(method string) []FileID {
	return s.holders(requires(method), "interface "+method)
}

func requires(method string) term.Key { return term.Defines("interface " + method) }

// ImportedStem is the last part of what an import names, as Stem would give it for the file.
func ImportedStem(language *lang.Language, imp *syntax.Import) string {
	if language.Has(lang.ImportsByPath) || imp.Kind == syntax.ByPath {
		return Stem(imp.Path)
	}
	return imp.Path[strings.LastIndexAny(imp.Path, ".:")+1:]
}

// PathParts splits an import's dotted path.
func PathParts(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == ':' })
}

// holders returns the files that hold a key, and the sketched ones that hold the words of text.
func (s *Snapshot) holders(key term.Key, text string) []FileID {
	var ids []FileID
	for p := range s.Postings(key) {
		ids = append(ids, p.File)
	}
	if s.Sketches > 0 {
		ids = append(ids, slices.DeleteFunc(s.withWords(text), func(id FileID) bool { return !s.Sketched(id) || !s.spells(id, text) })...)
	}
	return slices.Compact(s.byPath(ids))
}

// spells reports whether a file's code may hold each word of text. That is far cheaper to find out than
// to parse the file.
func (s *Snapshot) spells(id FileID, text string) bool {
	switch language := lang.Of(s.Path(id)); {
	case language.Family < lang.Other:
		return false
	case language.Has(lang.DerivedNames):
		return true
	}
	source := s.Text(id)
	return !slices.ContainsFunc(term.Words(text), func(word string) bool { return !strings.Contains(source, word) })
}

// Mentioning returns the searchable files whose text holds a word.
func (s *Snapshot) Mentioning(word string) []FileID { return s.byPath(s.withWords(word)) }

// withWords goes by the parts of each word, which are stored whatever letters stand beside it.
func (s *Snapshot) withWords(text string) (ids []FileID) {
	var keys []term.Key
	for _, word := range term.Words(text) {
		stored := term.Split(nil, word)
		for _, part := range term.Parts(nil, word) {
			if stem := term.Stem(part); len(word) > 1 && slices.Contains(stored, stem) && !slices.Contains(keys, term.Of(stem)) {
				keys = append(keys, term.Of(stem))
			}
		}
	}
	if len(keys) == 0 { // too short or too odd to be stored
		all, _ := s.All()
		return slices.Clone(all)
	}
	held := make([]int32, s.Cap())
	for _, key := range keys {
		for p := range s.Postings(key) {
			held[p.File]++
			if int(held[p.File]) == len(keys) {
				ids = append(ids, p.File)
			}
		}
	}
	return ids
}

func (s *Snapshot) byPath(ids []FileID) []FileID {
	slices.SortFunc(ids, func(a, b FileID) int {
		pa, ra := s.locate(a)
		pb, rb := s.locate(b)
		return slices.Compare(pa.path(ra), pb.path(rb))
	})
	return ids
}

// Unsearchable returns the files that are binary, minified or too large.
func (s *Snapshot) Unsearchable() (ids []FileID) {
	for _, p := range s.parts {
		for row := range p.files() {
			if id := p.base + FileID(row); s.live[id] && Role(p.word(row, colRole)) == Skipped {
				ids = append(ids, id)
			}
		}
	}
	return s.byPath(ids)
}

// Unindexed returns the unsearchable files that may hold code: those that are minified, and source
// that is too large or looks binary.
func (s *Snapshot) Unindexed() []FileID {
	return slices.DeleteFunc(s.Unsearchable(), func(id FileID) bool {
		p, row := s.locate(id)
		wasRead := p.long(row, colContent) != 0
		return !wasRead && lang.Of(s.Path(id)).Family < lang.Other
	})
}

// Text reads a file from disk, even one that is not searchable. One that has gone reads as empty.
func (s *Snapshot) Text(id FileID) string {
	const most = 16 * MaxFileSize
	path := filepath.Join(s.index.Root, s.Path(id))
	data, err := s.index.readText(s.Path(id))
	if info, statErr := os.Lstat(path); data == nil && err == nil && statErr == nil && info.Mode().IsRegular() {
		data, _, _ = textfile.Read(path, most)
	}
	return unsafe.String(unsafe.SliceData(data), len(data)) // data is never written again
}
