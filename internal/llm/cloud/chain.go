package cloud

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// environLock guards the process's environment while a library reads it.
var environLock sync.Mutex

// withVariables runs load with the settings' variables that start with one of
// the prefixes in the process's environment, which is the only place that the libraries look.
func (h Host) withVariables(load func(), prefixes ...string) {
	environLock.Lock()
	defer environLock.Unlock()
	for _, entry := range h.Environ {
		name, value, _ := strings.Cut(entry, "=")
		prefix, _, _ := strings.Cut(name, "_")
		before, wasSet := os.LookupEnv(name)
		if before == value || !slices.Contains(prefixes, prefix) {
			continue
		}
		_ = os.Setenv(name, value) // it fails only for a name that no library reads
		defer func() {
			if wasSet {
				_ = os.Setenv(name, before)
			} else {
				_ = os.Unsetenv(name)
			}
		}()
	}
	load()
}

// transport is lathe's own, except that the metadata service of a cloud's machine, which no proxy can reach, is asked directly.
func (h Host) transport() *http.Transport {
	transport := h.Transport.Clone()
	transport.Proxy = func(req *http.Request) (*url.URL, error) {
		if net.ParseIP(req.URL.Hostname()).IsLinkLocalUnicast() {
			return nil, nil
		}
		return h.Transport.Proxy(req)
	}
	return transport
}

// client bounds each step of a chain, since some libraries take no context.
func (h Host) client() *http.Client {
	return &http.Client{Transport: h.transport(), Timeout: time.Minute}
}

// lazily gives a function that loads a source of credentials at its first
// call, and again after a failure or when what it gave has gone stale.
func lazily[T any](load func(context.Context) (T, error)) func(ctx context.Context, stale bool) (T, error) {
	var mu sync.Mutex
	var source T
	loaded := false
	return func(ctx context.Context, stale bool) (_ T, err error) {
		mu.Lock()
		defer mu.Unlock()
		if stale || !loaded {
			source, err = load(ctx)
			loaded = err == nil
		}
		return source, err
	}
}

// noCredentials words a chain's failure, with the usual way out.
func noCredentials(cloud string, cause error, advice string) error {
	return fmt.Errorf("no %s credentials could be had (%w). %s", cloud, cause, advice)
}
