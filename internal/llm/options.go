package llm

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Option is a feature that a request can do without.
type Option struct {
	Name string
	// Words are lower-case fragments that a refusal of it is likely to hold.
	Words []string
	// Swaps says that a request without it has something else instead.
	Swaps bool
}

// The features that every API can do without. EachMessage rewrites messages for an endpoint that lacks one.
const (
	Images           = "images"
	Documents        = "PDF files"
	TextAfterResults = "a user message after a tool result"
	MediaInResults   = "media inside a tool result"
	LongCallIDs      = "long call ids"
)

// The features of the prompt cache, for the APIs that mark it.
const (
	CacheMarks = "cache_control"
	LongCache  = "the one-hour cache"
)

// leaveOut is the remedy that leaves a feature out. A lasting one is remembered between runs.
func (c *Client) leaveOut(feature string, likely, lasting bool, o *Observer) Remedy {
	keep := func() {
		c.Drop(feature)
		o.Dropped(feature)
		if lasting && c.Remember != nil {
			c.Remember(feature)
		}
	}
	return Remedy{Name: feature, Likely: likely, feature: true, Apply: func(_ context.Context, trial *Request) func() {
		if !trial.Has(feature) {
			return nil
		}
		trial.Without = withAll(trial.Without, feature)
		return keep
	}}
}

// leaveOutSetting is leaveOut for a feature that the history does not depend on. A trial may be taken only
// because the server has got over a fault. So a feature that the refusal did not name is at first a
// suspect: the next request has it again, and it stays out only if that is refused too.
func (c *Client) leaveOutSetting(feature string, named, lasting bool, o *Observer) Remedy {
	if wasLasting, suspected := c.suspects.Load(feature); suspected {
		told := &Observer{Dropped: func(string) {}}
		return c.leaveOut(feature, true, lasting || wasLasting == true, told)
	}
	remedy := c.leaveOut(feature, named, lasting, o)
	if named {
		return remedy
	}
	apply := remedy.Apply
	remedy.Apply = func(ctx context.Context, trial *Request) func() {
		if apply(ctx, trial) == nil {
			return nil
		}
		return func() {
			c.suspects.Store(feature, lasting)
			o.Dropped(feature)
		}
	}
	return remedy
}

// contentRemedies say the same messages in a plainer way.
func (c *Client) contentRemedies(req *Request, refusal *Error, o *Observer) (remedies []Remedy) {
	// What the endpoint has answered before is not to blame, unless it says so.
	answered := req.Messages[:lastReplyOf(req)+1]
	offer := func(feature string, likely bool, uses func(*Message) bool) {
		if slices.ContainsFunc(req.Messages, uses) && (likely || !slices.ContainsFunc(answered, uses)) {
			remedies = append(remedies, c.leaveOut(feature, likely, true, o))
		}
	}
	// A local server answers 500 when the model's template objects. So does one that is in trouble, so the words must fit.
	crashed := refusal.Crashed()
	blamesRoles := refusal.Names("role", "roles") && refusal.Names("tool", "alternate")
	if refusal.Refused() || crashed && blamesRoles {
		offer(TextAfterResults, blamesRoles, hasTextAfterResults)
	}
	blamesIDs := refusal.Mentions("call id", "call_id")
	if refusal.Refused() || crashed && blamesIDs {
		offer(LongCallIDs, blamesIDs, holding(KindCall))
	}
	// Routers answer 404 when no host of the model takes what the request holds.
	if !refusal.Refused() && refusal.Status != http.StatusNotFound {
		return remedies
	}
	// A model that is known to take a kind of file does not lose that for one bad file.
	if !c.Model.Is("claude") {
		offer(MediaInResults, refusal.BlamesMedia() && refusal.Names("tool", "function"), hasMediaInResults)
		offer(Documents, refusal.Names("file", "document", "pdf"), holding(KindDocument))
	}
	if !c.Model.Vision && !slices.ContainsFunc(answered, holding(KindImage)) {
		offer(Images, refusal.BlamesMedia(), holding(KindImage))
	}
	return remedies
}

