//go:build unix

package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"testing"

	"lathe/internal/sys/loopback"
)

// only allows one destination.
type only Destination

func (o only) Allows(to Destination) bool                 { return to == Destination(o) }
func (o only) AdmitAddress(Destination, netip.Addr) error { return nil }

func (o only) Admit(_ context.Context, to Destination) error {
	if o.Allows(to) {
		return nil
	}
	return errors.New("no")
}

func serve(t *testing.T) uint16 {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return uint16(server.Addr().(*net.TCPAddr).Port)
}

func TestOnASharedLoopbackTheHostsServicesAreClosed(t *testing.T) {
	gateway := New(loopback.Host(), false, func(string) string { return "" }, func(string) {})
	database, allowed := serve(t), serve(t)
	open := func() *Pass {
		pass, err := gateway.Open(nil, only(service(allowed)))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(pass.Close)
		return pass
	}
	open()
	ofFirstCommand := serve(t)
	second := open()
	for port, wantClosed := range map[uint16]bool{database: true, allowed: false, ofFirstCommand: false} {
		_, refusal := second.route(t.Context(), Localhost, service(port).Port, false)
		if closed := slices.Contains(second.ClosedPorts(), port); closed != wantClosed || (refusal != nil) != wantClosed {
			t.Errorf("closed is %v, want %v; the proxy says %v", closed, wantClosed, refusal)
		}
	}
}
