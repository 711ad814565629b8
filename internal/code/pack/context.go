package pack

import (
	"fmt"
	"slices"

	"lathe/internal/code/graph"
	"lathe/internal/code/rank"
	"lathe/internal/code/syntax"
)

// Detail is how much of a definition was shown.
type Detail string

// The levels of detail.
const (
	Whole     Detail = "whole"
	Partial   Detail = "part"
	Signed    Detail = "signature"
	Unwritten Detail = "left out"
)

// Piece is a hit with what became of it.
type Piece struct {
	rank.Hit
	Detail Detail
	text   string
}

// Place is "path:start-end name".
func Place(h rank.Hit) string {
	place := fmt.Sprintf("%s:%d-%d", h.Path, h.Start, h.End)
	if h.Symbol != nil {
		place += " " + h.Symbol.Qualified()
	}
	return place
}

// Context shows the hits in order: whole bodies for the best, or the parts of them that match,
// signatures for the next, and the names of the rest.
func Context(g *graph.Graph, hits []rank.Hit, tokens int) (text string, pieces []Piece) {
	left := 3 * (tokens - min(tokens/8, 200)) // in thirds; the remainder names what is left out
	swap := func(p *Piece, detail Detail, text string, room int) bool {
		cost := thirds(text) - thirds(p.text)
		if text != "" && cost <= room {
			left, p.Detail, p.text = left-cost, detail, text
		}
		return p.text == text
	}
	open := func(p *Piece, room int, partly bool) {
		f := g.File(p.File)
		if !swap(p, Whole, Place(p.Hit)+"\n"+Numbered(f.Lines(), p.Start, p.End, p.Terms)+"\n", room) && partly {
			swap(p, Partial, part(f, p.Hit, (room+thirds(p.text))/3), room)
		}
	}
	for _, h := range hits {
		pieces = append(pieces, Piece{Hit: h, Detail: Unwritten})
	}
	// The best hit comes first, as it may need nearly all the room. Signatures are cheap, so up to a
	// third of what remains goes to them before any other body.
	if len(pieces) > 0 {
		open(&pieces[0], left-min(left/4, 3*40*(len(pieces)-1)), true)
	}
	for i, floor := 0, left*2/3; i < len(pieces) && (left > floor || i < 2); i++ {
		if p := &pieces[i]; p.Detail == Unwritten {
			swap(p, Signed, signed(g.File(p.File), p.Hit), left)
		}
	}
	for i := 1; i < len(pieces); i++ {
		p, room := &pieces[i], left
		if i < len(pieces)-1 {
			room = left * 2 / 3
		}
		if !slices.ContainsFunc(pieces, func(o Piece) bool { // no line is shown twice
			return o.Detail == Whole && o.File == p.File && o.Start <= p.End && p.Start <= o.End
		}) {
			open(p, room, i < 3)
		}
		if p.Detail == Unwritten && i+1 < len(pieces) && pieces[i+1].Detail == Unwritten && left < 3*leastPart {
			break // the scraps would go to whatever is shortest
		}
	}

	page := NewPage(tokens)
	var unwritten []string
	for _, p := range pieces {
		page.Add(p.text)
		if p.Detail == Unwritten {
			unwritten = append(unwritten, Place(p.Hit))
		}
	}
	if len(unwritten) > 0 && page.AddLeaving(noteRoom/2, "Left out:\n") {
		page.List(len(unwritten), "matches", func(i int) string { return "  " + unwritten[i] + "\n" })
	}
	return page.String(), pieces
}

// signed shows a definition by its signature, and loose lines by the one that matches best.
func signed(f *graph.File, h rank.Hit) string {
	head := signature(f, h)
	if h.Symbol == nil {
		lines := numberedLines(f, h, h.Start)
		worth := worthOf(lines, h.Terms)
		head = lines[slices.Index(worth, slices.Max(worth))]
	}
	return Place(h) + " (body left out)\n" + head + "\n"
}

func signature(f *graph.File, h rank.Hit) string {
	if h.Symbol == nil {
		return Numbered(f.Lines(), h.Start, h.Start, h.Terms)
	}
	return fmt.Sprintf("%d\t%s\n", h.Symbol.Line, h.Symbol.Signature)
}

// WithCallees adds what the best hits call, which a reader of them will ask for next.
func WithCallees(g *graph.Graph, hits []rank.Hit) []rank.Hit {
	const best, after, most = 3, 6, 8
	var extra []rank.Hit
	for _, h := range hits[:min(len(hits), best)] {
		if h.Symbol == nil || !h.Symbol.Kind.Callable() {
			continue
		}
		f := g.File(h.File)
		i := slices.IndexFunc(f.Syntax().Symbols, func(s syntax.Symbol) bool { return s.Line == h.Symbol.Line && s.Name == h.Symbol.Name })
		if i < 0 {
			continue
		}
		for _, c := range g.Callees(graph.Def{File: f, Index: int32(i)}) {
			s := c.Symbol()
			overlaps := func(o rank.Hit) bool { return o.File == c.File.ID && o.Start <= s.End && s.Start <= o.End }
			if !c.ByName && len(extra) < most && !slices.ContainsFunc(hits, overlaps) && !slices.ContainsFunc(extra, overlaps) {
				extra = append(extra, rank.Hit{File: c.File.ID, Path: c.File.Path, Start: s.Start, End: s.End, Symbol: s})
			}
		}
	}
	return slices.Insert(hits, min(len(hits), after), extra...)
}
