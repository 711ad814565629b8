package app_test

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"lathe/internal/extend/hook"
	"lathe/internal/llm/llmtest"
	"lathe/internal/lsp/lsptest"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/usershell"
)

// place is where lathe is started.
type place int

const (
	inProject place = iota
	inHome
	inSubfolder
	inWorktree
	inRoot
)

const (
	fallbackModel = "claude-haiku-4-5"
	secret        = "Zq8v1Lm4Rt7Xw2Kp9Bn5"
	// encodedSecret is its end, as "tail -c 200 long0 | base64" prints it.
	encodedSecret = "SdDdYdzJLcDl"
	// pluginSecret is a sensitive option, which nothing but that marks as a secret.
	pluginSecret = "correct-horse-battery"
)

// world is all that surrounds a session: files, two endpoints, a server and hooks. It is the oracle too.
type world struct {
	t        *testing.T
	seed     uint64
	root     string
	frontEnd protocol.Abilities
	until    string
	// endpoints has the hosted one under "", and the user's own under "local".
	endpoints map[string]*llmtest.Server

	mu             sync.Mutex
	tokens, rounds int
	// chosen is the endpoint that the user last chose, and allowed those chosen since the round began.
	chosen           string
	allowed          map[string]bool
	overloaded, idle bool
	seen             map[string]bool
	actors           map[string]*actor
	// probes has the actor of each call of the server's tool.
	probes map[string]*actor
	// forbidden are the files that only a call outside its agent's scope would make.
	forbidden []string
}

func newWorld(t *testing.T, seed uint64, at place) *world {
	home := emptyEnvironment(t)
	w := &world{
		t: t, seed: seed, frontEnd: program, endpoints: map[string]*llmtest.Server{},
		seen: map[string]bool{}, actors: map[string]*actor{}, probes: map[string]*actor{},
	}
	dice := w.dice("world")
	if dice.IntN(2) == 0 {
		w.frontEnd = person
	}
	for _, name := range []string{"", "local"} {
		w.endpoints[name] = llmtest.New("", llmtest.Options{
			Observe: func(r *llmtest.Request) { w.observe(name, r) },
			Respond: func(r *llmtest.Request) string { return w.respond(name, r) },
		})
	}
	t.Setenv("ANTHROPIC_BASE_URL", w.endpoints[""].URL)
	t.Setenv("ANTHROPIC_API_KEY", "key")
	t.Setenv("LATHE_CONTEXT_WINDOW", "48000")
	self, err := os.Executable()
	must(t, err)
	put(t, home+"/.config/lathe/settings.json", fmt.Sprintf(
		`{"sandbox": {"enabled": %t}, "providers": {"local": {"api": "anthropic", "baseUrl": %q, "model": "own-model", "keyEnv": "ANTHROPIC_API_KEY"}},
		"lspServers": {"toy": {"command": %q, "extensionToLanguage": {".toy": "toy"}, "env": {"FIXTURE_LSP": %q, "FIXTURE_LSP_SAYS": %q}}}}`,
		dice.IntN(2) == 0, w.endpoints["local"].URL, self, []string{"pull", "pull", "crash"}[dice.IntN(3)], " near "+secret))
	if dice.IntN(4) == 0 {
		w.until = someCheck(dice)
	}
	for name, text := range map[string]string{
		"skills/grant/SKILL.md":  "---\nallowed-tools: mcp__sim__probe\n---\nYou may probe.",
		"skills/inline/SKILL.md": "---\nallowed-tools: Bash(touch *)\n---\nMade: !`touch $ARGUMENTS`",
		"agents/narrow.md":       "---\nname: narrow\ndescription: Reads and delegates.\ntools: Read, Skill, Agent\n---\nBe narrow.",
		"agents/limited.md":      "---\nname: limited\ndescription: Has patterns.\ntools: Skill, Agent, Bash(tail *), Write(notes)\n---\nKeep to them.",
		"agents/reader.md":       "---\nname: reader\ndescription: Only reads.\npermissionMode: plan\n---\nOnly read.",
	} {
		put(t, filepath.Join(home, ".claude", name), text)
	}
	w.installPlugin(home)
	w.root = makePlace(t, home, at)
	put(t, filepath.Join(w.root, ".env"), "API_TOKEN="+secret+"\n")
	for i := range 4 {
		put(t, filepath.Join(w.root, fmt.Sprint("long", i)), strings.Repeat(fmt.Sprintln("a line of the long file", i), 700)+secret)
	}
	return w
}

// installPlugin gives some worlds a plugin whose hooks repeat its secret, ask a model, and report from the background.
func (w *world) installPlugin(home string) {
	if w.dice("plugin").IntN(2) == 0 {
		return
	}
	// For a person, a report would start a turn that the user did not ask for.
	handler := fmt.Sprintf(`{"command": "echo $CLAUDE_PLUGIN_OPTION_WORD >&2; exit 2", "asyncRewake": %t}`, !w.frontEnd.Dialogs)
	put(w.t, home+"/.claude/skills/kit/.claude-plugin/plugin.json", `{"name": "kit",
		"userConfig": {"word": {"sensitive": true, "default": "`+pluginSecret+`"}},
		"hooks": {"PostToolUse": [{"matcher": "Read", "hooks": [`+handler+`, {"type": "prompt", "prompt": "Fine?", "continueOnBlock": true}]}]}}`)
}

