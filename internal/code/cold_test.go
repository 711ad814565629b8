package code

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

// ballast makes a project too large to be indexed before a first answer.
var ballast = strings.Repeat("lorem ipsum\n", 30_000)

// cold is the project with no index, and with a build that never gets past its first files.
func (f fixture) cold(patience time.Duration) fixture {
	release := make(chan struct{})
	p := Open(Options{Root: f.Root, Cache: f.TempDir(), Patience: patience, Progress: func(int, int) { <-release }})
	f.Cleanup(func() {
		p.Close()
		close(release)
		p.Discard()
	})
	return fixture{f.T, p}
}

func TestAColdIndexAnswersAsAWarmOne(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range archives[:systest.Rounds(len(archives))] {
		archive, err := txtar.ParseFile(name)
		warm := setUp(t, map[string]string{"ballast.txt": ballast})
		warm.must(err)
		var requests []Request
		for _, file := range archive.Files {
			warm.write(file.Name, string(file.Data))
			requests = append(requests, Request{Op: Deps, Path: file.Name, Depth: 1}, Request{Op: Deps, Path: file.Name, Reverse: true}, Request{Op: Symbols, Path: file.Name})
		}
		for _, d := range warm.ask(Request{Op: Symbols, Data: true}).Data.([]Definition) {
			requests = append(requests, Request{Op: Refs, Query: d.Name}, Request{Op: Symbols, Query: d.Name}, Request{Op: Search, Query: d.Name, Limit: 1})
		}
		cold := warm.cold(time.Minute)
		for i, r := range requests {
			if i%20 == 0 { // so that most find their files still unparsed
				cold = warm.cold(time.Minute)
			}
			if got, want := cold.ask(r).String(), warm.ask(r).String(); got != want {
				t.Errorf("%s, %+v: got\n%s\nwant\n%s", name, r, got, want)
			}
		}
	}
}

func TestAQuestionAboutAllOfAColdProjectSaysThatItIsPartial(t *testing.T) {
	f := setUp(t, map[string]string{"a.py": "def early(): pass\n", "ballast.txt": ballast})
	if f.Hint(t.Context(), "fix early") != "" || len(f.segments()) > 0 {
		t.Error("a hint touched a cold index")
	}
	if a := f.cold(300 * time.Millisecond).ask(Request{Op: Map}).String(); !strings.HasPrefix(a, "Partial answer: 0 of 2 files") || !strings.Contains(a, "def early") {
		t.Errorf("got %q", a)
	}
}

func TestACancelledQuestionLeavesNothingHalfRead(t *testing.T) {
	f := setUp(t, map[string]string{"a.py": "import b\n" + strings.Repeat("x = [1, 2, 3]\n", 20_000), "b.py": ""})
	ctx, cancel := context.WithCancel(t.Context())
	f.Hidden = func(string) bool {
		time.AfterFunc(time.Millisecond, cancel)
		return false
	}
	if _, err := f.Ask(ctx, Request{Op: Deps, Path: "a.py"}); err != nil && !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if got := f.ask(Request{Op: Deps, Path: "a.py"}).Text; !strings.Contains(got, "b.py") {
		t.Errorf("got %q", got)
	}
}

func TestARunningProcessSeesARuleThatIsLifted(t *testing.T) {
	f := setUp(t, map[string]string{"a.py": "def needle(): pass\n"})
	hidden := true
	f.Hidden = func(string) bool { return hidden }
	for range 3 {
		if len(f.search("needle")) > 0 {
			t.Fatal("a hidden file was found")
		}
	}
	hidden = false
	if len(f.search("needle")) != 1 {
		t.Error("the file stayed hidden")
	}
}
