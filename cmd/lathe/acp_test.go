package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// editor is the other end of `lathe acp`.
type editor struct {
	t   *testing.T
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
	// answer gives the result for a request of lathe's, and sees each notification.
	answer  func(method string, params gjson.Result) string
	updates []string
}

func startEditor(t *testing.T, home, url string, flags ...string) *editor {
	e := &editor{t: t, cmd: exec.Command(binary, append([]string{"acp"}, flags...)...)}
	e.cmd.Dir, e.cmd.Env, e.cmd.Stderr = home, environment(home, url), t.Output()
	e.in, _ = e.cmd.StdinPipe()
	out, _ := e.cmd.StdoutPipe()
	e.out = bufio.NewScanner(out)
	if err := e.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.cmd.Process.Kill() })
	e.call("initialize", `{"protocolVersion":1,"clientCapabilities":{"fs":{"readTextFile":true,"writeTextFile":true}}}`)
	return e
}

func (e *editor) call(method, params string, args ...any) gjson.Result {
	fmt.Fprintf(e.in, `{"jsonrpc":"2.0","id":"mine","method":%q,"params":%s}`+"\n", method, fmt.Sprintf(params, args...))
	return e.response()
}

func (e *editor) response() gjson.Result {
	for e.out.Scan() {
		message := gjson.Parse(e.out.Text())
		method, params := message.Get("method").Str, message.Get("params")
		if method == "" {
			return message
		}
		e.updates = append(e.updates, params.Get("update").Raw)
		if e.answer == nil {
			continue
		}
		if result := e.answer(method, params); message.Get("id").Exists() {
			fmt.Fprintf(e.in, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", message.Get("id").Raw, result)
		}
	}
	e.t.Fatal("lathe has gone")
	return gjson.Result{}
}

func (e *editor) expect(got gjson.Result, path, want string) {
	e.t.Helper()
	if !strings.Contains(got.Get(path).String(), want) {
		e.t.Errorf("%s lacks %q in %.600s", path, want, got.Raw)
	}
}

func (e *editor) seen() gjson.Result {
	return gjson.Parse("[" + strings.Join(strings.FieldsFunc(strings.Join(e.updates, "\n"), func(r rune) bool { return r == '\n' }), ",") + "]")
}

func TestAnEditorsSession(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	file := filepath.Join(project, "a.txt")
	if err := os.WriteFile(file, []byte("saved\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := llmtest.New(`expect ^1\tunsaved
		call Edit {"file_path":"a.txt","old_string":"unsaved","new_string":"unsaved and edited"}
		call Edit {"file_path":"a.txt","old_string":"edited","new_string":"edited twice"}
		call mcp__index__map {}
		call AskUserQuestion {"questions":[{"question":"Which?","options":[{"label":"Red"},{"label":"Blue"}]}]}
---
		expect (?s)a\.txt.*Blue
		reject ^\[error
		text edited
---
		call Bash {"command":"make"}
---
		when (?s)edit it.*edited.*again
		text back`, llmtest.Options{})

	e := startEditor(t, home, server.URL)
	fmt.Fprintln(e.in, "not json")
	e.expect(e.response(), "error.code", "-32700")
	fmt.Fprintf(e.in, `{"jsonrpc":"2.0","id":7,"method":"x","params":"%s"}`+"\n", strings.Repeat("x", 10<<20))
	e.expect(e.response(), "error.message", "over the limit")
	e.expect(e.call("session/teleport", "{}"), "error.code", "-32601")

	servers := fmt.Sprintf(`[{"name":"index","command":%q,"args":["mcp","serve"],"env":[]}]`, binary)
	id := e.call("session/new", `{"cwd":%q,"mcpServers":%s}`, project, servers).Get("result.sessionId").Str
	buffer, asked := "unsaved\n", 0
	e.answer = func(method string, params gjson.Result) string {
		switch method {
		case "fs/read_text_file":
			return fmt.Sprintf(`{"content":%q}`, buffer)
		case "fs/write_text_file":
			buffer = params.Get("content").Str
		case "session/request_permission":
			asked++
			if strings.HasPrefix(params.Get("toolCall.title").Str, "Bash") {
				fmt.Fprintf(e.in, `{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%q}}`+"\n", id)
				return `{"outcome":{"outcome":"cancelled"}}`
			}
			return fmt.Sprintf(`{"outcome":{"outcome":"selected","optionId":%q}}`, params.Get("options.1.optionId").Str)
		}
		return "{}"
	}
	e.expect(e.call("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":"edit it"},{"type":"resource_link","name":"a","uri":"file://%s"}]}`, id, file), "result.stopReason", "end_turn")
	if disk, _ := os.ReadFile(file); string(disk) != "unsaved and edited twice\n" || !strings.HasPrefix(buffer, "unsaved and edited") || asked != 3 {
		t.Errorf("the disk has %q and the buffer %q, after %d prompts", disk, buffer, asked)
	}
	e.expect(e.seen(), `#(status=="completed").content.0.oldText`, "unsaved")
	e.expect(e.seen(), `#(sessionUpdate=="available_commands_update").availableCommands`, "compact")
	e.expect(e.call("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":"build"}]}`, id), "result.stopReason", "cancelled")
	e.expect(e.call("session/set_mode", `{"sessionId":%q,"modeId":"sometimes"}`, id), "error.message", "sometimes")
	e.expect(e.call("session/set_mode", `{"sessionId":%q,"modeId":"plan"}`, id), "result", "{}")
	if err := e.in.Close(); err != nil || e.cmd.Wait() != nil {
		t.Fatal("lathe did not leave cleanly with its editor")
	}

	e = startEditor(t, home, server.URL)
	e.expect(e.call("session/list", `{"cwd":%q}`, project), "result.sessions.0.sessionId", id)
	e.expect(e.call("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, id, project), "result.modes.currentModeId", "default")
	e.expect(e.seen(), "#.sessionUpdate", `["user_message_chunk","tool_call","tool_call_update"`)
	e.expect(e.call("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":"again"}]}`, id), "result.stopReason", "end_turn")
	if err := server.Close(); err != nil {
		t.Error(err)
	}
}