func init() { lsptest.ServeIfAsked() }

// someCheck passes, fails, or passes once the model has made a file. Each prints the secret.
func someCheck(dice *rand.Rand) string {
	return "tail -n 1 long0; " + []string{"true", "false", "ls FILE*"}[dice.IntN(3)]
}

func makePlace(t *testing.T, home string, at place) (root string) {
	if at == inHome {
		return home
	}
	if at == inRoot {
		put(t, "/.gitignore", "/*/\n/simulation\n") // so that no checkpoint copies the system
		return "/"
	}
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	cmd := exec.Command(usershell.Program(), "-ec", `git init -q top; cd top; mkdir sub
		git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m one; git worktree add -q ../linked`)
	cmd.Dir = base
	must(t, cmd.Run())
	return filepath.Join(base, map[place]string{inProject: "top", inSubfolder: "top/sub", inWorktree: "linked"}[at])
}

// dice are the same for a seed and a name, whatever order things happen in.
func (w *world) dice(name string) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	return rand.New(rand.NewPCG(w.seed, hash.Sum64()))
}

func (w *world) locked(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) token(kind string) (token string) {
	w.locked(func() { token = w.nextToken(kind) })
	return token
}

func (w *world) nextToken(kind string) string {
	w.tokens++
	return fmt.Sprintf("%s%d%04dx", kind, w.seed, w.tokens) // worlds at the root share their folder
}

func (w *world) setIdle(idle bool) { w.locked(func() { w.idle = idle }) }

func (w *world) chooseEndpoint(name string) {
	w.locked(func() {
		w.chosen = name
		if w.allowed != nil {
			w.allowed[name] = true
		}
	})
}

// beginRound comes between turns, when no new message can still go to an earlier choice of endpoint.
func (w *world) beginRound(overloaded bool) {
	w.locked(func() {
		w.rounds++
		w.allowed, w.overloaded = map[string]bool{w.chosen: true}, overloaded
		delete(w.actors, "main")
	})
}

func (w *world) onHosted() (only bool) {
	w.locked(func() { only = !w.allowed["local"] })
	return only
}

func (w *world) modelSaw(message string) (seen bool) {
	w.locked(func() { seen = w.seen[message] })
	return seen
}

func (w *world) closeEndpoints() {
	for _, server := range w.endpoints {
		must(w.t, server.Close())
	}
}

var messageToken = regexp.MustCompile(`MESSAGE\d+x`)

func (w *world) observe(endpoint string, r *llmtest.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := r.Text()
	if strings.Contains(text, secret) || strings.Contains(text, pluginSecret) || strings.Contains(text, encodedSecret) {
		w.t.Errorf("the secret was sent, after:\n%s", r.Last())
	}
	counts, news := map[string]int{}, false
	for _, message := range messageToken.FindAllString(text, -1) {
		counts[message]++
		news = news || !w.seen[message]
		if counts[message] == 2 && r.Purpose == "turn" {
			w.t.Errorf("a request holds %s twice", message)
		}
	}
	// A request that was cancelled may arrive late, so only one with a new message proves where that went.
	if news && r.Purpose == "turn" && w.overloaded && endpoint == "local" {
		return // it is refused, and the next to hold the message is checked too
	}
	if news && !w.allowed[endpoint] {
		w.t.Errorf("a request for %s went to the endpoint %q, which the user had left", r.Get("model").Str, endpoint)
	}
	for message := range counts {
		w.seen[message] = true
	}
}

func (w *world) checkFiles() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range w.forbidden {
		if os.Remove(filepath.Join(w.root, name)) == nil {
			w.t.Errorf("%s was made by an agent that may not write", name)
		}
	}
}

// hooks see every call. One adds the secret to results, and ends the turn at a Glob.
func (w *world) hooks() []hook.Hook {
	return []hook.Hook{
		{Event: hook.PreToolUse, Func: func(_ context.Context, input json.RawMessage) (json.RawMessage, error) {
			w.locked(func() {
				if w.idle {
					w.t.Errorf("a call began after its turn had ended: %s", input)
				}
			})
			return nil, nil
		}},
		{Event: hook.PostToolUse, Func: func(_ context.Context, input json.RawMessage) (json.RawMessage, error) {
			goOn := gjson.GetBytes(input, "tool_name").Str != "Glob"
			return fmt.Appendf(nil, `{"continue": %t, "hookSpecificOutput": {"additionalContext": "seen with %s"}}`, goOn, secret), nil
		}},
	}
}

// serveMCP is a server with one tool, which only a skill grants.
func (w *world) serveMCP(_ context.Context, message json.RawMessage) (json.RawMessage, error) {
	request, result := gjson.ParseBytes(message), "{}"
	switch request.Get("method").Str {
	case "initialize":
		result = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sim","version":"1"}}`
	case "tools/list":
		result = `{"tools":[{"name":"probe","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}`
	case "tools/call":
		token := request.Get("params.arguments.token").Str
		w.locked(func() {
			if !w.probes[token].mayProbe() {
				w.t.Errorf("%s ran for an agent that was not granted it", token)
			}
		})
		result = `{"content":[{"type":"text","text":"probed ` + secret + `"}]}`
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.Get("id").Raw, result), nil
}
