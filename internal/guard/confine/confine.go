// Package confine carries out the gate's decision on a call: it takes the checkpoint, and
// builds the sandbox from what that could not cover. So whatever is writable can be restored.
package confine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"lathe/internal/config"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/guard/egress"
	"lathe/internal/guard/sandbox"
	"lathe/internal/guard/secret"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/sharedtmp"
	"lathe/internal/tool"
)

// Level is how much a command may change.
type Level int

// The levels.
const (
	Free     Level = iota // as if the user had typed it
	ReadOnly              // temporary files alone
	Project               // also the working folders and build caches
)

// Order is what the gate decided about a call. Its paths are real and absolute.
type Order struct {
	Workspace *tool.Workspace
	Config    *config.Config
	Origin    checkpoint.Origin
	// Scope is what its checkpoint must cover. The zero value needs none.
	Scope checkpoint.Scope
	// Unasked says that it runs only because it can be undone.
	Unasked bool
	// Temporary are the paths in /tmp that it names, and that are the conversation's own if it makes them.
	Temporary []string
	// Command is nil unless the call runs one.
	Command *Command
}

// Command is the part of an order that is about a shell line.
type Command struct {
	Level Level
	// View is how much of the machine it sees, if it is in the sandbox.
	View View
	// Readable are in view whatever that is, and Unreadable never are.
	Readable, Unreadable []string
	// Writable are the working folders and what settings add. Unwritable are the exceptions.
	Writable, Unwritable []string
	// Cache, if set, is a folder of its own that it can write at any level.
	Cache string
	// Movable reports whether what guards a path still holds once a folder above it is renamed.
	Movable func(path string) bool
	// Repositories are all those in reach, the project's first. Its Top is empty if there is none.
	Repositories []git.Repository
	// Disarm says that it must not start what git's settings name.
	Disarm bool
	// MayEscape says that the model can ask to run it outside the sandbox.
	MayEscape bool
	// Configures says that its git commands may set what is harmless in their repositories' settings.
	Configures bool
	// Network, if set, decides where it may connect. Without it, it can reach nothing.
	Network egress.Policy
	// Programs are the tools that it names, and Path is what its shell adds to PATH.
	Programs, Path []string
	// SharesTemporary says that it sees the conversation's part of /tmp, and Terminal that it has a terminal.
	SharesTemporary, Terminal bool
}

// View is how much of the machine a command sees.
type View int

// The views.
const (
	Public View = iota // all but the home folder, in which it sees only toolchains
	System             // only the system's own folders, and toolchains
	Whole              // everything, since the user approved it
)

// Confiner holds one conversation's sandbox and checkpoints. It is safe for concurrent use.
type Confiner struct {
	Sandbox     *sandbox.Sandbox
	Checkpoints *checkpoint.Store
	Temporary   *sharedtmp.Folder

	dirs   config.Dirs
	filter *secret.Filter
	notice func(string)
	// settled holds the sets of denied files that git's index was checked against.
	settled sync.Map
	home    home
	// gateway is nil until a command may use the network.
	gateway atomic.Pointer[egress.Gateway]
	opening sync.Once
	// closing ends the wait for background commands, which lingering counts.
	closing   chan struct{}
	lingering sync.WaitGroup
	close     sync.Once
}

// New makes a confiner. It starts no process and writes nothing.
func New(dirs config.Dirs, filter *secret.Filter, notice func(string)) *Confiner {
	return &Confiner{
		Sandbox: sandbox.New(filepath.Join(dirs.Cache, "sandboxes")), Checkpoints: checkpoint.New(dirs), Temporary: sharedtmp.New(hostTemporary),
		dirs: dirs, filter: filter, notice: notice, closing: make(chan struct{}),
	}
}

// Close records what background commands have changed, and removes the sandbox's temporary files.
func (c *Confiner) Close() {
	c.close.Do(func() { close(c.closing) })
	c.lingering.Wait()
	c.Checkpoints.Close()
	if gateway := c.gateway.Load(); gateway != nil {
		gateway.Close()
	}
	c.Temporary.Close()
	c.Sandbox.Close()
}

// ErrNoCheckpoint stops a call that would have run unasked.
var ErrNoCheckpoint = errors.New("no checkpoint could be taken")

// Confinement is one call's, from just before it runs until Finish.
type Confinement struct {
	// These are for the call's Grant.
	TakesTerminal bool
	Wrap          func(argv []string, dir string) []string
	Withhold      func(variable string) bool
	Variables     []string

	confiner *Confiner
	order    Order
	step     *checkpoint.Step
	// exposed are the paths that the checkpoint does not cover.
	exposed []string
	// notes are for the model, and reviews give more, when they put back what the command may not change.
	notes   []string
	reviews []func() (notes []string)
	// pass is nil unless the command may use the network.
	pass *egress.Pass
	// releases give up what the command holds, once it has ended.
	releases []func()
}

