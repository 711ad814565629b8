// Package loopback reaches into a sandbox's private network, and joins its loopback to the host's port by port.
package loopback

import (
	"net"
	"net/netip"
)

// Localhost gives a port's two addresses.
func Localhost(port uint16) [2]netip.AddrPort {
	return [2]netip.AddrPort{netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port), netip.AddrPortFrom(netip.IPv6Loopback(), port)}
}

// DialPort connects to a port at whichever of its addresses answers.
func (n *Network) DialPort(port uint16) (conn net.Conn, err error) {
	for _, address := range Localhost(port) {
		if conn, err = n.Dial(address); err == nil {
			break
		}
	}
	return conn, err
}
