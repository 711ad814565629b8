package window

import (
	"context"

	"lathe/internal/conversation"
	"lathe/internal/llm"
)

const (
	// A trim that pays for itself waits only until it frees 1/thriftShare of what is
	// in use, and leastThriftTrim tokens. It keeps the newest thriftKept tokens.
	thriftShare     = 10
	leastThriftTrim = 4000
	thriftKept      = 4000
)

// economise shortens a history that fits the window, where that makes the next requests cheaper.
func (w *Window) economise(ctx context.Context, client *llm.Client, state conversation.State, now reading, limits limits) {
	if step := client.Cache.StayUnder; step > 0 && now.used > step*95/100 && !w.pastStep {
		w.stayUnder(ctx, step, state, now, limits)
		return
	}
	keep, worthwhile := limits.window/keptShare, limits.window/trimShare
	if w.trimPays(client, &state, now) {
		keep = min(keep, thriftKept)
		worthwhile = min(worthwhile, max(now.used/thriftShare, leastThriftTrim))
	}
	if now.beyond(keep) >= worthwhile {
		r, _ := w.trimmed(state, keep, limits)
		w.commit(r)
	}
	w.carried += now.beyond(thriftKept)
}

// trimPays reports whether the cache miss that a trim causes is worth it. It costs nothing if the
// cache is cold. Otherwise it is once carrying old output along has cost as much as the miss would,
// but only between two tasks, since within one the model is likely to need that output again.
func (w *Window) trimPays(client *llm.Client, state *conversation.State, now reading) bool {
	if isCold(state, client) {
		return true
	}
	betweenTasks := len(state.Messages) > 0 && state.Messages[len(state.Messages)-1].Blocks[0].Kind != llm.KindResult
	if client.Cache.MissCost == 0 || !betweenTasks {
		return false
	}
	rewritten := now.used - now.beyond(thriftKept) - promptSize(state.Prompt)
	return float64(w.carried) > client.Cache.MissCost*float64(rewritten)
}

// stayUnder keeps the prompt below the size at which every token costs more. Unlike
// the window's end that is no hard limit, so nothing that the user said is cut for it.
func (w *Window) stayUnder(ctx context.Context, step int, state conversation.State, now reading, limits limits) {
	if r, freed := w.trimmed(state, step/keptShare, limits); now.used-freed <= step*3/4 {
		w.commit(r)
		return
	}
	// A summary cannot shorten the prompt, the user's words or the step under way.
	fixed := promptSize(state.Prompt) + weigh(state.Messages[len(state.Messages)-1]).total
	for _, said := range state.Said {
		fixed += Tokens(said.Text)
	}
	if w.meter.scaled(fixed) > step*2/3 || w.sinceSummary <= fewRequests {
		return
	}
	w.notice("Past %d tokens this model costs more for each one.", step)
	summary, err := w.summarise(ctx, &state, limits, false, "")
	if err == nil {
		w.commit(w.summarised(state, summary, limits, false))
	} else if ctx.Err() == nil {
		w.pastStep = true
		w.notice("Going on at that price, since %v.", err)
	}
}

// isCold reports whether the server has surely dropped the history from its cache.
func isCold(state *conversation.State, client *llm.Client) bool {
	last, life := state.Cached.At, client.Cache.Life
	return life > 0 && !last.IsZero() && client.Time().Now().Sub(last) > life
}

// isWarm reports whether the server probably still has the history in its cache.
func isWarm(state *conversation.State, client *llm.Client) bool {
	life := max(client.Cache.Life, llm.DefaultCacheLife)
	return state.Cached.Model == client.Model.ID && !isCold(state, client) && client.Time().Now().Sub(state.Cached.At) < life
}
