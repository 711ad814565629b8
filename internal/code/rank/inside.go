package rank

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
)

// file is a candidate in the second pass.
type file struct {
	tally
	id     index.FileID
	path   string
	chunks []chunk
	score  float64
	inPath bool
}

type chunk struct {
	index.Chunk
	text    float64 // BM25
	name    float64 // the weight of the terms in its name
	matched int32   // how many words of its name those are
	exact   float64 // the query names it, or a line of it
	similar float64
	score   float64
	count   int // of the term in hand
	inName  bool
}

// readable is the most lines of a definition that stands for those inside it.
const readable = 150

// vast reports whether c is long, and mostly made of other definitions.
func (c *chunk) vast() bool { return c.End-c.Start > readable && c.Length < 2*(c.End-c.Start) }

func (s *search) scoreChunks(files []*file) {
	byID := make([]*file, s.snap.Cap())
	for _, f := range files {
		byID[f.id] = f
		chunks := s.snap.Chunks(f.id)
		f.chunks = make([]chunk, len(chunks))
		for i, c := range chunks {
			f.chunks[i].Chunk = c
		}
	}
	var touched []*chunk
	// each gathers a term's count in every chunk of the candidates, then hands those chunks over.
	each := func(l lookup, score func(*chunk)) {
		touched = touched[:0]
		for p := range l.postings {
			if f := byID[p.File]; f != nil && len(f.chunks) > 0 {
				p.EachChunk(func(i, count int, inName bool) {
					c := &f.chunks[i]
					if c.count == 0 && !c.inName {
						touched = append(touched, c)
					}
					c.count, c.inName = c.count+count, c.inName || inName
				})
			}
		}
		for _, c := range touched {
			score(c)
			c.count, c.inName = 0, false
		}
	}
	for _, l := range s.terms {
		each(l, func(c *chunk) {
			count := float64(c.count)
			if c.inName {
				count, c.name, c.matched = count+nameCount, c.name+l.weight, c.matched+1
			}
			c.text += l.weight * saturate(count/s.norm(float64(c.Length)/typicalChunk), 2)
		})
	}
	for _, l := range s.named {
		each(l, func(c *chunk) {
			if c.inName {
				c.exact += l.weight
			} else {
				c.exact += l.weight * weakDefinition
			}
		})
	}
	for _, f := range files {
		if m := s.placed[f.id]; m != nil {
			for _, line := range m.lines {
				if c := f.at(line); c != nil {
					c.exact += m.weight
				}
			}
		}
		if s.vector != nil {
			for i, vectors := 0, s.snap.ChunkVectors(f.id); i < len(f.chunks) && len(vectors) > 0; i++ {
				f.chunks[i].similar = max(s.vector.Cosine(vectors), 0)
				vectors = vectors[len(s.vector):]
			}
		}
	}
}

// at returns the innermost chunk that spans line.
func (f *file) at(line int32) (found *chunk) {
	for i := range f.chunks {
		if c := &f.chunks[i]; c.Start <= line && line <= c.End {
			found = c
		}
	}
	return found
}

// combine scores each chunk and file. Every signal is scaled so that its best value is about one.
func (s *search) combine(files []*file) {
	const tiny = 1e-9
	top := chunk{text: tiny, name: tiny, exact: 1, similar: tiny}
	topText, topPath, topSimilar := tiny, tiny, tiny
	paths := make([]float64, len(files))
	for i, f := range files {
		prior := s.prior(f.role)
		for j := range f.chunks {
			c := &f.chunks[j]
			c.name *= math.Sqrt(min(float64(c.matched)/float64(max(2*c.NameLength-1, 1)), 1))
			top.text = max(top.text, c.text*prior)
			top.name = max(top.name, c.name*prior)
			top.exact = max(top.exact, c.exact*prior)
			top.similar = max(top.similar, c.similar)
		}
		paths[i] = s.pathMatch(f.path)
		topText = max(topText, float64(f.text)*prior)
		topPath = max(topPath, paths[i]*prior)
		topSimilar = max(topSimilar, float64(f.similar))
	}
	topPath = max(topPath, s.total/10) // a match on one common word is not a full one
	for i, f := range files {
		best, second, words := 0.0, 0.0, 0.0
		for j := range f.chunks {
			c := &f.chunks[j]
			c.score = chunkText*c.text/top.text + chunkName*c.name/top.name + chunkExact*c.exact/top.exact + chunkSimilar*c.similar/top.similar
			if s.symbol {
				c.score += c.exact / top.exact
			}
			if c.Minor {
				c.score *= minorChunk
			}
			second = max(second, min(best, c.score))
			best = max(best, c.score)
			words += float64(c.Length)
		}
		f.inPath = paths[i] > 0
		f.score = float64(f.text)/topText + best + secondChunk*second + filePath*paths[i]/topPath +
			fileDefines*float64(f.defines) + s.meaning*float64(f.similar)/topSimilar
		if m := s.placed[f.id]; m != nil {
			f.score += fileNamed * m.weight
		}
		stem := fold(strings.TrimSuffix(path.Base(f.path), path.Ext(f.path)))
		if !s.report && slices.ContainsFunc(s.names, func(w weighted) bool { return fold(w.text) == stem }) {
			f.score += fileDefines
		}
		f.score *= s.prior(f.role) * (1 + s.size*math.Log1p(words/typicalChunk))
	}
	slices.SortStableFunc(files, byScore)
	for _, f := range files[:min(len(files), 25)] { // each costs a look-up, and further down it changes nothing that is seen
		f.score *= 1 + filePopular*s.popularity(f)
	}
}

