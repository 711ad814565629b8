package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	xproxy "golang.org/x/net/proxy"
)

// connectThrough has the user's own proxy open a tunnel.
func (s Server) connectThrough(ctx context.Context, through *url.URL, address string) (net.Conn, error) {
	if strings.HasPrefix(through.Scheme, "socks") {
		dialer, err := xproxy.FromURL(through, xproxy.Direct)
		if err != nil {
			return nil, err
		}
		return dialer.(xproxy.ContextDialer).DialContext(ctx, "tcp", address)
	}
	transport, err := s.Upstream()
	if err != nil {
		return nil, err
	}
	conn, err := transport.DialContext(ctx, "tcp", net.JoinHostPort(through.Hostname(), cmp.Or(through.Port(), through.Scheme)))
	if err != nil {
		return nil, fmt.Errorf("your proxy: %w", err)
	}
	if through.Scheme == "https" {
		config := transport.TLSClientConfig.Clone()
		config.ServerName = through.Hostname()
		config.NextProtos = nil
		conn = tls.Client(conn, config)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := askForTunnel(conn, through.User, address); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("your proxy, %s: %w", through.Host, err)
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteWise{conn}), request) //nolint:bodyclose // its body is the tunnel
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
}

// byteWise reads one byte at a time, so that a buffer takes in nothing of what follows a response.
type byteWise struct{ io.Reader }

func (r byteWise) Read(p []byte) (int, error) { return r.Reader.Read(p[:1]) }