// lastReplyOf gives the index of the last message that the request's endpoint wrote, or -1.
func lastReplyOf(req *Request) int {
	for i, m := range slices.Backward(req.Messages) {
		if m.Origin == req.Origin {
			return i
		}
	}
	return -1
}

// holding gives a test of whether a message, or a result in it, has a block of this kind.
func holding(kind Kind) func(*Message) bool {
	isKind := func(b Block) bool { return b.Kind == kind }
	return func(m *Message) bool {
		return slices.ContainsFunc(m.Blocks, func(b Block) bool { return isKind(b) || slices.ContainsFunc(b.Content, isKind) })
	}
}

func hasMediaInResults(m *Message) bool {
	return slices.ContainsFunc(m.Blocks, func(b Block) bool { return len(MediaOf(b.Content)) > 0 })
}

func hasTextAfterResults(m *Message) bool {
	return len(m.Blocks) > 1 && m.Blocks[0].Kind == KindResult && m.Blocks[len(m.Blocks)-1].Kind == KindText
}

// settingRemedies ask for less, or by another API.
func (c *Client) settingRemedies(req *Request, refusal *Error, o *Observer) (remedies []Remedy) {
	notServed := refusal.Status == http.StatusNotFound || refusal.Status == http.StatusMethodNotAllowed
	asksForOther := refusal.Refused() && refusal.Mentions("responses", "chat/completions")
	mayNeedOther := c.OtherAPI != nil && c.Model.WritesPatches()
	if mayNeedOther && notServed || c.OtherAPI != nil && asksForOther {
		remedies = append(remedies, c.leaveOut(c.apiFeature(), true, true, o))
	}
	if refusal.Status == http.StatusPaymentRequired {
		// The balance covers a shorter reply. It may be topped up, so that is not remembered.
		return c.shorterReplies(req, refusal, false, o)
	}
	if !refusal.Refused() {
		return remedies
	}
	for _, option := range c.apiFor(req.Without).Options() {
		// A complaint about the history's reasoning has the word "thinking" in it too.
		likely := refusal.Mentions(option.Words...) && (!refusal.BrokenReasoning() || option.Name == BareReplies)
		remedy := c.leaveOutSetting(option.Name, likely, true, o)
		remedy.swaps = option.Swaps
		remedies = append(remedies, remedy)
	}
	// Later in a conversation, the limit may be one on prompt and reply together.
	remedies = append(remedies, c.shorterReplies(req, refusal, len(req.Messages) <= 1, o)...)
	if mayNeedOther && !asksForOther {
		remedy := c.leaveOutSetting(c.apiFeature(), false, true, o)
		remedy.swaps = true
		remedies = append(remedies, remedy)
	}
	return remedies
}

// BareReplies is the feature of leaving out an empty reasoning_content, which some servers want on every reply.
const BareReplies = "replies without reasoning_content"

// leastReply is the shortest output limit that is worth asking for.
const leastReply = 256

// shorterReplies lower the output limit: to a number in the refusal, and then by steps.
func (c *Client) shorterReplies(req *Request, refusal *Error, lasting bool, o *Observer) (remedies []Remedy) {
	likely := refusal.Mentions("max_tokens", "max_output_tokens", "max_completion_tokens", "afford")
	limits := []int{16384, 8192, 4096}
	if likely {
		limits = append(refusal.Numbers(), limits...)
	}
	for _, tokens := range limits {
		if tokens >= leastReply && tokens < req.MaxTokens {
			remedies = append(remedies, c.leaveOutSetting(fmt.Sprintf("replies over %d tokens", tokens), likely, lasting, o))
		}
	}
	return remedies
}

func replyLimitOf(feature string) (tokens int, ok bool) {
	number, ok := strings.CutPrefix(feature, "replies over ")
	if !ok {
		return 0, false
	}
	tokens, err := strconv.Atoi(strings.TrimSuffix(number, " tokens"))
	return tokens, err == nil
}
