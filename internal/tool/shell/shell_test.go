package shell

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/tool/tooltest"
)

type args = tooltest.Args

func setup(tb testing.TB, env ...string) (*tooltest.Kit, *Shell) {
	tb.Helper()
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
	}
	k := tooltest.New(tb, map[string]string{"sub/file": ""})
	sup := proc.New(append([]string{"PATH=" + k.Abs("bin") + string(filepath.ListSeparator) + os.Getenv("PATH"), "HOME=" + k.Home}, env...))
	tb.Cleanup(sup.Close)
	s := New(k.Workspace, sup, Options{})
	k.Tools = s.Tools()
	return k, s
}

func run(command string) args { return args{"command": command} }

func background(command string) args { return args{"command": command, "run_in_background": true} }

func TestLongOutputIsSavedWhole(t *testing.T) {
	k, _ := setup(t)
	k.OK("Bash", run("seq 100000 | tee copy"), "1\n2\n", "99999\n100000\n", "for all of it")
	files, _ := filepath.Glob(k.Spill + "/*")
	k.Holds(files[0], k.Get("copy"))
}

func TestNoCutSplitsASecret(t *testing.T) {
	const secret = "QQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQZ"
	k, s := setup(t)
	s.ws.Mask = func(text string) string { return strings.ReplaceAll(text, secret, "[masked-------------------]") }
	var shown strings.Builder
	k.Grant.Progress = func(tail string) { shown.WriteString(tail) }
	shown.WriteString(k.OK("Bash", run(fmt.Sprintf("yes %s | tr -d '\\n' | head -c %d; sleep 0.3", secret, len(secret)*200_000)), "masked").Text)
	files, _ := filepath.Glob(k.Spill + "/*")
	shown.WriteString(k.Get(files[0]))
	if strings.Contains(shown.String(), "QZ") || strings.Contains(k.Get(files[0]), "Q") {
		t.Error("part of a secret got through")
	}

	k.OK("Bash", background("printf 'key "+secret[:20]+"'; until [ -e go ]; do sleep 0.01; done; echo "+secret[20:]))
	k.Gives("BashOutput", args{"bash_id": "bash_1", "timeout": 60_000, "filter": "key"}, "key \n[bash_1: running]")
	k.Put("go", "")
	k.OK("TaskOutput", args{"task_id": "bash_1"}, "[masked")
}

func TestTheUserCanSendACommandToTheBackground(t *testing.T) {
	k, s := setup(t)
	if s.Background() {
		t.Error("nothing was running")
	}
	k.Grant.Progress = func(string) { s.Background() }
	k.OK("Bash", run("echo early; until [ -e go ]; do sleep 0.01; done; echo late"), "early", "running as bash_1")
	k.Put("go", "")
	k.Gives("BashOutput", args{"bash_id": "bash_1", "block": true}, "late\n[bash_1: exit code 0]")
	if got := s.Finished(); got != nil {
		t.Errorf("told twice: %q", got)
	}
}
