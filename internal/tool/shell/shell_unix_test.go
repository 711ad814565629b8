//go:build unix

package shell

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/usershell"
	"lathe/internal/tool/tooltest"
)

func TestOutputEqualsADirectRun(t *testing.T) {
	k, s := setup(t)
	for _, command := range []string{
		`[ a != b ] && echo 'it'\''s' "a \"b\" !x" $# "$*"; [ $$ -gt 1 ] && echo pid`,
		"cat <<'EOF' | tr a-z A-Z\n$HOME 'q' \\n `x`\nEOF",
		"echo out; echo err >&2; echo last # comment",
		"echo a \\\n b; printf 'é\\r\\n\\tz\\n'",
		"exec 3>own; echo mine >&3; cat own",
		"set -eu; trap 'echo bye' EXIT; pwd() { echo fake; }",
		"false; echo $?; exec echo replaced",
	} {
		direct := exec.CommandContext(t.Context(), s.program(), "-c", command)
		direct.Dir, direct.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
		want, err := direct.CombinedOutput()
		k.Must(err)
		k.Gives("Bash", run(command), string(want)+"[exit code 0]")
	}
	k.Holds("own", "mine\n")
}

func TestFailures(t *testing.T) {
	k, _ := setup(t)
	k.Fails("Bash", run("echo no; exit 3"), "no\n[exit code 3]")
	k.Fails("Bash", run("if"), "syntax error", "exit code 2")
	k.Fails("Bash", run("no-such-program"), "not found", "exit code 127")
	k.Fails("Bash", run("kill -9 $$"), "exit code 137 (SIGKILL)")
	k.Fails("Bash", run(" "), "empty")
	k.OK("Bash", run(": "+strings.Repeat("x", 1<<20)), "exit code 0")
	k.Gives("Bash", run(`printf '\033[1;31mred\033[0m \377\0'`), "red \uFFFD␀\n[exit code 0]")
}

func TestNothingWaitsForTheUser(t *testing.T) {
	k, _ := setup(t, "PAGER=sleep 600", "GIT_PAGER=sleep 600", "GIT_EDITOR=sleep 600 #", "EDITOR=sleep 600 #")
	const git = "git -c user.name=n -c user.email=e@example.com "
	k.OK("Bash", run("git init -q && "+git+"commit -q --allow-empty -m first && git --paginate log"), "first")
	k.Fails("Bash", run(git+"commit --allow-empty"), "empty commit message")
	k.Gives("Bash", run("cat"), "[exit code 0]")
	k.Fails("Bash", run("read -s password </dev/tty"), "/dev/tty")
}

func TestPathIsTheLaunchingShells(t *testing.T) {
	k, _ := setup(t)
	k.Put("bin/ls", "#!/bin/sh\necho from the venv")
	k.Must(os.Chmod(k.Abs("bin/ls"), 0o700))
	for _, profile := range []string{".profile", ".bash_profile", ".bashrc"} {
		k.Put("~/"+profile, "PATH=/usr/bin:/bin")
	}
	k.OK("Bash", run("ls"), "from the venv")
}

func TestTheWorkingFolderPersists(t *testing.T) {
	k, _ := setup(t)
	k.Fails("Bash", run("cd sub; X=1; false"), "now "+k.Abs("sub"))
	call, err := k.Prepare("Bash", args{"command": "ls", "dangerouslyDisableSandbox": true})
	k.Must(err)
	if call.Effects[0].Dir != k.Abs("sub") || !call.Effects[0].Unsandboxed {
		t.Errorf("the gate is told %+v", call.Effects)
	}
	k.Gives("Bash", run(`ls; echo "<$X>"`), "file\n<>\n[exit code 0]")
}

func TestACommandForAFolderThatHasGoneRunsNowhereElse(t *testing.T) {
	k, _ := setup(t)
	k.Put("file", "of the same name")
	k.OK("Bash", run("cd sub"))
	k.Must(os.Rename(k.Abs("sub"), k.Abs("moved")))
	for _, line := range []string{"rm file", "cd . && rm file"} {
		k.Fails("Bash", run(line), "sub no longer exists", "nothing was run")
	}
	k.Holds("file", "of the same name")
	k.OK("Bash", run(`cd "`+k.Root+`" && pwd`), k.Root+"\n")
	k.Gives("Bash", run("pwd"), k.Root+"\n[exit code 0]")
}

