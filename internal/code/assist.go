package code

import (
	"context"
	"fmt"
	"strings"
	"time"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/pack"
	"lathe/internal/code/rank"
	"lathe/internal/code/syntax"
	"lathe/internal/sys/textfile"
)

// What the agent gets without asking.
const (
	hintTokens    = 900
	hintPatience  = 80 * time.Millisecond
	outlineTokens = 4000
	mostErrors    = 3
	parsePatience = 400 * time.Millisecond // for a parse that a tool's result waits for
)

// Hint lists the places that best match a first prompt. The request waits for it, so it ranks what is
// stored and checks only the files that it names. It holds paths and names but no source, so it need
// not wait for secrets to be found and masked. It is empty when nothing matches well, as a wrong lead
// costs more than none.
func (p *Project) Hint(ctx context.Context, prompt string) string {
	found := make(chan string, 1)
	go func() { found <- p.hint(prompt) }()
	select {
	case hint := <-found:
		return hint
	case <-time.After(hintPatience):
	case <-ctx.Done():
	}
	return ""
}

func (p *Project) hint(prompt string) string {
	snap := p.current().Stored()
	if snap.Files == 0 {
		return ""
	}
	hits := rank.Glance(snap, prompt, 10)
	page := pack.NewPage(hintTokens)
	changed := map[index.FileID]bool{}
	for _, h := range hits {
		likely := h.Exact || h.Named && h.Coverage > 0.4 || h.Coverage > 0.8 && len(prompt) > 20
		if !likely || h.Score <= hits[0].Score*0.4 || changed[h.File] {
			continue
		}
		if h.Symbol != nil && (snap.Role(h.File) >= index.Document || strings.ContainsAny(h.Symbol.Qualified(), " \"'`=")) {
			h.Symbol = nil // a heading or a title is text, not a name
		}
		switch present, same := snap.Standing(h.File); {
		case same:
			page.Add(pack.Place(h) + "\n")
		case present: // still a good lead, but its lines may have moved
			changed[h.File] = page.Add(h.Path + "\n")
		}
	}
	if snap.Damaged() {
		return ""
	}
	return textfile.Inert(page.String())
}

// Name is a file, or a symbol in one.
type Name struct {
	Path   string
	Symbol string // empty for the file itself
	Line   int32
}

// Names lists the project's files and then the types and functions of its source, for completion.
func (p *Project) Names(ctx context.Context) (names []Name, err error) {
	err = p.view(ctx, Request{Op: Symbols}, func(snap *index.Snapshot) error {
		var symbols []Name
		ids, paths := snap.All()
		names = names[:0]
		for i, id := range ids {
			if snap.Hidden(id) {
				continue
			}
			names = append(names, Name{Path: paths[i]})
			if snap.Role(id) != index.Source {
				continue
			}
			for _, s := range snap.Outline(id).Symbols {
				if s.Kind <= syntax.Macro && !s.Declared {
					symbols = append(symbols, Name{paths[i], strings.Clone(s.Qualified()), s.Line})
				}
			}
		}
		names = append(names, symbols...)
		return nil
	})
	return names, err
}

// Outline lists the definitions in a file's text, each after its line number. It needs no index.
func Outline(path string, text []byte) string {
	ctx, cancel := context.WithTimeout(context.Background(), parsePatience)
	defer cancel()
	parsed := lang.Parse(ctx, path, string(text))
	return textfile.Inert(pack.Outline(parsed, outlineTokens))
}

// NewErrors describes the syntax errors that an edit introduced. It is empty if there are none.
func NewErrors(path, before, after string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*parsePatience)
	defer cancel()
	found := lang.NewErrors(ctx, path, before, after)
	lines := syntax.SplitLines(after)
	var b strings.Builder
	for _, e := range found[:min(len(found), mostErrors)] {
		fmt.Fprintf(&b, "line %d: %s\n  %s\n", e.Line, e.Message, syntax.OneLine(lines.Trimmed(int32(e.Line)), 160))
	}
	return textfile.Inert(strings.TrimSpace(b.String()))
}
