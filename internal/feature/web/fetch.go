package web

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"syscall"
	"time"

	"lathe/internal/guard/rule"
	"lathe/internal/llm"
	"lathe/internal/sys/network"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

const (
	mostBytes     = 10 << 20
	mostRedirects = 10
	timeLimit     = 30 * time.Second
)

//go:embed fetch.md
var fetchDescription string

// Fetcher is one agent's WebFetch tool.
type Fetcher struct {
	Getenv func(string) string
	// Again takes a call through the gate, as part of the one with this id. It is
	// how a fetch asks about a place that it was not approved for.
	Again func(ctx context.Context, id string, t *tool.Tool, input json.RawMessage) tool.Result
	Mask  func(string) string
	// Room is the most bytes that one result should bring into the window.
	Room func() int

	// resolved holds the private address of each host that was found to have one.
	resolved sync.Map
	mu       sync.Mutex
	// last is kept so that its later parts are of the same text.
	last page
}

type fetchArgs struct {
	URL    string `json:"url"`
	Offset int    `json:"offset"`
	// Prompt is what Claude Code's tool would ask about the page. This one gives the page itself.
	Prompt string `json:"prompt"`
}

// hopsKey counts, in a context, the times that one call has gone back to the gate.
type hopsKey struct{}

// Tool returns WebFetch.
func (f *Fetcher) Tool() *tool.Tool {
	const schema = `{"type":"object","properties":{"url":{"type":"string"},"offset":{"type":"integer"}},"required":["url"]}`
	return tool.New("WebFetch", fetchDescription, schema, func(a fetchArgs) (tool.Call, error) {
		a.URL = strings.TrimSpace(a.URL)
		if !strings.Contains(a.URL, "://") {
			a.URL = "https://" + a.URL
		}
		u, err := url.Parse(a.URL)
		if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
			return tool.Call{}, fmt.Errorf("%q is not an http or https address", a.URL)
		}
		u.Fragment, a.Offset = "", max(a.Offset, 0)
		// A name is not looked up before it is approved, since a look-up tells its owner.
		effect := tool.Effect{Action: tool.Fetch, Target: u.String()}
		host := rule.Host(a.URL)
		if address, found := f.resolved.Load(host); found {
			effect.Private = address.(string)
		} else if privateName(host) {
			effect.Private = host
		}
		return tool.Call{Title: a.URL, Effects: []tool.Effect{effect}, Run: func(ctx context.Context, grant tool.Grant) (tool.Result, error) {
			return f.run(ctx, grant.ID, effect, a.Offset)
		}}, nil
	})
}

// detour is the error of a fetch that must go back to the gate, for this URL.
type detour struct{ url string }

func (d *detour) Error() string { return "it leads to " + d.url }

func (f *Fetcher) run(ctx context.Context, id string, effect tool.Effect, offset int) (tool.Result, error) {
	f.mu.Lock()
	p := f.last
	f.mu.Unlock()
	var err error
	if offset == 0 || p.asked != effect.Target {
		p, err = f.get(ctx, effect)
	}
	if d, ok := errors.AsType[*detour](err); ok {
		hops, _ := ctx.Value(hopsKey{}).(int)
		if hops == mostRedirects {
			return tool.Result{}, fmt.Errorf("it was redirected %d times", hops)
		}
		result := f.Again(context.WithValue(ctx, hopsKey{}, hops+1), id, f.Tool(), llm.JSON(fetchArgs{URL: d.url, Offset: offset}))
		if d.url != effect.Target {
			result.Text = "[Redirected to " + d.url + "]\n" + result.Text
		}
		return result, nil
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s did not answer in full within %s", effect.Target, timeLimit)
	}
	if err != nil {
		return tool.Result{}, err
	}
	f.mu.Lock()
	f.last = p
	f.mu.Unlock()
	return p.part(offset, f.Room())
}

func (f *Fetcher) get(ctx context.Context, effect tool.Effect) (page, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, effect.Target, nil)
	if err != nil {
		return page{}, err
	}
	request.Header.Set("User-Agent", "lathe")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	transport, err := network.Transport(f.Getenv)
	if err != nil {
		return page{}, err
	}
	defer transport.CloseIdleConnections()
	if effect.Private == "" {
		if err := f.keepPublic(transport, request); err != nil {
			return page{}, err
		}
	}
	client := &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		switch {
		// On a private host, another port is another service.
		case rule.Host(next.URL.String()) != rule.Host(effect.Target), effect.Private != "" && next.URL.Host != request.URL.Host:
			return &detour{next.URL.String()}
		case len(via) == mostRedirects:
			return fmt.Errorf("it was redirected %d times", len(via))
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return page{}, err
	}
	defer func() { _ = response.Body.Close() }()
	var body []byte
	if response.ContentLength <= mostBytes {
		if body, err = io.ReadAll(io.LimitReader(response.Body, mostBytes+1)); err != nil {
			return page{}, err
		}
	}
	if max(response.ContentLength, int64(len(body))) > mostBytes {
		return page{}, fmt.Errorf("%s is over the limit of %s", effect.Target, textfile.Size(mostBytes))
	}
	p, err := read(response, body)
	p.asked, p.text = effect.Target, f.Mask(p.text)
	if response.StatusCode/100 != 2 {
		return page{}, errors.New(effect.Target + " answered " + fmt.Sprint(response.StatusCode, " ", cmp.Or(http.StatusText(response.StatusCode), "with an error")) + ". " + outside(p.url, textfile.Head(p.text, 1000)))
	}
	return p, err
}

// keepPublic makes a request for a host that leads to a private address end in a detour.
func (f *Fetcher) keepPublic(transport *http.Transport, request *http.Request) error {
	check := func(address netip.Addr) error {
		if !network.IsPrivate(address) {
			return nil
		}
		f.resolved.Store(rule.Host(request.URL.String()), address.Unmap().String())
		return &detour{request.URL.String()}
	}
	if proxy, err := transport.Proxy(request); err != nil || proxy != nil {
		// The proxy makes the connection, so a look-up is all that can be checked. It may know names that lathe does not.
		addresses, _ := net.DefaultResolver.LookupNetIP(request.Context(), "ip", request.URL.Hostname())
		for _, address := range addresses {
			err = cmp.Or(err, check(address))
		}
		return err
	}
	// The address that is dialled is the one that is checked, so a name cannot change in between.
	transport.DialContext = (&net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		at, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return check(at.Addr())
	}}).DialContext
	return nil
}
