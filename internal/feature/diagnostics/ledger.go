package diagnostics

import (
	"context"
	"maps"
	"slices"
	"sync"

	"lathe/internal/lsp"
	"lathe/internal/sys/walk"
)

// ledger is one turn's account of the files of one language.
type ledger struct {
	tree   *tree
	helper *helper

	mu sync.Mutex
	// original holds each followed file as it was before the turn changed it, and stamps its state when a round last began.
	original map[string]source
	stamps   map[string]walk.Info
	// latest is closed when the last round to begin has ended.
	latest   chan struct{}
	problems []lsp.Problem

	// The rest belongs to the rounds, which run one after another.

	// checked holds each followed file as the last round saw it.
	checked map[string]source
	// was and now are each file's errors before the turn, and at its last check.
	was, now map[string][]lsp.Problem
	// standing is the difference.
	standing []lsp.Problem
}

func newLedger(tr *tree, h *helper) *ledger {
	l := &ledger{
		tree: tr, helper: h, original: map[string]source{}, stamps: map[string]walk.Info{}, latest: make(chan struct{}),
		checked: map[string]source{}, was: map[string][]lsp.Problem{}, now: map[string][]lsp.Problem{},
	}
	close(l.latest)
	return l
}

func (l *ledger) follows(path string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, followed := l.original[path]
	return followed
}

func (l *ledger) follow(path string, original source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.original[path] = original
}

func (l *ledger) originals() map[string]source {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.original)
}

func (l *ledger) introduced() []lsp.Problem {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.problems
}

func (l *ledger) finished() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest
}

// hasChanged reports whether a followed file has changed on disk since it last said so.
func (l *ledger) hasChanged() (changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for path := range l.original {
		entry, _ := walk.Lstat(l.tree.Workspace.Disk(path)) // a file that is absent has the zero Info
		if stamp, stamped := l.stamps[path]; !stamped || stamp != entry.Info {
			l.stamps[path], changed = entry.Info, true
		}
	}
	return changed
}

// startRound queues one, which ends with the turn at the latest.
func (l *ledger) startRound(turn context.Context) {
	done := make(chan struct{})
	l.mu.Lock()
	previous := l.latest
	l.latest = done
	l.mu.Unlock()
	l.tree.owner.Background(func(context.Context) {
		defer close(done)
		<-previous
		problems, err := l.round(turn)
		if err != nil && turn.Err() != nil {
			return
		}
		if err != nil {
			l.tree.owner.Session.WarnOnce(l.tree.Workspace.Masked("Edits are not being checked for errors: " + err.Error()))
			return
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.latest == done { // or the files have moved on, and so may the errors have
			l.problems = problems
		}
	})
}

// round gives the errors that the turn has introduced so far.
func (l *ledger) round(ctx context.Context) ([]lsp.Problem, error) {
	original := l.originals()
	current := map[string]source{}
	var edits []edit
	for _, path := range slices.Sorted(maps.Keys(original)) {
		last, seen := l.checked[path]
		if !seen {
			last = original[path]
		}
		current[path] = l.tree.read(path)
		if current[path] != last {
			edits = append(edits, edit{path, last, current[path]})
		}
	}
	standing := l.standing
	if len(edits)+len(standing) == 0 {
		return nil, nil
	}
	err := l.helper.use(ctx, func(ctx context.Context, s *session) error {
		texts := l.read(s.server, l.suspects(ctx, s, edits, standing), current)
		now, err := s.client.Errors(ctx, texts, slices.Sorted(maps.Keys(texts)))
		if err != nil {
			return err
		}
		if err := l.learnPast(ctx, s, now, texts, original); err != nil {
			return err
		}
		maps.Copy(l.now, now)
		maps.DeleteFunc(l.now, func(path string, _ []lsp.Problem) bool {
			file, followed := current[path]
			return followed && !file.exists
		})
		l.checked = current
		l.standing = dropDoubtful(l.tree.Workspace, s.server, subtract(l.now, l.was))
		return nil
	})
	return l.standing, err
}

// read gives the texts of those files that exist and are the server's.
func (l *ledger) read(server lsp.Server, files []string, known map[string]source) map[string]string {
	texts := map[string]string{}
	for _, path := range files {
		file, isKnown := known[path]
		if !isKnown {
			file = l.tree.read(path)
		}
		if file.exists && server.Handles(path) {
			texts[path] = file.text
		}
	}
	return texts
}

// learnPast asks what was wrong before the turn in the files that have errors now. It
// also asks about the changed files, since code may have moved from one and taken an error along.
func (l *ledger) learnPast(ctx context.Context, s *session, now map[string][]lsp.Problem, texts map[string]string, original map[string]source) error {
	past := map[string]string{}
	for path, problems := range now {
		if len(problems) > 0 {
			past[path] = texts[path]
		}
	}
	if len(past) == 0 {
		return nil
	}
	for path, file := range original {
		past[path] = file.text
		if !file.exists { // an empty file is the nearest that a server can be told of none
			l.was[path] = nil
		}
	}
	var asked []string
	for path := range past {
		if _, known := l.was[path]; !known && (len(now[path]) > 0 || len(original) <= mostSuspects) {
			asked = append(asked, path)
		}
	}
	if len(asked) == 0 {
		return nil
	}
	was, err := s.client.Errors(ctx, past, asked)
	maps.Copy(l.was, was)
	return err
}
