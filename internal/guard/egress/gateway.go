// Package egress is the sandbox's only way to the network: a proxy for each command, and a bridge to the host's loopback.
package egress

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"lathe/internal/sys/loopback"
	"lathe/internal/sys/network"
)

// Gateway serves one conversation's sandbox. It is safe for concurrent use.
type Gateway struct {
	inside *loopback.Network
	// bridge is nil where the sandbox has the host's own loopback.
	bridge   *loopback.Bridge
	upstream func() (*http.Transport, error)
	notice   func(string)

	mu sync.Mutex
	// passes are those of the commands that are running, oldest first.
	passes []*Pass
	// services are the ports of the host's own servers, where there is no bridge.
	services []uint16
	// notes are what each agent's model has yet to be told.
	notes map[any][]string
	// servers holds when each port inside was first seen, or the zero time once the user knows of it.
	servers     map[uint16]time.Time
	stopPolling context.CancelFunc
}

// New opens nothing yet. Getenv gives the user's own proxy and certificates.
func New(inside *loopback.Network, private bool, getenv func(string) string, notice func(string)) *Gateway {
	g := &Gateway{inside: inside, notice: notice, notes: map[any][]string{}, servers: map[uint16]time.Time{}}
	g.upstream = sync.OnceValues(func() (*http.Transport, error) { return network.Transport(getenv) })
	if private {
		g.bridge = loopback.NewBridge(inside, g.admitService)
	}
	return g
}

// Close ends the bridge.
func (g *Gateway) Close() {
	if g.bridge != nil {
		g.bridge.Close()
	}
}

// Notes takes what an agent's model should be told.
func (g *Gateway) Notes(agent any) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer delete(g.notes, agent)
	return g.notes[agent]
}

// mostNotes bounds those that wait, since a program can try any number of hosts.
const mostNotes = 8

func (g *Gateway) note(agent any, text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if notes := g.notes[agent]; len(notes) < mostNotes && !slices.Contains(notes, text) {
		g.notes[agent] = append(notes, text)
	}
}

// newest is the command to which a port or a connection on the shared loopback is put down, or nil.
func (g *Gateway) newest() *Pass {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.passes) == 0 {
		return nil
	}
	return g.passes[len(g.passes)-1]
}

// admitService asks again for an older command if the newest ends before there is an answer.
func (g *Gateway) admitService(port uint16) bool {
	for pass := g.newest(); pass != nil; pass = g.newest() {
		err := pass.admit(service(port))
		if pass.life.Err() == nil {
			return err == nil
		}
	}
	return false
}

func (g *Gateway) add(pass *Pass) {
	g.mu.Lock()
	g.passes = append(g.passes, pass)
	if len(g.passes) == 1 && g.bridge != nil {
		var polling context.Context
		polling, g.stopPolling = context.WithCancel(context.Background())
		go g.poll(polling)
	}
	g.mu.Unlock()
	g.Sync()
}

func (g *Gateway) remove(pass *Pass) {
	g.mu.Lock()
	g.passes = slices.DeleteFunc(g.passes, func(p *Pass) bool { return p == pass })
	if len(g.passes) == 0 && g.bridge != nil {
		g.stopPolling()
	}
	g.mu.Unlock()
	g.Sync()
}

// pollEvery is how soon a new port appears on the other side. The kernel has no event for one.
const pollEvery = 200 * time.Millisecond

func (g *Gateway) poll(ctx context.Context) {
	for ticks := time.Tick(pollEvery); ; g.Sync() {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// Sync brings the bridge up to date.
func (g *Gateway) Sync() {
	if g.bridge == nil {
		return
	}
	outside, err := g.bridge.Sync(func(port uint16) bool { return port >= firstProxyPort && port < firstProxyPort+proxyPorts })
	if err != nil && g.newest() != nil {
		g.notice("Ports cannot be shared with the sandbox here: " + err.Error())
	}
	for _, port := range g.newServers(outside) {
		g.notice(fmt.Sprintf("A command is serving http://localhost:%d", outside[port]))
		if pass := g.newest(); pass != nil && outside[port] != port {
			g.note(pass.agent, fmt.Sprintf("Port %d is taken outside the sandbox, so there the server is on port %d.", port, outside[port]))
		}
	}
}

// Serves reports whether a port of the host's localhost is that of a sandboxed command.
func (g *Gateway) Serves(port uint16) bool {
	g.Sync()
	return g.bridge != nil && g.bridge.LeadsInside(port)
}

// newServers picks the ports that the user would want a link to, out of the many that tests open.
// Those go again within moments, or were picked by the system for a command that nobody means to visit.
func (g *Gateway) newServers(outside map[uint16]uint16) (ports []uint16) {
	const firstPicked = 32768
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.servers, func(port uint16, _ time.Time) bool { return outside[port] == 0 })
	onlyBackground := !slices.ContainsFunc(g.passes, func(p *Pass) bool { return !p.background })
	for port := range outside {
		since, known := g.servers[port]
		switch {
		case !known:
			g.servers[port] = time.Now()
		case !since.IsZero() && time.Since(since) > 2*pollEvery && (port < firstPicked || onlyBackground):
			ports = append(ports, port)
			g.servers[port] = time.Time{}
		}
	}
	return ports
}
