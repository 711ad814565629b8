package main

import (
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

func TestAUsersCommandGetsTheirTerminal(t *testing.T) {
	p := openPane(t, scene{
		env: []string{"EDITOR=vim", "SHELL=/bin/bash"}, command: "lathe",
		files:  map[string]string{"../.bashrc": "alias gc='git -c user.name=n -c user.email=e@example.com commit --allow-empty'"},
		script: "expect (?s)\\] typed in the editor.*got yes\nreject Please enter the commit\ntext Seen.",
	})
	p.see("❯")
	p.say("!git init -q; gc")
	p.see("Please enter the commit message")
	p.typeIn("ityped in the editor")
	p.keys("Escape")
	p.typeIn(":wq\r")
	p.rest("│ [")
	p.say("!read -p 'Go o''n? ' answer; export ANSWER=$answer")
	p.see("Go on?")
	p.typeIn("yes\r")
	p.rest("│ Go on? yes")
	p.say("!echo got $ANSWER")
	p.rest("│ got yes")
	p.say("!read -p 'Wai''ting: '")
	p.see("Waiting:")
	p.keys("C-b")
	p.rest("1 job")
	p.say("well?")
	p.rest("Seen.")
}

func TestTasksAreListedShownAndStopped(t *testing.T) {
	p := openPane(t, scene{command: "lathe --dangerously-skip-permissions", script: `when go now
call Bash {"command":"echo serv''ing; sleep 600","run_in_background":true}
call Agent {"description":"slow work","prompt":"Be SLOW","run_in_background":true}
---
when go now
text Waiting.
---
when go now
expect the user stopped it
text Both stopped.
---
when Be SLOW
call Bash {"command":"touch ../begun; sleep 600"}`})
	p.see("❯")
	p.say("go now")
	p.see("Waiting.")
	p.until("the agent's command", func() bool { return paths.Exists(filepath.Join(p.home, "begun")) })
	p.say("/tasks")
	p.see("bash_1 · running", "agent_1 · running")
	p.keys("Escape")
	p.until("the list to close", func() bool { return !strings.Contains(p.screen(), "bash_1 · running") })
	p.say("/tasks bash_1")
	p.see("serving")
	p.say("/tasks agent_1")
	p.see("touch ../begun")
	p.say("/tasks stop bash_1")
	p.see("Stopped bash_1")
	p.say("/tasks stop agent_1")
	p.rest("Both stopped.")
}
