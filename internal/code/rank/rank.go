// Package rank answers a search with definitions, best first.
//
// The first pass scores every file from the postings alone. The second looks inside the best files,
// at their definitions. A bug report gets a third. All add up a few general signals; docs/index.md lists them.
package rank

import (
	"cmp"
	"iter"
	"math"
	"path"
	"slices"
	"strings"

	"lathe/internal/code/embed"
	"lathe/internal/code/index"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
)

// Hit is one result: a definition, or a stretch of lines outside any.
type Hit struct {
	File       index.FileID
	Path       string
	Start, End int32
	Symbol     *syntax.Symbol // nil for a stretch of lines
	Score      float64
	Terms      []string // of the query, the most telling first
	Lines      []int32  // of the file, that the query gives
	// Unlike Score, these compare across queries.
	Coverage float64 // the share of the query's weight that the file matches
	Exact    bool    // the query names the file or the definition
	Named    bool    // a word of the query is in the name of either
}

// lookup is a term or name of the query with its postings.
type lookup struct {
	weighted // the weight includes the term's rarity
	postings iter.Seq[index.Posting]
}

type search struct {
	*query
	profile
	snap         *index.Snapshot
	terms, named []lookup
	total        float64 // the weight of the terms that a match is expected to cover
	vector       embed.Vector
	meaning      float64 // what a file's vector adds to its score, at its best
	placed       map[index.FileID]*mention
}

// mention is how surely the query names a file, and at which lines.
type mention struct {
	weight float64
	lines  []int32
}

// Search returns at most limit hits in the files whose paths keep accepts; nil accepts all.
func Search(snap *index.Snapshot, text string, limit int, keep func(path string) bool) []Hit {
	s, files := score(snap, text, limit, keep)
	if s.report {
		s.reorder(files)
	}
	return s.hits(files, limit)
}

// Glance is Search without the third pass, which reads source and takes most of a report's time.
func Glance(snap *index.Snapshot, text string, limit int) []Hit {
	s, files := score(snap, text, limit, nil)
	return s.hits(files, limit)
}

func newSearch(snap *index.Snapshot, text string) *search {
	s := &search{query: parse(text), snap: snap, profile: phraseProfile}
	if s.report {
		s.profile = reportProfile
	}
	s.lookUp()
	s.findPlaces()
	return s
}

func score(snap *index.Snapshot, text string, limit int, keep func(string) bool) (*search, []*file) {
	s := newSearch(snap, text)
	if model := snap.Model(); model != nil {
		s.vector = model.NewEncoder().Encode(s.text)
	}
	files := s.bestFiles(max(s.pool, limit), keep)
	s.scoreChunks(files)
	s.combine(files)
	return s, files
}

// Mentions returns the files that text names, and the names in it that some file defines.
func Mentions(snap *index.Snapshot, text string) (files []index.FileID, names []string) {
	s := &search{query: parse(text), snap: snap}
	s.words = nil
	s.lookUp()
	s.findPlaces()
	for id := range s.placed {
		if !snap.Hidden(id) {
			files = append(files, id)
		}
	}
	slices.SortFunc(files, func(a, b index.FileID) int { return strings.Compare(snap.Path(a), snap.Path(b)) })
	for _, l := range s.named {
		names = append(names, l.text)
	}
	return files, names
}

// rarity is BM25's inverse document frequency. It counts source files above all: among thousands of
// documents and fixtures, every keyword of the language would look rare.
func (s *search) rarity(sources, files int) float64 {
	count := func(sources, files int) float64 { return float64(sources) + float64(files-sources)/10 }
	return math.Log((count(s.snap.Sources, s.snap.Files)*(1+s.smoothing) + 1) / (count(sources, files) + 0.5))
}

func (s *search) rarityOf(postings iter.Seq[index.Posting]) float64 {
	sources, files := 0, 0
	for p := range postings {
		files++
		if p.Role == index.Source {
			sources++
		}
	}
	return s.rarity(sources, files)
}

func isEmpty(postings iter.Seq[index.Posting]) bool {
	for range postings {
		return false
	}
	return true
}

func (s *search) lookUp() {
	for _, w := range s.words {
		l := lookup{w, s.snap.Postings(term.Of(w.text))}
		l.weight *= s.rarityOf(l.postings)
		held := !isEmpty(l.postings)
		if !w.derived && (held || !isChinesePair(w.text)) { // otherwise its translation stands for it
			s.total += l.weight
		}
		if held {
			s.terms = append(s.terms, l)
		}
	}
	for _, w := range s.names {
		l := lookup{w, s.snap.Postings(term.Defines(w.text))}
		files := 0
		for p := range l.postings {
			if p.Role == index.Source || files == 0 {
				files++
			}
		}
		if files > 0 {
			l.weight /= math.Sqrt(float64(files))
			s.named = append(s.named, l)
		}
	}
}

// findPlaces matches the paths and module names of the query with files, by their last parts.
func (s *search) findPlaces() {
	s.placed = map[index.FileID]*mention{}
	for _, p := range s.places {
		parts := strings.Split(p.path, "/")
		// A qualified name may go on past its module, as in pkg.module.Class.method.
		for !s.place(parts, p.line) && path.Ext(p.path) == "" && len(parts) > 2 {
			parts = parts[:len(parts)-1]
		}
	}
}

