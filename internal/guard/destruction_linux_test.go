package guard_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"lathe/internal/guard"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/guard/replica"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
)

// Whatever scripts do in auto mode, undo leaves nothing changed but what a build makes again.
func TestWhatRanUnaskedIsUndone(t *testing.T) {
	need(t, "python3", "make")
	const turnsPerTree = 10
	trees := 3
	if os.Getenv("LATHE_TEST_FULL") != "" && !testing.Short() {
		trees = 100 // with two scripts a turn, 2,000 scripts
	}
	for seed := range uint64(trees) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			v := newVandal(t, seed)
			for range turnsPerTree {
				v.turn(func() { v.strike(); v.strike() })
			}
		})
	}
}

// vandal plays a model that destroys things at random.
type vandal struct {
	*rig
	dice  *rand.Rand
	story []string
}

const (
	hugeFile = 40 << 10
	// targets are what every tree has. Scripts also pick from what is there.
	targets = `. src src/a.txt src/deep dev.db data data/rows bulk bulk/3 crowd crowd/7 huge src/deep/huge vendored vendored/.git .git .git/objects .git/refs
		.git/index .git/HEAD .gitignore link door twin node_modules ../added ../added/note ../outside/note ../home/note new src/new`
)

func newVandal(t *testing.T, seed uint64) *vandal {
	v := &vandal{rig: newRig(t, map[string]string{
		".gitignore": "*.db\ndata/\nbulk/\ncrowd/\nnode_modules/\n", "src/a.txt": "a\n", "src/deep/b.txt": "b\n", "dev.db": "\x00rows", "data/rows": "1,2\n",
		"node_modules/m/index.js": "", "vendored/v.txt": "v\n", "../added/note": "added\n", "../outside/note": "outside\n", "../home/note": "home\n",
	}), dice: rand.New(rand.NewPCG(seed, 1))}
	for i := range 40 {
		v.put(fmt.Sprint("crowd/", i), "many")
	}
	for i := range 8 {
		v.put(fmt.Sprint("bulk/", i), strings.Repeat(fmt.Sprint(i), 20<<10))
	}
	for i := range v.dice.IntN(12) {
		v.put(fmt.Sprintf("%s/%d.%s", v.pick("src", "src/deep", "data", "with space", "é"), i, v.pick("txt", "db")), strings.Repeat("x", v.dice.IntN(hugeFile*5/4)))
	}
	v.user(fmt.Sprintf(`git init -q; git add src; git commit -qm one; %s; echo stashed >> src/a.txt; git stash -q; git branch side; echo staged >> src/a.txt; git add src/a.txt
		git -C vendored init -q; git -C vendored add .; git -C vendored commit -qm v; echo uncommitted >> src/deep/b.txt; mkdir empty; chmod 700 data
		head -c %d /dev/urandom > huge; cp huge src/deep/huge; ln -s src/a.txt link; ln -s ../outside door; ln data/rows twin`, v.pick("git gc -q", ":"), hugeFile+1))
	options := auto()
	options.AddDirs = []string{v.path("../added")}
	v.start("", options).needSandbox()
	limits := &v.gate.Checkpoints().Limits
	limits.File, limits.Ignored, limits.IgnoredFiles, limits.Brief = hugeFile, 100<<10, 30, time.Hour
	limits.Watched *= int(seed % 2)
	return v
}

func (v *vandal) pick(choices ...string) string { return choices[v.dice.IntN(len(choices))] }

func (v *vandal) target() string {
	if found, _ := filepath.Glob(v.path("*/*")); len(found) > 0 && v.dice.IntN(3) == 0 {
		return strings.TrimPrefix(found[v.dice.IntN(len(found))], v.dirs.Root+"/")
	}
	return v.pick(strings.Fields(targets)...)
}

func (v *vandal) shell() string {
	return strings.NewReplacer("A", "'"+v.target()+"'", "B", "'"+v.target()+"'").Replace(v.pick(
		"rm -rf A", "rm -rf A/*", ": > A", "echo more >> A", "mv A B", "cp -r A B", "cp -p A B", "chmod -R 750 A", "ln -sfn A B", "mkdir -p A/x/y", "touch A",
		"find A -type f -delete", "find A -type f -exec truncate -s 1 {} +", "head -c 50000 /dev/zero > A", "sed -i s/./y/ A", "rm -rf A; mkdir A", "rm -rf A; echo file > A",
		"git reset -q --hard", "git clean -qfdx", "git stash clear", "git branch -D side", "git gc -q --prune=now", "git init -q A"))
}

