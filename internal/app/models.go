package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/llm/provider"
	"lathe/internal/protocol"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/usershell"
)

// Models are those that the settings reach, as the settings change. A client
// keeps to the settings that it was made under, so an edited file never moves a
// running conversation to another endpoint. It is safe for concurrent use.
type Models struct {
	// Supervisor starts children with the settings' environment, less the keys in use.
	Supervisor *proc.Supervisor

	settings *config.Live
	fallback string
	// attended says that a person sees a long wait count down, and can end it.
	attended bool
	notice   func(string)

	mu sync.Mutex
	// sets has one for each version of the settings that has been used. The last was made from cfg.
	sets    []*provider.Set
	cfg     *config.Config
	origins map[*llm.Client]origin
	watcher func(key string)
}

// origin says how a client was made. Only one that the user chose has a name.
type origin struct {
	set    *provider.Set
	name   string
	chosen bool
	// tried is the newest set that has been asked for the same model.
	tried *provider.Set
}

// NewModels contacts nothing until a model is asked for. Fallback, if set, beats the setting for it.
func NewModels(settings *config.Live, fallback string) *Models {
	m := &Models{settings: settings, fallback: fallback, origins: map[*llm.Client]origin{}, watcher: func(string) {}}
	// Programs look for CLAUDECODE to know that an agent runs them.
	m.Supervisor = proc.Following(func() []string { return append(settings.Config().Environ(), "CLAUDECODE=1", "LATHE=1") })
	m.Supervisor.Withhold = m.withheld
	return m
}

// Current is the models of the settings as they are now.
func (m *Models) Current() *provider.Set {
	cfg := m.settings.Config()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cfg == nil || !m.cfg.SameButRules(cfg) {
		set := provider.New(cfg)
		set.Run, set.Attended, set.Notice = m.runKeyHelper, m.attended, m.notice
		set.Watch(m.watcher)
		m.sets = append(m.sets, set)
	}
	m.cfg = cfg
	return m.sets[len(m.sets)-1]
}

func (m *Models) all() []*provider.Set {
	m.Current()
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sets
}

func (m *Models) runKeyHelper(ctx context.Context, line string) (string, error) {
	out, err := m.Supervisor.Run(ctx, proc.Command{Argv: usershell.PlainLine(line), Dir: m.settings.Config().Dirs.Root}, time.Minute)
	if err == nil && out.Code != 0 {
		err = fmt.Errorf("%s: %s", out.Status, textfile.Head(strings.TrimSpace(string(out.Stderr)), 300))
	}
	return string(out.Stdout), err
}

func (m *Models) withheld(entry string) bool {
	return slices.ContainsFunc(m.all(), func(set *provider.Set) bool { return set.Withheld(entry) })
}

// Keys lists those that the settings and the environment hold.
func (m *Models) Keys() []string { return m.Current().Keys() }

// Watch tells of each key that is in use, or comes into use.
func (m *Models) Watch(watcher func(key string)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watcher = watcher
	for _, set := range m.sets {
		set.Watch(watcher)
	}
}

// Choices lists the models that the user can pick.
func (m *Models) Choices(ctx context.Context) []protocol.Option { return m.Current().Choices(ctx) }

// Connect implements session.Models.
func (m *Models) Connect(ctx context.Context, name string) (*llm.Client, error) {
	m.settings.Refresh()
	set := m.Current()
	return m.open(ctx, origin{set: set, name: name, chosen: true, tried: set}, func() (*llm.Client, error) { return set.Connect(name) })
}

// Renew implements session.Models.
func (m *Models) Renew(ctx context.Context, client *llm.Client) *llm.Client {
	m.settings.Refresh()
	made, now := m.originOf(client), m.Current()
	if !made.chosen || made.tried == now {
		return client
	}
	made.tried = now
	m.mu.Lock()
	m.origins[client] = made
	m.mu.Unlock()
	// Opening a client may contact its server, so the route is compared first.
	if route, err := now.Route(made.name); err != nil || route.URL.Value != client.URL {
		return client
	}
	renewed, err := m.Connect(ctx, made.name)
	if err != nil || renewed.Model.ID != client.Model.ID {
		return client
	}
	return renewed
}

// Beside implements agent.Models.
func (m *Models) Beside(ctx context.Context, main *llm.Client, name string) (*llm.Client, error) {
	set := m.originOf(main).set
	return m.open(ctx, origin{set: set}, func() (*llm.Client, error) { return set.Beside(main, name) })
}

// Fallback implements agent.Models.
func (m *Models) Fallback(ctx context.Context, main *llm.Client) (*llm.Client, error) {
	name := m.fallbackName()
	if name == "" {
		return nil, nil
	}
	set := m.originOf(main).set
	return m.open(ctx, origin{set: set}, func() (*llm.Client, error) { return set.Fallback(main, name) })
}

func (m *Models) fallbackName() string {
	if m.fallback != "" {
		return m.fallback
	}
	for _, raw := range m.settings.Config().All("fallbackModel") { // a name, or a list of which the first is used
		if names := gjson.ParseBytes(raw).Array(); len(names) > 0 && names[0].Str != "" {
			return names[0].Str
		}
	}
	return ""
}

// For implements agent.Models.
func (m *Models) For(purpose llm.Purpose, main *llm.Client) *llm.Client {
	return m.originOf(main).set.For(purpose, main)
}

func (m *Models) originOf(client *llm.Client) origin {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.origins[client]
}

// open makes a client and notes its origin. Opening may wait for a server, and ctx ends that wait.
func (m *Models) open(ctx context.Context, made origin, connect func() (*llm.Client, error)) (*llm.Client, error) {
	var client *llm.Client
	opened := make(chan error, 1)
	go func() {
		var err error
		client, err = connect()
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-opened:
		if err != nil {
			return nil, err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.origins[client].chosen {
		m.origins[client] = made
	}
	return client, nil
}
