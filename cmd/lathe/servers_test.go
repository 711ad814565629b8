package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"lathe/internal/sys/filepath"
)

// The model has 135 M parameters and never learned to call tools, so these
// templates give it a way to, and the server's grammar support makes it. That
// shows that requests are accepted and calls are parsed, and nothing about skill.
const (
	modelfile = `FROM %s
PARAMETER num_thread 1
PARAMETER top_k 1
PARAMETER stop <|im_end|>
TEMPLATE """{{ range .Tools }}{{ .Function.Name }} {{ end }}{{ range .Messages }}{{ if ne .Role "system" }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""`
	jinja = `{% if tools %}{% for t in tools %}{{ t.function.name }} {% endfor %}{% endif %}{% for m in messages %}{% if m.role != 'system' %}<|im_start|>{{ m.role }}
{{ m.content or '' }}{% for c in m.tool_calls or [] %}{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}{% endfor %}<|im_end|>
{% endif %}{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`
	arguments = `{"type":"object","properties":{"pattern":{"type":"string","enum":["*.txt"]}},"required":["pattern"],"additionalProperties":false}`
	// A required call may follow any amount of text, so the model is also made keen to open one.
	eager     = `[["{\"", 30]]`
	wholeCall = `{"type":"object","properties":{"name":{"enum":["Glob"]},"arguments":` + arguments + `},"required":["name","arguments"],"additionalProperties":false}`
)

// TestRealServers goes through each API that Ollama and llama.cpp serve.
func TestRealServers(t *testing.T) {
	tools := os.Getenv("LATHE_TEST_SERVERS")
	if tools == "" {
		t.Skip("needs real model servers: run .ci/servers")
	}
	home := t.TempDir()
	ollama := startServer(t, home, "/api/tags", filepath.Join(tools, "ollama/bin/ollama"), "serve")
	for name, text := range map[string]string{"Modelfile": fmt.Sprintf(modelfile, filepath.Join(tools, "model")), "template": jinja} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var shown []byte
	for _, args := range []string{"create smol", "show smol --modelfile"} {
		cmd := exec.Command(filepath.Join(tools, "ollama/bin/ollama"), strings.Fields(args)...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "OLLAMA_HOST=" + ollama}
		var err error
		if shown, err = cmd.CombinedOutput(); err != nil {
			t.Fatalf("ollama %s: %v\n%s", args, err, shown)
		}
	}
	gguf := regexp.MustCompile(`(?m)^FROM (/.*)$`).FindSubmatch(shown)[1] // Ollama has converted the weights
	llama := startServer(t, home, "/health", filepath.Join(tools, "llama/bin/llama-server"),
		"-m", string(gguf), "-t", "1", "-c", "2048", "-np", "1", "--temp", "0", "--port", "PORT", "--chat-template-file", filepath.Join(home, "template"))

	for _, c := range []struct {
		server, url, api string
		// force is what to set in the first request to make the model call a tool.
		force map[string]string
	}{
		{"ollama", ollama, "ollama", map[string]string{"format": wholeCall}},
		{"ollama", ollama, "openai-chat", map[string]string{"response_format": `{"type":"json_schema","json_schema":{"schema":` + wholeCall + `}}`}},
		{"ollama", ollama, "openai-responses", map[string]string{"text": `{"format":{"type":"json_schema","name":"call","schema":` + wholeCall + `}}`}},
		{"ollama", ollama, "anthropic", nil}, // this endpoint has no way to force one
		{"llama.cpp", llama, "openai-chat", map[string]string{"tool_choice": `"required"`, "tools.0.function.parameters": arguments, "parallel_tool_calls": "false", "logit_bias": eager}},
		{"llama.cpp", llama, "openai-responses", map[string]string{"tool_choice": `"required"`, "tools.0.parameters": arguments, "parallel_tool_calls": "false", "logit_bias": eager}},
		{"llama.cpp", llama, "anthropic", nil},
	} {
		t.Run(c.server+"/"+c.api, func(t *testing.T) {
			out := askServer(t, c.url, c.api, "What is the capital of France? Answer in one sentence.")
			if result := out.Get(`#(type=="result")`); out.Get(`#(type=="assistant").message.content.0.text`).Str == "" || result.Get("usage.output_tokens").Int() == 0 ||
				len(out.Get(`#(event.delta.type=="text_delta")#`).Array()) < 2 {
				t.Errorf("no streamed answer with usage: %s", result.Raw)
			}
			if c.force == nil {
				return
			}
			out = askServer(t, forcing(t, c.url, c.force), c.api, "Find the text files.", "--max-turns", "2")
			if out.Get(`#(type=="user").message.content.0.content`).Str != "needle.txt" || len(out.Get(`#(event.type=="message_start")#`).Array()) != 2 {
				t.Errorf("no call whose result the server took: %s", out.Get(`[#(type=="assistant")#.message.content,#(type=="user")#.message]`))
			}
		})
	}

	// Each server's own words for an overflow teach lathe the window.
	for api, url := range map[string]string{"openai-chat": llama, "ollama": ollama} {
		t.Run("overflow/"+api, func(t *testing.T) {
			cmd := serverCommand(t, url, api, strings.Repeat("1 2 3 4 5 6 7 8 9 ", 300), "--max-turns", "1")
			if api == "ollama" {
				cmd.Env = append(cmd.Env, "OLLAMA_CONTEXT_LENGTH=2048")
			}
			if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "Summarised the conversation") {
				t.Errorf("%s", out[max(0, len(out)-3000):])
			}
		})
	}
}

