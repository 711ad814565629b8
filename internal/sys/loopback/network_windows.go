package loopback

import (
	"errors"
	"net"
	"net/netip"
)

// Network is the host's loopback. Windows has no other.
type Network struct{}

// Host is lathe's own.
func Host() *Network { return &Network{} }

// Listen takes connections at an address.
func (*Network) Listen(at netip.AddrPort) (net.Listener, error) {
	return net.Listen("tcp", at.String())
}

// Dial connects to an address.
func (*Network) Dial(to netip.AddrPort) (net.Conn, error) { return net.Dial("tcp", to.String()) }

func (*Network) ports() (map[uint16]bool, error) { return nil, errors.ErrUnsupported }
