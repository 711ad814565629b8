package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lathe/internal/sys/filepath"
)

// numbered gives lines that each hold a text found nowhere else.
func numbered(n int, rest string) (lines, marks []string) {
	for i := range n {
		marks = append(marks, fmt.Sprintf("<%04d>", i))
		lines = append(lines, marks[len(marks)-1]+rest+"\n")
	}
	return lines, marks
}

func TestStreamingLeavesTheScrollbackAlone(t *testing.T) {
	lines, marks := numbered(500, " of a long reply")
	p := openPane(t, scene{
		script:  streamed(append([]string{strings.Join(lines[:30], ""), "!await $HOME/go"}, lines[30:]...)...),
		command: `sh -c 'echo from before; exec lathe'`,
	})
	p.see("❯")
	p.tmux("pipe-pane", "cat > "+filepath.Join(p.home, "shop", "raw"))
	p.say("go")
	p.see("<0029>")
	p.tmux("copy-mode", "-u")
	place := "#{pane_in_mode} #{copy_cursor_line}"
	before := p.get(place)
	p.open("go")
	p.rest("<0499>")
	if after := p.get(place); after != before {
		t.Errorf("the view moved from %q to %q", before, after)
	}
	p.once(append(marks, "from before")...)
	p.until("the raw output", func() bool { return strings.Contains(p.file("raw"), "<0499>") })
	for _, clear := range []string{"\x1b[2J", "\x1b[3J", "\x1b[H", "\x1bc", "\x1b[?1049h"} {
		if strings.Contains(p.file("raw"), clear) {
			t.Errorf("the output has %q", clear)
		}
	}
}

func TestResizingWhileStreaming(t *testing.T) {
	const words = " alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma"
	lines, marks := numbered(90, words)
	// Each pause falls inside a wide line, which is then in the live part.
	p := openPane(t, scene{width: 120, height: 24, script: streamed(
		strings.TrimSuffix(strings.Join(lines[:30], ""), "\n"), "!await $HOME/narrow",
		"\n"+strings.TrimSuffix(strings.Join(lines[30:60], ""), "\n"), "!await $HOME/wide",
		"\n"+strings.Join(lines[60:], ""))})
	p.say("go")
	p.see("<0029>")
	p.typeIn("a draft that is wider than forty columns, and ends HERE")
	p.see("HERE")
	resize := func(width int) {
		p.tmux("resize-window", "-x", strconv.Itoa(width))
		p.until("a redraw", func() bool { return strings.Contains(p.all(), "\n"+strings.Repeat("─", width)+"\n") })
	}
	resize(40)
	p.open("narrow")
	p.see("<0059>")
	resize(120)
	p.open("wide")
	p.rest("<0089>")
	p.once(append(marks, "a draft", "HERE", "default ·")...)
	all := p.all()
	for line := range strings.Lines(all[strings.Index(all, "<0030>"):strings.Index(all, "<0059>")]) {
		if len(strings.TrimRight(line, " \n")) > 40 {
			t.Errorf("too wide for 40 columns: %q", line)
		}
	}
	if strings.Count(all, "sigma") != 90 || strings.Contains(all, "Working") || !strings.Contains(all, "<0089>"+words) {
		t.Errorf("rows were lost, left behind or kept narrow:\n%s", all)
	}
}

func TestWideText(t *testing.T) {
	const family, accent = "👨‍👩‍👧", "e\u0301"
	p := openPane(t, scene{width: 40, height: 24, script: "expect ^你好x$\nusage 3000 9\ntext | 名 | n |\\n|---|---|\\n| 中文字 | 1 |\\n| " + family + " | 2 |\\n| caf" + accent + " | 3 |\\n\\n" + strings.Repeat("很长的一句话，", 8) + "完。"})
	caretAt := func(column string) {
		p.until("the caret at "+column, func() bool { return p.get("#{cursor_x}") == column })
	}
	p.typeIn("你好" + family + accent)
	caretAt("9")
	p.keys("BSpace")
	caretAt("8")
	p.keys("BSpace")
	caretAt("6")
	p.typeIn("x")
	p.keys("Enter")
	p.rest("完。")
	p.typeIn(strings.Repeat("宽", 20))
	p.golden("wide")
	caretAt("6")
}

