package mcp

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"lathe/internal/config"
	"lathe/internal/protocol"
	"lathe/internal/sys/proc"
	"lathe/internal/tool"
)

// The states of a server.
const (
	Pending   = "pending"
	Connected = "connected"
	NeedsAuth = "needs-auth"
	Failed    = "failed"
	Disabled  = "disabled"
)

// Options are what a hub needs of the program around it.
type Options struct {
	Settings   *config.Live
	Supervisor *proc.Supervisor
	Version    string
	// Keys gives the model's credentials, which no URL or header may carry.
	Keys func() []string
	// Notice tells the user. Changed follows each change of a server's state or offer.
	Notice  func(string)
	Changed func()
	// Secret is told of each token, so that it can be masked.
	Secret func(string)
	// Ask, if set, puts a server's question to a person.
	Ask func(context.Context, protocol.Choice) (protocol.Answer, error)
}

// Hub is a session's servers. It is safe for concurrent use.
type Hub struct {
	Options
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// shared, if set, is the session's hub, whose servers this one has besides its own.
	shared *Hub

	mu      sync.Mutex
	servers []*server // replaced, never changed
	started bool
}

// New makes a hub and starts nothing.
func New(configs []Config, o Options) *Hub {
	h := &Hub{Options: o}
	h.life, h.end = context.WithCancel(context.Background())
	h.Update(configs)
	return h
}

// Update makes these the servers. One whose entry is unchanged goes on as it is.
// Of two with one name, the first is used.
func (h *Hub) Update(configs []Config) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var servers []*server
	for _, c := range configs {
		if slices.ContainsFunc(servers, func(s *server) bool { return s.Name == c.Name }) {
			continue
		}
		prefix := freePrefix(c.Name, servers)
		if i := slices.IndexFunc(h.servers, func(s *server) bool { return s.prefix == prefix && s.sameAs(c) }); i >= 0 {
			servers = append(servers, h.servers[i])
			continue
		}
		s := &server{Config: c, hub: h, prefix: prefix, now: &standing{state: Pending, over: make(chan struct{})}}
		servers = append(servers, s)
		if h.started {
			s.restart(false)
		}
	}
	for _, old := range h.servers {
		if !slices.Contains(servers, old) {
			old.retire()
		}
	}
	h.servers = servers
}

// freePrefix gives the start of a server's tools' names. Two servers' names may be alike once cleaned.
func freePrefix(name string, others []*server) string {
	prefix := Prefix + tool.CleanName(name) + "__"
	for n := 2; slices.ContainsFunc(others, func(s *server) bool { return s.prefix == prefix }); n++ {
		prefix = fmt.Sprintf("%s%s%d__", Prefix, tool.CleanName(name), n)
	}
	return prefix
}

// Prefix starts the full name of every server's tools and prompts.
const Prefix = "mcp__"

// With makes a hub for one agent, which has more servers. Closing it ends only those.
func (h *Hub) With(configs []Config) *Hub {
	own := New(configs, h.Options)
	own.shared = h
	return own
}

// list gives all the servers. One of an agent's own hides a shared one with its name.
func (h *Hub) list() []*server {
	servers := h.own()
	if h.shared == nil {
		return servers
	}
	for _, s := range h.shared.list() {
		if !slices.ContainsFunc(servers, func(other *server) bool { return other.prefix == s.prefix }) {
			servers = append(slices.Clip(servers), s)
		}
	}
	return servers
}

func (h *Hub) own() []*server {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.servers
}

// Empty reports whether there are no servers.
func (h *Hub) Empty() bool { return len(h.list()) == 0 }

// Start connects every server in the background, the first time that it is called.
func (h *Hub) Start() { h.startAllBut(nil) }

func (h *Hub) startAllBut(except *server) {
	if h.shared != nil {
		h.shared.startAllBut(except)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.started {
		return
	}
	h.started = true
	for _, s := range h.servers {
		if s != except {
			s.restart(false)
		}
	}
}

// Wait returns once no server is pending, or ctx has ended.
func (h *Hub) Wait(ctx context.Context) {
	for _, s := range h.list() {
		_, _ = s.settled(ctx) // States has what came of it
	}
}

// Reconnect starts a server afresh and waits for it. With signIn, the user's browser is opened if it asks for that.
func (h *Hub) Reconnect(ctx context.Context, name string, signIn bool) error {
	s := h.named(name)
	if s == nil {
		return h.noSuch(name)
	}
	h.startAllBut(s)
	s.restart(signIn)
	now, err := s.settled(ctx)
	if err != nil {
		s.restart(false) // which gives up a sign-in
		return err
	}
	return now.err
}

// Check says so if there is no server with a name.
func (h *Hub) Check(name string) error {
	if h.named(name) == nil {
		return h.noSuch(name)
	}
	return nil
}

// Await waits for a server to connect, and says why it has not.
func (h *Hub) Await(ctx context.Context, name string) error {
	s := h.named(name)
	if s == nil {
		return h.noSuch(name)
	}
	_, err := s.ready(ctx)
	return err
}

// farewell is how long Close lets servers take their leave.
const farewell = 200 * time.Millisecond

// Close ends every session. It does not wait for a server that is slow.
func (h *Hub) Close() {
	h.end()
	for _, s := range h.own() { // so that a restart under way has been counted
		s.standing()
	}
	closed := make(chan struct{})
	go func() {
		h.running.Wait()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(farewell):
	}
}

// State describes one server.
type State struct {
	Config
	State string
	// Err says why it is not connected.
	Err error
	// Tools holds full names.
	Tools   []string
	Prompts int
}

// States describes every server as it stands.
func (h *Hub) States() (states []State) {
	for _, s := range h.list() {
		now := s.standing()
		state := State{Config: s.Config, State: now.state, Err: now.err, Prompts: len(now.prompts)}
		for _, t := range now.tools {
			state.Tools = append(state.Tools, t.full)
		}
		states = append(states, state)
	}
	return states
}

func (h *Hub) named(name string) *server {
	for _, s := range h.list() {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// owner finds the server that a full name belongs to. A server's own name may hold "__".
func (h *Hub) owner(full string) (owner *server) {
	for _, s := range h.list() {
		if strings.HasPrefix(full, s.prefix) && (owner == nil || len(s.prefix) > len(owner.prefix)) {
			owner = s
		}
	}
	return owner
}

func (h *Hub) noSuch(name string) error {
	if h.Empty() {
		return fmt.Errorf("there is no MCP server for %q; none is configured", name)
	}
	var names []string
	for _, s := range h.list() {
		names = append(names, s.Name)
	}
	return fmt.Errorf("there is no MCP server for %q; the servers are %s", name, strings.Join(names, ", "))
}

// number reads a variable that holds a limit.
func (h *Hub) number(name string, fallback int) int {
	if n, err := strconv.Atoi(h.Settings.Getenv(name)); err == nil && n > 0 {
		return n
	}
	return fallback
}

func (h *Hub) startTimeout() time.Duration {
	return time.Duration(h.number("MCP_TIMEOUT", 30_000)) * time.Millisecond
}
