// Package guard is the one gate that every tool call passes. It decides whether
// the call may run, what it can reach, what it may show and how it is undone.
package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"lathe/internal/config"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/guard/confine"
	"lathe/internal/guard/rule"
	"lathe/internal/guard/secret"
	"lathe/internal/protocol"
	"lathe/internal/sys/git"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// Options are what a gate needs besides the settings.
type Options struct {
	// Mode is the mode to start in. Empty means that of the settings.
	Mode protocol.Mode
	// Allow and Deny are the values of the flags, each of which may hold several rules.
	Allow, Deny []string
	AddDirs     []string
	// Free and Writable are lathe's own folders that tools may read, and also write, unasked.
	Free, Writable []string
	// Secrets are the keys in use, which are always masked.
	Secrets []string
	// Ask puts a question to the user. If it is nil, whatever would ask is denied.
	Ask func(context.Context, protocol.Permission) (protocol.Verdict, error)
	// SetMode changes the mode when the user asks for that in an answer.
	SetMode func(protocol.Mode) error
	// Notice tells the user.
	Notice func(string)
}

// Request is a call, with all that is particular to the agent and the turn that make it.
type Request struct {
	Tool      *tool.Tool
	ID        string
	Input     json.RawMessage
	Workspace *tool.Workspace
	// Origin is the turn and the agent that the call's changes are put down to.
	Origin checkpoint.Origin
	// Grants are allow rules that hold for this call besides those of the settings.
	Grants rule.Set
	// Limits are sets of patterns, each of which must cover the call.
	Limits []rule.Set

	// The rest may be nil.
	Hooks    Hooks
	Progress func(string)
	// Audit is told of the decision, before the call runs.
	Audit func(Decision)
	// Started is called just before the call runs, and never if it does not.
	Started func()
}

// Decision is the audit record of one call.
type Decision struct {
	Tool    string `json:"tool"`
	CallID  string `json:"call_id"`
	Allowed bool   `json:"allowed"`
	// By is "rule", "mode", "hook", "user", or "guard" for one of lathe's own protections.
	By        string        `json:"by"`
	Reason    string        `json:"reason"`
	Mode      protocol.Mode `json:"mode"`
	Sandboxed bool          `json:"sandboxed,omitempty"`
}

// Hooks are the user's programs that have a say in calls.
type Hooks interface {
	// BeforeCall comes before the decision.
	BeforeCall(context.Context, Request) Advice
	// OnPermission comes just before the user would be asked.
	OnPermission(context.Context, Request) Advice
	// OnAsk comes when the user is asked after all.
	OnAsk(Request)
	// AfterCall follows a call that ran, whether or not it failed. The result is masked.
	AfterCall(context.Context, Request, tool.Result) Advice
}

// Advice is what hooks have to say. The zero value changes nothing.
type Advice struct {
	// Behavior is a decision. An Allow never beats a deny or ask rule.
	Behavior rule.Behavior
	Reason   string
	// Input replaces the call's arguments, and Output its result's text.
	Input  json.RawMessage
	Output *string
	// Context is added to the result, for the model.
	Context string
}

// Gate guards one conversation, its sub-agents included. It is safe for concurrent use.
type Gate struct {
	options    Options
	settings   *config.Live
	dirs       config.Dirs
	repository git.Repository
	confiner   *confine.Confiner
	secrets    secret.Filter
	// asking is held while the user is asked.
	asking chan struct{}
	policy atomic.Pointer[policy]
	// tellOnce is Options.Notice for what would otherwise be said at every call.
	tellOnce func(string)
	// loadable holds the secret files that the user has let programs be handed.
	loadable sync.Map
	// answers holds whether the user let sandboxed commands reach each destination that they were asked about.
	answers sync.Map
	// offeredAuto says that the user has been offered auto mode.
	offeredAuto atomic.Bool

	mu   sync.Mutex
	mode protocol.Mode
	// added are the rules that come from no file.
	added rule.Set
	// learned finds the secrets, once in each turn.
	learned func()
}

