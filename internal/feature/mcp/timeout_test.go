package mcp

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestHowLongACallMayTake(t *testing.T) {
	for _, c := range []struct {
		entry    string
		minutes  int
		progress bool
		want     string
	}{
		{`{}`, 11, false, "did not answer within 10m0s"},
		{`{"timeout":1200000}`, 11, false, "done"},
		{`{"timeout":90000}`, 2, false, "did not answer within 1m30s"},
		{`{"timeout":60}`, 2, false, "done"},
		{`{}`, 30, true, "done"},
		{`{}`, 101, true, "did not answer within 1h40m0s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := newServer()
			server.AddTool(&sdk.Tool{Name: "slow", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				for range c.minutes {
					time.Sleep(time.Minute)
					if c.progress {
						_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken()})
					}
				}
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "done"}}}, nil
			})
			ours, theirs := sdk.NewInMemoryTransports()
			if _, err := server.Connect(t.Context(), theirs, nil); err != nil {
				t.Fatal(err)
			}
			entry := Config{Name: "s", Transport: ours}
			if err := json.Unmarshal([]byte(c.entry), &entry); err != nil {
				t.Fatal(err)
			}
			result, err := mustView(t, entry).run("mcp__s__slow", "{}")
			got := result.Text
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("%+v: got %s", c, got)
			}
			time.Sleep(2 * time.Hour) // lets the tool end
		})
	}
}
