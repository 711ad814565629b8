package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lathe/internal/sys/filepath"
)

// TestConformance runs the one suite in testdata/conformance on every adapter.
func TestConformance(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	for _, api := range []string{"anthropic", "openai-responses", "openai-chat", "ollama", "azure", "bedrock", "vertex"} {
		t.Run(api, func(t *testing.T) {
			testscript.Run(t, testscript.Params{Dir: "testdata/conformance", RequireExplicitExec: true, Cmds: commands, Setup: func(env *testscript.Env) error {
				if err := setUp(env); err != nil {
					return err
				}
				settings := settingsFor(api, env.Getenv("ANTHROPIC_BASE_URL"))
				config := filepath.Join(env.Getenv("HOME"), ".config", "lathe")
				if err := os.MkdirAll(config, 0o700); err != nil {
					return err
				}
				if err := os.WriteFile(filepath.Join(env.WorkDir, "picture.png"), picture.Bytes(), 0o600); err != nil {
					return err
				}
				return os.WriteFile(filepath.Join(config, "settings.json"), []byte(settings), 0o600)
			}})
		})
	}
}

// settingsFor leads to a server by one of the APIs. The clouds are given a key, so no credentials are looked for.
func settingsFor(api, url string) string {
	switch api {
	case "bedrock":
		return fmt.Sprintf(`{"env":{"CLAUDE_CODE_USE_BEDROCK":1,"ANTHROPIC_BEDROCK_BASE_URL":%q,"AWS_BEARER_TOKEN_BEDROCK":%q}}`, url, testKey)
	case "vertex":
		return fmt.Sprintf(`{"env":{"CLAUDE_CODE_USE_VERTEX":1,"ANTHROPIC_VERTEX_BASE_URL":%q,"ANTHROPIC_VERTEX_PROJECT_ID":"p",
			"CLAUDE_CODE_SKIP_VERTEX_AUTH":1,"ANTHROPIC_CUSTOM_HEADERS":"X-Api-Key: %s"}}`, url, testKey)
	default:
		return fmt.Sprintf(`{"provider":"p","providers":{"p":{"api":%q,"baseUrl":%q,"keyEnv":"ANTHROPIC_API_KEY","model":"able"}}}`, api, url)
	}
}
