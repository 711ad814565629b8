package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

// privateProxy stands for a company's proxy: it answers for any host itself,
// under a certificate of its own, and passes requests on to upstream.
func privateProxy(t *testing.T, upstream string, hosts ...string) (proxyURL, caFile string, tunnels *atomic.Int32) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: hosts, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		t.Fatal(err)
	}
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	target, _ := url.Parse(upstream)
	inside := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	inside.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	inside.Config.ErrorLog = log.New(io.Discard, "", 0)
	inside.StartTLS()
	t.Cleanup(inside.Close)

	tunnels = new(atomic.Int32)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		server, err := net.Dial("tcp", inside.Listener.Addr().String())
		if err != nil {
			return
		}
		w.WriteHeader(http.StatusOK)
		client, buffered, _ := http.NewResponseController(w).Hijack()
		go func() { _, _ = io.Copy(server, buffered.Reader); _ = server.Close() }()
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL, caFile, tunnels
}

// Every name here is answered by the proxy on loopback; nothing is looked up or reached outside.
func TestHostedAPIsThroughAProxyWithAPrivateCA(t *testing.T) {
	server := llmtest.New("repeat 3\ntext ok", llmtest.Options{Key: testKey})
	proxy, ca, tunnels := privateProxy(t, server.URL, "api.anthropic.com", "api.openai.com")
	run := func(env []string, args ...string) (string, error) {
		cmd := exec.Command(binary, append([]string{"-p", "hi"}, args...)...)
		cmd.Dir, cmd.Env = t.TempDir(), append(append(environment(t.TempDir(), ""), "HTTPS_PROXY="+proxy, "OPENAI_API_KEY="+testKey), env...)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := run(nil); err == nil || !strings.Contains(out, "NODE_EXTRA_CA_CERTS") || strings.Contains(out, "Retrying") {
		t.Errorf("an unknown CA: %v: %s", err, out)
	}
	trusted := []string{"NODE_EXTRA_CA_CERTS=" + ca}
	for _, model := range []string{"sonnet", "openai/gpt-6.2-sol"} {
		if out, err := run(trusted, "--model", model); err != nil {
			t.Fatalf("%s: %v: %s", model, err, out)
		}
	}
	// 0.0.0.0 is this machine too, but unlike 127.0.0.1 it is proxied unless NO_PROXY says otherwise.
	before, local := tunnels.Load(), strings.Replace(server.URL, "127.0.0.1", "0.0.0.0", 1)
	if out, err := run([]string{"ANTHROPIC_BASE_URL=" + local, "NO_PROXY=example.com 0.0.0.0"}); err != nil || tunnels.Load() != before {
		t.Errorf("NO_PROXY: %v: %s", err, out)
	}
	requests := server.Requests()
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	if !requests[0].Get(`tools.#(name=="Write").eager_input_streaming`).Bool() || requests[1].Path != "/v1/responses" {
		t.Errorf("Anthropic got %s, and OpenAI a request for %s", requests[0].Get("tools.1").Raw, requests[1].Path)
	}
}

func TestTheWebAndMCPThroughAProxyWithAPrivateCA(t *testing.T) {
	remote := sdk.NewServer(&sdk.Implementation{Name: "remote"}, nil)
	remote.AddResource(&sdk.Resource{Name: "note", URI: "note://one"}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: "a remote note"}}}, nil
	})
	routes := http.NewServeMux()
	routes.HandleFunc("/", serveSite)
	routes.Handle("/mcp", sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return remote }, &sdk.StreamableHTTPOptions{DisableLocalhostProtection: true}))
	site := httptest.NewServer(routes)
	defer site.Close()
	proxy, ca, _ := privateProxy(t, site.URL, "docs.localhost")
	server := llmtest.New(`expect a remote note
		call WebFetch {"url":"https://docs.localhost/page"}
---
		expect Café
		text ok`, llmtest.Options{})
	cmd := exec.Command(binary, "-p", "read @remote:note://one", "--dangerously-skip-permissions",
		"--mcp-config", `{"mcpServers":{"remote":{"type":"http","url":"https://docs.localhost/mcp"}}}`)
	cmd.Dir, cmd.Env = t.TempDir(), append(environment(t.TempDir(), server.URL), "HTTPS_PROXY="+proxy, "NODE_EXTRA_CA_CERTS="+ca)
	if out, err := cmd.CombinedOutput(); errors.Join(err, server.Close()) != nil {
		t.Errorf("%v: %s", err, out)
	}
}
