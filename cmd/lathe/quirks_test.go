package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

// quirk is something that a generated server refuses.
type quirk struct {
	name    string
	refuses func(r *llmtest.Request) bool
}

func holding(text string) quirk {
	return quirk{text, func(r *llmtest.Request) bool { return bytes.Contains(r.Body, []byte(text)) }}
}

// quirksOf lists what a server of this API might refuse.
func quirksOf(api string, random *rand.Rand) []quirk {
	size, reply := 40_000+random.IntN(60_000), int64(4096<<random.IntN(3))
	quirks := []quirk{
		{fmt.Sprint("over ", size, " bytes"), func(r *llmtest.Request) bool { return len(r.Body) > size }},
		{fmt.Sprint("replies over ", reply), func(r *llmtest.Request) bool { return r.Get("[max_tokens,max_output_tokens].0").Int() > reply }},
		{"images", func(r *llmtest.Request) bool { return strings.Contains(r.Text(), "[image image/png]") }},
		holding("POISON"),
	}
	switch api {
	case "anthropic":
		return append(quirks, holding(`"cache_control"`), holding(`"output_config"`), holding(`"display"`), holding(`"signature"`))
	case "openai-chat":
		afterTool := func(r *llmtest.Request) bool { return strings.Contains(r.Get("messages.#.role").Raw, `"tool","user"`) }
		return append(quirks, holding(`"cache_control"`), holding(`"stream_options"`), holding(`"reasoning_effort"`), holding(`"reasoning_content"`), quirk{"user after tool", afterTool})
	default:
		return append(quirks, holding(`"prompt_cache_key"`), holding(`"summary":"auto"`), holding(`"include"`))
	}
}

// gibberish is a refusal in words that no list can hold.
func gibberish(random *rand.Rand) string {
	var words []string
	for range 4 {
		word := make([]byte, 6)
		for i := range word {
			word[i] = "bcfgjkqvwxz"[random.IntN(11)]
		}
		words = append(words, string(word))
	}
	return strings.Join(words, " ")
}

// TestNoRefusalRuinsAConversation runs one task against servers with up to three random quirks.
// It must finish. Then the server refuses everything for a while, and after that the conversation must go on.
func TestNoRefusalRuinsAConversation(t *testing.T) {
	servers := 12
	if os.Getenv("LATHE_TEST_FULL") != "" {
		servers = 90
	}
	for seed := range servers {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 17))
			api := []string{"anthropic", "openai-chat", "openai-responses"}[seed%3]
			quirks := quirksOf(api, random)
			random.Shuffle(len(quirks), func(i, j int) { quirks[i], quirks[j] = quirks[j], quirks[i] })
			model := &quirkyModel{quirks: quirks[:1+random.IntN(3)], status: []int{400, 422}[random.IntN(2)], words: gibberish(random)}
			for _, q := range model.quirks {
				t.Log(api, "refuses", q.name)
			}
			server := llmtest.New("", llmtest.Options{Respond: model.respond, Observe: func(*llmtest.Request) {}})
			run := quirkyProject(t, api, server.URL)

			if out, err := run("-p", "work"); err != nil || !strings.HasSuffix(out, "finished\n") {
				t.Fatalf("the task did not finish: %v\n%s", err, out)
			}
			model.setDown(true)
			if out, err := run("-c", "-p", "more"); err == nil || !strings.Contains(out, model.words) || strings.Contains(out, "going on without") {
				t.Errorf("a refusal of everything gave: %v\n%s", err, out)
			}
			model.setDown(false)
			if out, err := run("-c", "-p", "again"); err != nil {
				t.Errorf("the conversation could not go on: %v\n%s", err, out)
			}
			if err := server.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

type quirkyModel struct {
	quirks []quirk
	status int
	words  string

	mu   sync.Mutex
	step int
	down bool
}

func (m *quirkyModel) setDown(down bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.down = down
}

func (m *quirkyModel) respond(r *llmtest.Request) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	steps := []string{
		`call Read {"file_path":"big1.txt"}`, `call Read {"file_path":"picture.png"}`, `call Read {"file_path":"big2.txt"}`,
		`call Read {"file_path":"sub/small.txt"}`, // brings a reminder with the folder's instructions
		`call Read {"file_path":"poison.txt"}`, `call Read {"file_path":"big3.txt"}`, `call Glob {"pattern":"*"}`,
	}
	reply := "text finished"
	switch {
	case m.down || slices.ContainsFunc(m.quirks, func(q quirk) bool { return q.refuses(r) }):
		reply = fmt.Sprintf("status %d %s", m.status, m.words)
	case r.Purpose == "turn" && m.step < len(steps):
		reply = "think Next.\n" + steps[m.step]
		m.step++
	}
	return "purpose " + r.Purpose + "\n" + reply
}

// quirkyProject makes the files of the task, and gives a way to run lathe among them.
func quirkyProject(t *testing.T, api, url string) func(args ...string) (string, error) {
	root, home := t.TempDir(), t.TempDir()
	var picture bytes.Buffer
	err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)))
	big := strings.Repeat("a line of a large file, with some words in it\n", 700)
	files := map[string]string{
		"big1.txt": big, "big2.txt": big, "big3.txt": big, "picture.png": picture.String(), "poison.txt": "POISON",
		"sub/small.txt": "small", "sub/AGENTS.md": "Be careful here.",
	}
	err = errors.Join(err, os.Mkdir(filepath.Join(root, "sub"), 0o700))
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return func(args ...string) (string, error) {
		cmd := exec.Command(binary, append(args, "--settings", settingsFor(api, url), "--model", "claude-sonnet-5-6", "--effort", "high")...)
		cmd.Dir, cmd.Env = root, environment(home, url)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
}
