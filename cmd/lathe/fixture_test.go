package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"lathe/internal/lsp/lsptest"
	"lathe/internal/sys/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// fixture is a program that is an MCP server on stdio when FIXTURE_TOOLS is set.
// That many numbered tools come beside the named ones.
func fixture() string {
	path, _ := os.Executable()
	return filepath.Clean(path)
}

func init() {
	lsptest.ServeIfAsked()
	if count, err := strconv.Atoi(os.Getenv("FIXTURE_TOOLS")); err == nil {
		fmt.Println("[info] a line that is no message")
		_ = fixtureServer(count).Run(context.Background(), &mcp.StdioTransport{})
		os.Exit(0)
	}
}

func fixtureServer(count int) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "fixture"}, &mcp.ServerOptions{Instructions: "Say please."})
	add := func(name, schema string, run func(args map[string]string) string) {
		server.AddTool(&mcp.Tool{Name: name, Description: "The tool called " + name, InputSchema: json.RawMessage(schema)},
			func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				var args map[string]string
				err := json.Unmarshal(r.Params.Arguments, &args)
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: run(args)}}}, err
			})
	}
	const anything = `{"type":"object"}`
	echo := func(args map[string]string) string { return "echo: " + args["words"] }
	add("echo", `{"type":"object","properties":{"words":{"type":"string","description":"What to say back"}},"required":["words"]}`, echo)
	add("dotted."+strings.Repeat("long", 21), anything, echo)
	add("either", `{"type":"object","oneOf":[{"required":["words"]},{"required":["other"]}]}`, echo)
	add("getenv", anything, func(args map[string]string) string { return args["name"] + " is [" + os.Getenv(args["name"]) + "]" })
	add("flood", anything, func(map[string]string) string { return strings.Repeat("many words\n", 50_000) })
	add("grow", anything, func(map[string]string) string {
		add("grown", anything, echo)
		return "grew"
	})
	add("crash", anything, func(map[string]string) string {
		if log, err := os.OpenFile("crashes", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			fmt.Fprintln(log, "crash")
		}
		os.Exit(1)
		return ""
	})
	for n := range count {
		add(fmt.Sprintf("numbered_tool_with_a_name_of_some_length_%d", n), anything, echo)
	}
	server.AddResource(&mcp.Resource{URI: "note://one", Name: "The first note"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "note://one", Text: "Buy milk."}}}, nil
	})
	server.AddPrompt(&mcp.Prompt{Name: "greet", Arguments: []*mcp.PromptArgument{{Name: "who", Required: true}}}, func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "Greet " + r.Params.Arguments["who"] + " warmly."}}}}, nil
	})
	return server
}
