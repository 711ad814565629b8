package headless

import (
	"time"

	"lathe/internal/protocol"
	"lathe/internal/sys/linediff"
	"lathe/internal/sys/textfile"
)

// totals are what a session has done so far, besides what its status counts.
type totals struct {
	began          time.Time
	apiTime        time.Duration
	added, removed int
}

func (t *totals) add(event protocol.Event) {
	switch e := event.(type) {
	case protocol.TurnEnded:
		t.apiTime += e.APITime
	case protocol.CallEnded:
		for _, change := range e.Changes {
			if diff, err := linediff.Of([]byte(change.Old), []byte(change.New), textfile.Encoding{}); err == nil {
				t.count(diff.Counts())
			}
		}
		for _, file := range e.Files {
			t.count(file.Added, file.Removed)
		}
	}
}

func (t *totals) count(added, removed int) {
	t.added += added
	t.removed += removed
}

// report answers get_usage. The fields beside "session" are about a subscription, which lathe never has.
func (t *totals) report(status protocol.Status) object {
	session := object{
		"total_cost_usd": price(status.Cost()), "model_usage": modelUsage(status),
		"total_duration_ms": time.Since(t.began).Milliseconds(), "total_api_duration_ms": t.apiTime.Milliseconds(),
		"total_lines_added": t.added, "total_lines_removed": t.removed,
	}
	return object{"session": session, "subscription_type": nil, "rate_limits_available": false, "rate_limits": nil, "behaviors": nil}
}

func modelUsage(status protocol.Status) object {
	models := object{}
	for _, s := range status.Spend {
		models[s.Model] = object{
			"inputTokens": s.Input, "outputTokens": s.Output, "cacheReadInputTokens": s.CacheRead, "cacheCreationInputTokens": s.CacheWrite,
			"webSearchRequests": s.Searches, "costUSD": price(s.Cost, !s.Unpriced), "contextWindow": s.Window, "maxOutputTokens": s.MaxOutput,
		}
	}
	return models
}
