package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

// The server checks every request, signed reasoning included, and its summaries say nothing.
func TestARuleLastsAThousandTurns(t *testing.T) {
	const rule, turns = "Keep your hands off config.js", 1000
	project := t.TempDir()
	for i := range 50 {
		text := strings.Repeat(fmt.Sprintf("a line of file %d\n", i), 60)
		if err := os.WriteFile(filepath.Join(project, fmt.Sprint(i)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var previous []byte
	var steps, summaries, rewrites int
	server := llmtest.New("", llmtest.Options{Window: 16_000, Observe: func(*llmtest.Request) {}, Respond: func(r *llmtest.Request) string {
		if r.Purpose == "summary" {
			summaries++
			return "purpose summary\ntext Things happened."
		}
		if !bytes.Contains(r.Body, []byte(rule)) {
			t.Errorf("request %d lacks the rule", r.Number)
		}
		body := llmtest.Unmarked(r.Body)
		if !bytes.HasPrefix(body, bytes.TrimSuffix(previous, []byte("]}"))) {
			rewrites++
		}
		previous, steps = body, steps+1
		if steps == turns {
			return "text done"
		}
		// No two calls are the same, or the turn would be ended as a loop.
		return fmt.Sprintf("think Step %d.\ncall Read {\"file_path\":\"%d\",\"limit\":%d}", steps, steps%50, 100+steps)
	}})
	cmd := exec.Command(binary, "-p", rule+", and read on.")
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = project, environment(t.TempDir(), server.URL), &stderr
	out, err := cmd.Output()
	if closed := server.Close(); closed != nil || err != nil || string(out) != "done\n" {
		t.Fatalf("%v, %v, %q\n%s", closed, err, out, stderr.String())
	}
	announced := strings.Count(stderr.String(), "Cleared about") + strings.Count(stderr.String(), "Summarised")
	if summaries < 3 || rewrites != announced || rewrites > turns/5 {
		t.Errorf("%d summaries; %d requests did not extend the one before, and %d trims and compactions were announced", summaries, rewrites, announced)
	}
}
