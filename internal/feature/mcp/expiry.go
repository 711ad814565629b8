package mcp

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
)

// turnedAwayKey is a context's key for an *atomic.Bool, which is set if its request meets a forgotten session.
type turnedAwayKey struct{}

// noticingExpiry turns each way in which servers say that they have forgotten a
// session into a bare 404. That is the only one after which the SDK ends the session.
type noticingExpiry struct{ http.RoundTripper }

func (t noticingExpiry) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	if err != nil || r.Method != http.MethodPost || r.Header.Get("Mcp-Session-Id") == "" {
		return response, err
	}
	if response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusBadRequest {
		return response, nil
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, mostMessage)) // part of it will do
	_ = response.Body.Close()
	if response.StatusCode == http.StatusBadRequest && !bytes.Contains(bytes.ToLower(reason), []byte("session")) {
		response.Body = io.NopCloser(bytes.NewReader(reason))
		return response, nil
	}
	if turnedAway, ok := r.Context().Value(turnedAwayKey{}).(*atomic.Bool); ok {
		turnedAway.Store(true)
	}
	response.StatusCode, response.Body = http.StatusNotFound, http.NoBody
	return response, nil
}
