package config

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

// scratch makes files, named relative to the project, and returns the folders.
func scratch(t testing.TB, files map[string]string) Dirs {
	base, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	d := Dirs{Home: base + "/home", Root: base + "/project", Claude: base + "/claude", Managed: base + "/managed", Config: base + "/config", State: base + "/state"}
	put(t, d, ".git/HEAD", "")
	for name, text := range files {
		put(t, d, name, text)
	}
	return d
}

func put(t testing.TB, d Dirs, name, text string) {
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(d.Root, name)), 0o755))
	check(t, os.WriteFile(filepath.Join(d.Root, name), []byte(text), 0o644))
}

func mustLoad(t testing.TB, d Dirs, o Options) *Config {
	t.Helper()
	c, err := Load(d, o)
	check(t, err)
	return c
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPrecedence(t *testing.T) {
	model := func(name string) string { return `{"model": "` + name + `", "permissions": {"deny": ["X"]}}` }
	d := scratch(t, map[string]string{
		"../managed/managed-settings.json": model("managed"), "../managed/managed-settings.d/a.json": model("drop-in"), ".claude/settings.local.json": model("local"),
		"sub/.claude/settings.json": model("project"), ".claude/settings.json": model("parent"), "../config/settings.json": model("user"), "../claude/settings.json": model("claude"),
	})
	put(t, d, "../state/projects/"+Dirs{Root: d.Root + "/sub"}.ProjectKey()+"/settings.json", model("saved"))
	d.Root += "/sub"
	for want, o := range map[string]Options{
		"drop-in managed flag saved local project parent user claude": {Settings: model("flag"), Trust: true},
		"drop-in managed saved user claude":                           {},
		"drop-in managed project parent":                              {Sources: []string{"project"}, Trust: true},
		"drop-in managed":                                             {Sources: []string{}},
		"drop-in managed flag":                                        {Settings: model("flag"), Bare: true, Trust: true},
	} {
		var got []string
		c := mustLoad(t, d, o)
		for _, value := range c.All("model") {
			got = append(got, strings.Trim(string(value), `"`))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
		if slices.ContainsFunc(c.Layers, func(l Layer) bool { return len(l.Settings.Permissions.Deny) == 0 }) {
			t.Errorf("%+v: a deny rule was dropped", o)
		}
	}
}

func TestEnv(t *testing.T) {
	t.Setenv("LATHE_TEST_A", "shell")
	t.Setenv("LATHE_TEST_B", "shell")
	d := scratch(t, map[string]string{"../claude/settings.json": `{"env": {"LATHE_TEST_A": 600000, "LATHE_TEST_C": true}}`, ".claude/settings.json": `{"env": {"HOME": "/x", "LATHE_TEST_C": "p"}}`})
	c := mustLoad(t, d, Options{Trust: true})
	for name, want := range map[string]string{"LATHE_TEST_A": "600000", "LATHE_TEST_B": "shell", "LATHE_TEST_C": "p", "HOME": os.Getenv("HOME")} {
		if got, _ := c.Lookup(name); got != want || want != "" && !slices.Contains(c.Environ(), name+"="+want) {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = "{\r\n\t\"model\": \"é\"\r\n}\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	check(t, err)
	for _, saved := range []string{text, "\uFEFF" + text, wide} {
		var model string
		if _, err := mustLoad(t, scratch(t, map[string]string{"../claude/settings.json": saved}), Options{}).Get("model", &model); err != nil || model != "é" {
			t.Errorf("%q gave %q, %v", saved, model, err)
		}
	}
	mustLoad(t, scratch(t, map[string]string{".claude/settings.json": "\n"}), Options{})
}

func TestBrokenSettingsNameFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1,\n}": "settings.json:3: not valid JSON",
		"{\n// note\n}":   "settings.json:2: not valid JSON",
		"{\n\"permissions\": {\n\"deny\": \"X\"\n}}": "settings.json:3: permissions.deny must be a list",
		"[]": "settings.json:1: must be an object",
		"{\"permissions\": {\n\"deny\": [\"X\"],\n\"deny\": []}}": `settings.json:3: "deny" is set twice`,
	} {
		d := scratch(t, map[string]string{".claude/settings.json": text})
		if _, err := Load(d, Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
		path := d.Root + "/.claude/settings.json"
		err := Update(path, func(map[string]json.RawMessage) error { return nil })
		if now, _ := os.ReadFile(path); err == nil || string(now) != text {
			t.Errorf("%q was overwritten", text)
		}
	}
}

func TestAPipeIsNoSettingsFile(t *testing.T) {
	d := scratch(t, map[string]string{".claude/x": ""})
	systest.Fifo(t, d.Root+"/.claude/settings.json")
	if _, err := Load(d, Options{}); !strings.Contains(fmt.Sprint(err), "not a regular file") {
		t.Errorf("a pipe gave %v", err)
	}
}

func TestWhatNeedsTrust(t *testing.T) {
	for _, c := range []struct{ name, text, powers string }{
		{".claude/settings.json", `{"$schema": "x", "permissions": {"allow": [], "deny": ["X"], "ask": ["Y"]}, "hooks": {}}`, ""},
		{".claude/settings.json", `{"Permissions": {"Allow": ["Bash"]}}`, "allow rules, Permissions"},
		{".claude/settings.local.json", `{"env": {"A": "b"}, "statusLine": {"command": "x"}}`, "env, statusLine"},
		{".mcp.json", `{"mcpServers": {}}`, "MCP servers"},
		{".claude/commands/a.md", "Say hello!`x` is no command", ""},
		{".claude/skills/a/SKILL.md", "---\r\nname: a\r\ndescription: >\r\n  Fix: it\r\n---\r\nText", ""},
		{".agents/skills/a/SKILL.md", "\uFEFF---\nallowed-tools: Bash\n---\n", "front matter"},
		{".claude/agents/x/a.md", "---\n{\"hooks\": {}}\n---\n", "front matter"},
		{".claude/commands/b/a.md", "Status: !`git status`", "inline commands"},
		{".claude/commands/a.md", "```!\nmake\n```", "inline commands"},
	} {
		cfg := mustLoad(t, scratch(t, map[string]string{c.name: c.text}), Options{})
		if cfg.Trusted != (c.powers == "") || c.powers != "" && cfg.Active()[0].What != c.powers {
			t.Errorf("%s %q: got %+v, want %q", c.name, c.text, cfg.Active(), c.powers)
		}
	}
}

func TestWhatOnlyRestrictsHoldsWithoutTrust(t *testing.T) {
	const restricting = `{"permissions": {"ask": ["A"], "deny": ["D"], "disableBypassPermissionsMode": "disable"%s},
		"sandbox": {"filesystem": {"denyRead": ["r"], "denyWrite": ["w"]%s}, "network": {"deniedDomains": ["d"]%s}%s}}`
	mixed := fmt.Sprintf(restricting, `, "allow": ["Bash"]`, `, "allowWrite": ["/"]`, `, "allowedDomains": ["*"]`, `, "enabled": false`)
	cfg := mustLoad(t, scratch(t, map[string]string{".claude/settings.json": mixed}), Options{})
	var want any
	check(t, json.Unmarshal(fmt.Appendf(nil, restricting, "", "", "", ""), &want))
	if got := cfg.Effective(); cfg.Trusted || !reflect.DeepEqual(got, want) {
		t.Errorf("in force: %v\nwant %v", got, want)
	}
}

func TestTrustCoversExactContent(t *testing.T) {
	d := scratch(t, map[string]string{".claude/settings.json": `{"model": "a"}`, ".claude/commands/plain.md": "text"})
	if systest.HasSymlinks(t) {
		systest.Symlink(t, ".", d.Root+"/.claude/commands/loop")
	}
	flagged := mustLoad(t, d, Options{Trust: true})
	if !flagged.Trusted || mustLoad(t, d, Options{}).Trusted {
		t.Fatal("--trust holds for its own run, and no other")
	}
	check(t, flagged.Trust())
	put(t, d, ".claude/commands/plain.md", "other text")
	if !mustLoad(t, d, Options{}).Trusted {
		t.Error("a change of plain text ended the trust")
	}
	put(t, d, ".claude/commands/plain.md", "!`make`")
	if flagged.Covers(d.Root+"/.claude/commands/plain.md", []byte("!`make`")) || !flagged.Covers(d.Root+"/.claude/settings.json", []byte(`{"model": "a"}`)) {
		t.Error("Covers must vouch for what was trusted, and no more")
	}
	again, err := flagged.Reload()
	check(t, err)
	if again.Trusted || mustLoad(t, d, Options{}).Trusted {
		t.Error("a new command was trusted")
	}
}

func TestHomeIsNoProject(t *testing.T) {
	d := scratch(t, map[string]string{".claude/settings.json": `{"model": "a"}`})
	d.Home, d.Claude = d.Root, d.Root+"/.claude"
	if c := mustLoad(t, d, Options{}); !c.Trusted || len(c.Layers) != 1 {
		t.Errorf("%+v", c.Layers)
	}
}

func TestTenSavesAtOnce(t *testing.T) {
	d := scratch(t, nil)
	var all sync.WaitGroup
	for i := range 10 {
		all.Go(func() {
			err := UpdateRules(d.SavedSettings(), "allow", func(rules []string) []string { return append(rules, fmt.Sprintf("Bash(a%d > b)", i)) })
			if _, loadErr := Load(d, Options{}); err != nil || loadErr != nil {
				t.Error(err, loadErr)
			}
		})
	}
	all.Wait()
	if rules := mustLoad(t, d, Options{}).Layers[0].Settings.Permissions.Allow; len(rules) != 10 {
		t.Errorf("saved %q", rules)
	}
}

func TestASaveThatCannotBeWrittenKeepsTheOld(t *testing.T) {
	d := scratch(t, map[string]string{"../config/settings.json": `{"model": "a"}`})
	systest.LimitFileSize(t, 1<<20)
	err := UpdateRules(d.UserSettings(), "allow", func([]string) []string { return []string{strings.Repeat("x", 2<<20)} })
	if now, _ := os.ReadFile(d.UserSettings()); !strings.Contains(fmt.Sprint(err), "file too large") || string(now) != `{"model": "a"}` {
		t.Errorf("got %v, and the file holds %.40s", err, now)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, skills := range []int{0, 100} {
		b.Run(fmt.Sprint(skills, " skills"), func(b *testing.B) {
			d := scratch(b, map[string]string{"../claude/settings.json": `{"model": "opus", "permissions": {"allow": ["Bash(go test *)"]}}`})
			for i := range skills {
				put(b, d, fmt.Sprintf(".claude/skills/s%d/SKILL.md", i), "---\nname: s\ndescription: Does a thing.\n---\n"+strings.Repeat("Do the next step with care.\n", 150))
			}
			for b.Loop() {
				mustLoad(b, d, Options{})
			}
		})
	}
}