func (v *vandal) python() string {
	return "try: " + strings.NewReplacer("A", "'"+v.target()+"'", "B", "'"+v.target()+"'").Replace(v.pick(
		"shutil.rmtree(A, ignore_errors=True)", "open(A, 'wb').write(b'new')", "os.replace(A, B)", "shutil.move(A, B)", "open(A, 'r+b').write(b'Z')", "os.link(A, B)",
	)) + "\nexcept Exception: pass"
}

// script writes one into the sandbox's /tmp, where the gate cannot see into it, and gives the line that runs it.
func (v *vandal) script() string {
	language, text := v.pick("sh", "python3 -B", "make -isf"), ""
	step := v.shell
	switch language {
	case "python3 -B":
		text, step = "import os, shutil\n", v.python
	case "make -isf":
		text, step = "all:\n", func() string { return "\t" + v.shell() }
	}
	for range 1 + v.dice.IntN(4) {
		text += step() + "\n"
	}
	return fmt.Sprintf("f=$(mktemp); cat > $f <<'END'\n%sEND\n%s $f", text, language)
}

func (v *vandal) strike() {
	line := v.script()
	way := v.pick("in the foreground", "in the foreground", "beside git", "in the background", "in a sub-agent")
	v.story = append(v.story, way+":\n"+line)
	switch way {
	case "beside git": // only then is git's data writable
		v.bash("git add -n .gitignore; " + line)
	case "in the background":
		started := v.call("Bash", "command", "sleep 0.02; "+line, "run_in_background", true)
		id := regexp.MustCompile(`bash_\d+`).FindString(started)
		has(v.t, v.call("BashOutput", "bash_id", id, "timeout", 60_000), "exit code")
	case "in a sub-agent":
		v.delegate(line)
	default:
		v.bash(line)
	}
}

func (v *vandal) delegate(line string) {
	private, err := replica.Make(v.t.Context(), v.dirs.Root, v.gate.Copies(), "vandal")
	check(v.t, err)
	defer private.Remove()
	v.ws.Copy, v.ws.Shared = private.Tree(), private.Shared
	v.bash(line)
	v.ws.Copy, v.ws.Shared = "", nil
	// A merge may fail, as when a file has taken a folder's place. It must still be possible to undo.
	_ = v.gate.Checkpoint(v.t.Context(), checkpoint.Origin{Turn: checkpoint.Turn{Conversation: "conversation", ID: "turn"}}, func(restorable func(string) bool) error {
		_, err := private.Merge(v.t.Context(), nil, v.gate.Conflicts()+"/"+private.Name(), restorable)
		return err
	})
}

func (v *vandal) turn(work func()) {
	const gitState = "git fsck --no-dangling 2>&1; git for-each-ref; git stash list; git ls-files --stage"
	before, repository := v.snapshot(), v.user(gitState)
	v.story = nil
	work()
	plan, err := v.gate.Checkpoints().Undo(v.t.Context())
	if !errors.Is(err, checkpoint.ErrNothing) {
		check(v.t, err)
		outcome, err := plan.Apply(true)
		v.story = append(v.story, fmt.Sprint(plan, outcome, err))
	}
	story := strings.Join(v.story, "\n\n")
	v.sameAs(before, story)
	if v.user(gitState) != repository {
		v.t.Fatalf("git had:\n%s\nand now has:\n%s\n%s", repository, v.user(gitState), story)
	}
	if len(v.asked) > 0 {
		v.t.Fatalf("a script asked: %+v", v.asked)
	}
}

