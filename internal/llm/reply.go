package llm

import "strings"

// Stop says why a reply ended.
type Stop string

// The reasons. Adapters map their API's onto these.
const (
	StopEnd       Stop = "end_turn"
	StopCalls     Stop = "tool_use"
	StopLength    Stop = "max_tokens"
	StopPause     Stop = "pause_turn"
	StopRefusal   Stop = "refusal"
	StopWindow    Stop = "model_context_window_exceeded"
	StopOffSchema Stop = "schema_enforcement_failed"
)

// stopOf reads a reason for ending in any API's words, since gateways pass on those of their upstream.
func stopOf(reason string) (stop Stop, known bool) {
	switch stop := Stop(strings.ToLower(reason)); stop {
	case StopEnd, "", "stop", "stop_sequence", "eos", "eos_token":
		return StopEnd, true
	case StopCalls, "tool_calls", "function_call":
		return StopCalls, true
	case StopLength, "length", "model_length", "max_output_tokens":
		return StopLength, true
	case StopRefusal, "content_filter", "sensitive", "safety", "recitation", "blocklist", "prohibited_content", "spii", "model_armor":
		return StopRefusal, true
	case StopPause, StopWindow, StopOffSchema:
		return stop, true
	}
	return "", false
}

// Usage counts a request's tokens. The four counts do not overlap.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cache_read,omitzero"`
	CacheWrite int `json:"cache_write,omitzero"`
	Searches   int `json:"searches,omitzero"`
}

// Prompt is the size of everything that was sent.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Plus adds two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Searches + v.Searches}
}

// Reply is a model's answer, or as much of it as arrived.
type Reply struct {
	ID     string
	Blocks []Block
	Stop   Stop
	// Detail is the server's explanation of a refusal.
	Detail string
	Usage  Usage
}

// Phase is where a Delta falls in a reply.
type Phase int

// The phases, in order.
const (
	ReplyBegins Phase = iota // Block.ID is the reply's, and Block.Name the model's
	BlockBegins
	BlockGrows // Text is the new part of the text or of the arguments
	BlockEnds  // Block is whole
)

// Delta is one step of a streamed reply.
type Delta struct {
	Phase Phase
	Index int
	Block Block
	Text  string
	// Behind marks the end of a block while an earlier one is still open.
	Behind bool
}
