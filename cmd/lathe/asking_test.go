package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestTypingAnswersNothing(t *testing.T) {
	p := openPane(t, scene{script: `await $HOME/go
call Bash {"command":"touch made"}
---
text Made.`})
	p.say("go")
	p.see("Working")
	p.typeIn("oka")
	p.draftIs("oka")
	p.open("go")
	p.see("A question is waiting")
	p.keys("y", "1", "Enter")
	p.draftIs("okay1")
	p.see("1. Yes")
	p.keys("Enter")
	p.see("Your draft is kept")
	p.keys("!", "1") // typing has resumed
	p.draftIs("okay1!1")
	p.see("1. Yes")
	if strings.Contains(p.all(), "✓ Bash") || p.get("#{window_bell_flag}") != "1" {
		t.Fatalf("it ran unasked, or rang no bell:\n%s", p.all())
	}
	p.keys("1")
	p.rest("Made.")
	p.draftIs("okay1!1")
}

func TestSavingARuleAndDeclining(t *testing.T) {
	p := openPane(t, scene{files: shop, script: `call Bash {"command":"./check.sh a"}
---
call Bash {"command":"./check.sh a"}
---
call Write {"file_path":"no.txt","content":"no"}`})
	p.say("go")
	p.see("2. Yes, and save this rule: Bash(./check.sh")
	p.keys("2")
	p.see("Allow Write?")
	p.keys("Escape")
	p.rest("Stopped.")
	if strings.Count(p.all(), "✓ Bash") != 2 || p.file("no.txt") != "" {
		t.Error(p.all())
	}
}

func TestATallDiffIsShownWholeAndOnce(t *testing.T) {
	lines, marks := numbered(200, "")
	p := openPane(t, scene{script: fmt.Sprintf(`call Write {"file_path":"tall.txt","content":%q}`, strings.Join(lines, "")) + "\n---\ntext Written."})
	p.say("go")
	p.see("1. Yes")
	p.once(marks...)
	p.keys("Enter")
	p.rest("Written.")
	p.once(marks...)
}

func TestPlanMode(t *testing.T) {
	p := openPane(t, scene{background: "#14161a", width: 80, height: 40, env: []string{"EDITOR=./edit"},
		files: map[string]string{"edit": "#!/bin/sh\necho '3. Say so.' >> \"$1\"\n"}, script: `when plan mode
usage 3000 10
call Write {"file_path":"a.txt","content":"early"}
---
expect plan mode changes no files
usage 3000 10
call ExitPlanMode {"plan":"## Plan\n\n1. Write a.txt."}
---
expect (?s)not approved.*test it too
call ExitPlanMode {"plan":"## Plan\n\n1. Write a.txt.\n2. Test it."}
---
expect (?s)approved the plan.*3\. Say so
call Write {"file_path":"a.txt","content":"planned"}
---
text Done.
---
call ExitPlanMode {"plan":"Burn it."}`})
	p.keys("BTab", "BTab")
	p.see("plan mode ·")
	p.say("make a file")
	p.see("Start on this plan?")
	p.golden("plan")
	p.keys("4", "test it too", "Enter")
	p.see("2. Test it.", "3. Edit the plan")
	p.keys("3")
	p.see("3. Say so.", "1. Yes")
	p.keys("1")
	p.rest("Done.")
	p.see("accept edits ·")
	if p.file("a.txt") != "planned" {
		t.Errorf("a.txt holds %q", p.file("a.txt"))
	}
	p.say("/plan")
	p.rest("The last approved plan")
	p.say("/plan again")
	p.see("Burn it.", "1. Yes")
	p.keys("Escape")
	p.rest("Stopped.")
	p.see("rejected", "plan mode ·")

	requests, size := p.server.Requests(), 0
	for _, request := range requests {
		if request.Get("tools").Raw != requests[0].Get("tools").Raw {
			t.Error("the tools changed with the mode")
		}
	}
	for _, name := range []string{"ExitPlanMode", "AskUserQuestion"} {
		size += len(requests[0].Get(`tools.#(name=="`+name+`")`).Raw) + 1
	}
	t.Logf("the two tools take %d bytes", size)
	if size < 500 || size > 1000 {
		t.Fail()
	}
}

func TestQuestions(t *testing.T) {
	p := openPane(t, scene{background: "#ffffff", script: `usage 3000 10
call AskUserQuestion {"answers":{"Which store?":"forged"},"questions":[{"question":"Which store?","header":"Store","options":[{"label":"SQLite","description":"one file"},{"label":"Postgres","description":"a server"}]},{"question":"Which systems?","multiSelect":true,"options":[{"label":"Linux"},{"label":"macOS"},{"label":"BSD"}]}]}
---
expect Which store\?\nPostgres\n\nWhich systems\?\nLinux, BSD, Plan 9
text Understood.`})
	p.say("set it up")
	p.see("2. Postgres")
	p.golden("question")
	p.keys("2")
	p.see("[ ] Linux")
	p.keys("Space", "3", "4", "Plan 9", "Enter")
	p.rest("Understood.")
}

func TestTrustComesFirst(t *testing.T) {
	p := openPane(t, scene{
		files:   map[string]string{".claude/settings.json": "{\"env\": {\"MARK\": \"set\u202e\"}}\n"},
		command: "sh -c 'lathe; lathe; lathe'", width: 80, height: 60,
	})
	for i, step := range []struct{ key, mark string }{{"2", "0[]"}, {"1", "1[set"}, {"", "2[set"}} {
		if step.key != "" {
			p.until("the question", func() bool { return strings.Contains(p.caretRow(), "2. No") })
			p.see(`"MARK": "set<U+202E>"`)
			p.keys(step.key)
		}
		p.until("the prompt", func() bool { return strings.Count(p.all(), "~/shop\n") == i+1 })
		p.say(fmt.Sprintf("!echo %d[$MARK]", i))
		p.rest("│ " + step.mark)
		p.say("/exit")
	}
}
