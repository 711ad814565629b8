package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"lathe/internal/sys/loopback"
	"lathe/internal/sys/network"
	"lathe/internal/sys/proxy"
	"lathe/internal/sys/usershell"
)

// Localhost is the Host of a service on the user's own machine.
const Localhost = "localhost"

// Destination is where a command wants to connect. Host is in lower case.
type Destination struct{ Host, Port string }

// String leaves out the web's own ports.
func (d Destination) String() string {
	if d.Host != Localhost && (d.Port == "443" || d.Port == "80") {
		return d.Host
	}
	return net.JoinHostPort(d.Host, d.Port)
}

// Policy decides for one command.
type Policy interface {
	// Admit may ask the user. Its error says why not, and how to allow the destination.
	Admit(context.Context, Destination) error
	// Allows reports whether Admit would agree without asking.
	Allows(Destination) bool
	// AdmitAddress has the last word when a name that was admitted leads to a private address.
	AdmitAddress(Destination, netip.Addr) error
}

// A command's proxy takes the lowest free port of these, which the system never picks by itself. So the
// variables are the same from one command to the next, and caches that depend on them stay warm.
const (
	firstProxyPort = 61080
	proxyPorts     = 512
)

// Pass is one command's way out.
type Pass struct {
	gateway *Gateway
	agent   any
	policy  Policy
	proxy   net.Listener
	life    context.Context
	end     context.CancelFunc
	// services are the host's, if the command shares its loopback.
	services []uint16
	// background is under the gateway's lock.
	background bool
}

// Open starts a proxy for one command of an agent.
func (g *Gateway) Open(agent any, policy Policy) (p *Pass, err error) {
	p = &Pass{gateway: g, agent: agent, policy: policy}
	if p.services, err = g.findServices(); err != nil {
		return nil, fmt.Errorf("find this machine's services: %w", err)
	}
	for port := range uint16(proxyPorts) {
		if p.proxy, err = g.inside.Listen(loopback.Localhost(firstProxyPort + port)[0]); !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("start its proxy: %w", err)
	}
	p.life, p.end = context.WithCancel(context.Background())
	go proxy.Server{Route: p.route, Upstream: g.upstream}.Serve(p.life, p.proxy)
	g.add(p)
	return p, nil
}

// Linger says that the command goes on in the background.
func (p *Pass) Linger() {
	p.gateway.mu.Lock()
	defer p.gateway.mu.Unlock()
	p.background = true
}

// Close ends the command's connections, and any question about them.
func (p *Pass) Close() {
	p.gateway.remove(p)
	p.end()
	_ = p.proxy.Close() // at once, so that the next command gets the same port
}

func (p *Pass) address() *net.TCPAddr { return p.proxy.Addr().(*net.TCPAddr) }

// Env gives the variables that send programs to the proxy. Java's tools take options in their place.
func (p *Pass) Env() (env []string) {
	address := p.address()
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"} {
		env = append(env, name+"=http://"+address.String())
	}
	const own = "localhost,127.0.0.1,0.0.0.0"
	java := fmt.Sprintf(" -Dhttp.proxyHost=%s -Dhttp.proxyPort=%d -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]d", address.IP, address.Port)
	const maven = " -Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true"
	return append(env, "no_proxy="+own, "NO_PROXY="+own, usershell.JavaProxy+"="+java+maven)
}

// admit waits for as long as the command lives, since a client that gives up will mostly try again.
func (p *Pass) admit(to Destination) error {
	return p.refuse(to, p.policy.Admit(p.life, to))
}

func (p *Pass) refuse(to Destination, why error) error {
	if why == nil || p.life.Err() != nil {
		return why
	}
	text := fmt.Sprintf("The sandbox blocked a connection to %s: %v.", to, why)
	p.gateway.note(p.agent, text)
	return proxy.Refusal(text)
}

// route looks a name up only once it has been admitted, since the question itself could carry data away.
func (p *Pass) route(ctx context.Context, host, port string, secure bool) (proxy.Route, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	address, notAddress := netip.ParseAddr(host)
	if err != nil || notAddress != nil && !isName(host) {
		return proxy.Route{}, proxy.Refusal("That is not a host and a port.")
	}
	if host == Localhost || strings.HasSuffix(host, "."+Localhost) || address.Unmap().IsLoopback() || address.IsUnspecified() {
		// It means the sandbox's own, where the bridge stands for the host's services. Without a bridge, they are asked about here.
		if slices.Contains(p.services, uint16(number)) {
			if err := p.admit(service(uint16(number))); err != nil {
				return proxy.Route{}, err
			}
		}
		return proxy.Route{Dial: func(context.Context) (net.Conn, error) { return p.gateway.inside.DialPort(uint16(number)) }}, nil
	}
	to := Destination{Host: host, Port: strconv.FormatUint(number, 10)}
	if err := p.admit(to); err != nil {
		return proxy.Route{}, err
	}
	check := func(address netip.Addr) error {
		if notAddress == nil || !network.IsPrivate(address) || isStandIn(address) {
			return nil
		}
		return p.refuse(to, p.policy.AdmitAddress(to, address.Unmap()))
	}
	through, err := p.gateway.proxyFor(to, secure)
	if err == nil && through != nil {
		err = checkIfKnown(ctx, host, check)
	}
	return proxy.Route{Through: through, Dial: func(ctx context.Context) (net.Conn, error) { return dial(ctx, to, check) }}, err
}

// isStandIn knows the range in which VPN clients answer for every name, and then find the real address themselves.
func isStandIn(address netip.Addr) bool {
	return netip.MustParsePrefix("198.18.0.0/15").Contains(address.Unmap())
}

// isName keeps wildcards out of saved rules, and anything but text out of questions.
func isName(host string) bool {
	return len(host) <= 253 && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

func (g *Gateway) proxyFor(to Destination, secure bool) (*url.URL, error) {
	transport, err := g.upstream()
	if err != nil {
		return nil, err
	}
	target := &url.URL{Scheme: "http", Host: net.JoinHostPort(to.Host, to.Port)}
	if secure {
		target.Scheme = "https"
	}
	return transport.Proxy(&http.Request{URL: target})
}

// dial checks the very address that it connects to, so a name cannot change its meaning in between.
func dial(ctx context.Context, to Destination, check func(netip.Addr) error) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		at, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return check(at.Addr())
	}}
	return dialer.DialContext(ctx, "tcp", net.JoinHostPort(to.Host, to.Port))
}

// checkIfKnown is for a name that the user's proxy will look up. Behind one, this machine often cannot.
func checkIfKnown(ctx context.Context, host string, check func(netip.Addr) error) error {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, address := range addresses {
		if err := check(address); err != nil {
			return err
		}
	}
	return nil
}
