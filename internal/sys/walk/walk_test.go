package walk

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/sys/usershell"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree writes files into a new folder that is also the home folder.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	systest.SetHome(t, root)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(root, ".gitconfig"))
	for path, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o644))
	}
	return root
}

func paths(t *testing.T, root string, opts Options) string {
	t.Helper()
	entries, err := List(t.Context(), root, opts)
	must(t, err)
	var names []string
	for _, e := range entries {
		if e.Ignored {
			e.Path = "!" + e.Path
		}
		names = append(names, e.Path)
	}
	return strings.Join(names, " ")
}

func TestRulesFromEverySource(t *testing.T) {
	home := tree(t, map[string]string{
		".gitconfig": "[core]\n\texcludesfile = ~/global\n", "global": "*.swp\n",
		"r/.git/info/exclude": "local\n", "r/.gitignore": "\uFEFF*.log\r\n/s/gen/\r\nout/\r\n",
		"r/s/.ignore": "!keep.log\n", "r/s/a.log": "", "r/s/keep.log": "", "r/s/a.swp": "", "r/s/local": "",
		"r/s/gen/x": "", "r/s/nested/.git/HEAD": "", "r/s/nested/b.log": "", "r/out/c.log": "",
		"plain/.gitignore": "a", "plain/a": "", "plain/b.swp": "",
	})
	for _, c := range []struct {
		root string
		opts Options
		want string
	}{
		{"r/s", Options{}, ".ignore keep.log nested/b.log"},
		{"r/s", Options{Ignored: true}, ".ignore !a.log !a.swp !gen keep.log !local nested/b.log"},
		{"r/s", Options{Dirs: true, Skip: func(e Entry) bool { return e.Kind == File }}, "nested"},
		{"r/out", Options{}, "c.log"},
		{"plain", Options{}, ".gitignore"},
		{"plain", Options{NoIgnore: true}, ".gitignore a b.swp"},
	} {
		if got := paths(t, filepath.Join(home, c.root), c.opts); got != c.want {
			t.Errorf("%s: got %q, want %q", c.root, got, c.want)
		}
	}
}

func TestKinds(t *testing.T) {
	root := tree(t, map[string]string{"d/f": "abc"})
	systest.Symlink(t, "d", root+"/link")
	systest.Fifo(t, root+"/.gitignore")
	got, err := List(t.Context(), root, Options{Stat: true})
	must(t, err)
	if len(got) != 3 || got[0].Kind != Special || got[1].Size != 3 || got[1].Inode == 0 || got[2].Kind != Symlink {
		t.Errorf("got %+v", got)
	}
}

func TestLimits(t *testing.T) {
	root := tree(t, map[string]string{"a": "", "b": "", "d/f": ""})
	if _, err := List(t.Context(), root, Options{MaxFiles: 2}); !errors.Is(err, ErrTooMany) {
		t.Errorf("past the limit: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := List(ctx, root, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestAgreesWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range systest.Rounds(60) {
		files := map[string]string{}
		for range 25 {
			files[pick("", "a/", "b/", "a/b/", "a/b/a/")+pick("x.c", "y.c", "x.h", "1", "{z}", "#n", "s p")] = ""
		}
		for range 6 {
			files[pick("", "a/")+".gitignore"] += pick("", "", "!") + pick("", "", "/", "**/", "a/", "*/", "a/**/") +
				pick("a", "b", "*.c", "x.*", "*", "**", "?.h", "[xy].c", "[!x].c", "[[:digit:]]", "{z}", "{*", `\#n`, `s\ p`) +
				pick("", "", "", "/", " ") + "\n"
		}
		root := tree(t, files)
		git := exec.CommandContext(t.Context(), usershell.Program(), "-c", "git init -q && git ls-files -zo --exclude-standard")
		git.Dir = root
		out, err := git.Output()
		must(t, err)
		want := strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
		if got := paths(t, root, Options{}); got != strings.Join(want, " ") {
			t.Fatalf("rules %q and %q:\n got %s\nwant %s", files[".gitignore"], files["a/.gitignore"], got, want)
		}
		for path := range files {
			if IsIgnored(root, filepath.Join(root, path), false) == slices.Contains(want, path) {
				t.Fatalf("IsIgnored(%s) disagrees with git", path)
			}
		}
	}
}
