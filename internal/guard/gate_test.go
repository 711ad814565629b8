package guard_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"lathe/internal/config"
	"lathe/internal/guard"
	"lathe/internal/guard/rule"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/systest"
	"lathe/internal/tool"
)

func TestModes(t *testing.T) {
	// A read, an edit, mkdir, a command, and a write outside the project.
	for mode, want := range map[protocol.Mode]string{
		protocol.ModeDefault: "run ask ask ask ask", protocol.ModeAcceptEdits: "run run run ask ask", protocol.ModePlan: "run deny ask ask deny",
		protocol.ModeDontAsk: "run deny deny deny deny", protocol.ModeBypass: "run run run run run", protocol.ModeAuto: "run run sandbox sandbox ask",
	} {
		r := newRig(t, smallProject()).start("", guard.Options{Mode: mode})
		if mode == protocol.ModeAuto && r.gate.Sandbox() != nil {
			want = "run run run ask ask"
		}
		got := strings.Join([]string{
			r.decide("Read", "file_path", "a.txt"), r.decide("Write", "file_path", "new", "content", ""), r.decide("Bash", "command", "mkdir -p x/y"),
			r.decide("Bash", "command", "make"), r.decide("Write", "file_path", "../outside/new", "content", ""),
		}, " ")
		if got != want {
			t.Errorf("%s: got %s, want %s", mode, got, want)
		}
	}
}

func TestPlanModeOutranksAllowRules(t *testing.T) {
	r := newRig(t, smallProject()).start("", guard.Options{Mode: protocol.ModePlan, Allow: []string{"Bash Edit"}})
	r.expectCall("deny", "Write", "file_path", "new", "content", "")
	r.expect("ask", "touch x")
}

func TestProtectedPathsAskDespiteRules(t *testing.T) {
	r := newRig(t, smallProject())
	r.user("git init -q; git config core.hooksPath tools/hooks")
	r.start("", guard.Options{Mode: protocol.ModeAcceptEdits, Allow: []string{"Write", "Edit(~/**)"}})
	paths := []string{
		".git/config", "sub/.git/hooks/x", "tools/hooks/pre-commit", ".claude/settings.json", ".mcp.json", "~/.bashrc", "~/.zshenv",
		r.dirs.UserSettings(), r.dirs.SavedSettings(), "../outside/new",
	}
	if systest.HasSymlinks(t) {
		r.link("innocent", ".git/hooks", "dangling", "../outside/new")
		paths = append(paths, "innocent/pre-commit", "dangling")
	}
	for _, path := range paths {
		r.expectCall("ask", "Write", "file_path", path, "content", "")
		r.expect("ask", "echo x > "+path, "cp a.txt "+path)
	}
	r.expectCall("run", "Write", "file_path", "~/todo.txt", "content", "")
	r.expectCall("run", "Write", "file_path", ".gitignore", "content", "")
}

func TestPathRules(t *testing.T) {
	r := newRig(t, smallProject())
	r.start(`{"permissions": {"allow": ["Write(*.ts)", "Edit(docs/**)"], "deny": ["Write(*.lock)", "Edit(gen/**)", "Edit(!gen/keep.ts)"], "additionalDirectories": ["../outside"]}}`, guard.Options{})
	for path, want := range map[string]string{
		"a.ts": "run", "x/y/a.ts": "run", "a.tsx": "ask", "docs/a/b.md": "run", "sub/docs/b.md": "ask", "docs/../b.md": "ask",
		"x/go.lock": "deny", "gen/a.ts": "deny", "sub/gen/a.ts": "deny", "gen/keep.ts": "run", "../home/a.ts": "ask",
	} {
		r.expectCall(want, "Write", "file_path", path, "content", "")
	}
	r.expect("deny", "echo x > go.lock", "tee go.lock", "sed -i s/a/b/ gen/a.ts", "rm go.lock")
	r.expectCall("run", "Read", "file_path", "../outside/o.txt")
	r.expectCall("ask", "Read", "file_path", "~/notes.txt")
	r.expectCall("ask", "Grep", "pattern", "x", "path", "~")
}

