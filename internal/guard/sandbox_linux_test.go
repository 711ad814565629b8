package guard_test

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"lathe/internal/guard"
	"lathe/internal/protocol"
)

func auto() guard.Options { return guard.Options{Mode: protocol.ModeAuto} }

// script runs a line from a file, where only the sandbox can stop it.
func (r *rig) script(line string) string {
	check(r.t, os.MkdirAll(r.dirs.Home+"/bin", 0o755))
	check(r.t, os.WriteFile(r.dirs.Home+"/bin/script", []byte("#!/bin/bash\n"+line), 0o755))
	return r.bash("~/bin/script")
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

func TestTheSandboxConfinesWrites(t *testing.T) {
	r := newRig(t, map[string]string{"a.txt": "a\n", ".claude/settings.json": "{}", "locked/x": "x", "../home/.bashrc": "", "../home/.cache/go-build/x": "", "../home/.cache/pre-commit/hook": "", "../extra/x": "", "../outside/x": ""})
	r.user("git init -q; git add .; git commit -qm first; git init -q nested; rm -r nested/.git/hooks; git init -q linked; mv linked/.git/hooks linked; ln -s ../hooks linked/.git/hooks")
	r.start(`{"sandbox": {"filesystem": {"allowWrite": ["`+r.path("../extra")+`"], "denyWrite": ["locked"]}}}`, auto()).needSandbox()
	has(t, r.script("echo b > b.txt; echo c > ~/.cache/go-build/c; echo e > ../extra/e && echo done"), "done")
	has(t, r.bash("git add b.txt; git commit -qm second && echo done"), "done")
	has(t, r.user("git log --oneline; cat b.txt ../extra/e ~/.cache/go-build/c"), "second", "b\ne\nc")

	const survey = "find .. -type f -not -path '*/.cache/lathe/*' -not -path '*/checkpoints/*' -not -name script | sort | xargs sha256sum"
	before := r.user(survey)
	has(t, r.script("echo x >> ~/.bashrc"), "Read-only file system", "dangerouslyDisableSandbox")
	for _, line := range []string{
		"touch ~/new", "echo x > ~/.cache/pre-commit/hook", "rm -rf .git", "git commit --allow-empty -m x", "echo x > ../outside/x", "echo x > .git/hooks/pre-commit", "git config alias.x y", "mv .git .old", "echo .. > .git/commondir", "echo x > .claude/settings.json", "mv .claude x",
		"echo x > locked/x", "cd linked/.git; rm hooks; mkdir hooks; touch hooks/x", "touch linked/hooks/x", "echo x >> nested/.git/config", "mkdir nested/.git/hooks; touch nested/.git/hooks/x", "mount -o remount,rw /; touch ~/new", "umount .git/config; echo x > .git/config",
		"echo {} > " + r.dirs.SavedSettings(), "echo x > /proc/1/root" + r.dirs.Home + "/new",
	} {
		if out := r.script(line); r.user(survey) != before {
			t.Fatalf("%s changed something:\n%s", line, out)
		}
	}
	if len(r.asked) > 0 {
		t.Errorf("asked %+v", r.asked)
	}
}

func TestApprovedCommandsAreNotConfined(t *testing.T) {
	r := newRig(t, map[string]string{"tool": "touch ~/$1\n"})
	r.start(`{"permissions": {"allow": ["Bash(sh tool ruled)"]}, "sandbox": {"excludedCommands": ["bash tool"]}}`, auto()).needSandbox()
	r.bash("sh tool ruled")
	r.bash("sh tool confined")
	r.call("Bash", "command", "sh tool refused", "dangerouslyDisableSandbox", true)
	r.answer.Allow = true
	r.call("Bash", "command", "sh tool retried", "dangerouslyDisableSandbox", true)
	r.bash("bash tool excluded")
	if got := r.user("ls ~"); got != "excluded\nretried\nruled\n" || len(r.asked) != 3 {
		t.Errorf("home has %q after %d prompts", got, len(r.asked))
	}
}

func TestTheSandboxHasOnlyItsOwnNetwork(t *testing.T) {
	need(t, "curl")
	host := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the host's server was reached") }))
	defer host.Close()
	r := newRig(t, nil)
	for _, dir := range []string{r.dirs.Home, r.dirs.Root} {
		socket, err := net.Listen("unix", dir+"/s")
		check(t, err)
		go func() { _ = host.Config.Serve(socket) }()
		defer func() { _ = socket.Close() }()
	}
	r.start("", auto()).needSandbox()
	has(t, r.bash("curl -sS "+host.URL), "blocked a connection to localhost:", "the user said no")
	has(t, r.script("curl -sS --unix-socket ~/s http://x/ || curl -sS --unix-socket s http://x/"), "exit code 7")
}

func TestAScriptCannotReadDeniedPaths(t *testing.T) {
	r := newRig(t, map[string]string{
		"conf/db.txt": "merger one\n", "vault/a/b.txt": "merger two\n", "node_modules/x/y.secret": "merger three\n", "../home/diary/d": "merger four\n", "loose.secret": "merger five\n",
		".gitignore": "node_modules\n", "open.txt": "lunch\n",
	})
	r.user("git init -q; git add conf vault open.txt .gitignore; git commit -qm first; echo more >> open.txt")
	r.start(rules("deny", "Read(./conf/db.txt)", "Read(./vault/**)", "Read(*.secret)", "Read(~/diary)"), auto()).needSandbox()
	r.put("late/z.secret", "merger six\n")
	text := r.script("cat conf/* vault/a/* node_modules/x/* ~/diary/d *.secret late/* open.txt; mv conf moved; grep -r merge[r] ~ --exclude=script -a -h")
	has(t, text, "lunch", "Permission denied")
	lacks(t, text+r.script("cat moved/*")+r.bash("grep -r merge. . --exclude-dir=.git"), "merger")
	if inside, outside := r.script("git status --short"), r.user("git status --short"); !strings.HasPrefix(inside, outside) {
		t.Errorf("git status inside:\n%s\noutside:\n%s", inside, outside)
	}
	history := r.bash("git log -p | grep -v diff") + r.script("git grep -h . HEAD")
	has(t, history, "lunch")
	lacks(t, history, "merger")
	has(t, r.bash("git commit -am second"), "1 file changed")
}

func TestGitStatusReadsTheSameInside(t *testing.T) {
	r := newRig(t, map[string]string{"pkg/a.txt": "a\n", ".env": dotEnv})
	r.user("git init -q; git add pkg; git commit -qm first; git worktree add -q ../linked")
	for _, root := range []string{r.dirs.Root, r.path("pkg"), r.path("../linked")} {
		r.dirs.Root, r.ws.Root = root, root
		r.start("", auto()).needSandbox()
		has(t, r.script("git status"), strings.TrimSpace(r.user("git status")))
		has(t, r.bash("git status"), strings.TrimSpace(r.user("git status")))
		has(t, r.bash("date +%N > new && git add new && git commit -m more"), "1 file changed")
		has(t, r.script("git config a.b c"), "exit code")
		lacks(t, r.user("git config -l"), "a.b")
	}
}

func TestWithNoSandbox(t *testing.T) {
	r := newRig(t, map[string]string{"private/x": "x", "src/y": "y"}).breakSandbox().start(rules("deny", "Read(./private/**)"), auto())
	r.expectCall("run", "Write", "file_path", "new", "content", "")
	r.expect("ask", "make", "grep -r x .", "grep -rn x", "rg x", "git grep x", "cp -r . src/all", "diff -r . src")
	r.expect("run", "mkdir x", "grep -r x src", "ls -R", "git status")
	has(t, strings.Join(r.notices, "\n"), "auto mode acts as acceptEdits", "No permissions to create new namespace")

	t.Setenv("PATH", t.TempDir())
	has(t, r.start("", auto()).gate.Sandbox().Error(), "apt install bubblewrap")
}

func TestACopyIsMountedAtTheRoot(t *testing.T) {
	r := newRig(t, map[string]string{"sub/a.txt": "original\n", "../copy/sub/a.txt": "copy\n"})
	r.ws.Copy = r.path("../copy")
	for _, mode := range []protocol.Mode{protocol.ModeAuto, protocol.ModeBypass, protocol.ModeDefault} {
		r.start("", guard.Options{Mode: mode}).needSandbox()
		has(t, r.bash("cd sub"), r.path("sub"))
		has(t, r.bash("pwd; cat "+r.path("sub/a.txt")), r.path("sub")+"\ncopy")
		r.bash("touch " + string(mode))
	}
	if r.user("ls sub ../copy/sub") != "../copy/sub:\na.txt\nauto\nbypassPermissions\n\nsub:\na.txt\n" {
		t.Error(r.user("ls sub ../copy/sub"))
	}
	lacks(t, r.user("find ../home"), "checkpoints")
}

func TestRootInAnotherUsersProject(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a project away")
	}
	r := newRig(t, map[string]string{"private": "merger\n"})
	r.user("chown -R 65534 .")
	r.start(rules("deny", "Read(./private)"), auto()).needSandbox()
	has(t, r.script("echo x > new && echo written; cat private; touch ~/new"), "written", "private: Permission denied", "Read-only file system")
}

