package provider

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"lathe/internal/config"
	"lathe/internal/llm"
)

// newSet reads these settings, and none of this machine's variables.
func newSet(t *testing.T, settings string) *Set {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	cfg, err := config.Load(config.Dirs{Home: dir, Root: dir, Claude: dir, Managed: dir, Config: dir, State: dir, Cache: dir}, config.Options{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	return New(cfg)
}

func active(api, model string) string {
	return fmt.Sprintf(`{"provider": "p", "providers": {"p": {"api": %q, "baseUrl": "http://relay.test", "model": %q}}}`, api, model)
}

func TestWhereANameLeads(t *testing.T) {
	for _, c := range []struct{ settings, name, want string }{
		{active("anthropic", "sonnet"), "opus", "http://relay.test claude-opus-5-6"},
		{active("anthropic", "opus"), "default", "http://relay.test claude-opus-5-6"},
		{active("anthropic", "glm"), "opus", "http://relay.test glm"},
		{active("openai", "big"), "sonnet", "http://relay.test/v1 big"},
		{active("openai", "big"), "openai/gpt-x", "http://relay.test/v1 openai/gpt-x"},
		{active("openai", "big"), "ollama/m", "http://127.0.0.1:11434 m"},
		{`{"env": {"ANTHROPIC_BASE_URL": "http://relay.test/v1/"}}`, "openai/gpt-x", "http://relay.test openai/gpt-x"},
		{`{"model": " opus ", "env": {"ANTHROPIC_API_KEY": "k"}}`, "", anthropicURL + " claude-opus-5-6"},
		{`{"env": {"OPENAI_API_KEY": "k"}}`, "openai/gpt-x", openaiURL + " gpt-x"},
	} {
		r, err := newSet(t, c.settings).Route(c.name)
		if got := r.URL.Value + " " + r.Model.Value; err != nil || got != c.want {
			t.Errorf("%s with %s: %s, %v", c.name, c.settings, got, err)
		}
	}
}

func TestASideJobForOllamaGoesToOllama(t *testing.T) {
	local := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	defer local.Close()
	s := newSet(t, fmt.Sprintf(`{"env": {"OLLAMA_HOST": %q, "OPENAI_BASE_URL": "http://hosted.test", "ANTHROPIC_BASE_URL": "http://relay.test"}}`, local.URL))
	for _, name := range []string{"sonnet", "openai/big"} {
		main, err := s.Connect(name)
		if err != nil {
			t.Fatal(err)
		}
		if side, err := s.Beside(main, "ollama/small"); err != nil {
			t.Error(err)
		} else if side.URL != local.URL || side.Model.ID != "small" {
			t.Errorf("beside %s: %s at %s", name, side.Model.ID, side.URL)
		}
	}
}

func TestABadNumberIsAlwaysReported(t *testing.T) {
	s := newSet(t, `{"env": {"ANTHROPIC_BASE_URL": "http://relay.test", "API_TIMEOUT_MS": "10m"}}`)
	for range 2 {
		if _, err := s.Connect(""); err == nil || !strings.Contains(err.Error(), "API_TIMEOUT_MS") {
			t.Error(err)
		}
	}
}

func TestAFallbackStaysAtTheEndpointUnlessItNamesAnother(t *testing.T) {
	for _, key := range []string{"", "sk-ant-hosted"} {
		s := newSet(t, fmt.Sprintf(`{"env": {"OPENAI_BASE_URL": "http://local.test", "ANTHROPIC_API_KEY": %q},
			"providers": {"p": {"api": "openai", "baseUrl": "http://other.test", "model": "m"}}}`, key))
		main, err := s.Connect("openai/big")
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]string{"small": "http://local.test/v1 small", "sonnet": "http://local.test/v1 big", "p": "http://other.test/v1 m"} {
			if c, err := s.Fallback(main, name); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if got := c.URL + " " + c.Model.ID; got != want {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
}

func TestASideJobOnACloudStaysThere(t *testing.T) {
	s := newSet(t, `{"env": {"CLAUDE_CODE_USE_BEDROCK": 1, "AWS_BEARER_TOKEN_BEDROCK": "dummy", "ANTHROPIC_API_KEY": "k"}}`)
	main, err := s.Connect("")
	if err != nil {
		t.Fatal(err)
	}
	if side, err := s.Beside(main, "opus"); err != nil {
		t.Error(err)
	} else if side.URL != main.URL || side.Model.ID != "us.anthropic.claude-opus-5-6" {
		t.Errorf("%s at %s", side.Model.ID, side.URL)
	}
}

func TestOnlyAnAttendedRunWaitsLongForALimit(t *testing.T) {
	for _, attended := range []bool{false, true} {
		s := newSet(t, `{"env": {"ANTHROPIC_API_KEY": "k"}}`)
		s.Attended = attended
		client, err := s.Connect("")
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		announced := false
		_ = client.Retry.Pause(ctx, 1, &llm.Error{Transient: true, RetryAfter: 3 * time.Hour}, func(retry llm.Retry) {
			announced = retry.Wait == 3*time.Hour
			cancel()
		})
		cancel()
		if announced != attended {
			t.Errorf("attended is %v, and the wait was announced: %v", attended, announced)
		}
	}
}
