package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

func TestAQueuedMessageCanBeEditedOrWithdrawn(t *testing.T) {
	p := openPane(t, scene{script: "usage 3000 10\nawait $HOME/go\ntext First.\n---\nexpect use blue\nreject red|never mind\ntext Second."})
	p.say("begin")
	p.see("Esc stops")
	p.say("use red")
	p.say("never mind")
	p.see("Queued: never mind")
	p.golden("queued")
	p.keys("Up")
	p.draftIs("never mind")
	p.keys("C-u", "Up")
	p.draftIs("use red")
	p.keys("C-w", "blue", "Enter")
	p.see("Queued: use blue")
	p.open("go")
	p.rest("Second.")
}

func TestASideQuestionLeavesNothingBehind(t *testing.T) {
	p := openPane(t, scene{command: unasked, script: `call Bash {"command":"until [ -e ~/go ]; do sleep 0.02; done"}
---
purpose aside
expect which file
text The **second** one.
---
reject which file|second
text Finished.`})
	p.see("❯")
	p.say("begin")
	p.see("○ Bash")
	p.say("/btw which file?")
	p.see("The second one.")
	p.open("go")
	p.rest("Finished.")
	requests := p.server.Requests()
	turn, aside := llmtest.Unmarked(requests[0].Body), llmtest.Unmarked(requests[1].Body)
	if shared := llmtest.SharedPrefix(turn, aside); shared < len(turn)-4 {
		t.Errorf("the side question shares only %d of the turn's %d bytes", shared, len(turn))
	}
}

func TestAFoldedPasteOpens(t *testing.T) {
	p := openPane(t, scene{script: `expect line 11\nlast line` + "\ntext Got it."})
	var pasted strings.Builder
	for i := range 12 {
		fmt.Fprintln(&pasted, "line", i)
	}
	p.tmux("set-buffer", pasted.String())
	p.tmux("paste-buffer", "-p")
	p.see("[Pasted #1: 12 lines]", "Tab opens the paste")
	p.keys("Tab")
	p.see("line 11")
	p.say("last line")
	p.rest("Got it.")
}

func TestConfigAndVim(t *testing.T) {
	p := openPane(t, scene{background: "#14161a", script: `expect fix \(new\) bug` + "\ntext Fixed."})
	p.say("/config")
	p.see("Change which setting?")
	p.golden("config")
	p.keys("1")
	p.see("follows the terminal")
	p.keys("3")
	p.rest("Saved theme")
	p.until("light colours", func() bool { return strings.Contains(p.tmux("capture-pane", "-p", "-e"), "38;5;242") })

	p.say("/config editorMode vim")
	p.rest("INSERT")
	p.typeIn("fix the (old one) bug")
	p.keys("Escape")
	p.see("NORMAL")
	p.typeIn("0wdwci(new")
	p.draftIs("fix (new) bug")
	p.keys("Escape", "u") // together, they arrive as Alt+U
	p.draftIs("fix (old one) bug")
	p.typeIn(".")
	p.draftIs("fix (new) bug")
	p.keys("Enter")
	p.rest("Fixed.")
	p.see("INSERT")
}

func TestTheUsersKeys(t *testing.T) {
	p := openPane(t, scene{script: "expect one\\ntwo\ntext Both."})
	put(t, filepath.Join(p.home, ".claude/keybindings.json"), `{"bindings":[{"context":"Chat","bindings":{
		"enter":"chat:newline","ctrl+k ctrl+s":"chat:submit","ctrl+u":null,"ctrl+g":null,"f2":"chat:stash","f3":"voice:talk"}}]}`)
	p.typeIn("?")
	p.see("F2 stash")
	p.golden("own-keys")
	p.keys("one", "C-u", "Enter", "two", "C-k", "C-s")
	p.rest("Both.")
}

func TestCtrlCUnderARussianLayout(t *testing.T) {
	p := openPane(t, scene{})
	p.tmux("pipe-pane", "cat > "+filepath.Join(p.home, "shop/written"))
	p.see("❯")
	p.typeIn("черновик")
	p.draftIs("черновик")
	p.keys("C-z") // with no shell to go back to, lathe takes the terminal again at once
	p.until("kitty's alternate keys to be asked for", func() bool { return strings.Contains(p.file("written"), "\x1b[>5u") })
	p.draftIs("черновик")
	p.typeIn("\x1b[1089::99;5u")
	p.see("Press Ctrl+C again")
}

func TestTheTitleAndNotifications(t *testing.T) {
	p := openPane(t, scene{env: []string{"-u TMUX KITTY_WINDOW_ID=1"}, files: shop, script: "await $HOME/go\ncall Bash {\"command\":\"./check.sh\"}\n---\ntext See cart/total.go."})
	p.tmux("pipe-pane", "cat > "+filepath.Join(p.home, "shop/written"))
	titleIs := func(title string) {
		p.until("the title "+title, func() bool { return p.get("#{pane_title}") == title })
	}
	titleIs("lathe")
	p.say("check")
	titleIs("● Working · lathe")
	p.open("go")
	titleIs("? Waiting · lathe")
	p.see("1. Yes")
	p.keys("1")
	p.rest("See cart")
	titleIs("lathe")
	p.until("a notification and a link", func() bool {
		return strings.Contains(p.file("written"), "p=body;Allow Bash?") && strings.Contains(p.file("written"), p.home+"/shop/cart/total.go\x1b\\")
	})
}

func TestResumeSearchesWhatWasSaid(t *testing.T) {
	p := openPane(t, scene{
		script:  "text The leak is in the Connection Pool.\n---\ntext Nothing there.\n---\ntext That pool is elsewhere.",
		command: `sh -c 'lathe -p "why so slow"; lathe -p "check the pears"; mkdir ../yard; (cd ../yard; lathe -p "dig here"); exec lathe'`,
	})
	p.see("❯")
	p.say("/resume")
	p.see("Search:")
	p.typeIn("pool")
	p.until("the one conversation that matches, with what was said in it", func() bool {
		_, list, _ := strings.Cut(p.screen(), "Search: pool") // the replies themselves stand above
		return strings.Contains(list, "Connection Pool") && !strings.Contains(list, "pears") && !strings.Contains(list, "dig here")
	})
	p.keys("C-a")
	p.see("dig here", "yard ·")
	p.keys(" leak", "Enter")
	p.see("Resumed", "❯ why so slow")
	if _, err := os.Stat(filepath.Join(p.home, ".local/state/lathe/said")); err != nil {
		t.Error(err)
	}
}
