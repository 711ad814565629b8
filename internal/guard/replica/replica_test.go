package replica

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/sys/walk"
)

type files = map[string]string

// put writes files. "-" removes one, "-> x" is a link, and a text that starts with "#!" is executable.
func put(t testing.TB, dir string, all files) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		path, text := filepath.Join(dir, name), all[name]
		_ = os.RemoveAll(path)
		var err error
		if text != "-" {
			err = os.MkdirAll(filepath.Dir(path), 0o755)
		}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			systest.Symlink(t, target, path)
		} else if text != "-" {
			err = os.WriteFile(path, []byte(text), map[bool]os.FileMode{true: 0o755, false: 0o644}[strings.HasPrefix(text, "#!")])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func contents(t *testing.T, dir string) files {
	entries, err := walk.List(t.Context(), dir, walk.Options{NoIgnore: true})
	if err != nil {
		t.Fatal(err)
	}
	all := files{}
	for _, e := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, e.Path))
		all[e.Path] = string(data)
		if e.Kind == walk.Symlink {
			target, _ := os.Readlink(filepath.Join(dir, e.Path))
			all[e.Path] = "-> " + target
		}
	}
	return all
}

func TestMerge(t *testing.T) {
	large := strings.Repeat("x", mostMergeable+1)
	for name, c := range map[string]struct {
		base, ours, theirs, want files
		written                  []string
		conflicts                string
	}{
		"different parts of a file": {base: files{"a": "1\r\n2\r\n3\r\n"}, ours: files{"a": "one\r\n2\r\n3\r\n"}, theirs: files{"a": "1\r\n2\r\nthree"}, want: files{"a": "one\r\n2\r\nthree"}},
		"the same line":             {base: files{"a": "1\n"}, ours: files{"a": "x\n"}, theirs: files{"a": "y\n", "b": "new"}, want: files{"a": "x\n", "b": "new"}, conflicts: "a"},
		"the same change":           {base: files{"a": "1\n"}, ours: files{"a": "x\n"}, theirs: files{"a": "x\n"}, want: files{"a": "x\n"}},
		"both create":               {ours: files{"a": "x\n"}, theirs: files{"a": "y\n"}, want: files{"a": "x\n"}, conflicts: "a"},
		"deleted and edited":        {base: files{"a": "1\n", "b": "1\n"}, ours: files{"a": "x\n", "b": "-"}, theirs: files{"a": "-", "b": "y\n"}, want: files{"a": "x\n"}, conflicts: "a b"},
		"binary":                    {base: files{"a": "\x00\n1\n2\n"}, ours: files{"a": "\x00\nx\n2\n"}, theirs: files{"a": "\x00\n1\ny\n"}, want: files{"a": "\x00\nx\n2\n"}, conflicts: "a"},
		"large":                     {base: files{"a": large, "b": large}, ours: files{"b": large + "o"}, theirs: files{"a": large + "t", "b": large + "t"}, want: files{"a": large + "t", "b": large + "o"}, conflicts: "b"},
		"a file and a folder swap":  {base: files{"a": "1", "b/c": "2"}, theirs: files{"a": "-", "a/d": "3", "b": "4"}, want: files{"a/d": "3", "b": "4"}},
		"a folder becomes a link":   {base: files{"a/f": "1", "b/f": "2"}, theirs: files{"a": "-> b"}, want: files{"a": "-> b", "b/f": "2"}},
		"ours is a link by now":     {base: files{"a/f": "1", "b/f": "1"}, ours: files{"a": "-> b"}, theirs: files{"a/f": "2"}, want: files{"a": "-> b", "b/f": "1"}, conflicts: "a/f"},
		"new and executable":        {base: files{"é": "1"}, theirs: files{"é": "2", "run": "#!/bin/sh"}, want: files{"é": "2", "run": "#!/bin/sh"}},
		"ignored files": {
			base:   files{".gitignore": "dist\n*.o\n.env\nnotes\nnode_modules\n", "package.json": "", ".env": "A=1\n", "dist/x.js": "1", "node_modules/m/i.js": "m"},
			theirs: files{".env": "A=2\n", "dist/x.js": "2", "dist/mine": "kept", "a.o": "\x00", "notes/n": "n"}, written: []string{"dist/mine"},
			want: files{".gitignore": "dist\n*.o\n.env\nnotes\nnode_modules\n", "package.json": "", ".env": "A=2\n", "dist/x.js": "1", "dist/mine": "kept", "notes/n": "n", "node_modules/m/i.js": "m"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			root, keep := t.TempDir(), t.TempDir()
			put(t, root, c.base)
			r, err := Make(t.Context(), root, t.TempDir(), name)
			if err != nil {
				t.Fatal(err)
			}
			defer r.Remove()
			put(t, root, c.ours)
			put(t, r.Tree(), c.theirs)
			for range 2 { // as after a crash in the middle of the first
				outcome, err := r.Merge(t.Context(), c.written, keep, func(string) bool { return true })
				var conflicts []string
				for _, conflict := range outcome.Conflicts {
					conflicts = append(conflicts, conflict.Path)
					if kept, ok := contents(t, keep)[conflict.Path]; ok && kept != c.theirs[conflict.Path] || !ok && !conflict.Deleted {
						t.Errorf("kept %.20q of %s", kept, conflict.Path)
					}
				}
				if got := contents(t, root); err != nil || !maps.Equal(got, c.want) || strings.Join(conflicts, " ") != c.conflicts {
					t.Fatalf("got %.40q with the conflicts %v: %v", got, conflicts, err)
				}
			}
			if info, err := os.Stat(filepath.Join(root, "run")); err == nil && info.Mode()&0o100 == 0 && !filepath.OnWindows {
				t.Error("the script is not executable")
			}
		})
	}
}

