package guard_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"lathe/internal/config"
	"lathe/internal/guard"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/guard/rule"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/systest"
	"lathe/internal/sys/usershell"
	"lathe/internal/tool"
	"lathe/internal/tool/file"
	"lathe/internal/tool/search"
	"lathe/internal/tool/shell"
)

// rig is a gate in front of the real tools, in a scratch project and home.
type rig struct {
	t        testing.TB
	dirs     config.Dirs
	gate     *guard.Gate
	ws       *tool.Workspace
	tools    []*tool.Tool
	settings *config.Live
	// grants and hooks go with every request.
	grants rule.Set
	hooks  guard.Hooks
	// variables are added to the environment of commands.
	variables []string
	// shell, if set, is the user's $SHELL. With headless, there is nobody to ask.
	shell    string
	headless bool
	// answer is what the user says to every prompt.
	answer protocol.Verdict

	mu        sync.Mutex
	asked     []protocol.Permission
	decisions []guard.Decision
	notices   []string
}

// newRig makes the files, whose names are relative to the project. "../home" is HOME.
func newRig(t testing.TB, files map[string]string) *rig {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	home := base + "/home"
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "GOCACHE", "GOPATH", "GOMODCACHE", "CARGO_HOME"} {
		t.Setenv(name, "")
	}
	systest.SetHome(t, home)
	r := &rig{t: t, dirs: config.Dirs{
		Home: home, Root: base + "/project", Claude: home + "/.claude", Managed: base + "/managed",
		Config: home + "/.config/lathe", State: home + "/.local/state/lathe", Cache: home + "/.cache/lathe",
	}}
	r.ws = &tool.Workspace{Root: r.dirs.Root, Home: home, Spill: r.dirs.State + "/spill"}
	check(t, os.MkdirAll(r.dirs.Root, 0o755))
	r.put("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	for name, text := range files {
		r.put(name, text)
	}
	return r
}

// start makes a new gate, as a new run of lathe would.
func (r *rig) start(settings string, o guard.Options) *rig {
	r.t.Helper()
	cfg, err := config.Load(r.dirs, config.Options{Settings: settings})
	check(r.t, err)
	note := func(do func()) {
		r.mu.Lock()
		defer r.mu.Unlock()
		do()
	}
	o.Ask = func(_ context.Context, p protocol.Permission) (protocol.Verdict, error) {
		note(func() { r.asked = append(r.asked, p) })
		return r.answer, nil
	}
	if r.headless {
		o.Ask = nil
	}
	o.Notice = func(text string) { note(func() { r.notices = append(r.notices, text) }) }
	r.settings = config.Follow(cfg, o.Notice)
	r.gate, err = guard.New(r.settings, o)
	check(r.t, err)
	r.ws.Mask, r.ws.Secrets = r.gate.Mask, r.gate.Secrets()
	supervisor := proc.New(append(r.environ(), r.variables...))
	r.t.Cleanup(r.gate.Close)
	r.t.Cleanup(supervisor.Close)
	commands := shell.New(r.ws, supervisor, shell.Options{})
	commands.User.Loader = usershell.NewLoader(supervisor, r.shell, r.dirs.Home, o.Notice)
	r.tools = slices.Concat(file.New(r.ws).Tools(), search.Tools(r.ws, nil), commands.Tools())
	r.gate.BeginTurn()
	return r
}

func (r *rig) environ() []string { return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dirs.Home} }

func (r *rig) path(name string) string { return filepath.Join(r.dirs.Root, name) }

func (r *rig) put(name, text string) {
	r.t.Helper()
	check(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	check(r.t, os.WriteFile(r.path(name), []byte(text), 0o644))
}

// link makes symbolic links, given as a name and its target by turns, or skips the rest of the test.
func (r *rig) link(pairs ...string) {
	r.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		systest.Symlink(r.t, pair[1], r.path(pair[0]))
	}
}

// text is a file's content, or "(missing)".
func (r *rig) text(name string) string {
	data, err := os.ReadFile(r.path(name))
	if err != nil {
		return "(missing)"
	}
	return string(data)
}

// user runs a line as the user would, outside lathe.
func (r *rig) user(line string) string {
	r.t.Helper()
	cmd := exec.Command(usershell.Program(), "-ec", line)
	cmd.Dir, cmd.Env = r.dirs.Root, r.environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func (r *rig) request(name string, pairs ...any) guard.Request {
	named := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		named[pairs[i].(string)] = pairs[i+1]
	}
	input, _ := json.Marshal(named)
	at := slices.IndexFunc(r.tools, func(t *tool.Tool) bool { return t.Name == name })
	return guard.Request{
		Tool: r.tools[at], ID: "call", Input: input, Workspace: r.ws,
		Origin: checkpoint.Origin{Turn: checkpoint.Turn{Conversation: "conversation", ID: "turn"}}, Grants: r.grants, Hooks: r.hooks,
		Audit: func(d guard.Decision) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.decisions = append(r.decisions, d)
		},
	}
}

func (r *rig) call(name string, pairs ...any) string {
	return r.run(r.t.Context(), r.request(name, pairs...))
}

func (r *rig) run(ctx context.Context, req guard.Request) string {
	result, _ := r.gate.Run(ctx, req)
	r.mu.Lock() // the race detector cannot see that a question came before the command's end
	defer r.mu.Unlock()
	return result.Text
}

func (r *rig) bash(line string) string { return r.call("Bash", "command", line) }

// decide says what the gate makes of a call, without running it: "run",
// "sandbox", "ask" or "deny".
func (r *rig) decide(name string, pairs ...any) string {
	req := r.request(name, pairs...)
	actual, harmless := req.Tool, *req.Tool
	harmless.Prepare = func(input json.RawMessage) (tool.Call, error) {
		call, err := actual.Prepare(input)
		call.Preview, call.Run = nil, func(context.Context, tool.Grant) (tool.Result, error) { return tool.Result{}, nil }
		return call, err
	}
	req.Tool, r.asked, r.decisions = &harmless, nil, nil
	result, _ := r.gate.Run(r.t.Context(), req)
	switch {
	case len(r.decisions) != 1:
		return "no decision: " + result.Text
	case len(r.asked) > 0:
		return "ask"
	case !r.decisions[0].Allowed:
		return "deny"
	case r.decisions[0].Sandboxed:
		return "sandbox"
	}
	return "run"
}

// expect checks the decision on each shell line.
func (r *rig) expect(want string, lines ...string) {
	r.t.Helper()
	if want == "sandbox" && r.gate.Sandbox() != nil {
		want = "run"
	}
	for _, line := range lines {
		if got := r.decide("Bash", "command", line); got != want {
			r.t.Errorf("%s: got %s, want %s\n\t%+v %+v", line, got, want, r.decisions, r.asked)
		}
	}
}

func (r *rig) expectCall(want, name string, pairs ...any) {
	r.t.Helper()
	if got := r.decide(name, pairs...); got != want {
		r.t.Errorf("%s %v: got %s, want %s\n\t%+v %+v", name, pairs, got, want, r.decisions, r.asked)
	}
}

func (r *rig) needSandbox() *rig { //nolint:unparam // Only Linux's tests use the result.
	r.t.Helper()
	if err := r.gate.Sandbox(); err != nil {
		r.t.Skip(err)
	}
	return r
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func has(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("%q in:\n%s", bad, text)
		}
	}
}

func rules(behavior string, texts ...string) string {
	data, _ := json.Marshal(map[string]any{"permissions": map[string]any{behavior: texts}})
	return string(data)
}
