package lsp

import (
	"context"
	"strings"

	"go.lsp.dev/uri"

	"lathe/internal/sys/filepath"
)

// isUnconfigured reports whether a TypeScript server says that no tsconfig.json includes a file. Its two servers have each their own request for that.
func (c *Client) isUnconfigured(ctx context.Context, path string) bool {
	language := c.server.Languages[filepath.Ext(path)]
	if !strings.HasPrefix(language, "typescript") && !strings.HasPrefix(language, "javascript") {
		return false
	}
	if c.pulls.Load() {
		answer, err := c.call(ctx, "custom/projectInfo", object{"textDocument": object{"uri": uri.File(path)}})
		return err == nil && answer.Get("configFilePath").Str == ""
	}
	answer, _ := c.call(ctx, "workspace/executeCommand", object{
		"command": "typescript.tsserverRequest", "arguments": []any{"projectInfo", object{"file": path, "needFileNameList": false}},
	})
	return strings.Contains(answer.Get("body.configFileName").Str, "inferredProject")
}
