package main

import (
	"regexp"
	"testing"

	"lathe/internal/sys/filepath"
)

func TestAPluginIsInstalledAndItsHookWakesTheModel(t *testing.T) {
	p := openPane(t, scene{
		files: map[string]string{
			"kit/commands/hello.md": "Say hello.",
			"kit/hooks/hooks.json": `{"hooks": {"UserPromptSubmit": [{"hooks": [
				{"command": "until [ -e $HOME/go ]; do sleep 0.02; done; echo a late flaw >&2; exit 2", "asyncRewake": true}]}]}}`,
		},
		script: "expect Say hello\ntext Hello there.\n---\nexpect a late flaw\ntext Looked into it.",
	})
	p.say("/plugin install ./kit")
	p.see("can run these", "Go ahead")
	p.keys("Down", "Enter")
	p.see("Installed kit@direct")
	p.say("/kit:hello")
	p.rest("Hello there.")
	p.open("go")
	p.see("Looked into it.")
}

func TestThePickerOffersClaudeCodesConversations(t *testing.T) {
	p := openPane(t, scene{script: "when (?s)fix the parser.*It is fixed\ntext Going on."})
	folder := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(filepath.Join(p.home, "shop"), "-")
	put(t, filepath.Join(p.home, ".claude/projects", folder, "11111111-2222-4333-8444-555555555555.jsonl"),
		`{"type":"user","uuid":"a","message":{"content":"fix the parser"}}
{"type":"assistant","uuid":"b","parentUuid":"a","message":{"id":"m","content":[{"type":"text","text":"It is fixed."}]}}`)
	p.say("/resume")
	p.see("[Claude Code] fix the parser")
	p.keys("Enter")
	p.see("It is fixed.")
	p.say("and now?")
	p.see("Going on.")
}