func TestAnEditorsAttachmentsCommandsAndTabs(t *testing.T) {
	home, project, other := t.TempDir(), t.TempDir(), t.TempDir()
	const secret = "hunter2hunter2hunter2"
	if err := os.WriteFile(filepath.Join(project, ".env"), []byte("API_TOKEN="+secret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := llmtest.New(`when ^stay
		text so far
		stall
---
		when ^look
		expect (?s)a\.go#L3:4.*selected
		expect \.env was not attached
		reject hunter2|denied text
		call mcp__index__map {}
---
		reject ^\[error
		text seen
---
		when tidy up
		call ExitPlanMode {"plan":"Tidy"}
---
		expect approved the plan
		text planned`, llmtest.Options{})
	e := startEditor(t, home, server.URL, "--disallowedTools", "Read(private/**)", "--allowedTools", "mcp__index",
		"--mcp-config", fmt.Sprintf(`{"mcpServers":{"index":{"command":%q,"args":["mcp","serve"]}}}`, binary))
	e.answer = func(string, gjson.Result) string { return `{"outcome":{"outcome":"selected","optionId":"allow"}}` }
	open := func(dir string) string {
		return e.call("session/new", `{"cwd":%q,"mcpServers":[]}`, dir).Get("result.sessionId").Str
	}
	id, busy := open(project), open(other)
	say := func(text, more string) gjson.Result {
		return e.call("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":%q}%s]}`, id, text, more)
	}
	embed := func(name, text string) string {
		return fmt.Sprintf(`,{"type":"resource","resource":{"uri":"%s/%s","text":%q}}`, paths.URL(filepath.Clean(project)), name, text)
	}
	fmt.Fprintf(e.in, `{"jsonrpc":"2.0","id":"busy","method":"session/prompt","params":{"sessionId":%q,"prompt":[{"type":"text","text":"stay"}]}}`+"\n", busy)
	e.expect(say("look", embed("a.go#L3:4", "selected "+secret)+embed(".env", "API_TOKEN="+secret)+embed("private/x.txt", "denied text")), "result.stopReason", "end_turn")
	e.expect(say("/plan tidy up", ""), "result.stopReason", "end_turn")
	e.expect(e.seen(), `#(sessionUpdate=="current_mode_update")#.currentModeId`, `["plan","`)
	e.expect(say("/effort", ""), "error.message", "low, medium")
	fmt.Fprintf(e.in, `{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%q}}`+"\n", busy)
	e.expect(e.response(), "[id,result.stopReason]", `["busy","cancelled"]`)
	if err := server.Close(); err != nil {
		t.Error(err)
	}
}

func TestACancelStopsThePromptBeforeItAndNotTheOneAfter(t *testing.T) {
	const rounds = 20
	server := llmtest.New("", llmtest.Options{})
	defer func() { _ = server.Close() }() // it has no reply for a prompt that should have been cancelled
	home, project := t.TempDir(), t.TempDir()
	e := startEditor(t, home, server.URL, "--settings", `{"hooks":{"UserPromptSubmit":[{"hooks":[{"command":"sleep 20; exit 2"}]}]}}`)
	id := e.call("session/new", `{"cwd":%q,"mcpServers":[]}`, project).Get("result.sessionId").Str
	prompt := `{"jsonrpc":"2.0","id":%[2]q,"method":"session/prompt","params":{"sessionId":%[1]q,"prompt":[{"type":"text","text":%[2]q}]}}` + "\n"
	for i := 0; i < rounds && !t.Failed(); i++ {
		fmt.Fprint(e.in, fmt.Sprintf(prompt, id, "wait")+fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%q}}`+"\n", id)+fmt.Sprintf(prompt, id, "/status"))
		for range 2 {
			response := e.response()
			e.expect(response, "result.stopReason", map[string]string{"wait": "cancelled", "/status": "end_turn"}[response.Get("id").Str])
		}
	}
}

func TestAnEditorChoosesAModel(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	server := llmtest.New("when model listed\ntext ok", llmtest.Options{})
	e := startEditor(t, home, server.URL)
	opened := e.call("session/new", `{"cwd":%q,"mcpServers":[]}`, project)
	e.expect(opened, "result.configOptions.0.currentValue", "claude-sonnet")
	e.expect(opened, "result.configOptions.0.options.#.value", `"listed"`)
	id := opened.Get("result.sessionId").Str
	e.expect(e.call("session/set_config_option", `{"sessionId":%q,"configId":"model","value":"listed"}`, id), "result.configOptions.0.currentValue", "listed")
	e.expect(e.call("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":"hi"}]}`, id), "result.stopReason", "end_turn")
	if err := server.Close(); err != nil {
		t.Error(err)
	}

	keyless := startEditor(t, home, "", "--settings", `{"env":{"ANTHROPIC_API_KEY":""}}`)
	keyless.expect(keyless.call("session/new", `{"cwd":%q,"mcpServers":[]}`, project), "error.code", "-32000")
}