func TestAnAbsoluteLinkLeadsIntoTheCopy(t *testing.T) {
	root := t.TempDir()
	put(t, root, files{"src/a": "1", "deep/link": "-> " + root + "/src"})
	r, err := Make(t.Context(), root, t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer r.Remove()
	if err := os.WriteFile(r.Tree()+"/deep/link/a", []byte("2"), 0o644); err != nil || contents(t, root)["src/a"] != "1" {
		t.Fatalf("the write reached the project: %v", err)
	}
	if outcome, err := r.Merge(t.Context(), nil, t.TempDir(), func(string) bool { return true }); err != nil || len(outcome.Changes) != 1 || outcome.Changes[0].Path != "src/a" {
		t.Errorf("%+v, %v", outcome, err)
	}
}

func TestIgnoreRulesFromAboveTheProjectHold(t *testing.T) {
	top := t.TempDir()
	put(t, top, files{".git/HEAD": "", ".gitignore": "target\n*.o\n", "app/a": "1"})
	r, err := Make(t.Context(), top+"/app", t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer r.Remove()
	put(t, r.Tree(), files{"a": "2", "target/built": "x", "target/CACHEDIR.TAG": "", "a.o": "\x00"})
	if _, err := r.Merge(t.Context(), nil, t.TempDir(), func(string) bool { return true }); err != nil || !maps.Equal(contents(t, top+"/app"), files{"a": "2"}) {
		t.Errorf("%q, %v", contents(t, top+"/app"), err)
	}
}

func TestEditsToDifferentLinesAllSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var base, ours, theirs, want strings.Builder
		for i, fate := range rapid.SliceOfN(rapid.IntRange(0, 8), 1, 300).Draw(t, "fates") {
			line, kept := fmt.Sprintf("line %d\n", i), fmt.Sprintf("kept %d\n", i)
			edited, sides := []string{"", "changed " + line, line + "after " + line}[fate%3], [2]string{line, line}
			if fate < 6 {
				sides[fate/3] = edited
			} else {
				edited = line
			}
			base.WriteString(line + kept)
			ours.WriteString(sides[0] + kept)
			theirs.WriteString(sides[1] + kept)
			want.WriteString(edited + kept)
		}
		if got, fits := Lines(base.String(), ours.String(), theirs.String()); !fits || got != want.String() {
			t.Fatalf("fits is %v:\n%s", fits, got)
		}
	})
}

func TestNeighbouringLines(t *testing.T) {
	for _, c := range [][4]string{
		{"1\n2\n", "one\n2\n", "1\ntwo\n", "one\ntwo\n"},
		{"1\n", "1\na\n", "1\nb\n", ""},
		{"1\n2\n3\n", "1\n", "1\n2\nx\n3\n", ""},
		{"1\n", "one", "1\n2\n", ""},
	} {
		if got, fits := Lines(c[0], c[1], c[2]); got != c[3] || fits != (c[3] != "") {
			t.Errorf("%q gave %q", c, got)
		}
	}
}

// BenchmarkMake copies the tree that LATHE_BENCH_TREE names, or Go's own source.
func BenchmarkMake(b *testing.B) {
	root := os.Getenv("LATHE_BENCH_TREE")
	if root == "" {
		out, err := exec.Command("go", "env", "GOROOT").Output()
		root = strings.TrimSpace(string(out)) + "/src"
		if err != nil {
			b.Fatal(err)
		}
	}
	entries, _ := walk.List(b.Context(), root, walk.Options{})
	parent := b.TempDir()
	for b.Loop() {
		r, err := Make(b.Context(), root, parent, "")
		if err != nil {
			b.Fatal(err)
		}
		b.StopTimer()
		r.Remove()
		b.StartTimer()
	}
	b.ReportMetric(float64(len(entries)), "files")
}

func TestAbandonedCopiesComeOldestFirst(t *testing.T) {
	root, parent := t.TempDir(), t.TempDir()
	labels := strings.Fields("a b c d e f")
	for i, label := range labels {
		r, err := Make(t.Context(), root, parent, label)
		if err != nil {
			t.Fatal(err)
		}
		put(t, r.Tree(), files{label: ""})
		_ = os.Chtimes(r.dir+"/manifest", time.Time{}, time.Unix(int64(1000+i), 0))
		r.Release()
	}
	var order []string
	for _, r := range Abandoned(root, parent) {
		order = append(order, r.Label)
		r.Remove()
	}
	if !slices.Equal(order, labels) {
		t.Error(order)
	}
}