func TestTheCursorRestsAtTheCaretWhileStreaming(t *testing.T) {
	parts := []string{"!await $HOME/go"}
	for i := range 150 {
		parts = append(parts, fmt.Sprintf("word %d\n", i), "!sleep 5ms")
	}
	p := openPane(t, scene{script: streamed(parts...)})
	p.say("go")
	p.see("Working")
	p.typeIn("输入法ab")
	p.keys("Left", "Left")
	p.until("the caret", func() bool { return p.get("#{cursor_x}") == "8" })
	p.open("go")
	for done := false; !done; {
		// One command line sees one state of the terminal.
		cursor, screen, _ := strings.Cut(p.tmux("display-message", "-p", "#{cursor_flag} #{cursor_x} #{cursor_y}", ";", "capture-pane", "-p"), "\n")
		var visible, x, y int
		_, _ = fmt.Sscan(cursor, &visible, &x, &y)
		if visible == 1 && (x != 8 || strings.Split(screen, "\n")[y] != "❯ 输入法ab") {
			t.Fatalf("the cursor is at %s:\n%s", cursor, screen)
		}
		done = visible == 1 && strings.Contains(screen, "word 149")
	}
}

func TestALargePasteInPieces(t *testing.T) {
	lines, _ := numbered(5000, " 行\r")
	p := openPane(t, scene{script: "text Got it."})
	pasted := "\x1b[200~" + strings.Join(lines, "") + "\x1b[201~"
	// The cuts fall inside a character, between CR and LF, and inside the closing marker.
	for _, piece := range []string{pasted[:14], pasted[14:12017], pasted[12017 : len(pasted)-3], pasted[len(pasted)-3:]} {
		put(t, filepath.Join(p.home, "piece"), piece)
		p.tmux("load-buffer", filepath.Join(p.home, "piece"), ";", "paste-buffer", "-r")
		time.Sleep(100 * time.Millisecond) // as over a slow link: longer than a key's sequence may take
	}
	p.draftIs("[Pasted #1: 5000 lines]")
	if len(p.server.Requests()) > 0 {
		t.Fatal("the paste was submitted")
	}
	p.keys("Enter")
	p.rest("Got it.")
	for _, request := range p.server.Requests() {
		if request.Purpose == "turn" && !strings.Contains(request.Last(), strings.TrimSpace(strings.ReplaceAll(strings.Join(lines, ""), "\r", ""))) {
			t.Error("the paste was not sent whole")
		}
	}
}

