package graph

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"lathe/internal/code/index"
	"lathe/internal/code/syntax"
)

// Importance ranks files by PageRank, in which a file matters if files that matter depend on it, and
// by how much they hold. Tests and examples vote, as they show what is public, but do not win. The
// result is by FileID.
func (g *Graph) Importance(files []*File) []float64 {
	g.Link(files)
	const damping = 0.6 // low, or all weight drains into leaf utilities
	rank := make([]float64, len(g.files))
	next := make([]float64, len(g.files))
	for range 12 {
		for _, f := range files {
			next[f.ID]++
			links := g.linksOf(f)
			share := damping * rank[f.ID] / float64(len(links))
			for _, l := range links {
				next[l.to] += share
			}
		}
		rank, next = next, rank
		clear(next)
	}
	for _, f := range files {
		rank[f.ID] = math.Sqrt(rank[f.ID]) * math.Cbrt(float64(1+f.definitions))
		if f.Role != index.Source {
			rank[f.ID] /= 8
		}
	}
	return rank
}

// A file's definitions are ranked by how many of its first so many importers have their names.
const mostVoters = 40

const notableName = "notable"

// Notable returns the definitions of each file, the most used and the largest first. That reads many
// importers, so the result is kept as a note, by the hash of the texts that it came from.
func (g *Graph) Notable(files []*File) [][]int32 {
	kept, keep := map[uint64][]int32{}, false
	for in := numbers(g.snap.Note(notableName)); len(in) > 0; {
		key := in.next()
		symbols := make([]int32, in.next())
		for i := range symbols {
			symbols[i] = int32(in.next())
		}
		kept[key] = symbols
	}
	voters := g.voters(files)
	notable := make([][]int32, len(files))
	var out []byte
	for i, f := range files {
		if f.Role == index.Test || f.Role >= index.Document {
			continue
		}
		texts := append([]byte(f.Path), binary.LittleEndian.AppendUint64(nil, g.snap.Content(f.ID))...)
		for _, voter := range voters[f.ID] {
			texts = binary.LittleEndian.AppendUint64(texts, g.snap.Content(voter.ID))
		}
		symbols, ok := kept[index.Hash(texts)]
		if !ok {
			symbols = rankSymbols(f, voters[f.ID])
			keep = true
		}
		notable[i] = symbols
		out = appendNumbers(out, index.Hash(texts), uint64(len(symbols)))
		for _, s := range symbols {
			out = appendNumbers(out, uint64(s))
		}
	}
	if keep && g.snap.Files >= manyFiles {
		g.snap.Keep(notableName, out)
	}
	return notable
}

// voters returns the first importers of each target, by its FileID. A draft counts those parsed so far.
func (g *Graph) voters(targets []*File) [][]*File {
	voters := make([][]*File, len(g.files))
	for _, f := range targets {
		voters[f.ID] = make([]*File, 0, mostVoters)
	}
	all := slices.DeleteFunc(g.Files("."), func(f *File) bool { return f.parsed == nil && g.snap.Sketched(f.ID) })
	g.Link(all)
	for _, f := range all {
		for _, l := range g.linksOf(f) {
			if len(voters[l.to]) < cap(voters[l.to]) {
				voters[l.to] = append(voters[l.to], f)
			}
		}
	}
	return voters
}

func rankSymbols(f *File, voters []*File) (symbols []int32) {
	load(voters)
	all := f.Syntax().Symbols
	votes := map[string]int{}
	for _, voter := range voters {
		seen := map[string]bool{}
		for _, name := range voter.parsed.Names {
			if f.defines(name.Text) && !seen[name.Text] {
				seen[name.Text] = true
				votes[name.Text]++
			}
		}
	}
	worth := make([]float64, len(all))
	seen := map[string]bool{}
	for i, s := range all {
		holder := s.Kind == syntax.Module && i+1 < len(all) && all[i+1].Parent == int32(i) // shown with what it holds
		if holder || s.Kind == syntax.Field || s.Private || seen[s.Qualified()] || s.Parent != syntax.Top && !all[s.Parent].Kind.HasMembers() {
			continue
		}
		worth[i] = math.Log2(2+float64(s.End-s.Line)) * math.Log2(2+float64(votes[s.Name]))
		if s.Kind.HasMembers() {
			worth[i] *= 2
		}
		symbols = append(symbols, int32(i))
		seen[s.Qualified()] = true
	}
	slices.SortStableFunc(symbols, func(a, b int32) int { return cmp.Compare(worth[b], worth[a]) })
	return symbols
}
