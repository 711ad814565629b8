package checkpoint

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"lathe/internal/config"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/sys/usershell"
)

type project struct {
	t    testing.TB
	dirs config.Dirs
	*Store
}

func newProject(t testing.TB, setUp string) *project {
	base, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	systest.SetHome(t, base)
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwx", base).Run() })
	p := &project{t: t, dirs: config.Dirs{Root: base + "/project", State: base + "/state", Cache: base + "/cache"}}
	check(t, os.Mkdir(p.dirs.Root, 0o755))
	p.restart()
	p.user(setUp)
	return p
}

func (p *project) restart() { p.Store = New(p.dirs) }

// user runs a line with no checkpoint around it.
func (p *project) user(line string) string {
	cmd := exec.Command(usershell.Program(), "-c", line)
	cmd.Dir, cmd.Env = p.dirs.Root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_PARAMETERS='user.name=T' 'user.email=t@example.com'"}
	out, _ := cmd.Output()
	return string(out)
}

func (p *project) begin(turn string, scope Scope) *Step {
	p.t.Helper()
	step, err := p.Begin(p.t.Context(), Origin{Turn: Turn{"conversation", turn}}, scope)
	check(p.t, err)
	return step
}

func (p *project) agent(turn, line string) {
	p.t.Helper()
	step := p.begin(turn, Scope{Tree: true})
	p.user(line)
	check(p.t, step.End(p.t.Context()))
}

func (p *project) planUndo() *Plan {
	p.t.Helper()
	plan, err := p.Undo(p.t.Context())
	check(p.t, err)
	return plan
}

func (p *project) apply(plan *Plan, err error) string {
	p.t.Helper()
	if errors.Is(err, ErrNothing) {
		return ""
	}
	check(p.t, err)
	outcome, err := plan.Apply(false)
	check(p.t, err)
	return plan.String() + outcome.String()
}

func (p *project) undo() string { return p.apply(p.Undo(p.t.Context())) }

// tree describes everything under a folder: names, kinds, modes and contents.
func tree(dir string) string {
	var out strings.Builder
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		info, _ := entry.Info()
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = fmt.Sprintf("%.8x", sha256.Sum256(data))
		}
		fmt.Fprintf(&out, "%q %v %s\n", path[len(dir):], info.Mode(), content)
		return nil
	})
	return out.String()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func has(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

// randomScript changes a tree in ways that stay inside it.
func randomScript(random *rand.Rand, length int) string {
	names := []string{"a", "b", "c.txt", "'with space'", "é", `$'\xff\n'`, "-dash"}
	switch runtime.GOOS {
	case "darwin": // APFS takes only UTF-8
		names[5] = `$'\n'`
	case "windows": // and Windows no control character either
		names[5] = "中文"
	}
	path := func() string {
		parts := []string{"."}
		for range 1 + random.IntN(3) {
			parts = append(parts, names[random.IntN(2+random.IntN(len(names)-1))])
		}
		return strings.Join(parts, "/")
	}
	forms := []string{
		"mkdir -p %[1]s", "mkdir -p %[1]s; echo %[3]d > %[1]s/a", "echo %[3]d > %[1]s", "echo %[3]d >> %[1]s", ": > %[1]s", "printf '\\0%[3]d' > %[1]s", "rm -rf %[1]s",
		"mv %[1]s %[2]s", "cp -RP %[1]s %[2]s", "ln -sfn b %[1]s", "ln -f %[1]s %[2]s", "chmod 755 %[1]s", "chmod 700 %[1]s", "chmod a-w %[1]s", "sed -i.bak s/1/2/ %[1]s",
		"rm -rf %[1]s; echo %[3]d > %[1]s", "rm -rf %[1]s; mkdir %[1]s", "[ -f %[1]s ] && cp -p %[1]s t && echo %[3]d > %[1]s && touch -r t %[1]s; rm -f t",
	}
	if runtime.GOOS == "windows" { // where few may make a symbolic link, and no folder is read-only
		forms = slices.DeleteFunc(forms, func(form string) bool {
			return strings.HasPrefix(form, "ln -s") || strings.HasPrefix(form, "chmod a-w")
		})
	}
	var lines []string
	for range length {
		lines = append(lines, fmt.Sprintf(forms[random.IntN(len(forms))]+" # %[1]s %[2]s %[3]d", path(), path(), 10+random.IntN(5)))
	}
	return strings.Join(lines, "\n")
}

func TestUndoRestoresRandomTrees(t *testing.T) {
	for seed := range uint64(systest.Rounds(25)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 5))
			p := newProject(t, randomScript(random, 40))
			states := []string{tree(p.dirs.Root)}
			for _, turn := range []string{"1", "2", "3"} {
				if seed%5 == 0 { // let the tree age, so that what is remembered of it is trusted
					time.Sleep(25 * time.Millisecond)
				}
				for range 1 + random.IntN(2) {
					p.agent(turn, randomScript(random, 1+random.IntN(8))+"\necho "+turn+" >> log")
					if random.IntN(3) == 0 {
						p.restart()
					}
				}
				states = append(states, tree(p.dirs.Root))
			}
			for _, want := range []int{2, 1} {
				report := p.undo()
				equal(t, tree(p.dirs.Root)+report, states[want]+report)
			}
			for _, want := range []int{2, 3} {
				report := p.apply(p.Redo(t.Context()))
				equal(t, tree(p.dirs.Root)+report, states[want]+report)
			}
			report := p.apply(p.Rewind(t.Context(), []string{"1", "2", "3"}))
			equal(t, tree(p.dirs.Root)+report, states[0]+report)
		})
	}
}

