// Package lsptest turns a test binary into a language server, to which each line with "BAD" is an error.
package lsptest

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.lsp.dev/jsonrpc2"
)

// ServeIfAsked serves and exits if FIXTURE_LSP is set. Its value is how the server behaves: pull, push,
// slow, crash (at its first document) or garbage. FIXTURE_LSP_SAYS is added to each message.
func ServeIfAsked() {
	manner := os.Getenv("FIXTURE_LSP")
	if manner == "" {
		return
	}
	if manner == "garbage" {
		fmt.Print("Content-Length: soon\r\n\r\n")
		os.Exit(0)
	}
	conn := jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}))
	texts := map[string]string{}
	conn.Go(context.Background(), func(ctx context.Context, r *jsonrpc2.Request) (any, error) {
		params := gjson.Parse(string(r.Params()))
		uri := params.Get("textDocument.uri").Str
		switch r.Method() {
		case "initialize":
			return map[string]any{"capabilities": map[string]any{"diagnosticProvider": manner != "push"}}, nil
		case "textDocument/didOpen", "textDocument/didChange":
			texts[uri] = params.Get("textDocument.text").Str + params.Get("contentChanges.0.text").Str
			switch manner {
			case "crash":
				fmt.Fprintln(os.Stderr, "out of memory")
				os.Exit(1)
			case "push":
				return nil, conn.Notify(ctx, "textDocument/publishDiagnostics", map[string]any{"uri": uri, "diagnostics": badLines(texts[uri])})
			}
		case "textDocument/diagnostic":
			if manner == "slow" {
				time.Sleep(1500 * time.Millisecond)
			}
			return map[string]any{"kind": "full", "items": badLines(texts[uri])}, nil
		}
		return nil, nil
	})
	<-conn.Done()
	os.Exit(0)
}

func badLines(text string) (found []any) {
	for i, line := range strings.Split(text, "\n") {
		for word, severity := range map[string]int{"BAD": 1, "ODD": 2} {
			if strings.Contains(line, word) {
				at := map[string]any{"start": map[string]int{"line": i}}
				found = append(found, map[string]any{"range": at, "severity": severity, "message": "found " + strings.TrimSpace(line) + os.Getenv("FIXTURE_LSP_SAYS")})
			}
		}
	}
	return found
}
