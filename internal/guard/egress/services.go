package egress

import (
	"slices"
	"strconv"
)

// Where the sandbox has the host's own loopback, there is no bridge to hold a connection while the
// user is asked. So the host's services are closed to a command from its start, unless they are allowed.

// findServices takes all that listens for the host's, unless a command is running, whose servers others may use.
func (g *Gateway) findServices() (ports []uint16, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.bridge == nil && len(g.passes) == 0 {
		g.services, err = g.inside.Listening()
	}
	return g.services, err
}

// ClosedPorts lists the host's services that the sandbox itself must keep from the command.
func (p *Pass) ClosedPorts() []uint16 {
	own := uint16(p.address().Port)
	return slices.DeleteFunc(slices.Clone(p.services), func(port uint16) bool { return port == own || p.policy.Allows(service(port)) })
}

func service(port uint16) Destination {
	return Destination{Host: Localhost, Port: strconv.Itoa(int(port))}
}
