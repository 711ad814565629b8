package provider

import (
	"context"
	"slices"

	"lathe/internal/llm"
)

// Probe is what one small, real call showed.
type Probe struct {
	Model   string  `json:"model"`
	API     string  `json:"api"`
	FirstMs float64 `json:"first_token_ms"`
	TotalMs float64 `json:"total_ms"`
	// Pieces is the number of deltas that the reply came in.
	Pieces    int  `json:"pieces"`
	Streaming bool `json:"streaming"`
	ToolUse   bool `json:"tool_use"`
}

// Test asks a model to call a tool, once, without retries.
func Test(ctx context.Context, c *llm.Client) (Probe, error) {
	p := Probe{Model: c.Model.ID, API: c.API.Name()}
	req := &llm.Request{
		Params:   llm.Params{Purpose: llm.ForProbe, MaxTokens: 1024},
		Messages: []*llm.Message{{Role: llm.User, Blocks: []llm.Block{llm.Text(`Say hello, then call the tool ping with the word "pong".`)}}},
	}
	if !c.NoTools {
		req.Tools = []llm.ToolSpec{{Name: "ping", Description: "Checks the connection.", Schema: []byte(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`)}}
	}
	reply, err := c.Send(ctx, req, llm.Observer{
		Delta: func(d llm.Delta) {
			if d.Phase == llm.BlockGrows {
				p.Pieces++
			}
		},
		Attempt: func(a llm.Attempt, _ *llm.Reply) { p.FirstMs, p.TotalMs = a.FirstMs, a.TotalMs },
		GiveUp:  func(int, *llm.Error) bool { return true },
	})
	p.Streaming = p.Pieces > 0
	p.ToolUse = slices.ContainsFunc(reply.Blocks, func(b llm.Block) bool { return b.Kind == llm.KindCall && b.Name == "ping" && b.Text == "" })
	return p, err
}

// Ping finds out as cheaply as it can whether a model answers.
func Ping(ctx context.Context, c *llm.Client) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	answered := false
	_, err := c.Send(ctx, &llm.Request{
		Params:   llm.Params{Purpose: llm.ForProbe, MaxTokens: 16},
		Messages: []*llm.Message{{Role: llm.User, Blocks: []llm.Block{llm.Text("Say ok.")}}},
	}, llm.Observer{
		Delta: func(d llm.Delta) {
			answered = answered || d.Phase == llm.BlockGrows
			if answered {
				stop()
			}
		},
		GiveUp: func(int, *llm.Error) bool { return true },
	})
	if answered {
		return nil
	}
	return err
}