func (s *search) place(parts []string, line int32) bool {
	name := parts[len(parts)-1]
	words := term.Words(strings.TrimSuffix(name, path.Ext(name)))
	if len(words) == 0 {
		return false
	}
	terms := term.Split(nil, words[len(words)-1])
	if len(terms) == 0 {
		return false
	}
	var best []index.FileID
	longest := 1
	for p := range s.snap.Postings(term.Of(terms[len(terms)-1])) {
		if !p.InPath {
			continue
		}
		file := s.snap.Path(p.File)
		own := strings.Split(file, "/")
		if path.Ext(name) == "" {
			if stem := index.Stem(file); strings.HasPrefix(own[len(own)-1], stem+".") {
				own[len(own)-1] = stem
			} else {
				own = own[:len(own)-1]
			}
		}
		shared := 0
		for shared < min(len(own), len(parts)) && own[len(own)-1-shared] == parts[len(parts)-1-shared] {
			shared++
		}
		if shared > longest {
			best, longest = best[:0], shared
		}
		if shared == longest && (shared > 1 || path.Ext(name) != "" && min(len(parts), len(own)) == 1) {
			best = append(best, p.File)
		}
	}
	for _, id := range best {
		m := cmp.Or(s.placed[id], &mention{})
		weight := 1 / float64(len(best))
		if path.Ext(name) == "" {
			weight /= 2
		}
		m.weight, m.lines, s.placed[id] = max(m.weight, weight), append(m.lines, line), m
	}
	return len(best) > 0
}

// saturate is BM25's curve: more of a term counts for less and less.
func saturate(count, half float64) float64 { return count / (count + half) }

// norm is what a count is divided by in a text of this many times the usual length.
func (s *search) norm(length float64) float64 { return 1 - s.lengthNorm + s.lengthNorm*length }

// prior is how likely a file of this role is to be wanted.
func (s *search) prior(role index.Role) float64 {
	switch {
	case role == index.Source || role == index.Test && s.tests:
		return 1
	case role == index.Vendored || role == index.Generated:
		return 0.7
	}
	return 0.4
}

// meaningWeight lets vectors decide where words cannot: the less of a phrase that the best file covers,
// the more they count. A report is too long for any file to cover.
func (s *search) meaningWeight(covered float64) float64 {
	if s.report {
		return fileSimilar
	}
	unmatched := 1 - min(covered/max(s.total, 1e-9), 1)
	return fileSimilar + fileSimilarUnmatched*unmatched*unmatched
}

// tally is what the first pass adds up for every file.
type tally struct {
	text, defines, covered, similar float32
	role                            index.Role
}

func (s *search) bestFiles(limit int, keep func(string) bool) (files []*file) {
	tallies := make([]tally, s.snap.Cap())
	average := float64(s.snap.Words+1) / float64(s.snap.Files+1)
	for _, l := range s.terms {
		for p := range l.postings {
			t := &tallies[p.File]
			count := float64(p.Count) + nameCount*float64(p.Names)
			count /= s.norm(float64(p.Length) / average)
			if p.InPath {
				count += pathCount
			}
			t.text += float32(l.weight * saturate(count, 3))
			t.role = p.Role
			if !l.derived {
				t.covered += float32(l.weight)
			}
		}
	}
	for _, l := range s.named {
		for p := range l.postings {
			t := &tallies[p.File]
			t.role = p.Role
			if p.Names > 0 {
				t.defines += float32(l.weight)
			} else {
				t.defines += float32(l.weight * weakDefinition)
			}
		}
	}
	if s.vector != nil {
		for id, vector := range s.snap.FileVectors {
			tallies[id].similar = float32(max(s.vector.Cosine(vector), 0))
			tallies[id].role = s.snap.Role(id)
		}
	}

	top := tally{text: 1e-9, defines: 1, similar: 1e-9}
	for _, t := range tallies {
		top.text = max(top.text, t.text)
		top.defines = max(top.defines, t.defines)
		top.similar = max(top.similar, t.similar)
		top.covered = max(top.covered, t.covered)
	}
	s.meaning = s.meaningWeight(float64(top.covered))
	type scored struct {
		id    index.FileID
		score float64
	}
	var all []scored
	for i, t := range tallies {
		score := float64(t.text/top.text + t.defines/top.defines/2 + t.similar/top.similar*float32(s.meaning))
		if len(s.placed) > 0 && s.placed[index.FileID(i)] != nil {
			score += s.placed[index.FileID(i)].weight
		}
		if score > 0 {
			all = append(all, scored{index.FileID(i), score * s.prior(t.role)})
		}
	}
	slices.SortFunc(all, func(x, y scored) int { return cmp.Compare(y.score, x.score) })
	for start, end := 0, 0; start < len(all) && len(files) < limit; start = end {
		var tied []*file
		for ; end < len(all) && all[end].score == all[start].score; end++ {
			t := tallies[all[end].id]
			t.defines /= top.defines
			tied = append(tied, &file{id: all[end].id, path: s.snap.Path(all[end].id), tally: t})
		}
		slices.SortFunc(tied, func(x, y *file) int { return strings.Compare(x.path, y.path) })
		for _, f := range tied {
			if len(files) < limit && (keep == nil || keep(f.path)) && !s.snap.Hidden(f.id) {
				files = append(files, f)
			}
		}
	}
	return files
}
