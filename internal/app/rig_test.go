package app_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lathe/internal/app"
	"lathe/internal/config"
	"lathe/internal/llm/llmtest"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

var (
	program = protocol.Abilities{Approves: true}
	person  = protocol.Abilities{Approves: true, Dialogs: true, Replays: true}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a real session in a scratch project and home, with a scripted model.
type rig struct {
	*app.App
	t     *testing.T
	root  string
	model *llmtest.Server
}

// emptyEnvironment keeps every setting and key of the machine's from a test, and gives its home.
func emptyEnvironment(t *testing.T) (home string) {
	path := os.Getenv("PATH")
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if name == "" || slices.Contains([]string{"SYSTEMROOT", "PATHEXT", "TMP"}, strings.ToUpper(name)) { // Windows cannot do without these
			continue
		}
		t.Setenv(name, "")
		must(t, os.Unsetenv(name))
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	systest.SetHome(t, home)
	if filepath.OnWindows { // so that lathe's folders are where they are on Unix
		t.Setenv("XDG_CONFIG_HOME", home+"/.config")
		t.Setenv("XDG_STATE_HOME", home+"/.local/state")
		t.Setenv("XDG_CACHE_HOME", home+"/.cache")
	}
	for name, value := range map[string]string{"PATH": path, "LATHE_BACKOFF_MS": "1", "HTTPS_PROXY": "http://127.0.0.1:1"} {
		t.Setenv(name, value)
	}
	return home
}

func put(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func start(t *testing.T, script, settings string, spec app.Spec) *rig {
	t.Helper()
	emptyEnvironment(t)
	r := &rig{t: t, model: llmtest.New(script, llmtest.Options{})}
	t.Setenv("ANTHROPIC_BASE_URL", r.model.URL)
	t.Setenv("ANTHROPIC_API_KEY", "key")
	dirs, err := config.FindDirs(t.TempDir())
	must(t, err)
	r.root = dirs.Root
	spec.Config, err = config.Load(dirs, config.Options{Settings: settings})
	must(t, err)
	r.App, err = app.Open(t.Context(), spec)
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(r.Close(), r.model.Close())) })
	return r
}

// next gives the next event. The time limit is only there to end a test that would hang.
func (r *rig) next() protocol.Event {
	r.t.Helper()
	select {
	case event := <-r.Events():
		return event
	case <-time.After(time.Minute):
		r.t.Fatal("no event came")
		return nil
	}
}

// say runs a turn, and shows react each of its events.
func (r *rig) say(text string, react func(protocol.Event)) protocol.TurnEnded {
	r.t.Helper()
	must(r.t, r.Submit(protocol.Prompt{Text: text}))
	return r.finish(react)
}

func (r *rig) finish(react func(protocol.Event)) protocol.TurnEnded {
	r.t.Helper()
	for {
		event := r.next()
		if react != nil {
			react(event)
		}
		if ended, ok := event.(protocol.TurnEnded); ok {
			return ended
		}
	}
}
