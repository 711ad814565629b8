package git

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/sys/usershell"
)

// Whatever the layout and wherever a setting is made, the answers are git's own.
func TestAgreesWithGit(t *testing.T) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	systest.SetHome(t, base)
	t.Setenv("XDG_CONFIG_HOME", "")
	shell := func(dir, line string) string {
		cmd := exec.Command(usershell.Program(), "-ec", line)
		cmd.Dir = filepath.Join(base, dir)
		cmd.Env = []string{"HOME=" + base, "PATH=" + os.Getenv("PATH")}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	shell(".", `git config --global user.name test; git config --global user.email test@example.com
		git init -q plain; mkdir plain/deep; git -C plain commit -q --allow-empty -m one
		git -C plain worktree add -q -b topic ../linked
		git init -q --separate-git-dir apart.git apart; git -C apart commit -q --allow-empty -m one
		git clone -q plain outer; git -C outer -c protocol.file.allow=always submodule -q add ../plain inner`)

	for _, change := range []string{
		"true",
		"git config --global core.hooksPath .githooks",
		"git config --global include.path more",
		`printf '[core]\n hooksPath = "~/my hooks" # a comment\n' > more`,
		`printf '[core]\nhooksPath=topic\n' > branch; git config --global includeIf.onbranch:topic.path branch`,
		"git -C plain config core.hooksPath local",
	} {
		shell(".", change)
		for _, dir := range []string{"plain", "plain/deep", "linked", "apart", "outer/inner"} {
			r, _ := Find(filepath.Join(base, dir))
			hooks := r.HooksPath()
			if hooks == "" {
				hooks = r.Common + "/hooks"
			}
			got := strings.Join([]string{r.Top, r.Dir, r.Common, hooks, r.Head(), r.Branch()}, "\n")
			want := shell(dir, "git rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir --git-path hooks HEAD; git branch --show-current")
			if systest.UnderWine { // whose git is Linux's, and knows no drive
				got = strings.ReplaceAll(got, "Z:/", "/")
			}
			if got != want {
				t.Errorf("after %s, in %s:\n%s\nbut git says:\n%s", change, dir, got, want)
			}
		}
	}
}
