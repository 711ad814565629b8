package provider

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
	"lathe/internal/llm/cloud"
	"lathe/internal/llm/ollama"
	"lathe/internal/llm/openai"
	"lathe/internal/protocol"
	"lathe/internal/sys/network"
)

// longestReply bounds the output limit that is asked for, unless the user sets one.
const longestReply = 128_000

// Open makes the client for a route.
func (s *Set) Open(ctx context.Context, r Route) (*llm.Client, error) {
	r, model, err := s.locate(r)
	if err != nil {
		return nil, err
	}
	if c := s.opened(r); c != nil {
		return c, nil
	}
	c, err := s.endpoint(r)
	if err != nil {
		return nil, err
	}
	numbers := &numbers{set: s}
	c.Model, c.Retry = model, numbers.policy()
	c.Model.MaxOutput = cmp.Or(numbers.get("CLAUDE_CODE_MAX_OUTPUT_TOKENS"), min(model.MaxOutput, longestReply))
	window := cmp.Or(r.Window, numbers.get("LATHE_CONTEXT_WINDOW"))
	if _, long := cutLong(r.Model.Value); long {
		window = cmp.Or(window, 1_000_000)
	}
	if err := s.sizeWindow(ctx, c, window, numbers); err != nil {
		return nil, err
	}
	c.Cache = s.cachePolicy(c, numbers)
	if window > 0 { // the user has said how much of the window to use
		c.Cache.StayUnder = 0
	}
	s.chooseFeatures(c, r)
	if err := cmp.Or(s.chooseEffort(c), numbers.err); err != nil {
		return nil, err
	}
	s.recall(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[c] = r
	return c, nil
}

// opened gives the client that has been made for a route, if one has.
func (s *Set) opened(r Route) *llm.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	for client, known := range s.routes {
		if known.Prefix == r.Prefix && known.URL == r.URL && known.Model.Value == r.Model.Value {
			return client
		}
	}
	return nil
}

// endpoint makes a client that can reach the route's server, with no model yet.
func (s *Set) endpoint(r Route) (*llm.Client, error) {
	u, err := url.Parse(r.URL.Value)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%s must give a URL that starts with http:// or https://", r.URL.Source)
	}
	if u.Scheme == "https" {
		network.WarmRoots()
	}
	transport, err := s.transport()
	if err != nil {
		return nil, err
	}
	c := &llm.Client{API: r.API}
	c.Endpoint = llm.Endpoint{URL: r.URL.Value, Header: r.Header, HTTP: &http.Client{Transport: transport, CheckRedirect: network.SameHost}}
	c.Sources.URL, c.Sources.Model, c.Sources.Key = r.URL.Source, r.Model.Source, r.Key.Source
	if betas := r.Header.Get("Anthropic-Beta"); betas != "" && r.API == (cloud.Bedrock{}) {
		c.Betas = strings.Fields(strings.ReplaceAll(betas, ",", " "))
		c.Header = r.Header.Clone()
		c.Header.Del("Anthropic-Beta")
	}
	return c, s.authorize(c, r.Key, transport)
}

// sizeWindow sets the window that the user wants, or else that of a local server, or else leaves the catalogue's.
func (s *Set) sizeWindow(ctx context.Context, c *llm.Client, wanted int, numbers *numbers) error {
	if c.API == (ollama.API{}) {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		return ollama.Describe(ctx, c, cmp.Or(wanted, numbers.get("OLLAMA_CONTEXT_LENGTH"), ollama.DefaultWindow))
	}
	// What serves Claude or GPT from a private address is a gateway, which has nothing to add.
	isHosted := c.Model.Is("claude") || c.Model.Is("gpt") && c.Model.Kin != ""
	if wanted == 0 && isLocal(c.URL) && c.API == (openai.Chat{}) && !isHosted {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		wanted = openai.LocalWindow(ctx, c.Endpoint, c.Model.ID)
	}
	c.Model.Window = cmp.Or(wanted, c.Model.Window)
	return nil
}

// isLocal reports whether a URL is on this machine or the user's own network.
func isLocal(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	if ip := net.ParseIP(u.Hostname()); ip != nil {
		return ip.IsLoopback() || ip.IsPrivate()
	}
	return !strings.Contains(u.Hostname(), ".") || strings.HasSuffix(u.Hostname(), ".local")
}

func (s *Set) cachePolicy(c *llm.Client, numbers *numbers) llm.CachePolicy {
	life := c.Model.CacheLife()
	long := s.variable("ENABLE_PROMPT_CACHING_1H").on() && c.Model.Is("claude")
	if long {
		life = llm.LongCacheLife
	}
	life = cmp.Or(time.Duration(numbers.get("LATHE_CACHE_SECONDS"))*time.Second, life)
	if s.variable("DISABLE_PROMPT_CACHING").on() {
		c.Drop(llm.CacheMarks)
		life = 0
	}
	policy := c.Model.CachePolicy(life)
	policy.Long = long
	if s.getenv("LATHE_CACHE_REFRESHES") != "" && life > 0 {
		policy.WhileIdle = numbers.get("LATHE_CACHE_REFRESHES")
		if policy.WhileIdle == 0 {
			policy.WhileWorking = 0
		}
	}
	return policy
}