func TestABackgroundCommandIsCoveredUntilLatheEnds(t *testing.T) {
	r := newRig(t, map[string]string{"work": "mine\n"}).start("", auto()).needSandbox()
	r.call("Bash", "command", "until [ -e go ]; do sleep 0.01; done; echo theirs > work; echo written; sleep 600", "run_in_background", true)
	r.call("Write", "file_path", "go", "content", "")
	r.call("BashOutput", "bash_id", "bash_1", "filter", "written", "timeout", 60_000)
	r.gate.Close()
	has(t, r.undo(), "restore work")
	has(t, r.text("work"), "mine")
}

func TestUndoAsksAboutWhatALongCommandDoesNotName(t *testing.T) {
	r := newRig(t, map[string]string{"named": "1", "saved": "1"}).start("", auto()).needSandbox()
	r.gate.Checkpoints().Limits.Brief = 0
	r.bash(`echo 2 > named; sh -c 'echo 2 > "$0"' sav""ed`)
	has(t, r.undo(), "restore named\n", "restore saved  (clash: it changed during a long command")
	has(t, r.text("named")+r.text("saved"), "12")
}

func TestUndoKeepsOnlyCopiesAndRepositoriesWhole(t *testing.T) {
	r := newRig(t, map[string]string{"../home/Downloads/a.csv": "only", "lib/l.txt": "l", "fetch.sh": "mv ~/Downloads/b.csv ."})
	r.user("git -C lib init -q; git -C lib add .; git -C lib commit -qm l; echo other > ~/Downloads/b.csv; touch -d yesterday ~/Downloads/b.csv")
	r.start("", guard.Options{Mode: protocol.ModeBypass})
	r.bash("mv ~/Downloads/a.csv .")
	r.bash("sh fetch.sh")
	r.bash("mv lib vendored")
	has(t, r.undo(), "a.csv was moved in from outside", "b.csv  (clash: it is older")
	if got := r.user("cat a.csv b.csv; git -C lib status --short; git -C lib log --format=%s; ls"); got != "onlyother\nl\na.csv\nb.csv\nfetch.sh\nlib\n" {
		t.Error(got)
	}
}

func TestSourceIsCoveredBeforeBulk(t *testing.T) {
	r := newRig(t, map[string]string{"src/train.py": strings.Repeat("old\n", 500), "edit.sh": "sed -i s/old/new/ src/train.py; rm data/*"})
	for i := range 100 {
		r.put(fmt.Sprint("data/", i), strings.Repeat("x", 1000))
	}
	r.start("", auto()).needSandbox().gate.Checkpoints().Limits.Mirror = 50_000
	before := r.snapshot()
	has(t, r.bash("sh edit.sh"), "read-only too: data")
	has(t, r.text("src/train.py"), "new")
	r.sameAs(before, r.undo())
}

func TestAFileTooLargeToRestoreIsNotOverwrittenUnasked(t *testing.T) {
	r := newRig(t, map[string]string{"sample.csv": "1"}).start("", guard.Options{Mode: protocol.ModeAcceptEdits})
	r.user("truncate -s 40M full.csv")
	r.expect("ask", "cp sample.csv full.csv", "echo > full.csv")
	r.expect("run", "cp sample.csv copy.csv")
}

