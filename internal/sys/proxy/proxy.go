// Package proxy is an HTTP proxy that opens only the connections it is given. It never looks inside TLS.
package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"
)

// Route is how to reach a destination: through another proxy, or else by Dial.
type Route struct {
	Through *url.URL
	Dial    func(context.Context) (net.Conn, error)
}

// Refusal is the error of a destination that may not be reached. The client is shown its text.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Router decides on a destination, and may take its time. Secure says that the client asked for a tunnel.
type Router func(ctx context.Context, host, port string, secure bool) (Route, error)

// Server is one proxy. Its fields are set before Serve.
type Server struct {
	Route Router
	// Upstream gives the settings with which another proxy is reached.
	Upstream func() (*http.Transport, error)
}

// Serve answers on a listener until ctx ends, which also ends its tunnels.
func (s Server) Serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{
		Handler: http.HandlerFunc(s.handle), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return context.WithValue(ctx, lifeKey{}, ctx) },
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(listener) // it always ends in an error
}

// lifeKey holds the server's context in a request's, which ends too early for a tunnel.
type lifeKey struct{}

func (s Server) handle(w http.ResponseWriter, r *http.Request) {
	host := strings.TrimSuffix(strings.ToLower(r.URL.Hostname()), ".")
	port := r.URL.Port()
	tunnels := r.Method == http.MethodConnect
	if host == "" || tunnels && port == "" || !tunnels && r.URL.Scheme != "http" {
		http.Error(w, "This is a proxy: ask for an http:// address, or CONNECT to a host and port.", http.StatusBadRequest)
		return
	}
	if port == "" {
		port = "80"
	}
	route, err := s.Route(r.Context(), host, port, tunnels)
	switch {
	case err != nil:
		fail(w, r, err)
	case tunnels:
		s.tunnel(w, r, route, net.JoinHostPort(host, port))
	default:
		s.forward(w, r, route)
	}
}

// fail gives a refusal a status that no client retries.
func fail(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.As(err, new(Refusal)) {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}

func (s Server) forward(w http.ResponseWriter, r *http.Request, route Route) {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return route.Dial(ctx) }}
	if route.Through != nil {
		upstream, err := s.Upstream()
		if err != nil {
			fail(w, r, err)
			return
		}
		transport = upstream.Clone()
		transport.Proxy = http.ProxyURL(route.Through)
	}
	transport.DisableKeepAlives, transport.DisableCompression = true, true
	forwarder := httputil.ReverseProxy{
		Rewrite:   func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery },
		Transport: transport, ErrorHandler: fail, ErrorLog: log.New(io.Discard, "", 0),
	}
	forwarder.ServeHTTP(w, r)
}

func (s Server) tunnel(w http.ResponseWriter, r *http.Request, route Route, address string) {
	var far net.Conn
	var err error
	if route.Through != nil {
		far, err = s.connectThrough(r.Context(), route.Through, address)
	} else {
		far, err = route.Dial(r.Context())
	}
	if err != nil {
		fail(w, r, err)
		return
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = far.Close()
		return
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_, _ = far.Write(early) // Join finds out if either has gone
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	Join(r.Context().Value(lifeKey{}).(context.Context), near, far)
}
