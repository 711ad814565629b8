package command

import (
	"context"
	"fmt"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/sys/wording"
	"lathe/internal/window"
)

func (c *commands) compact(ctx context.Context, focus string) (agent.Response, error) {
	return agent.Response{}, c.agent.Window.Compact(ctx, focus)
}

func (c *commands) context(_ context.Context, _ string) (agent.Response, error) {
	state := c.agent.Log.State()
	size := c.agent.WindowSize()
	if len(state.Messages) == 0 { // show what the first request would hold
		state.Prompt = c.agent.Setting(size).Prompt()
	}
	shares, used := window.Shares(&state), 0
	for _, share := range shares {
		used += share.Tokens
	}
	var rows [][]string
	for _, share := range shares {
		if share.Tokens > 0 {
			rows = append(rows, []string{share.Name, wording.Grouped(share.Tokens), bar(share.Tokens, used, 16, "")})
		}
	}
	return agent.Response{Markdown: fmt.Sprintf("%s %s of %s tokens (%d%%)\n\n%s",
		bar(used, size, 24, "░"), wording.Grouped(used), wording.Grouped(size), 100*used/size, wording.Table([]string{"In the window", "Tokens:", "Share"}, rows))}, nil
}

func bar(part, whole, width int, rest string) string {
	filled := min((part*width+whole-1)/max(whole, 1), width)
	return strings.Repeat("█", filled) + strings.Repeat(rest, width-filled)
}

func (c *commands) cost(_ context.Context, _ string) (agent.Response, error) {
	status := c.Session.Status()
	if len(status.Spend) == 0 {
		return agent.Response{Markdown: "No request has been made yet."}, nil
	}
	var rows [][]string
	refreshes, refreshCost := 0, 0.0
	for _, s := range status.Spend {
		refreshes += s.Refreshes
		refreshCost += s.RefreshCost
		cost := fmt.Sprintf("$%.4f", s.Cost)
		prompt := s.Prompt()
		if s.Unpriced {
			cost = "unknown"
		}
		rows = append(rows, []string{s.Model, wording.Grouped(s.Requests), wording.Grouped(prompt), fmt.Sprintf("%d%%", 100*s.CacheRead/max(prompt, 1)), wording.Grouped(s.Output), cost})
	}
	dollars, known := status.Cost()
	total := fmt.Sprintf("Total: $%.4f", dollars)
	if !known {
		total += ", without the models whose price is unknown"
	}
	if refreshes > 0 {
		total += fmt.Sprintf(". That includes $%.4f for %s to refresh the cache during pauses, which LATHE_CACHE_REFRESHES=0 turns off",
			refreshCost, wording.Count(refreshes, "request"))
	}
	return agent.Response{Markdown: wording.Table([]string{"Model", "Requests:", "Tokens in:", "From cache:", "Tokens out:", "Cost:"}, rows) + "\n\n" + total + "."}, nil
}
