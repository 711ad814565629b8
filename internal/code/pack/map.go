package pack

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"lathe/internal/code/graph"
	"lathe/internal/code/syntax"
	"lathe/internal/sys/wording"
)

// Mapped is one file of a map, with the symbols that were shown.
type Mapped struct {
	File    *graph.File
	Symbols []int32
}

// Map outlines the files, most important first. It spends the budget on the definitions that other
// files use most, and names the folders of the files that it left out.
func Map(g *graph.Graph, files []*graph.File, tokens int) (text string, shown []Mapped) {
	rank := g.Importance(files)
	ranked := slices.Clone(files)
	slices.SortFunc(ranked, func(a, b *graph.File) int {
		if rank[a.ID] == rank[b.ID] {
			return strings.Compare(a.Path, b.Path)
		}
		return cmp.Compare(rank[b.ID], rank[a.ID])
	})
	type item struct {
		file   int
		symbol int32 // syntax.Top for the file's name alone
		worth  float64
	}
	var items []item
	for i, symbols := range g.Notable(ranked[:min(len(ranked), tokens/8+1)]) {
		f := ranked[i]
		if len(symbols) == 0 {
			items = append(items, item{i, syntax.Top, rank[f.ID]})
		}
		for place, symbol := range symbols[:min(len(symbols), tokens/(4*i+4)+1)] { // no more could fit, after as many of each better file
			items = append(items, item{i, symbol, rank[f.ID] / math.Pow(float64(place)+1, 0.7)})
		}
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(b.worth, a.worth) })

	trial := NewPage(tokens - min(tokens/5, 300))
	chosen := map[int][]int32{}
	const mostMisses = 20 // after which only scraps of the budget are left
	misses := 0
	for _, it := range items {
		f := ranked[it.file]
		symbols, listed := chosen[it.file]
		cost := ""
		if !listed {
			cost = f.Path + "\n"
		}
		for s := it.symbol; s != syntax.Top && !slices.Contains(symbols, s); s = f.Syntax().Symbols[s].Parent {
			symbols = append(symbols, s)
			cost += brief(f, s)
		}
		if trial.Add(cost) {
			chosen[it.file] = symbols
			continue
		}
		misses++
		if misses == mostMisses {
			break
		}
	}
	page := NewPage(tokens)
	var rest []*graph.File
	for i, f := range ranked {
		symbols, ok := chosen[i]
		if !ok {
			rest = append(rest, f)
			continue
		}
		slices.Sort(symbols)
		page.Add(f.Path + "\n")
		for _, s := range symbols {
			page.Add(brief(f, s))
		}
		shown = append(shown, Mapped{f, symbols})
	}
	if len(rest) > 0 && page.Add("Left out, "+wording.Count(len(rest), "file")+":\n") {
		page.Add(Folders(pathsOf(rest), page.Left()))
	}
	return page.String(), shown
}

func brief(f *graph.File, symbol int32) string {
	s := f.Syntax().Symbols[symbol]
	s.Signature = syntax.OneLine(s.Signature, 110)
	return Signature(f.Syntax(), &s)
}

func pathsOf(files []*graph.File) (paths []string) {
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths
}

// Folders counts the paths by folder, as many levels down as the budget allows.
func Folders(paths []string, tokens int) string {
	var lines []string
	counts := map[string]int{}
	for _, p := range paths {
		counts[path.Dir(p)]++
	}
	for depth := 12; depth > 0; depth-- {
		cost := 0
		for dir, n := range counts {
			if strings.Count(dir, "/") < depth {
				cost += len(dir)
				continue
			}
			delete(counts, dir)
			counts[strings.Join(strings.Split(dir, "/")[:depth], "/")] += n
		}
		if cost > 3*tokens && depth > 1 {
			continue
		}
		lines = lines[:0]
		for _, dir := range slices.Sorted(maps.Keys(counts)) {
			lines = append(lines, fmt.Sprintf("  %s/ (%d)\n", dir, counts[dir]))
		}
		if Tokens(strings.Join(lines, "")) <= tokens {
			return strings.Join(lines, "")
		}
	}
	page := NewPage(tokens)
	page.List(len(lines), "folders", func(i int) string { return lines[i] })
	return page.String()
}
