package loopback

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"

	"lathe/internal/sys/proxy"
)

// Bridge has each port that is listened on in one network appear in the other. It is safe for concurrent use.
type Bridge struct {
	// admit decides on each connection from inside to a port of the host's.
	admit func(port uint16) bool
	life  context.Context
	end   context.CancelFunc

	mu           sync.Mutex
	host, inside side
}

// side is a network, with the relays that stand in it for the other's ports.
type side struct {
	*Network
	relays map[uint16]relay
}

// relay listens in one network for a port of the other. With no listeners, it could not be opened.
type relay struct {
	port      uint16
	listeners []net.Listener
	// shared says that another program has the same port on IPv6.
	shared bool
}

// NewBridge opens nothing until Sync.
func NewBridge(inside *Network, admit func(port uint16) bool) *Bridge {
	b := &Bridge{admit: admit, host: side{Host(), map[uint16]relay{}}, inside: side{inside, map[uint16]relay{}}}
	b.life, b.end = context.WithCancel(context.Background())
	return b
}

// Sync follows what has begun or ceased to listen, but for the private ports inside.
// It gives the host's port for each of those inside, which is the same unless that was taken.
func (b *Bridge) Sync(private func(port uint16) bool) (outside map[uint16]uint16, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.life.Err(); err != nil {
		return nil, err
	}
	services, err := b.host.listening()
	if err != nil {
		return nil, err
	}
	servers, err := b.inside.listening()
	if err != nil {
		return nil, err
	}
	for port := range servers {
		delete(services, port)
		if private(port) {
			delete(servers, port)
		}
	}
	b.inside.mirror(services, func(port uint16) relay {
		return b.open(b.inside, port, func() (net.Conn, error) { return b.dialHost(port) })
	})
	b.host.mirror(servers, b.expose)
	outside = map[uint16]uint16{}
	for port, r := range b.host.relays {
		if r.listeners != nil {
			outside[port] = r.port
		}
	}
	return outside, nil
}

// LeadsInside reports whether a port of the host's localhost leads to a server inside, and to nothing else.
func (b *Bridge) LeadsInside(port uint16) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.host.relays {
		if r.port == port && r.listeners != nil && !r.shared {
			return true
		}
	}
	return false
}

func (b *Bridge) dialHost(port uint16) (net.Conn, error) {
	if !b.admit(port) {
		return nil, net.ErrClosed
	}
	return b.host.DialPort(port)
}

func (b *Bridge) expose(port uint16) relay {
	dial := func() (net.Conn, error) { return b.inside.DialPort(port) }
	if r := b.open(b.host, port, dial); r.listeners != nil {
		return r
	}
	return b.open(b.host, 0, dial)
}

// listening leaves out the bridge's own ports.
func (s side) listening() (map[uint16]bool, error) {
	ports, err := s.ports()
	for _, r := range s.relays {
		if r.listeners != nil {
			delete(ports, r.port)
		}
	}
	return ports, err
}

func (s side) mirror(ports map[uint16]bool, open func(port uint16) relay) {
	for port, r := range s.relays {
		if !ports[port] {
			for _, listener := range r.listeners {
				_ = listener.Close()
			}
			delete(s.relays, port)
		}
	}
	for port := range ports {
		if s.relays[port].listeners == nil {
			s.relays[port] = open(port)
		}
	}
}

// open needs the IPv4 address, and takes the IPv6 one if it can. Port 0 is any that is free.
func (b *Bridge) open(s side, port uint16, dial func() (net.Conn, error)) relay {
	v4, err := s.Listen(Localhost(port)[0])
	if err != nil {
		return relay{}
	}
	r := relay{port: v4.Addr().(*net.TCPAddr).AddrPort().Port(), listeners: []net.Listener{v4}}
	v6, err := s.Listen(Localhost(r.port)[1])
	if err == nil {
		r.listeners = append(r.listeners, v6)
	}
	r.shared = errors.Is(err, syscall.EADDRINUSE)
	for _, listener := range r.listeners {
		go b.serve(listener, dial)
	}
	return r
}

func (b *Bridge) serve(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			if far, err := dial(); err == nil {
				proxy.Join(b.life, near, far)
				return
			}
			_ = near.(*net.TCPConn).SetLinger(0) // a reset, which no client takes for an empty answer
			_ = near.Close()
		}()
	}
}

// Close ends every relay and connection.
func (b *Bridge) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.end()
	b.host.mirror(nil, nil)
	b.inside.mirror(nil, nil)
}