func TestOtherKindsOfEffect(t *testing.T) {
	r := newRig(t, nil).start(`{"permissions": {
		"allow": ["WebFetch(domain:*.example.com)", "mcp__docs", "mcp__db__query"], "deny": ["mcp__docs__erase", "Agent(Plan)", "Skill(deploy *)"]}}`, guard.Options{})
	for _, c := range []struct {
		want, tool string
		action     tool.Action
		target     string
	}{
		{"run", "WebFetch", tool.Fetch, "https://API.example.com/x"}, {"ask", "WebFetch", tool.Fetch, "https://example.com"},
		{"ask", "WebFetch", tool.Fetch, "https://a.example.com@example.org/"}, {"run", "mcp__docs__find", tool.External, "mcp__docs__find"},
		{"deny", "mcp__docs__erase", tool.External, "mcp__docs__erase"}, {"ask", "mcp__docs2__find", tool.External, "mcp__docs2__find"},
		{"ask", "mcp__db__drop", tool.External, "mcp__db__drop"}, {"deny", "Agent", tool.Use, "Plan"}, {"run", "Agent", tool.Use, "Explore"},
		{"deny", "Skill", tool.Use, "deploy"}, {"run", "TodoWrite", tool.Session, "todos"},
	} {
		r.tools = []*tool.Tool{{ToolSpec: llm.ToolSpec{Name: c.tool}, Prepare: func(json.RawMessage) (tool.Call, error) {
			return tool.Call{Effects: []tool.Effect{{Action: c.action, Target: c.target}}}, nil
		}}}
		r.expectCall(c.want, c.tool, "target", c.target)
	}
	if !r.gate.Hides(&tool.Tool{ToolSpec: llm.ToolSpec{Name: "mcp__docs__erase"}}) || r.gate.Hides(&tool.Tool{ToolSpec: llm.ToolSpec{Name: "Agent"}}) {
		t.Error("only a bare deny hides a tool")
	}
}

func TestRulesThatCannotMatchAreReported(t *testing.T) {
	bad := []string{"bash(ls)", "Bash(ls", "Bash()", "git status", "Bash(git:* push)", "WebFetch(https://example.com)", "Read([a)", "mcp__*", "Bsah(ls)", "Bash(timeout:5)", "Bash(cd web && npm *)"}
	r := newRig(t, nil).start(rules("allow", append(bad, "Bash(npm run test:unit)", "mcp__a__*", "WebSearch")...), guard.Options{})
	has(t, strings.Join(r.notices, "\n"), bad...)
	if len(r.notices) != len(bad) {
		t.Errorf("notices: %q", r.notices)
	}
	if _, err := guard.New(r.settings, guard.Options{Deny: []string{"Bash(rm"}}); err == nil {
		t.Error("a broken deny rule in a flag was accepted")
	}
}

func TestSettingsThatChangeWhileRunning(t *testing.T) {
	const name = "../home/.claude/settings.json"
	r := newRig(t, map[string]string{name: rules("deny", "Bash(make *)")}).start("", guard.Options{Mode: protocol.ModeBypass})
	r.put(name, "{\n\"permissions\": {\n\"deny\": [,]}}")
	r.expect("deny", "make", "make all")
	if len(r.notices) != 1 || !strings.Contains(r.notices[0], "settings.json:3:") {
		t.Errorf("notices: %q", r.notices)
	}
	r.put(name, rules("deny", "Bash(go *)"))
	r.expect("deny", "go test")
	r.expect("run", "make")
}

func TestAProjectCannotLoosenItsOwnRules(t *testing.T) {
	r := newRig(t, map[string]string{".claude/settings.json": `{"permissions": {"allow": ["Bash(make)"], "deny": ["Bash(ls)"], "defaultMode": "bypassPermissions"}}`})
	r.start("", guard.Options{}).expect("ask", "make")
	r.expect("deny", "ls")
	check(t, r.settings.Config().Trust())
	r.start("", guard.Options{}).expect("run", "make")
	r.expect("ask", "touch x")
	r.put(".claude/settings.json", rules("allow", "Bash"))
	r.expect("ask", "touch x")
	has(t, strings.Join(r.notices, "\n"), "cannot choose the mode", "waits for `lathe trust`")
}

func TestManagedSettingsCanForbidBypass(t *testing.T) {
	r := newRig(t, map[string]string{"../managed/managed-settings.d/1.json": `{"permissions": {"disableBypassPermissionsMode": "disable"}}`}).start("", guard.Options{})
	_, err := guard.New(r.settings, guard.Options{Mode: protocol.ModeBypass})
	if err == nil || r.gate.SetMode(protocol.ModeBypass) == nil {
		t.Error("bypassPermissions was allowed")
	}
}

func TestGrantsAndSessionRules(t *testing.T) {
	r := newRig(t, nil).start("", guard.Options{})
	r.grants = r.gate.ParseGrants("a skill", []string{"Bash(make *), Bash(go *)"})
	r.expect("run", "make && go vet")
	r.grants = nil
	r.expect("ask", "make")
	check(t, r.gate.SaveRules("deny", []string{"Bash(make *)"}))
	check(t, r.gate.AddRules("allow", []string{"Bash(make *)"}))
	r.expect("deny", "make")
	check(t, r.gate.RemoveRule("Bash(make *)"))
	r.expect("ask", "make")
}

