package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
)

func store(extra map[string]string) map[string]string {
	files := map[string]string{
		"cart/total.go":      shop["cart/total.go"] + "\n// Shipping is free from 50 dollars.\nfunc Shipping(items []Item) int {\n\tif Total(items, 0) >= 5000 {\n\t\treturn 0\n\t}\n\treturn 499\n}\n",
		"invoice/invoice.go": "package invoice\n\nfunc Due(items []cart.Item) int {\n\treturn cart.Total(items, 0) + cart.Shipping(items)\n}\n",
		"old.txt":            "obsolete\n",
		"rename.sh":          "perl -pi -e 's/Total/Subtotal/g' cart/total.go invoice/invoice.go; rm old.txt; echo 'Total is now Subtotal.' > NEWS\n",
	}
	for name, content := range extra {
		files[name] = content
	}
	return files
}

const renaming = "usage 3000 20\ncall Bash {\"command\":\"sh rename.sh\"}\n---\nusage 3100 20\ntext Renamed.\n"

const unasked = "lathe --dangerously-skip-permissions"

func TestScreensOfAReview(t *testing.T) {
	for _, width := range []int{40, 80, 200} {
		for look, background := range map[string]string{"dark": "#14161a", "light": "#ffffff"} {
			t.Run(fmt.Sprint(look, width), func(t *testing.T) {
				p := openPane(t, scene{
					script: renaming, files: store(nil), width: width, height: 28, background: background, command: unasked,
					env: []string{"TERM=xterm-256color COLORTERM=truecolor"},
				})
				p.see("❯")
				p.say("Rename Total to Subtotal")
				p.rest("Renamed.")
				p.golden(fmt.Sprint("changed-", width))
				p.keys("C-x")
				p.see("Last turn")
				p.keys("Right", "Down", "c", "Say what it leaves out", "Enter")
				p.see("✎ Say")
				p.goldenPage(fmt.Sprint("review-", width))
				p.keys("Tab")
				p.see("Which changes?")
				p.goldenPage(fmt.Sprint("review-sets-", width))
			})
		}
	}
}

func TestTakingBackAndCommenting(t *testing.T) {
	files := store(map[string]string{"vim": "#!/bin/sh\necho \"$@\" > ~/shop/opened\n"})
	p := openPane(t, scene{script: renaming, files: files, command: unasked, env: []string{"EDITOR=./vim"}})
	p.see("❯")
	p.say("Rename it")
	p.rest("4 files changed")
	p.say("/diff")
	p.see("Last turn")

	p.keys("U")
	p.see("Took back NEWS", "3 files")
	p.keys("n", "u")
	p.see("Took back a hunk")
	if total := p.file("cart/total.go"); !strings.Contains(total, "func Subtotal") || !strings.Contains(total, "if Total") || p.file("NEWS") != "" {
		t.Fatalf("left %q", total)
	}
	p.keys("G", "u", "r")
	p.see("Brought it back")
	if p.file("old.txt") != "" {
		t.Error("redo did not delete the file again")
	}
	p.keys("/", "invo", "Enter", "e")
	p.until("the editor", func() bool { return strings.HasPrefix(p.file("opened"), "+4 "+p.home+"/shop/invoice/invoice.go") })
	p.see("1 of 3 match")
	p.keys("v", "Down", "c", "Keep the old name here", "Enter")
	p.see("send 1 comment")

	p.server.Add(`expect invoice/invoice.go:4\n...diff\n-.return cart.Total.*\n\+.return cart.Subtotal.*\n...\nKeep the old name here
expect took back file changes.*\nNEWS is gone
expect (?s)cart/total.go has changed.*\n-.if Subtotal.*\n\+.if Total
reject old.txt is
text Will do.`)
	p.keys("s")
	p.rest("Will do.")

	// What is left of the turn is still its own, and so clashes with nothing.
	p.say("!lathe undo")
	p.rest("Restored 3 paths")
	if p.file("cart/total.go") != files["cart/total.go"] {
		t.Errorf("undo left %q", p.file("cart/total.go"))
	}
}

