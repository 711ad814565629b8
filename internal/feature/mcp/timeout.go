package mcp

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

// mostTimeouts bounds a call that keeps reporting progress, as a multiple of its timeout.
const mostTimeouts = 10

// callTimeout gives the time for which a call may be silent, and the name of what sets it.
func (s *server) callTimeout() (limit time.Duration, setting string) {
	// An entry with less than a second was written for a client that counts in seconds.
	if ms, err := strconv.Atoi(string(s.Timeout)); err == nil && ms >= 1000 {
		return time.Duration(ms) * time.Millisecond, `its entry's "timeout"`
	}
	return time.Duration(s.hub.number("MCP_TOOL_TIMEOUT", 600_000)) * time.Millisecond, "MCP_TOOL_TIMEOUT"
}

// restartTimerKey is a context's key for the function that starts its call's timeout afresh.
type restartTimerKey struct{}

// withTimeout gives the context for one request. If its time runs out, its cause says so.
func (s *server) withTimeout(ctx context.Context) (context.Context, func()) {
	limit, setting := s.callTimeout()
	late := func(waited time.Duration) error {
		return fmt.Errorf("the MCP server %s did not answer within %s (%s)", s.Name, waited, setting)
	}
	ctx, release := context.WithTimeoutCause(ctx, mostTimeouts*limit, late(mostTimeouts*limit))
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(late(limit)) })
	ctx = context.WithValue(ctx, restartTimerKey{}, func() { timer.Reset(limit) })
	return ctx, func() {
		timer.Stop()
		release()
	}
}

// restartTimer gives more time to the request whose context came from withTimeout.
func restartTimer(ctx context.Context) {
	ctx.Value(restartTimerKey{}).(func())()
}
