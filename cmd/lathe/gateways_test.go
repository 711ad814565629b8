package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

// cloudTools gives the folder that holds moto and LiteLLM, once the test runs on loopback alone. Until then it gives "".
func cloudTools(t *testing.T) string {
	tools := os.Getenv("LATHE_TEST_CLOUDS")
	if tools == "" {
		t.Skip("needs moto and LiteLLM: run .ci/clouds")
	}
	t.Setenv("LATHE_TEST_BINARY", binary)
	if !llmtest.OnLoopbackAlone(t) {
		return ""
	}
	return tools
}

func runWith(t *testing.T, variables []string, args ...string) string {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(environment(t.TempDir(), ""), variables...)
	out, _ := cmd.CombinedOutput()
	return string(out)
}

// TestMotoAcceptsTheSignature has moto check lathe's signatures. It has no streaming models, so it answers a good one with 500.
func TestMotoAcceptsTheSignature(t *testing.T) {
	tools := cloudTools(t)
	if tools == "" {
		return
	}
	moto := startServer(t, t.TempDir(), "/moto-api/", "/usr/bin/env", "INITIAL_NO_AUTH_ACTION_COUNT=3", filepath.Join(tools, "moto_server"), "-p", "PORT")
	iam := func(action string, fields ...string) string {
		form := url.Values{"Action": {action}, "UserName": {"u"}, "Version": {"2010-05-08"}}
		for i := 0; i < len(fields); i += 2 {
			form.Set(fields[i], fields[i+1])
		}
		req, _ := http.NewRequest(http.MethodPost, moto, strings.NewReader(form.Encode()))
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=x/20270101/us-east-1/iam/aws4_request, SignedHeaders=host, Signature=x")
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = resp.Body.Close() }()
		body, _ := io.ReadAll(resp.Body)
		return string(body)
	}
	iam("CreateUser")
	key := iam("CreateAccessKey")
	iam("PutUserPolicy", "PolicyName", "all", "PolicyDocument", `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}`)
	element := func(name string) string {
		_, rest, _ := strings.Cut(key, "<"+name+">")
		text, _, _ := strings.Cut(rest, "<")
		return text
	}
	for secret, want := range map[string]string{element("SecretAccessKey"): "answered 500", "a-wrong-secret": "answered 403"} {
		for _, model := range []string{"sonnet", "haiku"} { // the second has a colon in its name
			out := runWith(t, []string{
				"CLAUDE_CODE_USE_BEDROCK=1", "ANTHROPIC_BEDROCK_BASE_URL=" + moto, "CLAUDE_CODE_MAX_RETRIES=0",
				"AWS_ACCESS_KEY_ID=" + element("AccessKeyId"), "AWS_SECRET_ACCESS_KEY=" + secret,
			}, "-p", "hi", "--model", model)
			if !strings.Contains(out, want) {
				t.Errorf("%s: want %q, got %.400s", model, want, out)
			}
		}
	}
}

// TestThroughLiteLLM runs a turn with reasoning and a call through each of a real gateway's routes, and checks what reaches its upstream.
func TestThroughLiteLLM(t *testing.T) {
	tools := cloudTools(t)
	if tools == "" {
		return
	}
	const thought = "A thought that is long enough to come in pieces."
	upstream := llmtest.New("", llmtest.Options{Unchecked: true, Respond: func(r *llmtest.Request) string {
		if strings.Contains(string(r.Body), "No files match") {
			return "text finished"
		}
		return "think " + thought + "\ncall Glob {\"pattern\":\"*\"}"
	}})
	const models = `model_list:
- {model_name: claude-sonnet-5-5, litellm_params: {model: bedrock/invoke/us.anthropic.claude-sonnet-5-5, aws_bedrock_runtime_endpoint: %q, api_key: dummy, aws_region_name: us-east-1}}
- {model_name: claude-opus-5-5, litellm_params: {model: anthropic/claude-opus-5-5, api_base: %[1]q, api_key: dummy}}
- {model_name: gpt-6.1-sol, litellm_params: {model: openai/gpt-6.1-sol, api_base: "%[1]s/v1", api_key: dummy}}
- {model_name: us.anthropic.claude-sonnet-5-5, litellm_params: {model: bedrock/us.anthropic.claude-sonnet-5-5, aws_bedrock_runtime_endpoint: %[1]q, aws_access_key_id: dummy, aws_secret_access_key: dummy, aws_region_name: us-east-1}}
general_settings: {master_key: %[2]s}
`
	home := t.TempDir()
	settings := filepath.Join(home, "config.yaml")
	if err := os.WriteFile(settings, fmt.Appendf(nil, models, upstream.URL, testKey), 0o600); err != nil {
		t.Fatal(err)
	}
	gateway := startServer(t, home, "/health/liveliness", "/usr/bin/env", "LITELLM_LOCAL_MODEL_COST_MAP=True", "AWS_EC2_METADATA_DISABLED=true",
		filepath.Join(tools, "litellm"), "--config", settings, "--host", "127.0.0.1", "--port", "PORT")

	for name, c := range map[string]struct {
		model     string
		variables []string
	}{
		"Messages to Bedrock": {"claude-sonnet-5-5", []string{"ANTHROPIC_BASE_URL=" + gateway}},
		"Chat to Anthropic":   {"openai/claude-opus-5-5", []string{"OPENAI_BASE_URL=" + gateway, "OPENAI_API_KEY=" + testKey}},
		"Azure to OpenAI":     {"azure/gpt-6.1-sol", []string{"AZURE_OPENAI_ENDPOINT=" + gateway, "AZURE_OPENAI_API_KEY=" + testKey}},
		"Bedrock to Bedrock": {"claude-sonnet-5-5", []string{
			"CLAUDE_CODE_USE_BEDROCK=1", "ANTHROPIC_BEDROCK_BASE_URL=" + gateway + "/bedrock", "CLAUDE_CODE_SKIP_BEDROCK_AUTH=1", "ANTHROPIC_AUTH_TOKEN=" + testKey,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if out := runWith(t, append(c.variables, "CLAUDE_CODE_MAX_RETRIES=0"), "-p", "go", "--effort", "high", "--model", c.model); out != "finished\n" {
				t.Fatal(out)
			}
			requests := upstream.Requests()
			last := requests[len(requests)-1]
			if !strings.Contains(string(last.Body), thought) {
				t.Errorf("the reasoning did not go back: %s", last.Get("[messages,input]"))
			}
			if strings.Contains(c.model, "claude") && !strings.Contains(last.Get("messages.@reverse.0").Raw, "cache_control") {
				t.Errorf("the history's end is not marked for the cache: %s", last.Get("messages"))
			}
		})
	}
}
