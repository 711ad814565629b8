//go:build unix

package shell

import (
	"os/exec"
	"strings"
	"testing"

	"lathe/internal/sys/usershell"
)

func terminalFor(command string) args { return args{"command": command, "tty": true} }

func typed(text string) args { return args{"bash_id": "bash_1", "text": text} }

func TestAnsweringAPrompt(t *testing.T) {
	k, _ := setup(t)
	k.Gives("Bash", terminalFor(`read -p 'Name? ' name; read -sp 'Word? ' word; echo; echo "$name/$word"; exit 3`), "Name?\n[running as bash_1]")
	k.OK("BashInput", typed("世界\n"), "Name? 世界\nWord?", "running as bash_1")
	k.OK("BashInput", typed("x\n"), "Word?\n世界/x", "exit code 3")
	k.Fails("BashInput", typed("more\n"), "has ended")
}

func TestOnlyWhatIsNewOnAScreenIsRepeated(t *testing.T) {
	k, _ := setup(t)
	const script = `echo banner; read -p '> ' a; echo "got $a"; read -p '> ' b; printf '\033[HBANNER\033[5H'; read -p '> ' c`
	k.Gives("Bash", terminalFor(script), "banner\n>\n[running as bash_1]")
	k.Gives("BashInput", typed("one\n"), "> one\ngot one\n>\n[running as bash_1]")
	k.OK("BashInput", typed("two\n"), "BANNER\n> one\ngot one\n> two\n") // an earlier row was redrawn
}

func TestARuleAcrossTheScreenEndsItsLine(t *testing.T) {
	k, _ := setup(t)
	const script = `read _ width < <(stty size); printf '%*s\n' $width 'tests====' | tr ' ' =; echo passed; read -p '> ' a`
	k.OK("Bash", terminalFor(script), "==\npassed")
}

func TestALineThatTheTerminalWouldCutIsRefused(t *testing.T) {
	k, _ := setup(t)
	k.OK("Bash", terminalFor("wc -c"), "running as")
	k.Fails("BashInput", typed(strings.Repeat("a", 6000)+"\n"), "nothing was typed")
	k.OK("BashInput", typed(strings.Repeat("a", 1000)+"\n\x04"), "1001")
}

func TestTheResultWaitsForTheWork(t *testing.T) {
	k, _ := setup(t)
	k.OK("Bash", terminalFor(`stty -icanon; while read line; do for ((i = 0; i < 200000; i++)); do :; done; echo "done $line"; done`), "running as")
	k.OK("BashInput", typed("one\n"), "done one")
	k.OK("BashInput", typed("\x03"), "SIGINT")
}

func TestTheScreenIsRendered(t *testing.T) {
	k, s := setup(t)
	const secret = "0123456789abcdefghij"
	s.ws.Mask = func(text string) string { return strings.ReplaceAll(text, secret, "[masked]") }
	k.Gives("Bash", terminalFor(`printf 'gone\033[2K\033[2;3Hb\033[Ha\n\n'; printf '%110s%s\n' '' `+secret), "a\n  b\n"+strings.Repeat(" ", 110)+"[masked]\n[exit code 0]")
	k.OK("Bash", terminalFor("seq 5000"), "1\n2\n3\n", "2500\n", "4999\n5000")
	k.OK("Bash", terminalFor(`printf '\033[5;7H\033[6n'; IFS='[' read -rsd R _ at; echo "at $at"`), "at 5;7")
	k.OK("Bash", background("sleep 600"), "bash_1")
	k.Fails("BashInput", typed("x"), "has no terminal")
}

func TestRedrawnLinesKeepTheirLastState(t *testing.T) {
	for raw, want := range map[string]string{
		"1%\r50%\r100%\nerror\n":                "100%\nerror\n",
		"a long frame\rshort\r\n":               "short\r\n",
		"frame\r":                               "frame",
		"spin\r\x1b[Kdone\n":                    "\x1b[Kdone\n",
		"a 1\nb 1\n\x1b[2Aa 2\nb 2\n":           "a 2\nb 2\n",
		"a\r\nb\r\r\n":                          "a\r\nb\r\r\n",
		"x\x1b[?1049hediting\x1b[?1049lsaved\n": "xsaved\n",
	} {
		if got := settle(raw); got != want {
			t.Errorf("%q settles to %q, want %q", raw, got, want)
		}
	}
	k, _ := setup(t)
	k.Fails("Bash", run(`for i in $(seq 3000); do printf '\rdownloading %d of 3000' $i; done; echo; echo failed; false`), "downloading 3000 of 3000\nfailed")
}

func TestTheCommandIsNotOnTheShellsCommandLine(t *testing.T) {
	k, _ := setup(t)
	k.Fails("Bash", run("pgrep -f no-such-process-anywhere; exit"), "exit code 1")
}

