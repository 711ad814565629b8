package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"
)

// Policy is the one retry policy, for every API.
type Policy struct {
	// Tries counts the first one.
	Tries int
	// Backoff is the first wait; each later one doubles, up to 32 times it.
	Backoff time.Duration
	// Timeout bounds the wait for a reply to start. Stall bounds a silence in it.
	Timeout, Stall time.Duration
	// LongestWait is the most that a server may ask for before lathe gives up instead.
	LongestWait time.Duration
}

// DefaultPolicy is the policy unless settings change it.
var DefaultPolicy = Policy{Tries: 10, Backoff: 500 * time.Millisecond, Timeout: 10 * time.Minute, Stall: 2 * time.Minute, LongestWait: 5 * time.Minute}

const (
	// billedTries bounds the tries at a reply that ends badly.
	billedTries = 3
	// Some servers crash on content that they cannot take. That is suspected at this try.
	suspectContentAt = 3
)

// Retry announces another try. Whatever streamed before it is void.
type Retry struct {
	Try, Tries int
	Wait       time.Duration
	Cause      *Error
}

// Observer watches a request. Any field may be nil.
type Observer struct {
	Delta   func(Delta)
	Attempt func(Attempt, *Reply)
	Retry   func(Retry)
	// Dropped reports an optional feature that the endpoint refused.
	Dropped func(feature string)
	// Committed reports whether the caller has acted on part of the reply. A
	// failure is then returned with that part, since a retry would repeat it.
	Committed func() bool
	// GiveUp, if set, may end the tries early, as when another model can take over.
	GiveUp func(try int, failure *Error) bool
	// Remedies, if set, gives the caller's own remedies for a refusal of this request, the least harmful first.
	Remedies func(*Request, *Error) []Remedy

	// accepted is called when a reply shows that the server has taken the request.
	accepted func()
}

// Send asks the model. It tries again as the policy allows, and looks for a
// remedy if the request is refused. The reply is never nil; with an error it
// holds what arrived in the last try. The error is an *Error, or the context's cause.
func (c *Client) Send(ctx context.Context, req *Request, o Observer) (*Reply, error) {
	o.fill()
	if c.NoTools && len(req.Tools) > 0 {
		return &Reply{}, &Error{Message: c.Model.ID + " cannot call tools", Advice: noToolsAdvice}
	}
	req.Without, req.Trial = c.dropped(), ""
	reply, err := c.persist(ctx, req, &o, false)
	if err == nil && req.Purpose == ForTurn { // the server took the suspects
		c.suspects.Clear()
	}
	refusal, failed := errors.AsType[*Error](err)
	if failed && refusal.curable() && req.Purpose != ForRefresh && ctx.Err() == nil && !o.Committed() {
		reply, err = c.recover(ctx, req, refusal, &o)
	}
	return reply, err
}

// persist sends one form of a request until it gets an answer that waiting would not change, or only once.
func (c *Client) persist(ctx context.Context, req *Request, o *Observer, once bool) (*Reply, error) {
	renewed := false
	for try, stale := 1, false; ; {
		reply, err := c.attempt(ctx, req, stale, o)
		failure, failed := errors.AsType[*Error](err)
		if !failed || once || ctx.Err() != nil || o.Committed() {
			return reply, err
		}
		turnedAway := failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden
		stale = turnedAway && c.Renewable && !renewed
		if stale {
			renewed = true
			continue
		}
		if o.GiveUp != nil && o.GiveUp(try, failure) {
			return &Reply{}, failure
		}
		if try == min(suspectContentAt, c.Retry.Tries) && failure.Crashed() && req.Trial == "" {
			reply, err := c.recover(ctx, req, failure, o)
			if err == nil || ctx.Err() != nil || o.Committed() {
				return reply, err
			}
		}
		if err := c.Retry.Pause(ctx, try, failure, o.Retry); err != nil {
			return &Reply{}, err
		}
		try++
	}
}

// Pause waits out the failure of the given try, or says why there is no next one.
func (p Policy) Pause(ctx context.Context, try int, failure *Error, announce func(Retry)) error {
	final := *failure
	final.Transient = false
	if failure.Billed {
		p.Tries = min(p.Tries, billedTries)
	}
	switch {
	case !failure.Transient:
		return failure
	case failure.RetryAfter > p.LongestWait:
		final.Advice = fmt.Sprintf("It asks for a wait of %s, until %s. To wait that long, raise LATHE_MAX_WAIT_SECONDS.",
			failure.RetryAfter.Round(time.Second), time.Now().Add(failure.RetryAfter).Format("2006-01-02 15:04 MST"))
		return &final
	case try >= p.Tries:
		final.Message = fmt.Sprintf("%s (gave up after %d tries)", failure.Message, try)
		return &final
	}
	wait := failure.RetryAfter
	if wait <= 0 {
		wait = p.Backoff << min(try-1, 5)
		wait += time.Duration(rand.Float64() * float64(wait) / 4) // spreads clients that failed together
	}
	announce(Retry{Try: try + 1, Tries: p.Tries, Wait: wait, Cause: failure})
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// watch fails a request that goes quiet. Pings are not signs of life. Servers
// may buffer a call's arguments or hide reasoning, so a silence there gets the longer limit.
func (p Policy) watch(fail func(error)) (alive func(patient bool), stop func() bool) {
	var stalling atomic.Bool
	timer := time.AfterFunc(p.Timeout, func() {
		limit, setting := p.Timeout, "API_TIMEOUT_MS"
		if stalling.Load() {
			limit, setting = p.Stall, "LATHE_STALL_TIMEOUT_MS"
		}
		fail(&Error{Message: fmt.Sprintf("the model sent nothing for %s", limit), Advice: "To wait longer, raise " + setting + ".", Transient: true})
	})
	return func(patient bool) {
		stalling.Store(!patient && p.Stall < p.Timeout)
		if stalling.Load() {
			timer.Reset(p.Stall)
		} else {
			timer.Reset(p.Timeout)
		}
	}, timer.Stop
}

func (o *Observer) fill() {
	o.accepted = func() {}
	if o.Delta == nil {
		o.Delta = func(Delta) {}
	}
	if o.Attempt == nil {
		o.Attempt = func(Attempt, *Reply) {}
	}
	if o.Retry == nil {
		o.Retry = func(Retry) {}
	}
	if o.Dropped == nil {
		o.Dropped = func(string) {}
	}
	if o.Committed == nil {
		o.Committed = func() bool { return false }
	}
}