func TestHeadlessDenialSaysHowToAllow(t *testing.T) {
	r := newRig(t, nil).start("", guard.Options{})
	cfg, err := config.Load(r.dirs, config.Options{})
	check(t, err)
	r.gate, err = guard.New(config.Follow(cfg, nil), guard.Options{})
	check(t, err)
	req := r.request("Bash", "command", "go test ./a")
	req.Started = func() { t.Error("a denied call was said to have started") }
	has(t, r.run(t.Context(), req), "Nothing was run", "--allowedTools 'Bash(go test *)'")
}

type hooks struct{ before, permission, after guard.Advice }

func (h *hooks) BeforeCall(context.Context, guard.Request) guard.Advice   { return h.before }
func (h *hooks) OnPermission(context.Context, guard.Request) guard.Advice { return h.permission }
func (h *hooks) OnAsk(guard.Request)                                      {}
func (h *hooks) AfterCall(context.Context, guard.Request, tool.Result) guard.Advice {
	return h.after
}

func TestHooks(t *testing.T) {
	h := &hooks{before: guard.Advice{Behavior: rule.Allow}}
	r := newRig(t, map[string]string{".env": "A=1"}).start(`{"permissions": {"deny": ["Bash(rm *)"], "ask": ["Bash(make)"]}}`, guard.Options{})
	r.hooks = h
	r.expect("run", "touch x")
	r.expect("deny", "rm x")
	r.expect("ask", "make", "cat .env")
	h.before.Input = json.RawMessage(`{"command": "rm x"}`)
	r.expect("deny", "ls")
	*h = hooks{before: guard.Advice{Behavior: rule.Ask}}
	r.expect("ask", "ls")
	*h = hooks{permission: guard.Advice{Behavior: rule.Deny, Reason: "not today"}}
	has(t, r.bash("touch x"), "not today")
	*h = hooks{before: guard.Advice{Input: json.RawMessage(`{"command": "echo swapped"}`), Context: "early"}, after: guard.Advice{Context: "late"}}
	has(t, r.bash("ls"), "swapped", "early", "late")

	*h = hooks{}
	r.answer = protocol.Verdict{Allow: true, Input: json.RawMessage(`{"command": "rm .env"}`)}
	has(t, r.bash("touch x"), "refused by the deny rule")
}

func TestOneAlwaysSettlesWaitingPrompts(t *testing.T) {
	r := newRig(t, nil).start("", guard.Options{})
	r.answer = protocol.Verdict{Allow: true, Always: true}
	var calls sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		calls.Go(func() { r.call("Write", "file_path", "sub/"+name, "content", name) })
	}
	calls.Wait()
	if len(r.asked) != 1 || len(r.asked[0].Changes) != 1 || r.user("cd sub; cat a b c d") != "abcd" {
		t.Errorf("asked %+v", r.asked)
	}
}

func TestAnInterruptedCallSaysThatItDidNotRun(t *testing.T) {
	r := newRig(t, nil).start("", guard.Options{Mode: protocol.ModeBypass})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	has(t, r.run(ctx, r.request("Write", "file_path", "x", "content", "")), "before it ran")
	has(t, r.text("x"), "(missing)")
}

func TestReadingTakesNoCheckpoint(t *testing.T) {
	r := newRig(t, smallProject()).start("", guard.Options{Mode: protocol.ModeAuto})
	has(t, r.call("Read", "file_path", "a.txt")+r.bash("cat sub/b.txt"), "1\ta", "b\n")
	lacks(t, r.user("find ../home"), "checkpoints", "mirrors")
}

func TestWithNowhereToKeepCheckpoints(t *testing.T) {
	r := newRig(t, map[string]string{"a.txt": "text\n", "../home/.cache": "a file", "../home/.local": "a file"}).start("", guard.Options{Mode: protocol.ModeAuto})
	has(t, r.bash("cat a.txt"), "text")
	r.call("Write", "file_path", "new", "content", "written")
	r.bash("rm a.txt")
	has(t, r.text("new")+r.text("a.txt"), "(missing)text")
	if len(r.asked) != 2 {
		t.Fatalf("asked %+v", r.asked)
	}
	has(t, r.asked[0].Reason, "no checkpoint could be taken")
	r.answer.Allow = true
	r.call("Write", "file_path", "new", "content", "written")
	has(t, r.text("new")+strings.Join(r.notices, "\n"), "written", "undo will not cover this")
}
