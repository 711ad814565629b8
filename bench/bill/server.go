package main

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"lathe/internal/llm"
)

// server bills requests by the bytes that it is sent. A prefix is cached only
// where a mark ends it, lasts for life after its last use, and is found from
// a later mark that is at most lookBack blocks on. A token is four bytes.
type server struct {
	clock  *clock
	life   time.Duration
	cached map[uint64]time.Time
	bill   []billed
	// The next turn's reply says so many tokens, and calls a tool or not.
	says  int
	calls bool

	body bytes.Buffer
}

type billed struct {
	purpose llm.Purpose
	llm.Usage
}

const (
	lookBack = 20
	// The output that a summary and a refresh are billed. That of a turn is the same under any policy, and the timings do not give it.
	summaryTokens = 2000
	refreshTokens = 16
)

// prefix is a request up to the end of one of its blocks.
type prefix struct {
	hash   uint64
	tokens int
	marked bool
}

var seed = maphash.MakeSeed()

// prefixesOf splits a body at the start of each block. In a string, the quotes of that start would be escaped.
func prefixesOf(body []byte) (prefixes []prefix) {
	_, prompt, _ := bytes.Cut(body, []byte(`"system":[`))
	var hash maphash.Hash
	hash.SetSeed(seed)
	size := 0
	for block := range bytes.SplitSeq(prompt, []byte(`{"type":"t`)) {
		// A block's last member is followed by a mark, or by punctuation that depends on what comes next.
		const longestEnding = 120
		cut := max(len(block)-longestEnding, 0)
		ending, _, marked := bytes.Cut(block[cut:], []byte(`,"cache_control":`))
		ending, _, _ = bytes.Cut(ending, []byte(`}]`))
		content := bytes.TrimRight(block[:cut+len(ending)], "},")
		_, _ = hash.Write(content)
		size += len(content)
		prefixes = append(prefixes, prefix{hash.Sum64(), size / 4, marked})
	}
	return prefixes
}

func (s *server) charge(prefixes []prefix) (usage llm.Usage) {
	now, written := s.clock.Now(), 0
	var used []uint64
	for i, mark := range prefixes {
		if !mark.marked {
			continue
		}
		for _, earlier := range slices.Backward(prefixes[max(i-lookBack, 0) : i+1]) {
			if at, ok := s.cached[earlier.hash]; ok && now.Sub(at) <= s.life {
				usage.CacheRead = max(usage.CacheRead, earlier.tokens)
				used = append(used, earlier.hash)
				break
			}
		}
		written = mark.tokens
		used = append(used, mark.hash)
	}
	for _, hash := range used {
		s.cached[hash] = now
	}
	usage.CacheWrite = written - usage.CacheRead
	usage.Input = prefixes[len(prefixes)-1].tokens - written
	return usage
}

// RoundTrip implements http.RoundTripper.
func (s *server) RoundTrip(req *http.Request) (*http.Response, error) {
	s.body.Reset()
	if _, err := s.body.ReadFrom(req.Body); err != nil {
		return nil, err
	}
	request := billed{llm.Purpose(req.Header.Get("X-Lathe-Purpose")), s.charge(prefixesOf(s.body.Bytes()))}
	says, calls := s.says, s.calls
	switch request.purpose {
	case llm.ForSummary:
		says, calls, request.Output = summaryTokens, false, summaryTokens
	case llm.ForRefresh:
		says, calls, request.Output = refreshTokens, false, refreshTokens
	}
	s.bill = append(s.bill, request)

	var reply strings.Builder
	event := func(format string, args ...any) { fmt.Fprintf(&reply, "data: "+format+"\n\n", args...) }
	event(`{"type":"message_start","message":{"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":%d}}}`,
		request.Input, request.CacheRead, request.CacheWrite, says)
	event(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"%s"}}`, words(says))
	if calls {
		event(`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"c%d","name":"Bash"}}`, len(s.bill))
	}
	event(`{"type":"message_stop"}`)
	header := http.Header{"Content-Type": {"text/event-stream"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(reply.String()))}, nil
}
