package diagnostics

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"lathe/internal/agent"
	"lathe/internal/guard"
	"lathe/internal/lsp"
)

const (
	// idleTime is how long a server runs with nothing to do.
	idleTime = 10 * time.Minute
	// answerTime is how long it may take over a round, the first included, before it counts as hung.
	answerTime = 2 * time.Minute
	// mostRestarts bounds the starts after a crash, unless the server's settings do.
	mostRestarts = 2
)

// helper keeps one language's server running for as long as it is of use.
type helper struct {
	tree *tree
	// servers are the candidates, of which the first that starts is used.
	servers []lsp.Server
	warmed  atomic.Bool

	// busy is held while the server is in use, and guards the rest.
	busy    chan struct{}
	running *session
	idle    *time.Timer
	crashes int
	// broken, once set, is why no more is tried.
	broken error
}

func newHelper(tr *tree, servers []lsp.Server) *helper {
	return &helper{tree: tr, servers: servers, busy: make(chan struct{}, 1)}
}

// warm has a server that is not running start and look at a file. A failure is left for an edit to report.
func (h *helper) warm(path string) {
	if h.warmed.Swap(true) {
		return
	}
	h.tree.owner.Background(func(ctx context.Context) {
		_ = h.use(ctx, func(ctx context.Context, s *session) error {
			file := h.tree.read(path)
			if !file.exists {
				return nil
			}
			_, err := s.client.Errors(ctx, map[string]string{path: file.text}, []string{path})
			return err
		})
	})
}

// use gives work a server that knows the files as they are on disk. If that crashes, work is done again with another.
func (h *helper) use(ctx context.Context, work func(context.Context, *session) error) error {
	release, err := agent.Acquire(ctx, h.busy)
	if err != nil {
		return err
	}
	defer release()
	h.warmed.Store(true)
	for h.broken == nil && ctx.Err() == nil {
		if err := h.prepare(ctx); err != nil {
			return err
		}
		s := h.running
		err := s.run(ctx, work)
		if err == nil || ctx.Err() != nil {
			h.restartIdleTimer()
			return err
		}
		h.stop()
		h.crashes++
		if h.crashes > restartsOf(s.server) || !errors.Is(err, lsp.ErrGone) {
			h.broken = s.explain(err)
		}
	}
	return errors.Join(h.broken, ctx.Err())
}

func restartsOf(server lsp.Server) int {
	switch {
	case server.RestartOnCrash != nil && !*server.RestartOnCrash:
		return 0
	case server.MaxRestarts != nil:
		return *server.MaxRestarts
	default:
		return mostRestarts
	}
}

// prepare starts a server if none is running, or if the one that is would not see new packages or obey new rules.
func (h *helper) prepare(ctx context.Context) error {
	now, err := survey(ctx, h.tree.Workspace)
	if err != nil {
		return fmt.Errorf("list the project's files: %w", err)
	}
	if s := h.running; s != nil && now.hasPackagesOf(s.disk) && s.venv == h.tree.activeVenv() && s.barred == barredFiles(h.tree.Gate) {
		s.changes = now.changesSince(s.disk)
		s.disk = now
		return nil
	}
	h.stop()
	h.running, err = h.tree.startFirst(ctx, h.servers)
	switch {
	case err == nil:
		h.running.disk = now
	case errors.Is(err, guard.ErrNoHelpers): // the user may yet trust the project
		return fmt.Errorf("%w; `lathe trust` allows it", err)
	case ctx.Err() == nil:
		h.broken = err
	}
	return err
}

func (h *helper) restartIdleTimer() {
	if h.idle == nil {
		h.idle = time.AfterFunc(idleTime, h.close)
	}
	h.idle.Reset(idleTime)
}

// close stops the server once it is not in use. The next use starts another.
func (h *helper) close() {
	h.busy <- struct{}{}
	defer func() { <-h.busy }()
	if h.idle != nil {
		h.idle.Stop()
	}
	h.stop()
	h.warmed.Store(false)
}

func (h *helper) stop() {
	if h.running != nil {
		_ = h.running.Close()
		h.running = nil
	}
}
