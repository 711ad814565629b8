package cloud_test

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
)

const fetchedToken = "a-fetched-dummy-token"

// internet stands in for the clouds' hosts, behind a proxy on loopback and with a certificate of its own.
type internet struct {
	proxy, authority string
	// seen describes each request for a model, without what may differ between two clients.
	seen []string
}

func newInternet(t *testing.T) *internet {
	n := &internet{authority: filepath.Join(t.TempDir(), "ca.pem")}
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		DNSNames: []string{"*.us-west-2.amazonaws.com", "*.us-west-2.api.aws", "*.googleapis.com", "*.services.ai.azure.com", "login.microsoftonline.com"},
	}
	certificate := must(x509.CreateCertificate(nil, template, template, public, private))
	if err := os.WriteFile(n.authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600); err != nil {
		t.Fatal(err)
	}
	hosts := httptest.NewUnstartedServer(http.HandlerFunc(n.serve))
	hosts.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	hosts.StartTLS()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		far := must(net.Dial("tcp", hosts.Listener.Addr().String()))
		near, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	t.Cleanup(proxy.Close)
	t.Cleanup(hosts.Close)
	n.proxy = proxy.URL
	return n
}

func (n *internet) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if strings.HasSuffix(r.URL.Path, "/token") {
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, fetchedToken)
		return
	}
	n.seen = append(n.seen, describe(r))
	http.Error(w, `{"message":"seen"}`, http.StatusTeapot)
}

// describe leaves out the API's version, of which the SDK asks for a newer one, and the part of a signature that covers other headers.
func describe(r *http.Request) string {
	body := gjson.ParseBytes(must(io.ReadAll(r.Body))).Value().(map[string]any)
	_, versioned := body["anthropic_version"]
	body["anthropic_version"] = versioned
	authorization := regexp.MustCompile(`, SignedHeaders=.*`).ReplaceAllString(r.Header.Get("Authorization"), "")
	return fmt.Sprintf("%s%s %s key=%s workspace=%s %s",
		r.Host, r.RequestURI, authorization, r.Header.Get("X-Api-Key"), r.Header.Get("Anthropic-Workspace-Id"), llm.JSON(body))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
