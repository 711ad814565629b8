package main

import (
	"os"
	"strings"
	"testing"

	"lathe/internal/llm/llmtest"
)

// A login looks for servers on their usual ports, so this runs where there are none but its own.
func TestTheFirstMinute(t *testing.T) {
	if os.Getenv("LATHE_TEST_BINARY") == "" { // so that it is not built again in there
		t.Setenv("LATHE_TEST_BINARY", binary)
	}
	if !llmtest.OnLoopbackAlone(t) {
		return
	}
	const withoutKey = `sh -c 'echo $ANTHROPIC_BASE_URL >url; export OLLAMA_HOST=$ANTHROPIC_BASE_URL DEEPSEEK_API_KEY=sk-0123456789abcdef; unset ANTHROPIC_BASE_URL ANTHROPIC_API_KEY; exec lathe "$@"' sh`
	p := openPane(t, scene{command: withoutKey + " hello", script: "purpose probe\ntext ok\n---\ntext The first answer."})
	p.see("1  deepseek, with the key in DEEPSEEK_API_KEY", "2  ollama, which is running here with able", "3  anthropic", "[1]:")
	p.say("10")
	p.see("The URL of a server")
	p.say(strings.TrimSpace(p.file("url")))
	p.see("it is not shown")
	p.typeIn(testKey)
	p.keys("Enter")
	p.see("1  listed")
	p.say("1")
	p.see("The first answer.")
	if strings.Contains(p.all(), testKey) {
		t.Errorf("the key was shown:\n%s", p.all())
	}
}
