// Package recall holds the tool that reads a conversation's own log.
package recall

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

//go:embed recall.md
var description string

const schema = `{"type":"object","properties":{"query":{"type":"string"},"id":{"type":"string"},"offset":{"type":"integer"}}}`

const (
	name         = "Recall"
	mostHits     = 12
	excerptBytes = 400
)

// Tool returns Recall for the log at path. pageBytes says how much one result may hold.
func Tool(path string, pageBytes func() int) *tool.Tool {
	return tool.New(name, description, schema, func(args struct {
		Query  string `json:"query"`
		ID     string `json:"id"`
		Offset int    `json:"offset"`
	}) (tool.Call, error) {
		if strings.TrimSpace(args.Query+args.ID) == "" {
			return tool.Call{}, errors.New("give a query or an id")
		}
		return tool.Call{
			Title:   cmp.Or(args.ID, args.Query),
			Effects: []tool.Effect{{Action: tool.Session, Target: "history"}},
			Run: func(ctx context.Context, _ tool.Grant) (tool.Result, error) {
				reader, err := conversation.Read(path)
				if err != nil {
					return tool.Result{}, err
				}
				defer reader.Close()
				if args.ID != "" {
					return show(passages(ctx, reader), args.ID, max(args.Offset, 0), pageBytes())
				}
				return search(passages(ctx, reader), args.Query), reader.Err()
			},
		}, nil
	}).With(tool.Traits{Essential: true})
}

// passage is a piece of the conversation that can be named and found.
type passage struct {
	id, who, text string
	media         []llm.Block
}

// passages yields everything that was said and done, but for Recall's own echoes.
func passages(ctx context.Context, reader *conversation.Reader) iter.Seq[passage] {
	return func(yield func(passage) bool) {
		calls := map[string]string{}
		for _, r := range reader.Records("user", "assistant", "result") {
			var found []passage
			switch {
			case r.User != nil:
				found = []passage{{r.User.ID, "the user said", strings.TrimSpace(r.User.Text + "\n" + llm.TextOf(r.User.Attached)), llm.MediaOf(r.User.Attached)}}
			case r.Assistant != nil:
				clear(calls)
				found = []passage{{id: r.Assistant.ID, who: "you said", text: llm.TextOf(r.Assistant.Message.Blocks)}}
				for _, b := range r.Assistant.Message.Blocks {
					if b.Kind == llm.KindCall && b.Name != name {
						calls[b.ID] = b.Name + " " + textfile.Head(string(b.Input), 120)
						found = append(found, passage{id: b.ID + "/input", who: "you called " + b.Name, text: string(b.Input)})
					}
				}
			case r.Result != nil && calls[r.Result.ID] != "":
				found = []passage{{r.Result.ID, "result of " + calls[r.Result.ID], llm.TextOf(r.Result.Content), llm.MediaOf(r.Result.Content)}}
			}
			for _, p := range found {
				if ctx.Err() != nil || !yield(p) {
					return
				}
			}
		}
	}
}

func show(all iter.Seq[passage], id string, offset, page int) (tool.Result, error) {
	for p := range all {
		if p.id != id {
			continue
		}
		rest := textfile.Tail(p.text, max(len(p.text)-offset, 0))
		text := textfile.Head(rest, page)
		if more := len(rest) - len(text); more > 0 {
			text += fmt.Sprintf("\n[%d more bytes: use offset %d]", more, len(p.text)-more)
		}
		return tool.Result{Text: fmt.Sprintf("[%s, as it was then]\n%s", p.who, text), Media: p.media, Summary: p.who}, nil
	}
	return tool.Result{}, fmt.Errorf("nothing in this conversation has the id %q; search with a query instead", id)
}

// search ranks by the share of the query's words that a passage holds, with the
// whole phrase first. Among equals the user's words come first, then the newest.
func search(all iter.Seq[passage], query string) tool.Result {
	type hit struct {
		score int
		line  string
	}
	phrase := strings.ToLower(strings.TrimSpace(query))
	terms := append([]string{phrase}, strings.Fields(phrase)...)
	var hits []hit
	total := 0
	for p := range all {
		lower := strings.ToLower(p.text)
		score := 0
		at := -1
		for _, term := range terms {
			if i := strings.Index(lower, term); i >= 0 {
				score += 2
				if at < 0 {
					at = i
				}
			}
		}
		if score == 0 {
			continue
		}
		total++
		if p.who == "the user said" {
			score++
		}
		from := min(max(at-excerptBytes/3, 0), len(p.text))
		excerpt := textfile.Head(textfile.Tail(p.text, len(p.text)-from), excerptBytes)
		hits = slices.Insert(hits, 0, hit{score, fmt.Sprintf("[id %s, offset %d: %s]\n%s", p.id, from, p.who, excerpt)})
		slices.SortStableFunc(hits, func(a, b hit) int { return b.score - a.score })
		hits = hits[:min(len(hits), mostHits)]
	}
	if total == 0 {
		return tool.Result{Text: "Nothing in this conversation holds any of those words.", Summary: "no matches"}
	}
	lines := []string{fmt.Sprintf("%d of %d matches. Give an id for the whole text.", len(hits), total)}
	for _, h := range hits {
		lines = append(lines, h.line)
	}
	return tool.Result{Text: strings.Join(lines, "\n\n"), Summary: fmt.Sprintf("%d matches", total)}
}
