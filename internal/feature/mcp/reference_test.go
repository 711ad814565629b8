package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/systest"
	"lathe/internal/tool"
)

// TestMain lets this binary stand in for a browser, and be the client that the conformance suite starts.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 3 && os.Args[1] == "browse":
		if response, err := http.Get(os.Args[2]); err == nil {
			_ = response.Body.Close()
		}
	case os.Getenv("MCP_CONFORMANCE_SCENARIO") != "":
		if err := conform(os.Args[len(os.Args)-1], os.Getenv("MCP_CONFORMANCE_CONTEXT")); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	default:
		m.Run()
	}
}

// newView makes a hub with a home of its own, for a user who takes the first option of every question.
func newView(home string, configs ...Config) (view *View, end func(), err error) {
	self, _ := os.Executable()
	settings := llm.JSON(map[string]any{"env": map[string]string{"BROWSER": self + " browse", "no_proxy": "*"}})
	cfg, err := config.Load(config.Dirs{Home: home, Root: home, Claude: home, Managed: home, Config: home, State: home}, config.Options{Settings: string(settings)})
	if err != nil {
		return nil, nil, err
	}
	supervisor := proc.New([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home})
	hub := New(configs, Options{
		Settings: config.Follow(cfg, nil), Keys: func() []string { return nil }, Supervisor: supervisor, Version: "0.0.0", Notice: func(string) {}, Changed: func() {}, Secret: func(string) {},
		Ask: func(_ context.Context, choice protocol.Choice) (protocol.Answer, error) {
			answer := protocol.Answer{Verdict: protocol.Verdict{Allow: true}, Picked: []string{"typed"}}
			if len(choice.Options) > 0 {
				answer.Picked[0] = choice.Options[0].Value
			}
			return answer, nil
		},
	})
	view = &View{
		Hub: hub, Workspace: &tool.Workspace{Spill: home}, Has: func(string) bool { return true },
		Room: func() int { return 60_000 },
	}
	return view, func() { hub.Close(); supervisor.Close() }, nil
}

func (v *View) run(name, input string) (tool.Result, error) {
	t, err := v.Tool(context.Background(), name)
	for _, own := range v.Tools() {
		if own.Name == name {
			t, err = own, nil
		}
	}
	if err != nil {
		return tool.Result{}, err
	}
	call, err := t.Prepare(json.RawMessage(input))
	if err != nil {
		return tool.Result{}, err
	}
	return call.Run(context.Background(), tool.Grant{ID: llm.NewCallID(), Progress: func(string) {}})
}

// conform signs in to a server and calls each of its tools.
func conform(url, given string) error {
	home, err := os.MkdirTemp("", "lathe-conformance")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	view, end, err := newView(home, Config{Name: "s", Type: "http", URL: url, OAuth: OAuth{
		ClientID: gjson.Get(given, "client_id").Str, ClientSecret: gjson.Get(given, "client_secret").Str,
		ClientMetadataURL: "https://conformance-test.local/client-metadata.json",
	}})
	if err != nil {
		return err
	}
	defer end()
	if err := view.Reconnect(context.Background(), "s", true); err != nil {
		return err
	}
	for _, name := range view.States()[0].Tools {
		if _, err := view.run(name, `{"a":5,"b":3}`); err != nil {
			return err
		}
	}
	return nil
}

// npmTool gives the path of a program among the packages of .ci/tools/package.json.
func npmTool(t *testing.T, name string) string {
	systest.SkipUnderWine(t, "the packages from npm are installed for Linux")
	tools := os.Getenv("LATHE_TEST_TOOLS")
	if tools == "" {
		t.Skip("set LATHE_TEST_TOOLS to a folder where the packages of .ci/tools/package.json are installed")
	}
	return filepath.Join(tools, "node_modules", ".bin", name)
}

func TestConformance(t *testing.T) {
	suite := npmTool(t, "conformance")
	self, _ := os.Executable()
	list, err := exec.Command(suite, "list").CombinedOutput()
	_, scenarios, found := strings.Cut(string(list), "Client scenarios")
	if err != nil || !found {
		t.Fatalf("the suite, which needs Node 22, did not list its scenarios: %v\n%.300s", err, list)
	}
	for line := range strings.Lines(scenarios) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "-" {
			t.Run(words[1], func(t *testing.T) {
				if words[2] == "[extension]" {
					t.Skip("lathe has no sign-in without a user")
				}
				if words[1] == "auth/2025-03-26-oauth-metadata-backcompat" {
					t.Skip("its metadata names another issuer than the one that was asked, which RFC 8414 says to refuse")
				}
				cmd := exec.Command(suite, "client", "--command", self, "--scenario", words[1])
				cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
				if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "0 failed, 0 warnings") {
					t.Errorf("%v\n%s", err, out)
				}
			})
		}
	}
}

func TestTheReferenceServer(t *testing.T) {
	program := npmTool(t, "mcp-server-everything")
	for _, c := range []Config{{Type: "stdio", Command: program}, {Type: "http", URL: "/mcp", Args: []string{"streamableHttp"}}, {Type: "sse", URL: "/sse", Args: []string{"sse"}}} {
		t.Run(c.Type, func(t *testing.T) {
			c.Name = "all"
			if c.URL != "" {
				c.URL = serveReference(t, program, c.Args[0]) + c.URL
			}
			view := mustView(t, c)
			for _, step := range [][3]string{
				{"ToolSearch", `{"query":"sum"}`, `mcp__all__get-sum`},
				{"mcp__all__get-sum", `{"a":2,"b":3}`, "is 5"},
				{"mcp__all__get-structured-content", `{"location":"Chicago"}`, "temperature"},
				{"mcp__all__get-resource-links", `{"count":2}`, "[resource demo://"},
				{"mcp__all__trigger-long-running-operation", `{"duration":0.1,"steps":2}`, "completed"},
				{"ListMcpResourcesTool", `{}`, "all demo://resource/dynamic/text/{resourceId}"},
				{readResource, `{"server":"all","uri":"demo://resource/dynamic/text/1"}`, "Resource 1"},
				{"mcp__all__trigger-elicitation-request", `{}`, "typed"},
			} {
				if result, err := view.run(step[0], step[1]); err != nil || result.IsError || !strings.Contains(result.Text, step[2]) {
					t.Errorf("%s: %v\n%s", step[0], err, result.Text)
				}
			}
			if result, err := view.run("mcp__all__get-tiny-image", `{}`); len(result.Media) != 1 {
				t.Errorf("no image: %v %s", err, result.Text)
			}
			if text, _, err := view.Prompt(t.Context(), "mcp__all__args-prompt", []string{"Oslo"}); !strings.Contains(text, "Oslo") {
				t.Errorf("the prompt is %q: %v", text, err)
			}
		})
	}
}

func mustView(t *testing.T, configs ...Config) *View { return mustViewAt(t, t.TempDir(), configs...) }

func mustViewAt(t *testing.T, home string, configs ...Config) *View {
	view, end, err := newView(home, configs...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(end)
	return view
}

func serveReference(t *testing.T, program, transport string) (url string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().(*net.TCPAddr)
	_ = free.Close()
	supervisor := proc.New([]string{"PATH=" + os.Getenv("PATH"), "PORT=" + strconv.Itoa(address.Port)})
	t.Cleanup(supervisor.Close)
	if _, err := supervisor.Start(proc.Command{Argv: []string{program, transport}}); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the server to listen", func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	})
	return "http://" + address.String()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
