package diagnostics

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"lathe/internal/code"
	"lathe/internal/lsp"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// mostSuspects bounds the files that one round asks about.
const mostSuspects = 100

// edit is how a file has changed since the last round.
type edit struct {
	path     string
	old, new source
}

// suspects lists the files in which the edits may have made or mended an error, the likeliest first.
func (l *ledger) suspects(ctx context.Context, s *session, edits []edit, standing []lsp.Problem) (files []string) {
	add := func(path string) {
		if len(files) < mostSuspects && s.server.Handles(path) && !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	for _, e := range edits {
		add(e.path)
	}
	for _, problem := range standing {
		add(problem.Path)
	}
	edits = edits[:min(len(edits), mostSuspects)]
	for _, path := range l.mentioning(s, namesAtRisk(ctx, edits)) {
		add(path)
	}
	for _, e := range edits {
		// A file that has gone has no edges, and an index that is not ready has few.
		answer, _ := l.tree.Index.Ask(ctx, code.Request{Op: code.Deps, Path: e.path, Reverse: true, Depth: 1, Data: true})
		found, _ := answer.Data.(code.Dependencies)
		for _, edge := range found.Edges {
			add(l.tree.Workspace.Abs(edge.From))
		}
	}
	return files
}

// namesAtRisk are the names whose users the graph may no longer know, since their definitions have changed or gone.
func namesAtRisk(ctx context.Context, edits []edit) map[string]bool {
	names := map[string]bool{}
	for _, e := range edits {
		if !e.new.exists {
			names[strings.TrimSuffix(filepath.Base(e.path), filepath.Ext(e.path))] = true
		}
		kept := map[[2]string]bool{}
		for _, definition := range code.Definitions(ctx, e.path, e.new.text) {
			kept[[2]string{definition.Container, definition.Signature}] = true
		}
		for _, definition := range code.Definitions(ctx, e.path, e.old.text) {
			if !kept[[2]string{definition.Container, definition.Signature}] {
				names[definition.Name] = true
			}
		}
	}
	return names
}

// mentioning lists the server's files that hold one of the names as a word.
func (l *ledger) mentioning(s *session, names map[string]bool) (files []string) {
	if len(names) == 0 {
		return nil
	}
	betweenWords := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, path := range slices.Sorted(maps.Keys(s.disk.files)) {
		if !s.server.Handles(path) {
			continue
		}
		text, _, _ := textfile.Read(l.tree.Workspace.Disk(path), mostSourceBytes)
		for word := range bytes.FieldsFuncSeq(text, betweenWords) {
			if names[string(word)] {
				files = append(files, path)
				break
			}
		}
	}
	return files
}
