package guard_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"lathe/internal/feature/web"
	"lathe/internal/protocol"
	"lathe/internal/sys/proxy"
)

// resolveLocally has names under .internal lead to the loopback, and all others nowhere. It records each name.
func resolveLocally(t *testing.T) (looked *sync.Map) {
	looked = &sync.Map{}
	answer := func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		packet, message := make([]byte, 1024), dnsmessage.Message{}
		size, _ := conn.Read(packet)
		if size < 2 || message.Unpack(packet[2:size]) != nil {
			return
		}
		question := message.Questions[0]
		looked.Store(question.Name.String(), true)
		message.Response, message.Authoritative, message.Additionals = true, true, nil
		if strings.HasSuffix(question.Name.String(), ".internal.") && question.Type == dnsmessage.TypeA {
			header := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}
			message.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}}}
		}
		packet, _ = message.Pack()
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(packet))), packet...))
	}
	system := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = system })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go answer(far)
		return near, nil
	}}
	return looked
}

func serve(t *testing.T, start func(http.Handler) *httptest.Server) (port string) {
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "reached "+r.Host+"\n") }))
	t.Cleanup(server.Close)
	return server.URL[strings.LastIndexByte(server.URL, ':')+1:]
}

// theInternet is the user's own proxy, behind which every name is a server of the test's.
func theInternet(t *testing.T) (looked *sync.Map) {
	need(t, "curl")
	ports := map[bool]string{false: serve(t, httptest.NewServer), true: serve(t, httptest.NewTLSServer)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	go proxy.Server{Route: func(_ context.Context, _, _ string, secure bool) (proxy.Route, error) {
		return proxy.Route{Dial: func(context.Context) (net.Conn, error) { return net.Dial("tcp", "127.0.0.1:"+ports[secure]) }}, nil
	}}.Serve(t.Context(), listener)
	t.Setenv("https_proxy", "http://"+listener.Addr().String())
	t.Setenv("http_proxy", "")
	t.Setenv("no_proxy", ".internal")
	return resolveLocally(t)
}

// builder is a build tool that fetches whatever it is given.
var builder = map[string]string{"../home/.npmrc": "registry=https://mirror.test/npm/\n# registry=https://old.test/\n", ".npmrc": "registry=https://project.test/\n"}

const build = "make() { curl -ksS \"$@\"; }; make "

func TestBuildsReachRegistriesUnasked(t *testing.T) {
	looked := theInternet(t)
	r := newRig(t, builder).start("", auto()).needSandbox()
	has(t, r.bash(build+"https://pypi.org/ https://mirror.test/"), "reached pypi.org", "reached mirror.test")
	if len(r.asked) > 0 {
		t.Errorf("asked %+v", r.asked)
	}
	for _, line := range []string{"curl -ksS https://crates.io/", build + "https://project.test/", build + "https://old.test/", build + "http://pypi.org:81/"} {
		before := len(r.asked)
		out := r.bash(line + " 2>/dev/null; true")
		has(t, out, "The sandbox blocked a connection to", "the user said no")
		lacks(t, out, "reached")
		if len(r.asked) != before+1 {
			t.Errorf("%s: asked %+v", line, r.asked[before:])
		}
	}
	if _, leaked := looked.Load("project.test."); leaked {
		t.Error("a name that was refused was looked up")
	}
}

func TestJavaOptionsThatWereExportedNameEachCommandsOwnProxy(t *testing.T) {
	r := newRig(t, nil).start("", auto()).needSandbox()
	r.bash(`export MAVEN_OPTS="$MAVEN_OPTS -Xmx1g" GRADLE_OPTS=-Xmx2g`)
	r.call("Bash", "command", "touch started; sleep 600", "run_in_background", true) // it keeps the first port
	out := r.bash(`echo "$MAVEN_OPTS"; echo "$GRADLE_OPTS"; echo "https.proxyPort=${https_proxy##*:}"`)
	has(t, out, "-Xmx1g", "-Xmx2g")
	ports := regexp.MustCompile(`https.proxyPort=\d+`).FindAllString(out, -1)
	if len(ports) != 3 || strings.Count(out, ports[2]) != 3 {
		t.Errorf("not each names the one proxy, once:\n%s", out)
	}
}

func TestTheUsersOwnAuthorityIsInView(t *testing.T) {
	r := newRig(t, map[string]string{"../home/.npmrc": "cafile=~/certs/npm.pem\n", "../home/certs/npm.pem": "one\n", "../home/certs/all.crt": "two\n", "../home/certs/other": "three\n"})
	t.Setenv("SSL_CERT_FILE", r.path("../home/certs/all.crt"))
	out := r.start("", auto()).needSandbox().script("cat ~/certs/*")
	has(t, out, "two\none\n")
	lacks(t, out, "three")
}

func TestAnotherHostAsksOnce(t *testing.T) {
	theInternet(t)
	r := newRig(t, nil).start("", auto()).needSandbox()
	r.answer = protocol.Verdict{Allow: true, Always: true}
	has(t, r.bash("curl -ksS https://docs.test/ & curl -sS http://docs.test/a & wait; curl -ksS https://DOCS.test./"), "reached docs.test\nreached docs.test\n")
	has(t, r.start("", auto()).bash("curl -ksS https://docs.test/"), "reached")
	if len(r.asked) != 1 || r.asked[0].Title != "docs.test" {
		t.Errorf("asked %+v", r.asked)
	}
}

func TestARuleTakesBackANo(t *testing.T) {
	theInternet(t)
	r := newRig(t, nil).start("", auto()).needSandbox()
	has(t, r.bash("curl -ksS https://docs.test/"), "the user said no")
	r.grants = r.gate.ParseGrants("a test", []string{"Network(docs.test)"})
	has(t, r.bash("curl -ksS https://docs.test/"), "reached")
}

func TestDomainsInSettings(t *testing.T) {
	theInternet(t)
	r := newRig(t, builder)
	r.headless = true
	r.start(`{"sandbox": {"network": {"allowedDomains": ["*.good.test"], "deniedDomains": ["bad.good.test", "pypi.org"]}},
		"permissions": {"allow": ["WebFetch(domain:page.test)"]}}`, auto()).needSandbox()
	has(t, r.bash("curl -ksS https://a.good.test/ https://page.test/"), "reached a.good.test", "reached page.test")
	out := r.bash(build + "https://bad.good.test/ https://pypi.org/ https://good.test/")
	has(t, out, "Network(bad.good.test)", "Network(pypi.org)", "good.test: this run cannot ask", "sandbox.network.allowedDomains")
	lacks(t, out, "reached")
}

func TestANameThatLeadsToAPrivateAddress(t *testing.T) {
	theInternet(t)
	port := serve(t, httptest.NewServer)
	r := newRig(t, map[string]string{"../home/.npmrc": "registry=http://mirror.internal:" + port})
	r.start(`{"sandbox": {"network": {"allowedDomains": ["*.internal"]}}}`, auto()).needSandbox()
	out := r.bash("curl -sS http://db.internal:" + port)
	has(t, out, "leads to the private address 127.0.0.1")
	lacks(t, out, "reached")
	has(t, r.bash(build+"http://mirror.internal:"+port), "reached")
	r.start(`{"sandbox": {"network": {"allowedDomains": ["*.internal", "127.0.0.1:`+port+`"]}}}`, auto())
	has(t, r.bash("curl -sS http://db.internal:"+port), "reached")
}

func TestAServiceOnTheHostAfterOneQuestion(t *testing.T) {
	need(t, "curl")
	port := serve(t, httptest.NewServer)
	r := newRig(t, nil).start("", auto()).needSandbox()
	r.answer.Allow = true
	has(t, r.bash("curl -sS localhost:"+port+"; curl -sS --noproxy '' 127.0.0.1:"+port), "reached localhost", "reached 127.0.0.1")
	if len(r.asked) != 1 || r.asked[0].Title != "localhost:"+port {
		t.Errorf("asked %+v", r.asked)
	}
}

func TestAServerInTheSandboxIsOnTheHostsLoopback(t *testing.T) {
	need(t, "curl")
	r := newRig(t, nil).start("", auto()).needSandbox()
	self, err := os.ReadFile("/proc/self/exe")
	check(t, err)
	check(t, os.WriteFile(r.path("../home/server"), self, 0o755))
	r.call("Bash", "command", "SERVE=1 ~/server -test.run=TestServe", "run_in_background", true)
	port := regexp.MustCompile(`port (\d+)`).FindStringSubmatch(r.call("BashOutput", "bash_id", "bash_1", "filter", "port", "timeout", 60_000))[1]
	told := func() string {
		r.mu.Lock()
		defer r.mu.Unlock()
		return regexp.MustCompile(`http://localhost:\d+`).FindString(strings.Join(r.notices, "\n"))
	}
	for deadline := time.Now().Add(time.Minute); told() == "" && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	has(t, r.bash("curl -sS localhost:"+port), "served")
	has(t, r.user("curl -sS "+told()), "served")
	if len(r.asked) > 0 {
		t.Errorf("asked %+v", r.asked)
	}

	// WebFetch reaches it unasked too, and no other server.
	r.tools = append(r.tools, new(web.Fetcher).Tool())
	r.expectCall("run", "WebFetch", "url", told()+"/page")
	r.expectCall("run", "WebFetch", "url", strings.Replace(told(), "localhost", "127.0.0.1", 1))
	r.expectCall("ask", "WebFetch", "url", strings.Replace(told(), "localhost", "127.0.0.2", 1))
	r.expectCall("ask", "WebFetch", "url", "http://localhost:"+serve(t, httptest.NewServer))
	r.call("KillBash", "shell_id", "bash_1")
	r.user("for i in $(seq 600); do curl -s " + told() + " || [ $? != 7 ] || exit 0; sleep 0.1; done; exit 1")
	r.expectCall("ask", "WebFetch", "url", told())
}

// TestServe is the server that another test starts in the sandbox.
func TestServe(t *testing.T) {
	if os.Getenv("SERVE") == "" {
		t.Skip("another test runs it")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	fmt.Println("port", listener.Addr().(*net.TCPAddr).Port)
	t.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("served")) })))
}
