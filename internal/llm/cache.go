package llm

import (
	"slices"
	"time"
)

// CachePolicy is how a conversation's prompt cache is looked after. The zero value leaves it alone.
type CachePolicy struct {
	// Life is how long the endpoint keeps a prompt after its last use. Zero means that it is unknown.
	Life time.Duration
	// Long asks for the one-hour cache.
	Long bool
	// WhileWorking is the most refreshes in one pause for calls to finish, and WhileIdle in one pause for the user.
	WhileWorking, WhileIdle int
	// MissCost is what a miss adds to the price of a token, in reads of it from the cache. Zero means that it is unknown.
	MissCost float64
	// Forks says that a summary is written at the end of the cached conversation.
	Forks bool
	// StayUnder is a prompt size, in tokens, past which every token costs more. Zero means none.
	StayUnder int
}

// Clock tells the time by which a cache ages. A benchmark has its own.
type Clock interface {
	Now() time.Time
	// AfterFunc calls f after a while, unless stop is called first.
	AfterFunc(d time.Duration, f func()) (stop func() bool)
}

// Time gives the client's clock.
func (c *Client) Time() Clock {
	if c.Clock != nil {
		return c.Clock
	}
	return wallClock{}
}

type wallClock struct{}

// Now has no monotonic reading, which would stand still while a laptop sleeps.
func (wallClock) Now() time.Time { return time.Now().Round(0) }

func (wallClock) AfterFunc(d time.Duration, f func()) func() bool { return time.AfterFunc(d, f).Stop }

const (
	// DefaultCacheLife is Anthropic's.
	DefaultCacheLife = 5 * time.Minute
	// LongCacheLife is that of the cache which costs more to write.
	LongCacheLife   = time.Hour
	openaiCacheLife = 30 * time.Minute

	// A pause for calls always ends in a request, so its refreshes may cost half of
	// the miss that they prevent. The user may never come back, so those get a tenth.
	workingShare = 0.5
	idleShare    = 0.1
	// longestKept bounds how long either kind goes on.
	longestKept = time.Hour
	// A price step below leastStep would leave too little room to work in.
	leastStep = 100_000
)

// CacheLife is how long the model's maker keeps a prompt. Those that charge
// nothing for writing to the cache promise no time, and get zero.
func (m Model) CacheLife() time.Duration {
	switch price := m.kinPrice(); {
	case m.Is("claude"):
		return DefaultCacheLife
	case m.Is("gpt") && price.CacheWrite > 0:
		return openaiCacheLife
	default:
		return 0
	}
}

// CachePolicy works out from the model's prices what is worth doing for a cache with this life.
func (m Model) CachePolicy(life time.Duration) CachePolicy {
	price := m.kinPrice()
	// A record for a summary is about half as long as the conversation, so a fork pays only if the cache is much cheaper.
	isFree := price.Input == 0
	policy := CachePolicy{Life: life, Forks: isFree || price.CacheRead > 0 && price.CacheRead < price.Input/3}
	if i := slices.IndexFunc(price.Steps, func(s Step) bool { return s.Above >= leastStep }); i >= 0 {
		policy.StayUnder = price.Steps[i].Above
	}
	if life > 0 && price.CacheRead > 0 {
		policy.MissCost = (max(price.CacheWrite, price.Input) - price.CacheRead) / price.CacheRead
		most := int(longestKept / life)
		policy.WhileWorking = min(int(workingShare*policy.MissCost), most)
		policy.WhileIdle = min(int(idleShare*policy.MissCost), most/2)
	}
	return policy
}

// kinPrice is the price to plan by: the model's own, its relative's, or the usual ratios.
func (m Model) kinPrice() *Price {
	switch {
	case m.Price != nil:
		return m.Price
	case m.Kin != "":
		return Lookup(m.Kin).Price
	default:
		return &Price{Rates: Rates{Input: 1, CacheRead: 0.1}}
	}
}