func byScore(x, y *file) int { return cmp.Compare(y.score, x.score) }

// fold makes one term of a whole name, so that UserStore and user_store compare equal.
func fold(name string) string { return term.Stem(strings.Join(term.Parts(nil, name), "")) }

// pathMatch weighs the terms in a file's name, by how much of the name they make up, and in its folder.
func (s *search) pathMatch(file string) float64 {
	name := index.Stem(file)
	dir := path.Dir(file)
	if name == path.Base(dir) && !strings.HasPrefix(path.Base(file), name) {
		dir = path.Dir(dir)
	}
	if base := path.Base(file); strings.HasPrefix(base, name) {
		name = strings.TrimSuffix(base, path.Ext(base))
	}
	var own, above []string
	for _, word := range term.Words(name) {
		own = term.Split(own, word)
	}
	own = append(own, fold(name))
	for _, word := range term.Words(path.Base(dir)) {
		above = term.Split(above, word)
	}
	parts, covered := term.Parts(nil, name), 0
	inName, inDir := 0.0, 0.0
	for _, l := range s.terms {
		switch {
		case slices.Contains(own, l.text):
			inName, covered = inName+l.weight, covered+len(l.text)
		case len(l.text) > 3 && !l.derived && slices.ContainsFunc(parts, func(part string) bool {
			return strings.HasPrefix(part, l.text) || strings.HasSuffix(term.Stem(part), l.text)
		}):
			inName, covered = inName+l.weight/2, covered+len(l.text)
		case slices.Contains(above, l.text):
			inDir += l.weight
		}
	}
	whole := 0
	for _, part := range parts {
		whole += len(term.Stem(part))
	}
	return inName*min(float64(covered)/float64(max(whole, 1)), 1) + inDir/4
}

// popularity grows from 0 to 1 with the number of files that import this one by name.
func (s *search) popularity(f *file) float64 {
	importers := 0
	for range s.snap.Postings(term.Imports(index.Stem(f.path))) {
		importers++
	}
	return math.Log1p(float64(importers)) / math.Log1p(float64(s.snap.Files))
}

// hits takes each file's best chunk at the file's score, and its others at less and less, so that one
// file does not crowd out the rest.
func (s *search) hits(files []*file, limit int) []Hit {
	var hits []Hit
	type spot struct {
		file       index.FileID
		start, end int32
	}
	symbols := map[spot]int32{}
	slices.SortStableFunc(files, byScore)
	for _, f := range files[:min(len(files), limit)] {
		if matches := func(c chunk) bool { return c.score > 0 }; slices.ContainsFunc(f.chunks, matches) {
			f.chunks = slices.DeleteFunc(f.chunks, func(c chunk) bool { return !matches(c) })
		}
		for i := range f.chunks {
			if c := &f.chunks[i]; c.Test && c.exact == 0 {
				c.score *= s.prior(index.Test) // it still speaks for its file
			} else if c.vast() && c.exact == 0 {
				c.score *= minorChunk // a member is the more useful answer
			}
		}
		slices.SortStableFunc(f.chunks, func(x, y chunk) int { return cmp.Compare(y.score, x.score) })
		share, first := 1.0, len(hits)
		for _, c := range f.chunks {
			if len(hits)-first == limit || c.score == 0 && len(hits) > first {
				break
			}
			if slices.ContainsFunc(hits[first:], func(h Hit) bool {
				return h.Start <= c.End && c.Start <= h.End && (h.End-h.Start <= readable || c.vast() || s.symbol)
			}) {
				continue
			}
			h := Hit{File: f.id, Path: f.path, Start: c.Start, End: c.End, Score: f.score * share * (c.score + 1e-9) / (f.chunks[0].score + 1e-9),
				Coverage: float64(f.covered) / max(s.total, 1e-9), Exact: c.exact >= 0.7 || s.placed[f.id] != nil,
				Named: c.name > 0 || f.inPath}
			hits = append(hits, h)
			symbols[spot{f.id, c.Start, c.End}] = c.Symbol
			share /= 2
		}
	}
	slices.SortStableFunc(hits, func(x, y Hit) int { return cmp.Or(cmp.Compare(y.Score, x.Score), strings.Compare(x.Path, y.Path)) })
	hits = hits[:min(len(hits), limit)]
	outlines := map[index.FileID]*syntax.File{}
	var terms []string
	for _, l := range slices.SortedStableFunc(slices.Values(s.terms), func(x, y lookup) int { return cmp.Compare(y.weight, x.weight) }) {
		terms = append(terms, l.text)
	}
	for i, h := range hits {
		hits[i].Terms = terms
		if m := s.placed[h.File]; m != nil {
			hits[i].Lines = m.lines
		}
		if symbol := symbols[spot{h.File, h.Start, h.End}]; symbol != syntax.Top {
			if outlines[h.File] == nil {
				outlines[h.File] = s.snap.Outline(h.File)
			}
			if all := outlines[h.File].Symbols; int(symbol) < len(all) {
				hits[i].Symbol = &all[symbol]
			}
		}
	}
	return hits
}