// New makes a gate. It starts no process and writes nothing.
func New(settings *config.Live, o Options) (*Gate, error) {
	cfg := settings.Config()
	if o.Notice == nil {
		o.Notice = func(string) {}
	}
	g := &Gate{
		options: o, settings: settings, dirs: cfg.Dirs, tellOnce: wording.Once(o.Notice), asking: make(chan struct{}, 1),
	}
	g.confiner = confine.New(cfg.Dirs, &g.secrets, g.tellOnce)
	if repository, ok := git.Find(cfg.Dirs.Root); ok && repository.Genuine() {
		g.repository = repository
	}
	for _, key := range o.Secrets {
		g.AddSecret(key)
	}
	g.options.AddDirs = nil
	if err := g.addDirs(o.AddDirs); err != nil {
		return nil, err
	}
	g.added = g.ParseGrants("--allowedTools", o.Allow)
	// This was typed to protect this very run, so a mistake in it stops the run.
	if err := g.add("--disallowedTools", rule.Deny, o.Deny); err != nil {
		return nil, err
	}
	g.compile()
	g.relearn()
	var err error
	if o.Mode == "" {
		g.mode, err = g.defaultMode(cfg)
	} else {
		g.mode, err = g.permitted(o.Mode)
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Close ends the checkpoints of background commands, and removes the sandbox's temporary files.
func (g *Gate) Close() { g.confiner.Close() }

// ParseMode reads a mode's name.
func ParseMode(name string) (protocol.Mode, error) {
	modes := []protocol.Mode{protocol.ModeDefault, protocol.ModeAcceptEdits, protocol.ModePlan, protocol.ModeAuto, protocol.ModeDontAsk, protocol.ModeBypass}
	if name == "manual" {
		return protocol.ModeDefault, nil
	}
	if i := slices.IndexFunc(modes, func(mode protocol.Mode) bool { return strings.EqualFold(name, string(mode)) }); i >= 0 {
		return modes[i], nil
	}
	return "", fmt.Errorf("%q is not a permission mode; use default, acceptEdits, plan, auto, dontAsk or bypassPermissions", name)
}

func (g *Gate) defaultMode(cfg *config.Config) (protocol.Mode, error) {
	for _, layer := range cfg.Layers {
		if layer.Settings.Permissions.DefaultMode == "" {
			continue
		}
		mode, err := ParseMode(layer.Settings.Permissions.DefaultMode)
		if err != nil {
			return "", fmt.Errorf("%s: defaultMode: %w", layer.Path, err)
		}
		if layer.Scope.InProject() && (mode == protocol.ModeAuto || mode == protocol.ModeBypass) {
			g.notice("%s: a project cannot choose the mode %s; pass --permission-mode or set it in your own settings", layer.Path, mode)
		} else if _, err := g.permitted(mode); err != nil {
			g.notice("%s: %v", layer.Path, err)
		} else {
			return mode, nil
		}
	}
	return protocol.ModeDefault, nil
}

func (g *Gate) permitted(mode protocol.Mode) (protocol.Mode, error) {
	mode, err := ParseMode(string(mode))
	for _, layer := range g.settings.Config().Layers {
		if mode == protocol.ModeBypass && layer.Settings.Permissions.DisableBypass == "disable" {
			return "", errors.New("bypassPermissions is turned off by disableBypassPermissionsMode in " + layer.Path)
		}
	}
	return mode, err
}

// Mode is the current mode.
func (g *Gate) Mode() protocol.Mode {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mode
}

// SetMode changes the mode, for calls that have not yet been decided.
func (g *Gate) SetMode(mode protocol.Mode) error {
	mode, err := g.permitted(mode)
	if err != nil {
		return err
	}
	if mode == protocol.ModeAuto {
		g.checkAuto(g.policy.Load())
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mode = mode
	return nil
}

// checkAuto says so if auto mode has no sandbox.
func (g *Gate) checkAuto(p *policy) {
	if err := g.canConfine(p); err != nil {
		g.notice("There is no sandbox, so auto mode acts as acceptEdits: %v.", err)
	}
}

// BeginTurn picks up changed settings, and starts to look for new secrets.
func (g *Gate) BeginTurn() {
	g.current()
	g.relearn()
	go g.learn()
}

// Checkpoints is the project's store, for undo and rewind.
func (g *Gate) Checkpoints() *checkpoint.Store { return g.confiner.Checkpoints }

// Checkpoint runs change so that undo covers what it does to the project. It must leave alone what undo could not restore.
func (g *Gate) Checkpoint(ctx context.Context, origin checkpoint.Origin, change func(restorable func(path string) bool) error) error {
	held, err := g.confiner.Begin(ctx, confine.Order{Origin: origin, Scope: checkpoint.Scope{Tree: true, Sealed: true}, Unasked: true})
	if err != nil {
		return err
	}
	defer held.Finish(ctx, tool.Result{})
	return change(held.Covers)
}

// Sandbox says why commands cannot be confined here and what to do about it, or is nil.
func (g *Gate) Sandbox() error { return g.canConfine(g.policy.Load()) }

// CanMount says why a Workspace's Copy cannot be mounted at its Root, or is nil.
func (g *Gate) CanMount() error { return g.confiner.Sandbox.CanMount() }

// notice tells the user something, once.
func (g *Gate) notice(format string, args ...any) {
	g.tellOnce(fmt.Sprintf(format, args...))
}