func TestChangesBetweenCallsAreNotUndone(t *testing.T) {
	p := newProject(t, "echo a > a; echo b > b; echo c > c; echo d > d")
	p.agent("1", "sed -i.bak s/a/A/ a; echo D > d")
	p.user("echo mine > c; echo mine > new")
	p.agent("1", "rm b")
	p.user("echo later >> d")
	plan := p.planUndo()
	equal(t, plan.String(), "restore a\ndelete  a.bak\nrestore b\nrestore d  (clash: it has changed since)\n")
	has(t, p.apply(plan, nil), "left: d")
	equal(t, p.user("cat a b c d new"), "a\nb\nmine\nD\nlater\nmine\n")
}

func TestAnOverwrittenHandEditIsRecoverable(t *testing.T) {
	p := newProject(t, "echo a > a")
	p.agent("1", "echo agent >> a")
	p.user("echo mine >> a")
	p.agent("1", "echo agent >> a")
	plan := p.planUndo()
	has(t, plan.String(), "between the agent's changes")
	outcome, err := plan.Apply(true)
	check(t, err)
	equal(t, p.user("cat a "+outcome.Saved+"/a"), "a\na\nagent\nmine\nagent\n")
	p.apply(p.Redo(t.Context()))
	equal(t, p.user("cat a"), "a\nagent\nmine\nagent\n")
}

func TestAMovedHeadNeedsAYes(t *testing.T) {
	p := newProject(t, "git init -q; echo a > a; git add a; git commit -qm first")
	p.agent("1", "echo b > a")
	p.user("git pack-refs --all")
	if p.planUndo().NeedsYes() {
		t.Error("HEAD has not moved")
	}
	p.user("git commit -qam second")
	if plan := p.planUndo(); !plan.NeedsYes() || plan.HeadMoved == "" {
		t.Error("HEAD has moved")
	}
}

func TestIgnoredFiles(t *testing.T) {
	p := newProject(t, `git init -q; printf 'dist/\n*.log\nlocal\n' > .gitignore; mkdir dist; echo t > dist/tracked; echo u > dist/untracked; echo l > a.log; echo mine > local
		git add -f .gitignore dist/tracked; git commit -qm first`)
	before := tree(p.dirs.Root)
	p.agent("1", "echo changed > dist/tracked; rm a.log")
	has(t, p.undo(), "restore dist/tracked", "restore a.log")

	// Files that only come into view are not new, and those that go out of it are not gone.
	p.agent("2", "rm .gitignore")
	p.undo()
	equal(t, tree(p.dirs.Root), before)
	p.user("echo s > source")
	before = tree(p.dirs.Root)
	p.agent("3", "echo source >> .gitignore; echo changed > source")
	p.undo()
	equal(t, tree(p.dirs.Root), before)

	step := p.begin("4", Scope{Paths: []string{p.dirs.Root + "/local", p.dirs.Root + "/dist/x/new", p.dirs.State + "/../outside"}})
	p.user("echo changed > local; mkdir dist/x; echo n > dist/x/new; echo o > ../outside")
	check(t, step.End(t.Context()))
	has(t, p.undo(), "outside was changed (outside the working folders)")
	equal(t, tree(p.dirs.Root), before)
}