// chooseFeatures leaves out from the start what an endpoint or a model is known to refuse or to mishandle.
func (s *Set) chooseFeatures(c *llm.Client, r Route) {
	switch r.API.(type) {
	case anthropic.API, cloud.Bedrock, cloud.Vertex:
		ownHost := r.URL.Value == anthropicURL || strings.Contains(c.Address(), ".amazonaws.com") || strings.Contains(c.Address(), "aiplatform.")
		if !ownHost || r.Cloud != nil && c.Model.Thinking != llm.Adaptive {
			c.Drop(anthropic.Eager)
		}
		if strings.HasPrefix(c.Address(), "api.moonshot.") || strings.HasPrefix(c.Address(), "api.kimi.") {
			c.Drop(anthropic.BlockMarks)
		}
	case ollama.API:
		c.Drop(llm.Documents)
		if s.getenv("OLLAMA_KEEP_ALIVE") != "" { // the user has told the server how long
			c.Drop(ollama.KeepAlive)
		}
	default:
		chooseOpenAIFeatures(c, r)
	}
}

func chooseOpenAIFeatures(c *llm.Client, r Route) {
	// Only Claude must be told what to cache, and few servers of Chat Completions take a file.
	if !c.Model.Is("claude") {
		c.Drop(llm.CacheMarks)
	}
	if r.API == (openai.Chat{}) {
		c.Drop(llm.Documents)
	}
	if c.Model.Is("deepseek") || c.Model.Is("kimi") {
		c.Drop(llm.BareReplies)
	}
	if strings.HasSuffix(c.Model.Family, "stral") { // Mistral, Devstral, Codestral and so on
		c.Drop(llm.LongCallIDs)
	}
	switch {
	case !r.EitherAPI || !c.Model.WritesPatches() && c.Model.Kin != "" || r.URL.Value == openaiURL:
	case r.API == (openai.Chat{}):
		c.OtherAPI = openai.Responses{}
	default:
		c.OtherAPI = openai.Chat{}
	}
}

func (s *Set) chooseEffort(c *llm.Client) error {
	level := s.variable("CLAUDE_CODE_EFFORT_LEVEL")
	if slices.Contains(protocol.Efforts, level.Value) {
		c.DefaultEffort = level.Value
	} else if level.Value != "" && level.Value != "auto" {
		return fmt.Errorf("%s must be one of %s, not %q", level.Source, strings.Join(protocol.Efforts, ", "), level.Value)
	}
	if s.getenv("MAX_THINKING_TOKENS") != "0" {
		return nil
	}
	// The newest models think whether or not they are asked to, and least at the lowest effort.
	if c.Model.Thinking == llm.Adaptive {
		c.DefaultEffort = cmp.Or(c.DefaultEffort, "low")
	}
	c.Drop(anthropic.Thinking)
	return nil
}

// numbers reads numeric variables, and keeps the first that is not a number as an error.
type numbers struct {
	set *Set
	err error
}

func (n *numbers) get(name string) int {
	v := n.set.variable(name)
	number, err := strconv.Atoi(cmp.Or(v.Value, "0"))
	if (err != nil || number < 0) && n.err == nil {
		n.err = fmt.Errorf("%s must be a whole number, not %q", v.Source, v.Value)
	}
	return max(number, 0)
}

// attendedWait is the longest wait for a limit to reset, where the user sees it count down and can end it.
const attendedWait = 24 * time.Hour

func (n *numbers) policy() llm.Policy {
	p := llm.DefaultPolicy
	if n.set.getenv("CLAUDE_CODE_MAX_RETRIES") != "" {
		p.Tries = n.get("CLAUDE_CODE_MAX_RETRIES") + 1
	}
	if n.set.Attended {
		p.LongestWait = attendedWait
	}
	duration := func(name string, unit, otherwise time.Duration) time.Duration {
		return cmp.Or(time.Duration(n.get(name))*unit, otherwise)
	}
	p.Timeout = duration("API_TIMEOUT_MS", time.Millisecond, p.Timeout)
	p.Stall = duration("LATHE_STALL_TIMEOUT_MS", time.Millisecond, p.Stall)
	p.Backoff = duration("LATHE_BACKOFF_MS", time.Millisecond, p.Backoff)
	p.LongestWait = duration("LATHE_MAX_WAIT_SECONDS", time.Second, p.LongestWait)
	return p
}
