package code

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

func (f fixture) git(args ...string) []string {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), "git", args...)
	cmd.Dir, cmd.Env = f.Root, []string{"HOME=" + os.Getenv("HOME")}
	out, err := cmd.Output()
	f.must(err)
	return strings.Fields(string(out))
}

// definers lists the files that define a name.
func (f fixture) definers(name string) (files []string) {
	for _, d := range f.ask(Request{Op: Refs, Query: name, Data: true}).Data.(References).Definitions {
		files = append(files, d.Path)
	}
	slices.Sort(files)
	return files
}

func TestTheIndexHasTheFilesThatGitHas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 18))
	pick := func(items ...string) string { return items[random.IntN(len(items))] }
	f := setUp(t, map[string]string{".gitignore": "gen/\n"})
	f.git("init", "-q")
	for step := range systest.Rounds(120) {
		file := pick("", "gen/", "gen/deep/") + pick("a.py", "b_pb2.py")
		text := fmt.Sprintf("def step%d(): pass\n", random.IntN(2))
		switch random.IntN(7) {
		case 0:
			f.write(".gitignore", pick("gen/\n", "*_pb2.py\n", "deep/\n*_pb2.py\n"))
		case 1:
			f.git("rm", "-qf", "--cached", "--ignore-unmatch", file)
		case 2:
			_ = os.Remove(filepath.Join(f.Root, file)) // it may not be there
		case 3:
			f.write(file, text)
			f.git("add", "-f", file)
		default:
			f.write(file, text)
		}
		want := slices.DeleteFunc(f.git("ls-files", "--cached", "--others", "--exclude-standard"), func(file string) bool {
			return !slices.Contains(f.holding("step1"), file)
		})
		slices.Sort(want)
		if running, fresh := f.definers("step1"), f.another().definers("step1"); !slices.Equal(running, want) || !slices.Equal(fresh, want) {
			t.Fatalf("step %d: a running process has %v and a new one %v; git has %v", step, running, fresh, want)
		}
	}
}

func TestACommittedFileStaysOutForAnyOtherReason(t *testing.T) {
	const text = "def needle(): pass\n"
	f := setUp(t, map[string]string{
		".gitignore": "gen/\n*_pb2.py\n", ".ignore": "vendor/\n", "a_pb2.py": text,
		"vendor/a.py": text, "gen/secret.py": text, "gen/node_modules/a.py": text, "gen/linked/a.py": text,
	})
	f.Hidden = func(abs string) bool { return strings.HasSuffix(abs, "secret.py") }
	f.git("init", "-q")
	f.git("add", "-f", ".")
	moved := filepath.Join(t.TempDir(), "moved")
	f.must(os.Rename(f.Root+"/gen/linked", moved))
	systest.Symlink(t, moved, f.Root+"/gen/linked")
	if got := f.definers("needle"); !slices.Equal(got, []string{"a_pb2.py"}) {
		t.Errorf("got %v", got)
	}
	if got := f.ask(Request{Op: Refs, Query: "needle"}).Unseen; got != "Not looked at: what is ignored (gen/, vendor/); 1 secret or denied file." {
		t.Errorf("got %q", got)
	}
}

func TestAnAnswerNamesTheLinksThatLeadOut(t *testing.T) {
	f := setUp(t, map[string]string{"a.py": "def lonely(): pass\n"})
	for link, target := range map[string]string{"shared": t.TempDir(), "same.py": "a.py", "broken": "/no/such/file"} {
		systest.Symlink(t, target, filepath.Join(f.Root, link))
	}
	for range 3 { // walked, and then watched
		if got := f.ask(Request{Op: Refs, Query: "lonely"}).Unseen; got != "Not looked at: links that lead out of the project (shared)." {
			t.Errorf("got %q", got)
		}
	}
}

func TestAnAnswerSaysThatItCoversPartOfARepository(t *testing.T) {
	whole := setUp(t, map[string]string{"libs/money/a.py": "def total(): pass\n", "main.py": "from libs.money.a import total\n"})
	whole.git("init", "-q")
	part := fixture{t, Open(Options{Root: whole.Root + "/libs/money", Cache: t.TempDir()})}
	if got := part.ask(Request{Op: Deps, Path: "a.py", Reverse: true}).String(); got != "0 dependents\nNot looked at: the rest of the repository (../../)." {
		t.Errorf("got %q", got)
	}
	if got := whole.ask(Request{Op: Refs, Query: "total"}).Unseen; got != "" {
		t.Errorf("got %q", got)
	}
}

func TestAPathMayLeaveTheProjectAndComeBack(t *testing.T) {
	f := setUp(t, map[string]string{"a.py": "", "b.py": "import a\n"})
	if got := f.ask(Request{Op: Deps, Path: "../" + filepath.Base(f.Root) + "/b.py"}).Text; !strings.Contains(got, "a.py") {
		t.Errorf("got %q", got)
	}
}