func TestHowALineEndsDoesNotReachTheDriver(t *testing.T) {
	k, _ := setup(t)
	for line, want := range map[string]string{`echo a \`: "a \\\n", "echo a # b": "a\n", "cat <<E\na\nE": "a\n", "# a": ""} {
		k.Gives("Bash", run(line), want+"[exit code 0]")
	}
}

func TestACommandIsWrappedAndRunsInThePrivateCopy(t *testing.T) {
	k, _ := setup(t)
	k.Copy = t.TempDir()
	k.Grant.Wrap = func(argv []string, dir string) []string { return append([]string{"env", "WRAPPED=" + dir}, argv...) }
	k.OK("Bash", run("mkdir only && cd only"), "now "+k.Abs("only"))
	k.OK("Bash", run(`printf %s "$WRAPPED" >mark`))
	k.Holds(filepath.Join(k.Copy, "only/mark"), filepath.Join(k.Copy, "only"))
}

func TestAChildLeftRunningIsListedAndStoppable(t *testing.T) {
	k, s := setup(t)
	k.OK("Bash", run("sleep 600 & echo $! >pid; echo started"), "started", "exit code 0", "as bash_1")
	k.OK("Bash", run("kill -0 $(cat pid)"))
	if jobs := s.Jobs(); len(jobs) != 1 || !jobs[0].Running {
		t.Errorf("jobs: %+v", jobs)
	}
	k.OK("KillShell", args{"shell_id": "bash_1"}, "bash_1: stopped")
	isDead(k)
}

// isDead asks /proc first, since Linux may have no ps and macOS has no /proc.
func isDead(k *tooltest.Kit) {
	k.OK("Bash", run(`test -s pid && ! { cut -d' ' -f3 /proc/$(cat pid)/stat || ps -o stat= -p $(cat pid); } | grep -v Z`))
}

func TestStoppingEndsAGrandchildThatIgnoresSIGTERM(t *testing.T) {
	const command = `sh -c 'trap "" TERM; echo $$ >pid; echo partial; sleep 600' & wait`
	t.Run("timeout", func(t *testing.T) {
		k, _ := setup(t)
		k.Fails("Bash", args{"command": command, "timeout": 2000}, "partial", "timed out after 2s")
		isDead(k)
	})
	for name, want := range map[string]string{"interrupt": "interrupted", "exit": "SIGTERM"} {
		t.Run(name, func(t *testing.T) {
			k, s := setup(t)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			k.Grant.Progress = func(string) { map[string]func(){"interrupt": stop, "exit": s.Close}[name]() }
			if r := k.Run(ctx, "Bash", run(command)); !r.IsError || !strings.Contains(r.Text, "partial") || !strings.Contains(r.Text, want) {
				t.Errorf("got %+v", r)
			}
			isDead(k)
		})
	}
}

func TestProgressIsCutBeforeOtherOutput(t *testing.T) {
	k, _ := setup(t)
	const build = `steps() { for ((i = 0; i < $1; i++)); do echo "[Progress] $((i / 30))% building module $i"; done; }; `
	r := k.OK("Bash", run(build+"steps 1500; echo 'warning: unused'; echo 'a.py 10%'; echo 'b.py 20%'; steps 3000; echo done"),
		"[… 1499 lines of progress …]\n[Progress] 49% building module 1499\nwarning: unused\na.py 10%\nb.py 20%\n", "module 2999\ndone", k.Spill)
	if len(r.Text) > 1000 {
		t.Errorf("it gave %d bytes", len(r.Text))
	}
	k.OK("Bash", run(build+"steps 100"), "module 50\n") // what fits is given whole
}

func TestEndlessOutputIsCapped(t *testing.T) {
	const command = "echo first; yes | head -c 50000000; echo last"
	k, _ := setup(t)
	k.OK("Bash", background(command))
	for name, a := range map[string]args{"Bash": run(command), "BashOutput": {"bash_id": "bash_1", "timeout": 60_000}} {
		r := k.OK(name, a, "first\ny\n", "y\nlast\n", "47.7 MB cut", k.Spill)
		if len(r.Text) > maxResult+500 || !strings.Contains(r.Summary, "47.7 MB") {
			t.Errorf("%s gave %d bytes, summed up as %q", name, len(r.Text), r.Summary)
		}
	}
	k.Fails("Bash", args{"command": "yes", "timeout": 500}, "timed out")
	files, _ := filepath.Glob(k.Spill + "/*")
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Size() > keptHead+keptTail || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
}

func TestBackgroundCommands(t *testing.T) {
	k, s := setup(t)
	k.Fails("BashOutput", args{"bash_id": "bash_1"}, "there are none")
	k.OK("Bash", background("cd sub; echo noise; echo ready; until [ -e go ]; do sleep 0.01; done; echo done; exit 4"), "bash_1")
	filtered := k.OK("BashOutput", args{"bash_id": "bash_1", "timeout": 60_000, "filter": "^ready$"}, "ready\n", "1 other line", "[bash_1: running]")
	saved, _ := filepath.Glob(k.Spill + "/*")
	if strings.Contains(filtered.Text, "noise") || len(saved) != 1 || k.Get(saved[0]) != "noise\nready\n" {
		t.Errorf("what the filter left out is not in a file, and only there: %q, %v", filtered.Text, saved)
	}
	k.Gives("BashOutput", args{"bash_id": "bash_1"}, "[bash_1: running; no new output]")
	k.Fails("KillBash", args{"shell_id": "7"}, "bash_1 (cd sub;")
	k.Put("sub/go", "")
	for s.running() > 0 {
		time.Sleep(time.Millisecond)
	}
	if got := s.Finished(); len(got) != 1 || !strings.Contains(got[0], "exit code 4") || s.Finished() != nil {
		t.Errorf("finished: %q", got)
	}
	k.Gives("TaskOutput", args{"task_id": "bash_1"}, "done\n[bash_1: exit code 4]")
	k.OK("Bash", run("pwd"), k.Root+"\n")
}

func BenchmarkBash(b *testing.B) {
	k, _ := setup(b)
	for b.Loop() {
		k.OK("Bash", run("true"))
	}
}

// BenchmarkBashWithAProfile has as many aliases and functions as a large set-up.
func BenchmarkBashWithAProfile(b *testing.B) {
	k, s := setup(b)
	var rc strings.Builder
	for i := range 300 {
		fmt.Fprintf(&rc, "alias a%d='git log -%[1]d'\nf%[1]d() {\n%s}\nexport V%d=value\n", i, strings.Repeat("test -n \"$1\" && echo \"$1\"\n", 10), i/10)
	}
	k.Put("../home/.bashrc", rc.String())
	s.User.Loader = usershell.NewLoader(s.sup, "bash", k.Home, func(text string) { b.Error(text) })
	k.OK("Bash", run("export KEPT=1"))
	for name, line := range map[string]string{"plain": "true", "calling a function": "f1 x"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				k.OK("Bash", run(line))
			}
		})
	}
}
