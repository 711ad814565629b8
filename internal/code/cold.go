package code

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"lathe/internal/code/index"
	"lathe/internal/code/rank"
	"lathe/internal/code/term"
)

// snapshot returns the project as it is now. While the index is cold, that is a draft in which what
// the request needs is parsed, and the caller starts the build.
func (p *Project) snapshot(ctx context.Context, r Request) (*index.Snapshot, error) {
	ix := p.current()
	if p.Patience == 0 {
		return ix.Refresh(ctx)
	}
	const sketchPatience = 5 // times the usual: a sketch gives the right answer, which is worth a wait
	named := ""
	if r.Path != "" {
		named = path.Base(r.Path)
	}
	draft, err := ix.Draft(ctx, named, sketchPatience*p.Patience)
	if err != nil || draft.Sketches == 0 {
		return draft, err
	}
	if r.needsEveryFile() {
		select {
		case <-p.warm():
			return ix.Refresh(ctx)
		case <-time.After(p.Patience):
			return ix.Draft(ctx, named, p.Patience)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if r.Op == Search || r.Op == Pack || r.Op == Evidence {
		draft = sharpen(ctx, draft, r)
	}
	return draft.OnDemand(ctx), nil
}

// needsEveryFile reports whether the request is about the project as a whole.
func (r Request) needsEveryFile() bool {
	return path.Clean(r.Path) == "." && r.Op != Search && r.Op != Pack && r.Op != Refs && (r.Op != Symbols || r.Query == "")
}

// sharpen parses the files that match a search best. That changes their scores, so it goes on until the
// best are all parsed.
func sharpen(ctx context.Context, draft *index.Snapshot, r Request) *index.Snapshot {
	const beyond = 20                        // hits that a sketch may have ranked too low
	keep, _ := newQuestion(r, draft).scope() // the answer meets any error again
	ids := definers(draft, r.Query)
	wanted := max(r.Limit, 10)
	for _, limit := range []int{wanted + beyond, wanted, wanted} {
		for _, hit := range rank.Search(draft, r.Query, limit, keep) {
			ids = append(ids, hit.File)
		}
		if !slices.ContainsFunc(ids, draft.Sketched) {
			break
		}
		draft, ids = draft.Sharpened(ctx, ids), nil
	}
	return draft
}

// definers returns the files that may define the names in a short query. A sketch misses the
// definitions that start with no keyword.
func definers(draft *index.Snapshot, query string) (ids []index.FileID) {
	const mostWords, mostFiles = 3, 30
	words := term.Words(query)
	for _, word := range words {
		if len(words) > mostWords && len(term.Parts(nil, word)) == 1 {
			continue
		}
		if found := draft.Defining(word); len(ids)+len(found) <= mostFiles {
			ids = append(ids, found...)
		}
	}
	return ids
}

// partial says how an answer from this snapshot falls short, if it does.
func partial(snap *index.Snapshot, r Request) string {
	unread := snap.Missing
	if r.needsEveryFile() {
		unread += snap.Sketches
	}
	if unread == 0 {
		return ""
	}
	all := snap.Files + snap.Skipped + snap.Missing
	return fmt.Sprintf("Partial answer: %d of %d files are indexed so far, and indexing goes on.", all-unread, all)
}
