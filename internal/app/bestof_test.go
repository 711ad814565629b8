package app_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"lathe/internal/app"
	"lathe/internal/protocol"
)

func TestAnotherTryCanBeShownAndTakenInstead(t *testing.T) {
	if exec.Command("bwrap", "--ro-bind", "/", "/", "--unshare-user", "true").Run() != nil {
		t.Skip("it needs bubblewrap")
	}
	r := start(t, `text Noted.
---
when (?s)I like short words.*Others try it too
call Write {"file_path":"word.txt","content":"first\n"}
---
when (?s)Others try it too.*"first
text I chose first.
---
when (?s)I like short words.*Others try it too
call Write {"file_path":"word.txt","content":"second\n"}
---
when (?s)Others try it too.*"second
text I chose second.
---
purpose judge
expect (?s)write a word.*number="1".*\+first.*number="2".*\+second.*I chose second
text It is longer.\nKEEP 2
---
expect (?s)merged into the project.*\+second.*I chose second
text It says second.
---
expect (?s)has taken another.*\+first
text It says first.`, "", app.Spec{Mode: protocol.ModeAcceptEdits, FrontEnd: person})
	word := func() string {
		text, _ := os.ReadFile(r.root + "/word.txt")
		return string(text)
	}
	var told string
	listen := func(event protocol.Event) {
		switch e := event.(type) {
		case protocol.Notice:
			told += e.Text + "\n"
		case protocol.Output:
			for _, change := range e.Changes {
				told += "shown: " + change.New
			}
		}
	}
	r.say("I like short words", nil)
	if ended := r.say("/best-of 2 write a word", listen); ended.Text != "It says second." || word() != "second\n" {
		t.Fatalf("the turn ended with %+v, and the word is %q", ended, word())
	}
	r.say("/best-of show 1", listen)
	for _, want := range []string{"Starting 2 tries", "It is longer", "Kept try 2 of 2", "Edited word.txt", "shown: second", "shown: first"} {
		if !strings.Contains(told, want) {
			t.Errorf("the user was not told %q in:\n%s", want, told)
		}
	}
	if ended := r.say("/best-of take 1", nil); !strings.Contains(ended.Error, "/undo") {
		t.Errorf("taking a try on top of another gave %+v", ended)
	}
	r.say("/undo 1 files", nil)
	if ended := r.say("/best-of take 1", nil); word() != "first\n" {
		t.Fatalf("the word is %q after %+v", word(), ended)
	}
	r.say("and now?", nil)
}
