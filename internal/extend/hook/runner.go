package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

// Runner runs a session's hooks. It is safe for concurrent use.
type Runner struct {
	settings   *config.Live
	supervisor *proc.Supervisor
	// notice tells the user, and report does so once for each text.
	notice, report func(string)
	// callbacks are the hooks of the program that runs lathe.
	callbacks []Hook
	async     sync.WaitGroup

	mu         sync.Mutex
	parsed     *config.Config
	configured []Hook
}

// NewRunner makes the runner for the settings' hooks and some callbacks. It reports each that cannot run.
func NewRunner(settings *config.Live, supervisor *proc.Supervisor, callbacks []Hook, notice func(string)) *Runner {
	r := &Runner{settings: settings, supervisor: supervisor, notice: notice, report: wording.Once(notice)}
	for _, h := range callbacks {
		if err := h.check(); err != nil {
			r.report(fmt.Sprintf("%s: a %s hook will not run: %v", cmp.Or(h.Source, "the host"), h.Event, err))
		} else {
			r.callbacks = append(r.callbacks, h)
		}
	}
	r.Hooks(nil)
	return r
}

// Event is one occasion for hooks.
type Event struct {
	Name string
	// Subjects are what matchers are tried on. With none, every hook of the event runs.
	Subjects []string
	// Scoped are the hooks that hold only for the agent that it happens in.
	Scoped []Hook
	// Input gives the fields for stdin. It is called only if a hook runs.
	Input func() map[string]any
	// If reports whether the call matches a permission rule. Without it, no hook with an "if" runs.
	If func(rule string) bool
	// Wrap, if set, gives the command line that runs argv in dir, where the agent's files are.
	Wrap func(argv []string, dir string) []string
	// Copy, if set, holds the agent's files in the project's stead. Commands run there, and the input names paths in it.
	Copy string
	Env  []string
	// Ask puts a hook's question to a model, and Call calls its server's tool.
	Ask  func(ctx context.Context, h *Hook, question string) (answer string, err error)
	Call func(ctx context.Context, h *Hook, input json.RawMessage) (output []byte, err error)
	// Begin is told that an AsyncRewake hook starts. What it returns is given the hook's report, or "".
	Begin func(*Hook) (end func(report string))
}

// Hooks lists those in force for an agent that has the scoped ones too.
func (r *Runner) Hooks(scoped []Hook) []Hook {
	cfg := r.settings.Config()
	configured, problems := r.configuredIn(cfg)
	for _, problem := range problems {
		r.report(problem)
	}
	if len(scoped) > 0 && Disabled(cfg, "") {
		scoped = nil
	}
	return slices.Concat(configured, r.callbacks, scoped)
}

// configuredIn gives the hooks of the settings, and their problems if they are new.
func (r *Runner) configuredIn(cfg *config.Config) (hooks []Hook, problems []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cfg == r.parsed {
		return r.configured, nil
	}
	r.parsed = cfg
	r.configured, problems = Configured(cfg)
	return r.configured, problems
}

// Configured gives the hooks of every source. Each problem names one that will not run.
func Configured(cfg *config.Config) (hooks []Hook, problems []string) {
	for _, source := range cfg.Sources().List {
		if len(source.Hooks) > 0 && !Disabled(cfg, source.Scope) {
			found, bad := In(source)
			hooks = append(hooks, found...)
			problems = append(problems, bad...)
		}
	}
	return hooks, problems
}

// Disabled reports whether disableAllHooks covers a scope. Only the
// administrator can turn off the administrator's hooks.
func Disabled(cfg *config.Config, scope config.Scope) bool {
	for layer, value := range cfg.All("disableAllHooks") {
		return string(value) == "true" && (scope != config.ScopeManaged || layer.Scope == config.ScopeManaged)
	}
	return false
}

// Has reports whether any hook listens for an event.
func (r *Runner) Has(event string, scoped []Hook) bool {
	return slices.ContainsFunc(r.Hooks(scoped), func(h Hook) bool { return h.Event == event })
}

// Fire runs the hooks that match, all at once and each distinct one once.
func (r *Runner) Fire(ctx context.Context, event Event) (outcome Outcome) {
	var due []Hook
	for _, h := range r.Hooks(event.Scoped) {
		if Judging(ctx) && (h.asksModel() || h.Event != PreToolUse) {
			continue
		}
		if h.Event == event.Name && h.applies(event) && !slices.ContainsFunc(due, h.repeats) {
			due = append(due, h)
		}
	}
	if len(due) == 0 {
		return outcome
	}
	fields := map[string]any{"hook_event_name": event.Name}
	maps.Copy(fields, event.Input())
	input := llm.JSON(fields)
	replies := make([]reply, len(due))
	var running sync.WaitGroup
	for i, h := range due {
		if h.Async {
			r.runInBackground(context.WithoutCancel(ctx), &h, event, input)
		} else {
			running.Go(func() { replies[i] = r.run(ctx, &h, event, input) })
		}
	}
	running.Wait()
	for i := range due {
		r.heed(&outcome, &due[i], replies[i])
	}
	return outcome
}

func (r *Runner) runInBackground(ctx context.Context, h *Hook, event Event, input []byte) {
	end := func(string) {}
	if h.AsyncRewake {
		end = event.Begin(h)
	}
	r.async.Go(func() {
		got := r.run(ctx, h, event, input)
		if !h.AsyncRewake || got.code != 2 {
			r.heed(new(Outcome), h, got)
			end("")
			return
		}
		said := cmp.Or(strings.TrimSpace(string(got.stderr)), strings.TrimSpace(string(got.stdout)), "It exited with code 2.")
		end(join(h.RewakeMessage, textfile.Printable(said)))
	})
}

// parting is how long hooks may hold up the end of a session.
const parting = 1500 * time.Millisecond

// Drain gives the async hooks that still run a moment to finish.
func (r *Runner) Drain() {
	drained := make(chan struct{})
	go func() {
		r.async.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(parting):
	}
}

func (h *Hook) applies(event Event) bool {
	matched, _ := matches(h.Matcher, event.Subjects) // checked when it was read
	return (matched || event.Subjects == nil) && (h.If == "" || event.If != nil && event.If(h.If))
}

func (h *Hook) repeats(other Hook) bool {
	samePlace := h.Plugin == other.Plugin && (h.Project == other.Project || h.Project == "" || other.Project == "")
	return h.Func == nil && samePlace && h.Type == other.Type && h.target() == other.target() && reflect.DeepEqual(h.Input, other.Input)
}

func (h *Hook) timeout() time.Duration {
	switch {
	case h.Timeout > 0:
		return h.Timeout
	case h.Type == "agent":
		return time.Minute
	case h.Type == "prompt" || h.Event == UserPromptSubmit || h.Event == UserPromptExpansion:
		return 30 * time.Second
	case h.Event == SessionEnd:
		return parting
	default:
		return 10 * time.Minute
	}
}
