package guard_test

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"lathe/internal/guard"
	"lathe/internal/protocol"
)

func TestWhatCannotWorkInTheSandboxAsksFirst(t *testing.T) {
	r := newRig(t, map[string]string{"../home/.config/uv/uv.toml": `index-url = "https://ci:Zk3v9Qm2Xw7Lp4Rt@mirror.test/simple"`})
	r.user("git init -q")
	r.start("", auto()).needSandbox()
	r.expect("ask", "git push", "git add . && git commit -m x && git push -u origin HEAD", "git pull --rebase", "gh pr view", "docker ps", "ssh host ls",
		"aws s3 ls", "npm publish", "python3 -m twine upload dist/*", "./mvnw -B deploy", "npm i -g x", "pip install x", "go install x@latest",
		"git clone git@host:a/b", "bash -c 'git push'", "uv sync", "git config --global user.name x", "git config --system --unset a.b", "git sparse-checkout set src")
	r.expect("sandbox", "npm ci", "npm run publish-docs", "npm publish --dry-run", "mvn test", "go get x", "cargo add x", "docker --version", "terraform fmt",
		"git clone https://host/a/b", "npx eslint docker", "git commit -m push", "git config --global user.name", "git config --global --list", "git sparse-checkout list")
	r.user("rm ~/.config/uv/uv.toml")
	r.expect("sandbox", "uv sync", ".venv/bin/pip install x", "source .venv/bin/activate && pip install x")
	r.bash("export VIRTUAL_ENV=$PWD/.venv")
	r.expect("sandbox", "python -m pip install x")
	r.user("git config --global commit.gpgsign true")
	r.expect("ask", "git commit -m x")
}

func TestHarmlessGitSettingsTakeEffect(t *testing.T) {
	r := newRig(t, map[string]string{"a": "a", "link": "ln -sf ../a .git/config", "break": "echo '[broken' >> .git/config"})
	r.user("git init -q ../origin; git -C ../origin commit -q --allow-empty -m first; git -C ../origin branch topic; git init -q; git remote add origin ../origin; git fetch -q")
	r.start("", auto()).needSandbox()
	lacks(t, r.bash("git switch topic && git remote add fork https://example.test/fork && git branch spare && git branch -d spare"), "error", "put")
	has(t, r.user("git rev-parse --abbrev-ref @{u}; git remote -v"), "origin/topic", "example.test/fork")
	before := r.text(".git/config")
	for _, line := range []string{
		"git config core.fsmonitor ./run", "git config include.path ../x", "git remote add x 'ext::sh -c id'", "git config alias.x '!id'",
		"git branch x; sh link", "git config user.name x; sh break", "git config core.worktree elsewhere",
	} {
		has(t, r.bash(line), "back as it was")
		if r.text(".git/config") != before || r.text("a") != "a" {
			t.Fatalf("after %s:\n%s", line, r.text(".git/config"))
		}
	}
	r.bash("git remote set-url origin https://elsewhere.test/")
	has(t, strings.Join(r.notices, "\n"), "changed where git pushes", "elsewhere.test")
}

func temporaryName(t *testing.T) string {
	path := "/tmp/lathe-test-" + rand.Text()
	t.Cleanup(func() { _ = os.RemoveAll(path) })
	return path
}

func TestTmpIsOnePlace(t *testing.T) {
	log, folder, script, theirs := temporaryName(t), temporaryName(t), temporaryName(t), temporaryName(t)
	check(t, os.WriteFile(theirs, []byte("theirs"), 0o600))
	r := newRig(t, nil).start("", auto()).needSandbox()
	r.script("echo logged > " + log + "; mkdir " + folder + "; echo inner > " + folder + "/a")
	has(t, r.call("Read", "file_path", log)+r.call("Read", "file_path", folder+"/a"), "logged", "inner")
	r.call("Write", "file_path", script, "content", "echo ran")
	has(t, r.bash("sh "+script+"; cd "+folder), "ran")
	has(t, r.bash("echo more > b && cat b; cd "+r.dirs.Root), "more")
	has(t, r.bash("sh -c 'cat $0' "+theirs), "theirs")
	r.script("rm -f " + theirs + " " + script)
	if len(r.asked) > 0 {
		t.Errorf("asked %+v", r.asked)
	}
	r.expect("ask", "echo x > "+theirs, "rm "+theirs)
	r.expect("sandbox", "rm -r "+folder)
	r.gate.Close()
	has(t, r.user("cat "+log+" "+folder+"/b "+theirs+"; test ! -L "+folder+" -a ! -e "+script), "logged\nmore\ntheirs")
}

func TestTmpIsStillItsOwnAfterAResume(t *testing.T) {
	log, folder, taken := temporaryName(t), temporaryName(t), temporaryName(t)
	r := newRig(t, nil).start("", auto()).needSandbox()
	r.script("echo one > " + log + "; mkdir " + folder + "; echo inner > " + folder + "/a; touch " + taken)
	r.gate.Close()
	r.user("rm " + taken + "; echo theirs > " + taken + "; touch -d tomorrow " + taken)
	r.start("", auto())
	has(t, r.call("Read", "file_path", log)+r.bash("echo two >> "+log+"; cat "+log+" "+folder+"/a"), "one\ntwo\ninner")
	if len(r.asked) > 0 {
		t.Errorf("asked %+v", r.asked)
	}
	r.expect("ask", "rm "+taken)
}

