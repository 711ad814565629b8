package llm

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Remedy is a change that may get a refused request accepted.
type Remedy struct {
	// Name says what it does. No remedy is tried twice under one name in one round.
	Name string
	// Likely says that the refusal's words point to it. That decides only when it is tried.
	Likely bool
	// Drastic says that it loses more than any optional feature would.
	Drastic bool
	// Apply changes a copy of the request, and nothing else. It returns what makes
	// the change last, which is called only once the server has taken the copy.
	// It returns nil if the remedy cannot be applied.
	Apply func(ctx context.Context, trial *Request) (keep func())

	// feature is set if the remedy only leaves out an optional feature.
	feature bool
	// swaps is set if something else is sent in the feature's place, which the server may refuse in turn.
	swaps bool
}

// trial is a copy of a refused request, with some remedies applied.
type trial struct {
	request Request
	// needed keeps the remedies that the server asked for by name, and those that edit the history:
	// a reply is bound to the history that it answers. Other features that were left out on the way
	// have not been shown to matter, so the next request has them again.
	needed []func()
}

// recovery is the search for a form of one request that the server takes.
type recovery struct {
	client   *Client
	observer *Observer
	// original is the caller's request, which changes only if a trial is accepted.
	original *Request
	// refusal is the server's reason for refusing base.
	base    trial
	refusal *Error
	// sent holds the checksums of the trials so far.
	sent map[uint32]bool

	// over is set, with reply and err, once a trial has ended in anything but a refusal.
	over  bool
	reply *Reply
	err   error
}

// mostLikely bounds the remedies that are tried because a refusal named them.
const mostLikely = 12

// recover tries remedies for a refused request. If none works, nothing has changed, and the error gives the server's reason.
func (c *Client) recover(ctx context.Context, req *Request, refusal *Error, o *Observer) (*Reply, error) {
	r := &recovery{client: c, observer: o, original: req, base: trial{request: *req}, refusal: refusal, sent: map[uint32]bool{}}
	r.isNew(&r.base.request)
	r.followHints(ctx)
	// A side job is not worth a search, and leaves it to the conversation's own requests.
	if req.Purpose == ForTurn || req.Purpose == ForProbe {
		r.search(ctx)
	}
	if r.over {
		return r.reply, r.err
	}
	failure := *r.refusal
	if !sameWords(refusal, r.refusal) {
		failure.Message += " (at first it said: " + refusal.Message + ")"
	}
	return &Reply{}, &failure
}

// remedies lists those for the current refusal: changes to what the messages hold, and to the request's settings.
func (r *recovery) remedies() (content, settings []Remedy) {
	content = r.client.contentRemedies(&r.base.request, r.refusal, r.observer)
	if r.observer.Remedies != nil {
		content = append(content, r.observer.Remedies(&r.base.request, r.refusal)...)
	}
	return content, r.client.settingRemedies(&r.base.request, r.refusal, r.observer)
}

// followHints tries what the refusal points to. A remedy that makes the server
// complain of something else has done its part, and the next builds on it.
func (r *recovery) followHints(ctx context.Context) {
	tried := map[string]bool{}
	for len(tried) < mostLikely && !r.over {
		remedies := slices.Concat(r.remedies())
		i := slices.IndexFunc(remedies, func(remedy Remedy) bool { return remedy.Likely && !tried[remedy.Name] })
		if i < 0 {
			return
		}
		tried[remedies[i].Name] = true
		next, refusal := r.try(ctx, r.base, remedies[i])
		if refusal != nil && !sameWords(refusal, r.refusal) && refusal.faultsRequest() {
			r.base, r.refusal = next, refusal
		}
	}
}

// search tries every remedy, the least harmful first, with no help from the refusal's words.
func (r *recovery) search(ctx context.Context) {
	content, settings := r.remedies()
	// A refusal that does not come again was the server's fault, and no remedy must get the credit.
	if r.refusal.Refused() && !r.over && len(content)+len(settings) > 0 {
		_ = r.send(ctx, r.base, nil)
	}
	for _, remedy := range content {
		if !remedy.Drastic {
			_, _ = r.try(ctx, r.base, remedy)
		}
	}
	// The server may object to several things at once, so from here on remedies are piled up.
	plainest := r.base
	for _, remedy := range settings {
		next, _ := r.try(ctx, plainest, remedy)
		if !remedy.swaps {
			plainest = next
		}
	}
	for _, base := range []trial{r.base, plainest} {
		for _, remedy := range content {
			_, _ = r.try(ctx, base, remedy)
		}
	}
	for _, remedy := range content {
		plainest, _ = r.try(ctx, plainest, remedy)
	}
}

// try sends base with one more remedy, unless that has been sent before. It gives the trial, and its refusal if there was one.
func (r *recovery) try(ctx context.Context, base trial, remedy Remedy) (trial, *Error) {
	if r.over {
		return base, nil
	}
	next := trial{base.request, slices.Clip(base.needed)}
	keep := remedy.Apply(ctx, &next.request)
	if ctx.Err() != nil {
		r.over = true
		r.reply = &Reply{}
		r.err = context.Cause(ctx)
	}
	if keep == nil || r.over {
		return base, nil
	}
	if !remedy.feature {
		next.request.Trial = strings.TrimPrefix(next.request.Trial+", "+remedy.Name, ", ")
	}
	if remedy.Likely || !remedy.feature {
		next.needed = append(next.needed, keep)
		keep = nil
	}
	if !r.isNew(&next.request) {
		return next, nil
	}
	return next, r.send(ctx, next, keep)
}

func (r *recovery) isNew(req *Request) bool {
	_, wire := r.client.encode(req)
	_, checksum := wire.Measure()
	seen := r.sent[checksum]
	r.sent[checksum] = true
	return !seen
}

// send sends a trial, and keeps its remedies as soon as the reply begins, which is before any of its calls can run.
func (r *recovery) send(ctx context.Context, t trial, keepLast func()) (refusal *Error) {
	kept := false
	observer := *r.observer
	observer.accepted = func() {
		if kept {
			return
		}
		r.observer.accepted()
		kept, *r.original = true, t.request
		for _, keep := range t.needed {
			keep()
		}
		if keepLast != nil {
			keepLast()
		}
	}
	observer.Attempt = func(attempt Attempt, reply *Reply) {
		if kept {
			attempt.Trial = "" // its history is the conversation's now
		}
		r.observer.Attempt(attempt, reply)
	}
	reply, err := r.client.persist(ctx, &t.request, &observer, r.refusal.Transient)
	failure, failed := errors.AsType[*Error](err)
	if failed && !kept && ctx.Err() == nil && (failure.curable() || r.refusal.Transient) {
		return failure
	}
	r.over, r.reply, r.err = true, reply, err
	return nil
}

// sameWords compares two refusals, apart from counts and request ids.
func sameWords(a, b *Error) bool {
	words := func(e *Error) []string {
		return slices.DeleteFunc(strings.Fields(e.Message), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	}
	return slices.Equal(words(a), words(b))
}