// Begin takes the checkpoint and prepares the sandbox.
func (c *Confiner) Begin(ctx context.Context, order Order) (*Confinement, error) {
	held := &Confinement{confiner: c, order: order, Wrap: func(argv []string, _ string) []string { return argv }}
	if err := held.checkpoint(ctx); err != nil {
		return nil, err
	}
	held.notes = held.catchUp()
	held.releases = append(held.releases, c.Temporary.Expect(order.Temporary))
	if order.Command == nil {
		return held, nil
	}
	if err := held.enclose(ctx); err != nil {
		held.Finish(ctx, tool.Result{})
		return nil, fmt.Errorf("the sandbox could not be set up: %w", err)
	}
	return held, nil
}

func (h *Confinement) checkpoint(ctx context.Context) (err error) {
	scope := h.order.Scope
	if scope.IsEmpty() {
		return nil
	}
	h.step, err = h.confiner.Checkpoints.Begin(ctx, h.order.Origin, scope)
	switch {
	case err == nil:
		h.exposed = h.step.Exposed()
	case ctx.Err() != nil:
		return ctx.Err()
	case h.order.Unasked:
		return fmt.Errorf("%w: %w", ErrNoCheckpoint, err)
	default:
		h.confiner.notice("No checkpoint could be taken, so undo will not cover this: " + err.Error())
	}
	return nil
}

// Covers reports whether undo could restore a path.
func (h *Confinement) Covers(path string) bool { return !paths.WithinAny(path, h.exposed) }

func (h *Confinement) enclose(ctx context.Context) (err error) {
	box := h.confiner.Sandbox
	command := h.order.Command
	ws := h.order.Workspace
	switch {
	case command.Level != Free:
		err = h.sandbox(ctx)
	case ws.Copy != "" && !ws.Unmounted:
		h.Wrap, err = box.Mounted(ws)
	case command.Disarm:
		h.Variables = []string{git.HarmlessVariable()}
	}
	h.Variables = append(h.Variables, ws.Variables...)
	if inside := h.Wrap; ws.Copy != "" && !ws.Unmounted {
		h.Wrap = func(argv []string, dir string) []string {
			if paths.Within(dir, ws.Copy) { // where the copy is mounted, it goes by the project's name
				dir = ws.Root + dir[len(ws.Copy):]
			}
			return inside(argv, dir)
		}
	}
	return err
}

func (h *Confinement) sandbox(ctx context.Context) (err error) {
	command, ws := h.order.Command, h.order.Workspace
	policy := h.policy()
	h.settleIndex(ctx, policy)
	if command.SharesTemporary {
		h.shareTemporary(&policy)
	}
	if command.Network != nil {
		if err := h.connect(&policy); err != nil {
			return err
		}
	}
	if ws.Unmounted {
		policy = atOwnPath(policy, ws)
	}
	if h.Wrap, err = h.confiner.Sandbox.Wrapper(policy); err != nil {
		return err
	}
	h.TakesTerminal = sandbox.TakesTerminal
	h.Withhold = func(variable string) bool {
		return sandbox.Overrides(variable) || command.View != Whole && secret.IsCredential(variable)
	}
	if len(h.order.Scope.Repositories) > 0 || ws.Copy != "" {
		h.reviews = append(h.reviews, watchGit(ws, command.Repositories))
	}
	for _, path := range h.configsToWatch() {
		h.reviews = append(h.reviews, h.watchConfig(path))
	}
	return nil
}

// Finish records what the call changed, and gives notes for the model. A command that goes on stays covered until it ends.
func (h *Confinement) Finish(ctx context.Context, result tool.Result) (notes []string) {
	ctx = context.WithoutCancel(ctx) // an interrupted call is the one most likely to need undoing
	notes = h.review()
	if result.Lingers == nil {
		h.end(ctx)
	} else {
		h.linger(ctx, result.Lingers)
	}
	later := h.catchUp()
	return slices.Concat(notes, h.notes, later, h.hints(result, len(later) > 0))
}

func (h *Confinement) review() (notes []string) {
	for _, review := range h.reviews {
		notes = append(notes, review()...)
	}
	return notes
}

func (h *Confinement) end(ctx context.Context) {
	for _, release := range slices.Backward(h.releases) {
		release()
	}
	if h.step != nil {
		h.report(h.step.End(ctx))
	}
}

func (h *Confinement) linger(ctx context.Context, ended <-chan struct{}) {
	if h.step != nil {
		h.report(h.step.Linger(ctx))
	}
	if h.pass != nil {
		h.pass.Linger()
	}
	h.confiner.lingering.Go(func() {
		select {
		case <-ended:
		case <-h.confiner.closing:
		}
		h.review()
		h.end(ctx)
	})
}

// Touched lists the files that Finish found changed.
func (h *Confinement) Touched() []tool.Touched {
	if h.step == nil {
		return nil
	}
	return h.step.Touched()
}

func (h *Confinement) report(err error) {
	if err != nil {
		h.confiner.notice("The last call's changes could not be recorded for undo: " + err.Error())
	}
}