func TestARebaseNeverSucceedsUnedited(t *testing.T) {
	k, _ := setup(t, "GIT_AUTHOR_NAME=n", "GIT_COMMITTER_NAME=n", "EMAIL=e@example.com")
	k.OK("Bash", run("git init -q; for n in 1 2; do echo $n > f; git add f; git commit -qm $n; done; git commit -q --amend"))
	k.Fails("Bash", run("git rebase -i HEAD~"), "set tty")
	k.OK("Bash", run("git -c sequence.editor='sed -i.old s/^pick/drop/' rebase -qi HEAD~; cat f"), "1\n")
}

func TestExportsLast(t *testing.T) {
	k, _ := setup(t, "OLD=1")
	k.Grant.Approved = true
	k.OK("Bash", run(`export A=$'two\nlines "q" $x \\' EMPTY= HOME=/elsewhere VIRTUAL_ENV=/v PATH=/v/bin:$PATH; unset OLD; plain=1`))
	k.Gives("Bash", run(`echo "$A|${EMPTY-unset}|${OLD-unset}|${plain-unset}|$HOME|${PATH%%:*}"`), "two\nlines \"q\" $x \\||unset|unset|"+k.Home+"|/v/bin\n[exit code 0]")
	k.OK("Bash", run("deactivate"))
	k.OK("Bash", run(`echo "${VIRTUAL_ENV-unset} ${PATH%%:*}"`), "unset "+k.Abs("bin"))
}

// The oracle is the user's own interactive shell.
func TestLinesRunAsInTheUsersShell(t *testing.T) {
	const rc = `echo noise; alias hi='echo hello' two='hi; hi again' echo2='echo ' loop='loop2' loop2='echo x' rm='rm -i'
		greet() { printf '%s|' "$@"; cat; return 3; }; enter() { cd "$1"; export PLACE=$1; }
		OUT="it's out"; LIST=(a 'b c'); declare -A MAP=([k]=v); alias sweep='echo "$OUT"/tmp'
		declare -i count=1; bump() { count+=1; }
		tidy() { printf '%s|' "$OUT/tmp" "${LIST[@]}" "${MAP[k]}"; echo; }
		export FROM_RC=yes PATH=/from/rc:$PATH; shopt -s globstar 2>/dev/null`
	for shell, file := range map[string]string{"bash": ".bashrc", "zsh": ".zshrc"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			k, s := setup(t)
			k.Put("../home/"+file, rc)
			k.Put("../home/.bash_profile", ". ~/.bashrc") // on macOS the shell is a login shell
			s.User.Loader = usershell.NewLoader(s.sup, shell, k.Home, func(text string) { t.Error(text) })
			for _, line := range []string{
				"hi there", "two", `echo "$(hi)" hi 'hi'`, "echo2 hi", "loop y", "X=1 hi | cat", "if true; then hi; fi", `\hi 2>/dev/null || echo none`,
				"echo in | greet 'a b' c; echo $?", "(enter sub; echo $PLACE; ls)", "echo $FROM_RC **/file",
				"sweep", "tidy", "tidy; env | grep ^OUT=; true",
			} {
				direct := exec.CommandContext(t.Context(), shell, "-ic", line)
				direct.Dir, direct.Env = k.Root, s.sup.Environ()
				want, err := direct.Output()
				k.Must(err)
				k.Gives("Bash", run(line), strings.TrimPrefix(string(want), "noise\n")+"[exit code 0]")
			}
			k.OK("Bash", run("count=2*3; echo \"[$count]\""), "[2*3]") // as the gate read it
			k.OK("Bash", run("rm sub/file; ls sub; echo ${PATH##*:}"), "/from/rc")
			k.Fails("Bash", run("cat sub/file"))
		})
	}
}

func TestAHookSeesWhatAnAliasStandsFor(t *testing.T) {
	k, s := setup(t)
	k.Put("../home/.bashrc", "alias gp='git push'")
	s.User.Loader = usershell.NewLoader(s.sup, "bash", k.Home, func(text string) { t.Error(text) })
	s.User.Profile(t.Context()) // as the gate has, before any hook
	bash := s.Tools()[0]
	if bash.Restate == nil || string(bash.Restate([]byte(`{"command":"gp -f","tty":true}`))) != `{"command":"git push -f","tty":true}` {
		t.Error("a hook sees the alias")
	}
}

func TestABrokenStartUpFileCostsANotice(t *testing.T) {
	for rc, want := range map[string]string{"exit 4": "exit code 4", "sleep 600": "took over"} {
		t.Run(rc, func(t *testing.T) {
			k, s := setup(t)
			k.Put("../home/.bashrc", rc)
			var told string
			s.User.Loader = usershell.NewLoader(s.sup, "bash", k.Home, func(text string) { told = text })
			k.OK("Bash", run("echo ran"), "ran")
			if !strings.Contains(told, want) {
				t.Errorf("the user was told %q", told)
			}
		})
	}
}
