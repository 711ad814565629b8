package web

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"lathe/internal/llm"
	"lathe/internal/sys/network"
	"lathe/internal/tool"
)

func TestWhichAddressesArePrivate(t *testing.T) {
	for want, addresses := range map[bool]string{
		true:  "127.0.0.1 127.8.8.8 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1",
		false: "1.1.1.1 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if network.IsPrivate(netip.MustParseAddr(address)) != want {
				t.Errorf("network.IsPrivate(%s) is not %v", address, want)
			}
		}
	}
}

// A name that looks public is found out only when it is dialled.
func TestAnAddressThatWasNotApprovedIsNeverReached(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") }))
	defer site.Close()
	f, address := &Fetcher{Getenv: func(string) string { return "" }}, strings.Replace(site.URL, "127.0.0.1", "localhost", 1)
	_, err := f.get(t.Context(), tool.Effect{Action: tool.Fetch, Target: address})
	if _, ok := errors.AsType[*detour](err); !ok {
		t.Fatalf("the error is %v", err)
	}
	call, err := f.Tool().Prepare([]byte(`{"url":"` + address + `"}`))
	if err != nil || !netip.MustParseAddr(call.Effects[0].Private).IsLoopback() {
		t.Errorf("the gate would be shown %+v: %v", call.Effects, err)
	}
}

// BenchmarkMarkdown converts a page of 1 MB.
func BenchmarkMarkdown(b *testing.B) {
	const section = `<h2>A heading</h2><p>Some <b>words</b>, and <a href="/a">a link</a>.</p><ul><li>One<li><code>two</code></ul><table><tr><th>a<th>b<tr><td>1<td>2</table>`
	source := []byte(strings.Repeat(section, 1<<20/len(section)))
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		if _, err := markdown(source, "https://example.com/"); err != nil {
			b.Fatal(err)
		}
	}
}

func TestOpenAIsCitationsAreTheResults(t *testing.T) {
	const cited = `{"type":"url_citation","title":"Go","url":"https://go.dev/"}`
	reply := &llm.Reply{Blocks: []llm.Block{{Kind: llm.KindText, Text: "Found.", Raw: []byte(`{"content":[{"annotations":[` + cited + `,` + cited + `]}]}`)}}}
	if _, hits, err := FromReply(reply); err != nil || len(hits) != 1 || hits[0].URL != "https://go.dev/" {
		t.Error(hits, err)
	}
}

func TestAnEmptyElementOfXHTMLSwallowsNothing(t *testing.T) {
	response := &http.Response{Request: httptest.NewRequest(http.MethodGet, "/", nil), Header: http.Header{"Content-Type": {"application/xhtml+xml"}}}
	got, err := read(response, []byte(`<html><head><title/><script src="a/b.js" /></head><body><h1>Head</h1><p><b/>one<br/>two</p></body></html>`))
	if want := "# Head\n\none  \ntwo"; got.text != want || err != nil {
		t.Errorf("got %q, %v", got.text, err)
	}
}

func TestABarInATableStaysInItsCell(t *testing.T) {
	const source = `<p>a|b</p><pre>ls | wc</pre><table><tr><th>Type</th><th>Use</th></tr><tr><td><code>int | nil</code></td><td>x|y</td></tr></table>`
	got, err := markdown([]byte(source), "http://localhost/")
	want := "a|b\n\n```\nls | wc\n```\n\n| Type | Use |\n|---|---|\n| `int \\| nil` | x\\|y |"
	if got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