func TestAKillDuringACall(t *testing.T) {
	p := newProject(t, `git init -q; echo a > a; git add a; git commit -qm first; git init -q nested; echo n > nested/n; dd if=/dev/null of=huge bs=1 seek=5000000000`)
	if !filepath.OnWindows {
		systest.Fifo(t, p.dirs.Root+"/pipe")
	}
	gitData := tree(p.dirs.Root+"/.git") + tree(p.dirs.Root+"/nested/.git")
	step := p.begin("1", Scope{Tree: true})
	p.user("rm a nested/n; echo x >> huge")
	check(t, step.parts[0].marker.Unlock()) // all that the kernel does for a process that is killed
	check(t, os.WriteFile(p.mirror+"/torn.step", []byte("half an index"), 0o600))
	p.restart()
	plan := p.planUndo()
	has(t, plan.String(), "restore a  (clash: lathe was killed", "restore nested/n", "huge was changed (too large)")
	_, err := plan.Apply(true)
	check(t, err)
	equal(t, p.user("cat a nested/n"), "a\nn\n")
	equal(t, tree(p.dirs.Root+"/.git")+tree(p.dirs.Root+"/nested/.git"), gitData)
	if size(p.dirs.State)+size(p.dirs.Cache) > 1<<20 {
		t.Error("the huge file was copied")
	}
}

func size(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}

func TestStorageIsCapped(t *testing.T) {
	p := newProject(t, "head -c 20000 /dev/urandom > a")
	p.Limits.History, p.Limits.Mirror = 100_000, 30_000
	for turn := range 20 {
		p.agent(fmt.Sprint(turn), "head -c 20000 /dev/urandom > a")
	}
	if used := size(p.history); used > 110_000 {
		t.Errorf("the history takes %d bytes", used)
	}
	has(t, p.undo(), "restore a\n")
	plan, err := p.Rewind(t.Context(), []string{"0"})
	check(t, err)
	has(t, plan.String(), "dropped to keep the checkpoints within")
	p.user("cat a a > b")
	p.agent("last", "rm b")
	has(t, p.undo(), "b was deleted (past the size limit")
}

func TestDamageIsReported(t *testing.T) {
	p := newProject(t, "echo a > a; echo b > b")
	p.agent("1", "echo x > a")
	p.user(`printf '\n{"v":1,"id":"torn' >> ` + p.journal())
	check(t, os.RemoveAll(p.dirs.Cache))
	p.agent("1", "echo x > b")
	has(t, p.undo(), "1 damaged line")
	equal(t, p.user("cat a b"), "a\nb\n")

	p.agent("2", "rm a; mkdir a")
	p.user("for f in " + p.object("") + "/*; do echo junk > $f; done")
	if _, err := p.planUndo().Apply(false); err == nil {
		t.Error("a damaged copy was restored")
	}
	p.user(`printf '\n{"v":2}' >> ` + p.journal())
	_, err := p.Undo(t.Context())
	has(t, fmt.Sprint(err), "later release")
}

func TestProcessesShareAStore(t *testing.T) {
	p := newProject(t, "for i in 0 1 2 3; do echo $i > f$i; done")
	before := tree(p.dirs.Root)
	var all sync.WaitGroup
	for i := range 4 {
		all.Go(func() {
			(&project{t, p.dirs, New(p.dirs)}).agent("1", fmt.Sprintf("echo new > f%d", i))
		})
	}
	all.Wait()
	_, err := p.planUndo().Apply(true)
	check(t, err)
	equal(t, tree(p.dirs.Root), before)
}

func TestAnotherConversationsEditDuringACall(t *testing.T) {
	p := newProject(t, "echo a > a; echo b > b")
	long := p.begin("1", Scope{Tree: true})
	edit, err := New(p.dirs).Begin(t.Context(), Origin{Turn: Turn{"other", "2"}}, Scope{Paths: []string{p.dirs.Root + "/b"}})
	check(t, err)
	p.user("echo theirs > b; echo ours > a")
	check(t, errors.Join(edit.End(t.Context()), long.End(t.Context())))
	p.undo()
	equal(t, p.user("cat a b"), "a\ntheirs\n")
}

// Each call records what a background command has changed so far. No write may slip between two such records.
func TestABackgroundCommandThatWritesDuringOtherCalls(t *testing.T) {
	const files = 300
	p := newProject(t, "")
	path := func(i int) string { return filepath.Join(p.dirs.Root, fmt.Sprint(i)) }
	for i := range files {
		check(t, os.WriteFile(path(i), []byte("mine"), 0o644))
	}
	before := tree(p.dirs.Root)

	background := p.begin("1", Scope{Tree: true})
	var writing sync.WaitGroup
	var written atomic.Bool
	writing.Go(func() {
		defer written.Store(true)
		for i := range files {
			_ = os.WriteFile(path(i), []byte("theirs"), 0o644)
			time.Sleep(time.Millisecond)
		}
	})
	check(t, background.Linger(t.Context()))
	for !written.Load() {
		check(t, p.begin("1", Scope{Paths: []string{path(files)}}).End(t.Context()))
	}
	writing.Wait()
	check(t, background.End(t.Context()))

	_, err := p.planUndo().Apply(true)
	check(t, err)
	equal(t, tree(p.dirs.Root), before)
}
