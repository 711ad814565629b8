package window

import (
	"sync/atomic"
	"time"

	"lathe/internal/llm"
)

const (
	// refreshTokens is the output limit of a refresh: the least that every API takes.
	refreshTokens = 16
	// refreshMargin is the time that a refresh has to reach the server.
	refreshMargin = 15 * time.Second
)

// warmer keeps one request in the server's cache through the pause that follows
// it, by sending it again just before it would expire. Reading the cache costs
// a tenth or less of writing it afresh.
type warmer struct {
	window  *Window
	client  *llm.Client
	request llm.Request
	// left is the number of refreshes that this pause may still have.
	left    int
	stopped atomic.Bool
	// cancel stops the timer, which would otherwise keep an old history in memory.
	cancel atomic.Pointer[func() bool]
}

// keepWarm starts the refreshes that follow a turn's request, if the server cached it.
func (w *Window) keepWarm(client *llm.Client, request *llm.Request, reply *llm.Reply) {
	most := client.Cache.WhileIdle
	if reply.Stop == llm.StopCalls {
		most = client.Cache.WhileWorking
	}
	// A budget for thinking depends on the output limit, and the cache on that budget.
	hasBudget := request.Thinking == llm.Budgeted && request.Effort != "" && request.Effort != "low"
	if most == 0 || hasBudget || reply.Usage.CacheRead+reply.Usage.CacheWrite == 0 {
		return
	}
	k := &warmer{window: w, client: client, request: *request, left: most}
	k.request.Purpose = llm.ForRefresh
	k.request.Fork = len(request.Messages)
	k.request.MaxTokens = refreshTokens
	k.request.Encoded = nil
	k.schedule()
	w.stopWarming = func() {
		k.stopped.Store(true)
		(*k.cancel.Load())()
	}
}

func (k *warmer) schedule() {
	clock := k.client.Time()
	life := k.client.Cache.Life
	due := k.window.log.State().Cached.At.Add(life - min(refreshMargin, life/3))
	k.cancel.Store(new(clock.AfterFunc(due.Sub(clock.Now()), k.refresh)))
}

// refresh runs beside the window's other methods.
func (k *warmer) refresh() {
	w := k.window
	if k.stopped.Load() || w.life.Err() != nil {
		return
	}
	// The user may have changed model, the budget may be spent, or the machine may have slept.
	state := w.log.State()
	client, _, err := w.host.Model(llm.ForTurn)
	if err != nil || client != k.client || isCold(&state, client) {
		return
	}
	request := k.request
	reply, err := w.sendTo(w.life, client, &request, llm.Observer{GiveUp: func(int, *llm.Error) bool { return true }})
	k.left--
	// One that missed shows that the cache does not last as long as was thought, and more would only cost.
	if err == nil && k.left > 0 && reply.Usage.CacheRead > reply.Usage.Prompt()/2 {
		k.schedule()
	}
}