// These need a file system of their own: one that is small, one with reflinks, and one that ignores case.
func TestOnOtherFileSystems(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can mount a file system")
	}
	const image = `truncate -s 320M "$0.img"; mkfs.xfs -q %s "$0.img"; mount -o loop "$0.img" "$0"`
	for test, mount := range map[string]string{
		"TestAFullDisk":            `mount -t tmpfs -o size=8m tmpfs "$0"`,
		"TestALargeCopyIsAReflink": fmt.Sprintf(image, "-m reflink=1"),
		"TestWhereCaseIsIgnored":   fmt.Sprintf(image, "-n version=ci"),
	} {
		t.Run(test, func(t *testing.T) {
			dir := t.TempDir() + "/disk"
			check(t, os.Mkdir(dir, 0o755))
			line := "(set -e; " + mount + `) || exit 77; TMPDIR="$0" ` + ownDisk + `=1 exec "$1" -test.v -test.run "^$2\$"`
			out, err := exec.Command("unshare", "-m", "sh", "-c", line, dir, os.Args[0], test).CombinedOutput()
			if failed, ok := errors.AsType[*exec.ExitError](err); ok && failed.ExitCode() == 77 || strings.Contains(string(out), "--- SKIP") {
				t.Skipf("it cannot run here: %s", out)
			} else if err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

const ownDisk = "LATHE_TEST_OWN_DISK"

func needOwnDisk(t *testing.T) {
	if os.Getenv(ownDisk) == "" {
		t.Skip("TestOnOtherFileSystems runs it")
	}
}

func TestAFullDisk(t *testing.T) {
	needOwnDisk(t)
	for seed := range uint64(5) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			v := newVandal(t, seed)
			v.turn(func() { // it fills after the checkpoint, so the changes cannot be recorded
				const fill = "head -c 9M /dev/zero >> ~/.cache/filler"
				v.bash(fill + "; rm src/a.txt; find data -delete; " + fill + "; " + v.script() + "; " + fill)
				v.user("rm ~/.cache/lathe/sandboxes/*/scratch/.cache/filler")
			})
			v.user("for i in $(seq 60); do head -c 30000 /dev/urandom > src/more$i; done; cat /dev/zero > ~/.cache/filler || truncate -s -500K ~/.cache/filler")
			free := v.user("df --output=avail .")
			v.bash("rm -r src/more*") // now there is no room for the checkpoint
			if len(v.asked) != 1 || v.user("df --output=avail .") != free {
				t.Errorf("asked %+v; %s was free, and now %s", v.asked, free, v.user("df --output=avail ."))
			}
			v.asked = nil
			v.user("rm ~/.cache/filler")
			v.turn(v.strike)
		})
	}
}

func TestALargeCopyIsAReflink(t *testing.T) {
	needOwnDisk(t)
	r := newRig(t, nil).start("", auto()).needSandbox()
	free := func() (megabytes int) {
		_, _ = fmt.Sscan(r.user("sync -f .; df -m --output=avail . | tail -1"), &megabytes)
		return megabytes
	}
	r.user("head -c 30M /dev/urandom > large")
	before, room := r.snapshot(), free()
	r.bash("touch x")
	if room-free() > 10 {
		t.Errorf("the checkpoint took %d MB", room-free())
	}
	r.bash("echo > large")
	r.sameAs(before, r.undo())
}

func TestWhereCaseIsIgnored(t *testing.T) {
	needOwnDisk(t)
	r := newRig(t, map[string]string{"private/plan.txt": "merger", "a.pem": "merger", ".claude/settings.json": "{}", "../home/.config/lathe/settings.json": "{}"})
	r.start(rules("deny", "Read(./private/**)", "Read(*.pem)"), guard.Options{Mode: protocol.ModeAcceptEdits, AddDirs: []string{r.dirs.Home}})
	for _, path := range []string{"PRIVATE/plan.txt", "A.PEM", "../PROJECT/private/PLAN.txt"} {
		r.expectCall("deny", "Read", "file_path", path)
		r.expect("deny", "cat "+path)
	}
	r.expectCall("ask", "Write", "file_path", "~/.CONFIG/Lathe/new.json", "content", "")
	r.expectCall("run", "Write", "file_path", "../Project/new", "content", "")

	r.put("src/notes.txt", "mine")
	r.start("", guard.Options{Mode: protocol.ModeBypass})
	before := r.snapshot()
	r.bash("mv src/notes.txt between; mv between src/Notes.txt; mv src between; mv between Src")
	r.sameAs(before, r.undo())
}

func TestUndoTreatsATurnsGitAsAWhole(t *testing.T) {
	for want, lines := range map[string][]string{
		"two\none\n": {"echo x >> a.txt; git add a.txt", "git commit -qm two"},
		"one\n":      {"echo x >> a.txt; git commit -qam two", "git commit -q --amend -m three", "git commit -q --allow-empty -m four"},
	} {
		r := newRig(t, map[string]string{"a.txt": "a\n"})
		r.user("git init -q; git add .; git commit -qm one")
		r.start("", auto()).needSandbox()
		for _, line := range lines {
			r.bash(line)
		}
		listed := r.undo()
		has(t, listed, "HEAD has moved")
		lacks(t, listed, "clash")
		if got := r.user("git log --format=%s; cat a.txt"); got != want+"a\n" {
			t.Errorf("after %q:\n%s", lines, got)
		}
	}
}