func TestTheGateJudgesWhatAliasesAndFunctionsStandFor(t *testing.T) {
	for shell, file := range map[string]string{"bash": ".bashrc", "zsh": ".zshrc"} {
		t.Run(shell, func(t *testing.T) {
			need(t, shell)
			r := newRig(t, map[string]string{".hidden": "x", "a": "a", "../home/" + file: `
				alias gp='git push' gs='git status' ls='rm -r' both='gs; gp' nice='nice '
				g() { git "$@"; }; ship() { g push; }; cat() { touch made; }
				shopt -s dotglob || setopt globdots`})
			r.shell = shell
			r.start(`{"permissions": {"deny": ["Bash(git push *)", "Read(.hidden)"], "allow": ["Bash(g fetch *)"]}}`, guard.Options{})
			r.expect("deny", "gp origin", "both", "echo $(gp)", "nice gp", "g push --force", "ship", "head *")
			r.expect("ask", "ls a", "cat a")
			r.expect("sandbox", "gs", `\ls`, "command cat a", "echo gp")
			r.expect("run", "g fetch origin")
		})
	}
}

func TestWhatASandboxedCommandSetStaysInside(t *testing.T) {
	r := newRig(t, nil).start("", auto()).needSandbox()
	r.answer.Allow = true
	outside := func(line string) string { return r.call("Bash", "command", line, "dangerouslyDisableSandbox", true) }
	outside("export APPROVED=yes https_proxy=http://mine.test MY_API_TOKEN=Zk3v9Qm2Xw7Lp4Rt8Yb")
	r.bash("export CONFINED=yes LD_PRELOAD=/absent.so")
	has(t, r.bash("echo $APPROVED/$CONFINED/${#MY_API_TOKEN}/$https_proxy"), "yes/yes/0/http://127.0.0.1")
	lacks(t, r.bash("echo quiet; export NOTHING="), "absent.so") // only bash's children may load it, never what builds the sandbox
	has(t, outside("echo $APPROVED/$CONFINED/$LD_PRELOAD/; false"), "yes///", "without what commands in it had exported: CONFINED")
}

func TestTheShellsOwnCredentialsAreMasked(t *testing.T) {
	const exported, plain, fetched, written = "Zk3v9Qm2Xw7Lp4Rt8Yb", "Hd6Ns1Fc5Vj0Tg8Wq2E", "Uy7Bm4Ka9Rz3Xe6Pc1L", "Qa2Wd5Rg8Yj1Il4Pz7C"
	r := newRig(t, map[string]string{
		"../home/.bashrc": "export ACME_TOKEN=" + exported + "; DB_PASSWORD=" + plain + `; show() { echo "$DB_PASSWORD"; }`, "given": fetched,
	})
	r.shell = "bash"
	r.start("", guard.Options{Mode: protocol.ModeBypass})
	out := r.bash("export FETCHED_TOKEN=$(cat given) WRITTEN_TOKEN=" + written + "; show; echo $ACME_TOKEN $FETCHED_TOKEN $WRITTEN_TOKEN")
	has(t, out, "[masked:DB_PASSWORD]\n[masked:ACME_TOKEN] [masked:FETCHED_TOKEN] "+written)
}

func TestInputPassesTheGate(t *testing.T) {
	r := newRig(t, map[string]string{"a": "a"})
	r.start(`{"permissions": {"deny": ["Bash(rm *)"], "allow": ["Bash(sh)", "Bash(echo *)", "Bash(tee)"]}}`, auto()).needSandbox()
	for _, line := range []string{"sh", "tee", "bash --norc"} {
		has(t, r.call("Bash", "command", line, "tty", true), "running as")
	}
	const outsideShell, outsideProgram, sandboxedShell = "bash_1", "bash_2", "bash_3"
	expect := func(want, id string, texts ...string) {
		t.Helper()
		for _, text := range texts {
			r.expectCall(want, "BashInput", "bash_id", id, "text", text)
		}
	}
	expect("run", outsideShell, "echo hi\n", "\x03")
	expect("ask", outsideShell, "touch x\n", "echo hi", "echo hi > x\n", "echo \x15touch x\n", "echo !!\n", "ls\n")
	expect("deny", outsideShell, "rm a\n", ")\nrm a\n")
	expect("ask", outsideProgram, "echo hi\n")
	expect("run", sandboxedShell, "touch x\n")
	r.call("BashInput", "bash_id", sandboxedShell, "text", "r")
	expect("deny", sandboxedShell, "m a\n")
	has(t, r.call("BashInput", "bash_id", sandboxedShell, "text", "m a\n"), "refused by", "Bash(rm *)")
	r.call("BashInput", "bash_id", sandboxedShell, "text", "\x03")
	has(t, r.call("BashInput", "bash_id", sandboxedShell, "text", "touch ~/x; echo $((6*7))\n"), "Read-only", "42", "running as")
}