func serverCommand(t *testing.T, url, api, prompt string, args ...string) *exec.Cmd {
	settings := fmt.Sprintf(`{"provider":"p","providers":{"p":{"api":%q,"baseUrl":%q,"model":"smol"}}}`, api, url)
	cmd := exec.Command(binary, append([]string{"-p", prompt, "--settings", settings, "--bare", "--tools", "Glob", "--output-format", "stream-json", "--include-partial-messages"}, args...)...)
	cmd.Dir, cmd.Env = t.TempDir(), append(environment(t.TempDir(), ""), "CLAUDE_CODE_MAX_OUTPUT_TOKENS=40", "CLAUDE_CODE_MAX_RETRIES=1")
	if err := os.WriteFile(filepath.Join(cmd.Dir, "needle.txt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return cmd
}

// askServer gives lathe's messages. A model this small may ramble to the limit, so the exit code says nothing.
func askServer(t *testing.T, url, api, prompt string, args ...string) gjson.Result {
	cmd := serverCommand(t, url, api, prompt, args...)
	cmd.Stderr = t.Output()
	out, _ := cmd.Output()
	return gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(string(out)), "\n", ",") + "]")
}

// forcing passes requests on, and sets some fields in the first. Later ones lose
// their tools, since the model would ape the call badly and the server fail on that.
func forcing(t *testing.T, upstream string, fields map[string]string) string {
	target, _ := url.Parse(upstream)
	proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		body, _ := io.ReadAll(r.Out.Body)
		if gjson.GetBytes(body, "tools").Exists() {
			if len(fields) == 0 {
				body, _ = sjson.DeleteBytes(body, "tools")
			}
			for path, value := range fields {
				body, _ = sjson.SetRawBytes(body, path, []byte(value))
			}
			clear(fields)
		}
		r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// startServer runs a server on a free loopback port until the test ends.
func startServer(t *testing.T, home, readyPath string, argv ...string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()
	_, port, _ := net.SplitHostPort(address)
	var log bytes.Buffer
	cmd := exec.Command(argv[0], strings.Split(strings.ReplaceAll(strings.Join(argv[1:], "\n"), "\nPORT", "\n"+port), "\n")...)
	cmd.Env = []string{"HOME=" + home, "OLLAMA_HOST=" + address, "OLLAMA_NO_CLOUD=1", "HTTPS_PROXY=http://127.0.0.1:1", "OMP_NUM_THREADS=1"}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &log, &log, ownGroup()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		killGroup(cmd.Process)
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s ended with:\n%s", argv[0], log.Bytes()[max(0, log.Len()-1500):])
		}
	})
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if resp, err := http.Get("http://" + address + readyPath); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return "http://" + address
		}
	}
	t.Fatalf("%s did not start", argv[0])
	return ""
}