func TestWaysToANewline(t *testing.T) {
	p := openPane(t, scene{script: `expect ^a\nb\nc\nd\ne\nf\ng$` + "\ntext Seven."})
	p.typeIn("?")
	p.see("Ctrl+J newline")
	p.typeIn("\x1b[?1u") // a terminal's word that it reports modifiers
	p.see("Shift+Enter newline")
	p.typeIn("a\x1b[13;2ub\x1b[27;2;13~c")
	p.keys("S-Enter", "d", "C-j", "e", "M-Enter", "f", `\`, "Enter", "g", "Enter")
	p.rest("Seven.")
}

func TestTheShellGetsItsTerminalBack(t *testing.T) {
	p := openPane(t, scene{command: "PS1='$ ' bash --norc --noediting -i", width: 80, height: 60})
	p.tmux("pipe-pane", "cat > "+filepath.Join(p.home, "shop", "raw"))
	checks := 0
	modes := func() string {
		checks++
		name := fmt.Sprint("modes", checks)
		p.until("the shell", func() bool { return p.caretRow() == "$" })
		p.say("stty -g > " + name)
		p.until(name, func() bool { return p.file(name) != "" })
		p.until("every mode to be reset", func() bool {
			raw := p.file("raw")
			for on, off := range map[string]string{"[?2004h": "[?2004l", "[>1u": "[<u", "[>4;2m": "[>4m", "[?1049h": "[?1049l", "[?2026h": "[?2026l"} {
				if strings.LastIndex(raw, on) > strings.LastIndex(raw, off) {
					return false
				}
			}
			return true
		})
		return p.file(name) + p.get("#{cursor_flag} #{wrap_flag} #{alternate_on}")
	}
	want := modes()
	check := func(after string) {
		if got := modes(); got != want {
			t.Errorf("after %s the modes are %s, not %s", after, got, want)
		}
	}
	p.say("lathe")
	p.draftIs("")
	p.typeIn("half a thought")
	p.keys("C-z")
	check("Ctrl+Z")
	p.say("bg")
	check("bg")
	p.say("fg")
	p.draftIs("half a thought")
	p.keys("C-c", "C-c")
	check("a normal exit")

	p.say(`sh -c 'echo $$ > pid; exec lathe'`)
	p.draftIs("")
	p.keys("C-o")
	p.see("q closes")
	pid, _ := strconv.Atoi(strings.TrimSpace(p.file("pid")))
	process, _ := os.FindProcess(pid)
	if err := process.Signal(syscall.SIGTERM); pid == 0 || err != nil {
		t.Fatal(pid, err)
	}
	check("SIGTERM")
}

func TestControlSequencesStayText(t *testing.T) {
	const attack = "\x1b]2;taken\a\x1b[2J\x1b[?1049h\u009b2J"
	escaped := `\u001b]2;taken\u0007\u001b[2J\u001b[?1049h`
	p := openPane(t, scene{command: "lathe --permission-mode acceptEdits", files: map[string]string{"bad.txt": attack + "end\n"}, script: "think " + attack + "\ntext " + attack + `
call Bash {"command":"cat bad.txt"}
call Write {"file_path":"x` + escaped + `","content":"` + escaped + `"}
call TodoWrite {"todos":[{"content":"` + escaped + `","status":"pending"}]}
---
text Over.`})
	p.see("❯")
	p.tmux("pipe-pane", "cat > "+filepath.Join(p.home, "shop", "raw"))
	p.say("go")
	p.rest("Over.")
	p.see("␛]2;taken␇")
	p.until("the raw output", func() bool { return strings.Contains(p.file("raw"), "Over.") })
	for _, part := range []string{"\x1b]2;taken", "\x1b[2J", "\x1b[?1049h", "\u009b"} {
		if strings.Contains(p.file("raw"), part) {
			t.Errorf("%q reached the terminal", part)
		}
	}
}

func TestSteeringStoppingAndBackgrounding(t *testing.T) {
	p := openPane(t, scene{command: "lathe --dangerously-skip-permissions", script: `call Bash {"command":"echo first; until [ -e ../go ]; do sleep 0.02; done"}
---
expect (?s)first.*use tabs
call Bash {"command":"echo serv''ing; sleep 600"}
---
expect background
call Bash {"command":"echo part''ial; sleep 600"}
---
when partial
text Noted.`})
	p.see("❯")
	p.say("go")
	p.see("│ first")
	p.say("use tabs")
	p.see("Queued: use tabs")
	p.say("/status")
	p.see("Sandbox")
	p.open("go")
	p.see("│ serving")
	p.keys("C-b")
	p.see("│ partial", "1 job")
	p.keys("Escape")
	p.rest("Stopped.")
	p.say("and now")
	p.rest("Noted.")
	p.once("use tabs", "❯ /status")
}

func TestAWriteShowsAsItStreams(t *testing.T) {
	p := openPane(t, scene{script: `half Write {"file_path":"notes.py","content":"import os\nprint(\"caf\u00e9\")\nx = \"half` + "\nstall"})
	p.say("go")
	p.see("○ Write notes.py", `│ print("café")`, `│ x = "half`)
	p.keys("Escape")
	p.rest("Stopped.")
	if _, err := os.Stat(filepath.Join(p.home, "shop", "notes.py")); err == nil {
		t.Error("half a file was written")
	}
}

func TestARetryCountsDown(t *testing.T) {
	p := openPane(t, scene{script: "header Retry-After 30\nstatus 429 slow down"})
	p.say("go")
	p.see("Retrying in 2", "slow down")
	p.keys("Escape")
	p.rest("Stopped.")
}

func TestEverythingInFull(t *testing.T) {
	p := openPane(t, scene{files: map[string]string{"n.txt": strings.Repeat("filler\n", 60) + "last\n"}, script: `think one\nsecond thought
call Bash {"command":"cat n.txt"}
---
text Read.`})
	p.say("go")
	p.rest("Read.")
	p.see("58 earlier lines")
	p.keys("C-o", "g")
	p.see("second thought")
	p.keys("q")
	p.draftIs("")
	p.once("Read.", "❯ go")
}

func TestHistoryTheEditorAndTheShell(t *testing.T) {
	p := openPane(t, scene{
		env: []string{"EDITOR='./edit --flag'"}, files: map[string]string{"edit": "#!/bin/sh\necho ' edited' >> \"$2\"\n"},
		command: "sh -c 'lathe; lathe'", script: "expect (?s)echo \\$\\(\\(6\\*7.*42.*first words\ntext One.",
	})
	p.see("❯")
	p.say("!echo $((6*7))")
	p.rest("│ 42")
	p.say("first words")
	p.rest("One.")
	p.say("/exit")
	p.see("lathe --resume")
	p.draftIs("")
	p.typeIn("unsent")
	p.keys("Up", "Up")
	p.draftIs("first words")
	p.keys("Down", "Down")
	p.draftIs("unsent")
	p.keys("C-r", "6*", "Enter")
	p.draftIs("!echo $((6*7))")
	p.keys("C-g")
	p.draftIs("!echo $((6*7)) edited")
}

func TestDeletingAConversationDeletesItsPrompts(t *testing.T) {
	p := openPane(t, scene{
		script:  "text One.\n---\ntext Two.",
		command: `sh -c 'lathe; lathe history delete "about apples"; cat ~/.local/state/lathe/projects/*/prompts.jsonl >left; exec cat'`,
	})
	p.see("❯")
	p.say("about apples")
	p.rest("One.")
	p.say("/clear")
	p.rest("New conversation")
	p.say("about pears")
	p.rest("Two.")
	p.say("/exit")
	p.until("the prompts", func() bool { return strings.Contains(p.file("left"), "pears") })
	if left := p.file("left"); strings.Contains(left, "apples") {
		t.Errorf("still there:\n%s", left)
	}
}

func TestImages(t *testing.T) {
	const gif = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"
	const paster = "#!/bin/sh\ncat 'my shot.gif'\n"
	p := openPane(t, scene{
		env: []string{`PATH="$PWD:$PATH"`}, files: map[string]string{"my shot.gif": gif, "xclip": paster, "osascript": paster},
		script: `expect (?s)image/png.*image/png` + "\ntext Two dots.",
	})
	p.typeIn("\x1b[200~my\\ shot.gif\x1b[201~ ")
	p.see("[Image #1]")
	p.keys("C-v")
	p.see("[Image #2]")
	p.keys("Enter")
	p.rest("Two dots.")
}

func TestConversationCommands(t *testing.T) {
	p := openPane(t, scene{
		files: shop, width: 80, height: 50, script: "text The **first** reply.\n---\ntext The second reply.",
		command: `sh -c 'git init -q && git add . && git commit -qm start && echo more >> README.md && echo fresh > new.txt && exec lathe'`,
	})
	p.see("❯")
	p.say("about apples")
	p.rest("first reply")
	p.say("/copy")
	p.rest("clipboard")
	if copied := p.tmux("show-buffer"); copied != "The **first** reply." {
		t.Errorf("copied %q", copied)
	}
	p.say("/diff")
	p.see("Not committed", "2 files +2 -0", "2 + more")
	p.keys("q")
	p.draftIs("")
	p.say("/export out.md")
	p.rest("Saved")
	p.say("/export README.md")
	p.rest("exists already")
	if !strings.Contains(p.file("out.md"), "about apples") || p.file("README.md") != "# shop\nmore\n" {
		t.Errorf("exported %q", p.file("out.md"))
	}
	p.say("/rename Orchard")
	p.rest("Renamed")
	p.say("/clear")
	p.rest("New conversation")
	p.say("about pears")
	p.rest("second reply")
	p.say("/resume")
	p.see("Search:")
	p.keys("orch", "Enter")
	p.rest("Resumed")
	if _, after, _ := strings.Cut(p.all(), "Resumed"); !strings.Contains(after, "The first reply.") {
		t.Errorf("no history:\n%s", after)
	}
	p.say("/effort")
	p.see("1. low")
	p.keys("1")
	p.see("claude-sonnet-5-6 low")
	p.keys("Escape", "Escape")
	p.see("Rewind to before")
	p.keys("Enter")
	p.draftIs("about apples")
}

func TestWithNoModel(t *testing.T) {
	p := openPane(t, scene{env: []string{"-u ANTHROPIC_API_KEY -u ANTHROPIC_BASE_URL -u ANTHROPIC_MODEL"}, command: "lathe"})
	p.see("q for none")
	p.typeIn("q\r")
	p.see("ANTHROPIC_API_KEY", "no model: /model")
}

func TestTheUsersOwnStatusLine(t *testing.T) {
	p := openPane(t, scene{command: `lathe --settings '{"statusLine": {"type": "command", "command": "echo on my branch"}}'`})
	p.see("default · claude-sonnet-5-6", "\n  on my branch")
}

func TestCtrlCInTheEditorIsTheEditors(t *testing.T) {
	p := openPane(t, scene{env: []string{"EDITOR=./edit"}, files: map[string]string{
		"edit": "#!/bin/sh\ntrap 'echo caught' INT\ntrap 'echo quit' QUIT\necho editing\nuntil read line; do :; done\necho \"$line\" > \"$1\"\n",
	}})
	p.keys("C-g")
	p.see("editing")
	p.keys("C-c")
	p.see("caught")
	p.keys(`C-\`)
	p.see("quit")
	p.keys("kept", "Enter")
	p.draftIs("kept")
	p.typeIn(" too")
	p.draftIs("kept too")
}

func TestAJobLeavesTheStatusLineWhenItEnds(t *testing.T) {
	p := openPane(t, scene{command: "lathe --dangerously-skip-permissions", script: `call Bash {"command":"until [ -e ../go ]; do sleep 0.02; done","run_in_background":true}
---
text Started.`})
	p.see("❯")
	p.say("go")
	p.rest("Started.")
	p.see("1 job")
	p.open("go")
	p.until("the job to go", func() bool { return !strings.Contains(p.screen(), "1 job") })
}

func TestAResumedConversationShowsItsEdits(t *testing.T) {
	p := openPane(t, scene{command: "sh -c 'lathe -p go --permission-mode acceptEdits; lathe -c'", script: `call Write {"file_path":"a.txt","content":"one\ntwo\n"}
---
call Edit {"file_path":"a.txt","old_string":"two","new_string":"three"}
---
text Edited.`})
	p.see("2 + two", "a.txt · +1 -1", "  - two", "  + three")
}

func TestARepositoryIsIndexedUnasked(t *testing.T) {
	p := openPane(t, scene{files: map[string]string{".git/HEAD": "ref: refs/heads/main\n", "cart/total.go": shop["cart/total.go"]},
		script: "expect cart/total.go:3-10 Total\ntext Seen."})
	p.until("the index", func() bool {
		segments, _ := filepath.Glob(p.home + "/.cache/lathe/index/*/*.seg")
		return len(segments) > 0
	})
	p.say("explain `Total`")
	p.rest("Seen.")
}

func TestAnEditInAPrivateCopyShowsOnce(t *testing.T) {
	p := openPane(t, scene{command: "lathe --dangerously-skip-permissions", script: `call Agent {"prompt":"Take notes","isolation":"worktree"}
---
call Write {"file_path":"a.txt","content":"by the tool\n"}
call Bash {"command":"echo by the sh''ell > b.txt"}
---
text Noted.
---
text Merged.`})
	p.see("❯")
	p.say("go")
	p.rest("Merged.")
	p.once("+ by the tool", "b.txt (new)", "+ by the shell", "files merged")
}

func TestAMentionCompletesInBracketsAndFromAnAddedFolder(t *testing.T) {
	p := openPane(t, scene{
		command: "lathe --add-dir ../lib",
		files:   map[string]string{"../lib/zebra.txt": "stripes\n"},
		script:  "expect stripes\ntext Seen.",
	})
	p.see("❯")
	p.typeIn("read [@zeb")
	p.see("lib/zebra.txt")
	p.keys("Tab")
	p.say("] now")
	p.see("Seen.")
}