func TestReviewOfEachSet(t *testing.T) {
	p := openPane(t, scene{
		files: map[string]string{"a.txt": "1\n2\n3\n4\n5\n", ".env": "KEY=\n"}, width: 110, height: 30,
		command: "sh -c 'git init -q && git add . && git commit -qm start && echo mine > mine.txt && echo KEY=hunter2hunter2 > .env && exec " + unasked + "'",
		script: `call Bash {"command":"perl -pi -e s/1/one/ a.txt"}
---
text First done.
---
call Bash {"command":"perl -pi -e s/5/five/ a.txt"}
---
call Agent {"description":"Write the notes","prompt":"Do it","isolation":"worktree"}
---
call Write {"file_path":"notes.md","content":"noted\n"}
---
text Written.
---
text Second done.`,
	})
	p.see("❯")
	p.say("first")
	p.rest("First done.")
	p.say("second")
	p.rest("Second done.")
	p.say("/branch") // which has the turns from before it too
	p.rest("now in a branch")
	p.keys("C-x")
	p.see("Last turn · second", "2 files +2 -1")
	p.keys("Tab", "Down", "Enter")
	p.see("Whole conversation", "2 files +3 -2")
	p.keys("Tab", "Down", "Down", "Enter")
	p.see("Sub-agent · Write the notes", "1 file +1 -0")

	// An earlier turn goes without the later one's change to the same file.
	p.keys("Tab", "Down", "Enter")
	p.see("Turn 1 · first")
	p.keys("U")
	p.see("No changes here")
	if got := p.file("a.txt"); got != "1\n2\n3\n4\nfive\n" {
		t.Errorf("left %q", got)
	}

	p.keys("Tab", "Up", "Up", "Enter")
	p.see("Not committed", "4 files", "It is kept secret")
	p.keys("Right", "Right", "U")
	p.see("may hold your own work")
	p.keys("n", "U", "y")
	p.see("Took back mine.txt")
	if _, err := os.Stat(filepath.Join(p.home, "shop/mine.txt")); err == nil {
		t.Error("the untracked file is still there")
	}
	p.keys("r", "g", "c", "Why this?", "Enter", "q")
	p.see("❯ My comments on the changes:", "Why this?")
	if p.file("mine.txt") != "mine\n" {
		t.Error("redo did not bring the untracked file back")
	}
}

// Whatever kind of change git lists, taking it back must leave git nothing to list, and redo must bring it all back.
func TestTakingBackWhatIsNotCommitted(t *testing.T) {
	const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	key := "-----BEGIN PRIVATE" + " KEY-----\n" + strings.Repeat(keyLine+"\n", 3) + "-----END PRIVATE" + " KEY-----\n"
	p := openPane(t, scene{command: "sh setup", files: map[string]string{
		"a.go": "const key = `\n" + key + "`\nvar old int\n", "binary": "\x00\x01\x02", "crlf": "a\r\nb\r\n", "gone/deep/file": "x\n",
		"mode": "x\n", "utf16": "\xff\xfea\x00\n\x00b\x00", "with space é": "x",
		"setup": `ln -s crlf link; git init -q; git add .; git commit -qm start
			perl -pi -e s/old/new/ a.go; printf '\0\3' > binary; perl -pi -e s/b/c/ crlf utf16; rm -r gone; chmod -x mode
			ln -sf mode link; echo y >> 'with space é'; : > empty; git diff > ../before; exec lathe`,
	}})
	p.see("❯")
	p.keys("C-x")
	p.see("9 files", "var new int")
	if screen := p.screen(); strings.Contains(screen, keyLine[:20]) || !strings.Contains(screen, "8 + var new") {
		t.Errorf("the key is shown, or has moved the lines:\n%s", screen)
	}
	for range 9 {
		p.keys("U", "y")
	}
	p.see("No changes here")
	p.typeIn(strings.Repeat("r", 9))
	p.see("9 files")
	p.keys("q")
	p.draftIs("")
	p.say("!git diff | cmp - ../before && test -e empty && echo same-$((1+1))")
	p.rest("same-2")
}

func TestAResumedCommandListsItsFiles(t *testing.T) {
	p := openPane(t, scene{
		command: `sh -c '` + unasked + `; clear; exec lathe -c'`, files: map[string]string{"a": "one\n"},
		script: `call Bash {"command":"echo two >> a; for i in $(seq 150); do : > f$i; done"}` + "\n---\ntext Made.",
	})
	p.see("❯")
	p.say("make them")
	p.rest("Made.")
	p.say("/exit")
	p.until("the second lathe", func() bool { return !strings.Contains(p.screen(), "/exit") && strings.Contains(p.screen(), "Made.") })
	if screen := strings.Join(strings.Fields(p.screen()), " "); !strings.Contains(screen, "± a +1 -0") || !strings.Contains(screen, "and 143 more") {
		t.Errorf("the files are not listed:\n%s", p.screen())
	}
}

func TestWhatWasInstalledIsListedLast(t *testing.T) {
	p := openPane(t, scene{
		command: unasked, files: map[string]string{"main.py": "one\n", ".gitignore": "lib/\n"},
		script: `call Bash {"command":"mkdir .venv lib; touch .venv/pyvenv.cfg .venv/f{1..30} lib/f{1..30}; echo two >> main.py"}` + "\n---\ntext Made.",
	})
	p.see("❯")
	p.say("set it up")
	p.rest("Made.")
	p.see("± main.py")
	p.keys("C-x")
	p.see("main.py · 1 of 62")
}

func TestANestedRepositoryIsNamedAsOne(t *testing.T) {
	p := openPane(t, scene{command: `sh -c 'git init -q; git init -q inner; exec lathe'`})
	p.see("❯")
	p.keys("C-x")
	p.see("It cannot be shown")
	if !strings.Contains(p.screen(), "it is a repository of its own") {
		t.Errorf("got\n%s", p.screen())
	}
}
