package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lathe/internal/conversation"
	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/protocol"
	"lathe/internal/window"
)

const (
	// userTokens is the size of each of the user's messages. The rest of a step's growth, tool output aside, is the reply.
	userTokens = 50
	// leftOpen is how long lathe stays open after a conversation's last reply, so that its wasted refreshes are paid for.
	leftOpen = 24 * time.Hour
)

// converse plays one conversation, and gives what the server billed.
func converse(rows []row, model llm.Model, policy llm.CachePolicy, life time.Duration) ([]billed, error) {
	dir, err := os.MkdirTemp("", "lathe-bill")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	log := conversation.New(filepath.Join(dir, "log.jsonl"), "bill", dir)
	defer func() { _ = log.Close() }()

	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	clock := &clock{now: start}
	server := &server{clock: clock, life: life, cached: map[uint64]time.Time{}}
	client := &llm.Client{API: anthropic.API{}, Model: model, Retry: llm.DefaultPolicy, Cache: policy, Clock: clock}
	client.Endpoint = llm.Endpoint{URL: "http://simulated", HTTP: &http.Client{Transport: server}}
	w := window.New(log, host{client, words(rows[0].context - userTokens)})
	defer w.Close()

	w.Sync()
	log.Append(conversation.Record{User: &conversation.Input{Text: words(userTokens)}})
	for i, now := range rows {
		clock.advance(start.Add(now.at))
		next := now
		next.results = 0
		if i+1 < len(rows) {
			next = rows[i+1]
		}
		// A context that falls is a compaction or a new start of the original's, and counts as no growth.
		growth := max(next.context-now.context, 0)
		results := min(next.results, growth)
		// A request with no new tool output follows a message of the user's.
		server.calls, server.says = next.results > 0, growth-results
		if !server.calls {
			server.says -= userTokens
		}
		answer, err := w.Ask(context.Background(), llm.Observer{})
		if err != nil {
			return nil, fmt.Errorf("%s, request %d: %w", model.ID, i+1, err)
		}
		w.Keep(answer)
		if server.calls {
			id := answer.Blocks[len(answer.Blocks)-1].ID
			log.Append(conversation.Record{Result: &conversation.Result{ID: id, Content: []llm.Block{llm.Text(words(results))}}})
		} else {
			log.Append(conversation.Record{Ended: protocol.Done})
			log.Append(conversation.Record{User: &conversation.Input{Text: words(userTokens)}})
		}
	}
	clock.advance(clock.now.Add(leftOpen))
	return server.bill, nil
}

// words is text of so many tokens, at four bytes each.
func words(tokens int) string { return strings.Repeat("abc ", max(tokens, 1)) }

// host gives a window one model and a prompt that never changes.
type host struct {
	client *llm.Client
	prompt string
}

func (h host) Model(llm.Purpose) (*llm.Client, string, error) { return h.client, "", nil }
func (h host) Setting(tokens int) window.Setting {
	return window.Setting{Window: tokens, Base: h.prompt}
}
func (host) FallBack() bool                                    { return false }
func (host) Spent(conversation.Spent)                          {}
func (host) OutOfView(...string)                               {}
func (host) BeforeSummary(context.Context, bool, string) error { return nil }
func (host) AfterSummary()                                     {}
func (host) Emit(protocol.Event)                               {}

// clock is simulated time, with the one timer that a window needs.
type clock struct {
	now, due time.Time
	alarm    func()
}

func (c *clock) Now() time.Time { return c.now }

func (c *clock) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	c.due, c.alarm = c.now.Add(d), f
	return func() bool {
		c.alarm = nil
		return true
	}
}

func (c *clock) advance(to time.Time) {
	for c.alarm != nil && !c.due.After(to) {
		alarm := c.alarm
		c.now, c.alarm = c.due, nil
		alarm()
	}
	c.now = to
}