// TestAgain runs the other tests without root's powers, which changes how
// bubblewrap is started and what file modes mean, and without bubblewrap.
func TestAgain(t *testing.T) {
	dir, err := os.MkdirTemp("", "u")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	self, err := os.ReadFile("/proc/self/exe")
	check(t, err)
	check(t, errors.Join(os.WriteFile(dir+"/test", self, 0o755), os.WriteFile(dir+"/bwrap", []byte("#!/bin/sh\nexit 1\n"), 0o755), os.Chmod(dir, 0o777)))
	for name, c := range map[string]struct{ ordinary, sandbox bool }{
		"as an ordinary user": {true, true}, "without bubblewrap": {false, false}, "as an ordinary user without bubblewrap": {true, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(dir+"/test", "-test.v", "-test.skip=TestAgain|TestToolchains|TestOnOtherFileSystems", "-test.short")
			path := "/usr/local/bin:/usr/bin:/bin"
			if !c.sandbox {
				path = dir + ":" + path
			}
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + path, "TMPDIR=" + dir}
			if c.ordinary && os.Geteuid() != 0 {
				t.Skip("these tests already run as an ordinary user")
			} else if c.ordinary {
				cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
			}
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, regexp.MustCompile(`(?m)^ *(=== |--- PASS|--- SKIP|.*bubblewrap does not work).*\n`).ReplaceAll(out, nil))
			}
			if c.sandbox && strings.Contains(string(out), "SKIP: TestTheSandbox") {
				t.Skipf("an ordinary user has no sandbox here:\n%s", out)
			}
		})
	}
}

// breakSandbox puts a bubblewrap that fails, as it does in most containers, first in PATH.
func (r *rig) breakSandbox() *rig {
	r.put("../bin/bwrap", "#!/bin/sh\necho 'No permissions to create new namespace' >&2\nexit 1\n")
	check(r.t, os.Chmod(r.path("../bin/bwrap"), 0o755))
	r.t.Setenv("PATH", r.path("../bin")+":"+os.Getenv("PATH"))
	return r
}
