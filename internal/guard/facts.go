package guard

import (
	"context"
	"errors"

	"lathe/internal/guard/checkpoint"
	"lathe/internal/tool"
)

// facts are all that a verdict may ask, besides what is where on the disk. None changes anything.
type facts interface {
	// canConfine says why there is no sandbox, or is nil.
	canConfine(*policy) error
	// temporary says what in /tmp is the conversation's own.
	temporary() temporaryFiles
	// sandboxServes says whether a port of localhost leads to a command in the sandbox.
	sandboxServes(port uint16) bool
	Mask(text string) string
	// mayShow and mayLoad say whether the user has let the model see a secret file, or hand it to programs.
	mayShow(path string) bool
	mayLoad(path string) bool
	// exposed lists what undo could not restore in a scope, and largestCovered is the size at which that starts.
	exposed(context.Context, checkpoint.Scope) ([]string, error)
	largestCovered() int64
	askGit(ctx context.Context, ws *tool.Workspace, dir string, args ...string) (string, error)
}

func (g *Gate) canConfine(p *policy) error {
	if p.sandboxOff != "" {
		return errors.New("sandbox.enabled is false in " + p.sandboxOff)
	}
	return g.confiner.Sandbox.Check()
}

type temporaryFiles interface {
	Holds(path string) bool
	Owns(path string) bool
}

func (g *Gate) temporary() temporaryFiles { return g.confiner.Temporary }

func (g *Gate) sandboxServes(port uint16) bool { return g.confiner.Serves(port) }

func (g *Gate) mayShow(path string) bool { return g.secrets.IsOpen(path) }

func (g *Gate) mayLoad(path string) bool {
	_, loadable := g.loadable.Load(path)
	return loadable
}

func (g *Gate) exposed(ctx context.Context, scope checkpoint.Scope) ([]string, error) {
	return g.confiner.Checkpoints.Exposed(ctx, scope)
}

func (g *Gate) largestCovered() int64 { return g.confiner.Checkpoints.Limits.File }

func (g *Gate) askGit(ctx context.Context, ws *tool.Workspace, dir string, args ...string) (string, error) {
	return g.confiner.AskGit(ctx, ws, dir, args...)
}
