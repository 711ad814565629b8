package llm

import (
	"encoding/json"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Purpose says why a request was made. It goes in the log and in a header.
type Purpose string

// The purposes.
const (
	ForTurn    Purpose = "turn"
	ForSummary Purpose = "summary"
	ForTitle   Purpose = "title"
	ForProbe   Purpose = "probe"
	// ForRefresh repeats a turn's request only to keep it in the cache.
	ForRefresh Purpose = "refresh"
	// ForAside asks something that stays out of the conversation.
	ForAside Purpose = "aside"
	// ForSearch gives the model the provider's own web search.
	ForSearch Purpose = "search"
)

// Request is everything that decides the bytes sent to a model.
type Request struct {
	Params
	System   string
	Tools    []ToolSpec
	Messages []*Message
	// Encoded, if set, spares encoding what an earlier request already held.
	Encoded *Memo[[]byte]
}

// Params are a request's settings. The log keeps them, so that the request can
// be encoded again exactly as it was sent.
type Params struct {
	Purpose   Purpose `json:"purpose"`
	MaxTokens int     `json:"max_tokens"`
	Effort    string  `json:"effort,omitempty"`
	// Session lets a server route one conversation's requests to one cache.
	Session string `json:"session,omitempty"`
	// Shared is the length of the part of the system prompt that other conversations begin with too.
	Shared int `json:"shared,omitzero"`
	// Fork is set for a side job that starts with the conversation's prompt and this many of its messages.
	Fork int `json:"fork,omitzero"`

	// Client.Send fills in the rest.
	Encoding  int      `json:"encoding,omitzero"`
	API       string   `json:"api"`
	Origin    string   `json:"origin"`
	Model     string   `json:"model"`
	Thinking  Thinking `json:"thinking,omitempty"`
	Window    int      `json:"window,omitzero"`
	Betas     []string `json:"betas,omitempty"`
	LongCache bool     `json:"long_cache,omitzero"`
	// Without lists the optional features that this endpoint does not get.
	Without []string `json:"without,omitempty"`
	// Trial names the edits to the history that were tried in this request, and not kept.
	Trial string `json:"trial,omitempty"`
}

// Encoding numbers the way that this version turns requests into bytes. That of lathe 0.1 is 0.
const Encoding = 1

// Has reports whether an optional feature may be used.
func (p *Params) Has(feature string) bool { return !slices.Contains(p.Without, feature) }

// Continues reports whether the request starts with the conversation, and so must be encoded as its turns are.
func (p *Params) Continues() bool { return p.Purpose == ForTurn || p.Fork > 0 }

// KeepsPlaces reports whether each message and block has the same index in the body as in the request.
func (p *Params) KeepsPlaces() bool {
	return slices.Contains([]string{"anthropic", "bedrock", "vertex"}, p.API) && p.Has(TextAfterResults) && p.Has(MediaInResults)
}

// EachMessage gives the encoding of every message, as the endpoint can take it.
// It calls encode only for those that no earlier request in the same dialect held.
func (r *Request) EachMessage(encode func(*Message) []byte) [][]byte {
	memo := r.Encoded
	if memo == nil {
		memo = new(Memo[[]byte])
	}
	variant := r.Model + " " + r.Origin + " " + strings.Join(r.Without, " ")
	return memo.Map(variant, r.Messages, func(i int) []byte { return encode(r.Adapted(i)) })
}

// Adapted gives one of the messages as the endpoint can take it.
func (r *Request) Adapted(i int) *Message {
	if i == 0 {
		return r.adapt(nil, r.Messages[i])
	}
	return r.adapt(r.Messages[i-1], r.Messages[i])
}

// CachePoints gives the messages after which the cache is to be marked, in order. One is
// where the request before this one ended: a server looks back only so far for that by
// itself. The other is the end, unless no later request will start with all of this one.
func (r *Request) CachePoints() (points []int) {
	if !r.Continues() || !r.Has(CacheMarks) {
		return nil
	}
	last := len(r.Messages) - 1
	for i := last; i > 0 && points == nil; i-- {
		if r.Messages[i].Role == Assistant {
			points = append(points, i-1)
		}
	}
	if last >= 0 && r.Messages[last].Role == User && (r.Purpose == ForTurn || r.Purpose == ForRefresh) {
		points = append(points, last)
	}
	return points
}

// CacheMark is the value of cache_control.
func (p *Params) CacheMark() json.RawMessage {
	if p.LongCache && p.Has(LongCache) {
		return json.RawMessage(`{"type":"ephemeral","ttl":"1h"}`)
	}
	return json.RawMessage(`{"type":"ephemeral"}`)
}

// SystemParts splits the system prompt where other conversations stop sharing it.
func (r *Request) SystemParts() []string {
	switch {
	case r.System == "":
		return nil
	case r.Shared > 0 && r.Shared < len(r.System):
		return []string{r.System[:r.Shared], r.System[r.Shared:]}
	default:
		return []string{r.System}
	}
}

// Memo remembers a value for each message of a history that mostly grows.
type Memo[T any] struct {
	variant  string
	messages []*Message
	values   []T
}

// Map gives f of the index of each message. A new variant forgets everything. The result is
// valid until the next call.
func (m *Memo[T]) Map(variant string, messages []*Message, f func(int) T) []T {
	same := 0
	for variant == m.variant && same < min(len(messages), len(m.messages)) && messages[same] == m.messages[same] {
		same++
	}
	clear(m.messages[same:])
	clear(m.values[same:])
	m.variant = variant
	m.messages = append(m.messages[:same], messages[same:]...)
	m.values = m.values[:same]
	for i := same; i < len(messages); i++ {
		m.values = append(m.values, f(i))
	}
	return m.values
}

// Wire is a request as an API takes it.
type Wire struct {
	// Path is appended to the endpoint's base URL.
	Path   string
	Header http.Header
	// Body is in pieces, so that a long history is never copied. Without one, the request is a GET.
	Body [][]byte
}

// JSONBody makes the body that is the object head, with one more member: the
// named array of items. The history comes last so that each request's bytes
// extend those of the one before. Empty items are left out.
func JSONBody(head any, name string, items [][]byte) [][]byte {
	opening := JSON(head)
	body := make([][]byte, 0, 2*len(items)+2)
	body = append(body, append(opening[:len(opening)-1], `,"`+name+`":[`...))
	comma := []byte{','}
	for _, item := range items {
		if len(item) == 0 {
			continue
		}
		if len(body) > 1 {
			body = append(body, comma)
		}
		body = append(body, item)
	}
	return append(body, []byte("]}"))
}

// Measure gives the body's length and a checksum of it.
func (w *Wire) Measure() (size int, sum uint32) {
	for _, piece := range w.Body {
		size += len(piece)
		sum = crc32.Update(sum, crc32.IEEETable, piece)
	}
	return size, sum
}

// JSON encodes a value that is known to be encodable. Bytes that are not UTF-8
// become U+FFFD, so the result is always valid Unicode.
func JSON(v any) []byte {
	data, err := jsonv2.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsonv2.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return data
}
