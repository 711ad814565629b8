package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"lathe/internal/guard/confine"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/proc"
	"lathe/internal/tool"
)

// ErrNoHelpers says that a helper could be neither confined nor trusted.
var ErrNoHelpers = errors.New("there is no sandbox, and the project is not trusted")

// HelperCache is the only lasting folder that this project's helpers can write.
func (g *Gate) HelperCache() string {
	return filepath.Join(paths.Resolve(g.dirs.Cache), "helpers", g.dirs.ProjectKey())
}

// Helper confines a long-lived program that lathe starts of its own accord, such as
// a language server. Readable are the paths that it needs besides the project and the toolchains.
//
// Nobody is asked, though the program may run the project's code. So in every mode it
// gets no network, no credentials and no denied or secret file, and it can write only
// HelperCache: what it left in the user's own build caches would later run unconfined.
// That also spares it a checkpoint. With no sandbox it runs only in a project that the user has trusted.
func (g *Gate) Helper(ctx context.Context, ws *tool.Workspace, command proc.Command, readable ...string) (proc.Command, error) {
	p, cache := g.current(), g.HelperCache()
	order := confine.Order{Workspace: ws, Config: p.config, Command: &confine.Command{Level: confine.Free}}
	if err := g.canConfine(p); err == nil {
		v := &verdict{facts: g, policy: p, req: Request{Workspace: ws}, mayWriteAnywhere: true, scan: sync.OnceValue(p.scanner.scanAll), places: map[string]paths.Place{}}
		order.Command = &confine.Command{
			Level: confine.ReadOnly, View: confine.System, Cache: cache, Disarm: true, Repositories: v.repositories(),
			Readable:   slices.Concat(p.folders, p.allowRead, readable),
			Unreadable: slices.Concat(v.scan().unreadable, v.secretsInReach()),
		}
	} else if !p.config.TrustedByUser() {
		return command, fmt.Errorf("%w: %w", ErrNoHelpers, err)
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return command, err
	}
	held, err := g.confiner.Begin(ctx, order)
	if err != nil {
		return command, err
	}
	command.Argv = held.Wrap(command.Argv, command.Dir)
	command.Withhold = held.Withhold
	command.Env = append(command.Env, held.Variables...)
	return command, nil
}
