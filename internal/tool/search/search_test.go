package search

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lathe/internal/sys/systest"
	"lathe/internal/tool"
	"lathe/internal/tool/tooltest"
)

type args = tooltest.Args

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	if !systest.UnderWine { // which is slow with files
		_ = flag.Set("rapid.checks", "5000")
	}
	os.Exit(m.Run())
}

func setup(t *testing.T, files map[string]string) *tooltest.Kit {
	t.Helper()
	k := tooltest.New(t, files)
	k.Tools = Tools(k.Workspace, nil)
	return k
}

func project(t *testing.T) *tooltest.Kit {
	t.Helper()
	return setup(t, map[string]string{
		".gitignore": "build/\n", "build/out.go": "needle", "binary.dat": "needle\x00",
		"a.go": "one\nneedle\nthree\nfour\nfive\nsix\nNeedle needle\n", "src/b.ts": "needle\r\n", "src/[id]/c.tsx": "\xff\xfen\x00e\x00e\x00d\x00l\x00e\x00",
	})
}

func TestLiteralsNeverChangeWhatMatches(t *testing.T) {
	words := []string{"a", "b", "A", "ab", "abba", "Babbab", "é", "É", "_", " ", "1", "@", "`"}
	atoms := append([]string{".", "[ab]", "[Aa]", "[^a]", `\d`, `\w`, `\s`, `\b`, "^", "$", "(?i:ab)", "(?-i:A)", `\r`, `\x{FFFD}`}, words...)
	var pattern func(t *rapid.T, depth int) string
	pattern = func(t *rapid.T, depth int) string {
		if depth == 0 {
			return rapid.SampledFrom(atoms).Draw(t, "atom")
		}
		form := rapid.SampledFrom([]string{"%s%s", "%s%s", "%s%s", "(%s|%s)", "(%s)?%s", "%s(%s)+", "(%s)*%s", "(%s){2}%s"}).Draw(t, "form")
		return fmt.Sprintf(form, pattern(t, depth-1), pattern(t, rapid.IntRange(0, depth-1).Draw(t, "depth")))
	}
	rapid.Check(t, func(t *rapid.T) {
		source, fold := pattern(t, rapid.IntRange(0, 3).Draw(t, "depth")), rapid.Bool().Draw(t, "fold")
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(append([]string{"\n", "\r\n", "\xff"}, words...)), 10, 80).Draw(t, "text"), "")
		m, err := newMatcher(source, fold, false)
		if err != nil {
			t.Fatal(err)
		}
		if fold {
			source = "(?i)" + source
		}
		var got, want []string
		re := regexp.MustCompile(source)
		for line := range strings.Lines(text) {
			line = strings.TrimSuffix(line, "\n")
			if re.MatchString(strings.TrimSuffix(line, "\r")) {
				want = append(want, line)
			}
		}
		for start, end := range m.lines(t.Context(), []byte(text)) {
			got = append(got, text[start:end])
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s matched %q, want %q", source, got, want)
		}
	})
}

func TestGrep(t *testing.T) {
	k := project(t)
	k.Gives("Grep", args{"pattern": "needle"}, "a.go\nsrc/[id]/c.tsx\nsrc/b.ts\n[Not searched: 1 ignored folder, 1 binary file.]")
	k.Gives("Grep", args{"pattern": "absent"}, "No matches in 4 files.\n[Not searched: 1 ignored folder (build), 1 binary file (binary.dat).]")
	k.Gives("Grep", args{"pattern": "needle", "path": "build"}, "build/out.go")
	k.Fails("Grep", args{"pattern": "a", "path": "binary.dat"}, "not text")
	k.Must(errors.Join(os.RemoveAll(k.Abs("build")), os.Remove(k.Abs("binary.dat"))))
	for want, a := range map[string]args{
		"a.go\nsrc/[id]/c.tsx\nsrc/b.ts":                                  {},
		"src/[id]/c.tsx\n1:needle\n\nsrc/b.ts\n1:needle":                  {"pattern": "^needle$", "type": "ts", "output_mode": "content"},
		"a.go:2\n[2 matching lines in 1 file.]":                           {"pattern": "NEEDLE", "-i": true, "glob": "*.go", "output_mode": "count"},
		"a.go\n1-one\n2:needle\n3-three\n--\n6-six\n7:Needle needle":      {"path": "a.go", "-C": 1},
		"a.go\n2:needle\n3-three\n4-four\n5-five\n6-six\n7:Needle needle": {"path": "a.go", "-A": 9},
		"a.go\n2:needle\n7:Needle\n7:needle":                              {"path": "a.go", "-o": true, "-i": true},
		"a.go\nNeedle needle":                                             {"path": "a.go", "output_mode": "content", "-n": false, "offset": 1},
		"a.go\n3:three\n4:four":                                           {"pattern": `ree.fo`, "multiline": true, "output_mode": "content"},
		"src/b.ts":                                                        {"path": "src", "glob": "src/*.{js,ts}"},
		"a.go":                                                            {"glob": "*.go,*.ts !src/"},
		"Offset 9 is past the last of 3 results.":                         {"offset": 9},
		"src/[id]/c.tsx\n[There are more, in 3 files in all. Narrow the search, or set offset to 2.]": {"offset": 1, "head_limit": 1},
	} {
		if a["pattern"] == nil {
			a["pattern"] = "needle"
		}
		k.Gives("Grep", a, want)
	}
	k.Fails("Grep", args{"pattern": "f("}, "missing closing )", "needs a \\")
	k.Fails("Grep", args{"pattern": `a\nb`}, "set multiline")
	k.Fails("Grep", args{"pattern": "a", "glob": "*.{go"}, "not a glob")
	k.Fails("Grep", args{"pattern": "a", "path": "b.ts"}, "did you mean src/b.ts?")
}

func TestGrepBoundsWhatItShows(t *testing.T) {
	half := strings.Repeat("é", 5<<18)
	k := setup(t, map[string]string{"line": half + "!needle" + half, "many": strings.Repeat("hay hay\n", 50_000)})
	if r := k.OK("Grep", args{"pattern": "need.e", "output_mode": "content"}, "1:…é", "é!needleé", "é…\n[Long lines were cut"); len(r.Text) > 2*maxLine || !strings.Contains(r.Summary, "cut") {
		t.Errorf("%d bytes, summed up as %q", len(r.Text), r.Summary)
	}
	for _, a := range []args{{"pattern": "hay"}, {"pattern": "hay", "head_limit": 0}, {"pattern": "hay.*", "multiline": true}, {"pattern": "é", "-o": true}} {
		a["output_mode"] = "content"
		if r := k.OK("Grep", a, "There are more"); len(r.Text) > 2*maxBytes {
			t.Errorf("%v gave %d bytes", a, len(r.Text))
		}
	}
}

func TestWhatIsLeftOutIsSaid(t *testing.T) {
	k := setup(t, map[string]string{"open": "needle", "secret": "needle"})
	systest.Fifo(t, k.Abs("fifo"))
	k.Must(os.Symlink("secret", k.Abs("secret-link")))
	k.Grant.Hidden = func(path string) bool { return strings.HasPrefix(path, k.Abs("secret")) }
	const notes = "\n[2 files left out by permission rules.]\n[Skipped fifo (not a regular file).]"
	k.Gives("Grep", args{"pattern": "needle"}, "open"+notes)
	k.Gives("Grep", args{"pattern": "absent"}, "No matches in 1 file."+notes)
	k.OK("Grep", args{"pattern": "needle", "path": "secret-link"}, "No matches", "1 file left out")
	k.Fails("Grep", args{"pattern": "needle", "path": "fifo"}, "fifo: not a regular file")
	k.Gives("Glob", args{"pattern": "*"}, "fifo\nopen\n[2 files left out by permission rules.]")
}

func TestAFileThatShrinksIsAnErrorAndNotACrash(t *testing.T) {
	systest.SkipOnWindows(t, "Windows lets no mapped file shrink")
	k := setup(t, map[string]string{"log": strings.Repeat("x", 2*bufferSize)})
	err := withContents(k.Abs("log"), func(data []byte) {
		k.Must(os.Truncate(k.Abs("log"), 0))
		t.Log(data[len(data)-1])
	})
	if err == nil {
		t.Error("the fault went unnoticed")
	}
}

func TestGlob(t *testing.T) {
	k := project(t)
	k.Gives("Glob", args{"pattern": "build/**"}, "build/out.go")
	k.Gives("Glob", args{"pattern": "out.*"}, "No files match.\n[Not searched: 1 ignored folder (build).]")
	k.Must(os.RemoveAll(k.Abs("build")))
	for pattern, want := range map[string]string{
		"*.{ts,go}":        "a.go\nsrc/b.ts",
		"./*.go":           "a.go",
		"src/*":            "src/b.ts",
		"*/*.ts*":          "src/b.ts",
		"src/":             "src/[id]/c.tsx\nsrc/b.ts",
		"src/[id]/*":       "src/[id]/c.tsx",
		k.Abs("**/b.ts"):   "src/b.ts",
		"{src,lib}/**/c.*": "src/[id]/c.tsx",
	} {
		k.Gives("Glob", args{"pattern": pattern}, want)
	}
	k.OK("Glob", args{"pattern": "*.go", "path": "src"}, "No files match")
	k.Fails("Glob", args{"pattern": "[a"}, "not a glob")
	for i := range defaultLimit + 1 {
		k.Put(fmt.Sprint("many/", i), "")
	}
	k.OK("Glob", args{"pattern": "many/*"}, "The first 200 of 201")
}

func TestTheGateLearnsWhereASearchLooks(t *testing.T) {
	k := project(t)
	for pattern, want := range map[string]string{"../home/*": k.Home, "~/.ssh/*": k.Home + "/.ssh", "/etc/**": "/etc", "*/../../*": k.Root} {
		call, err := k.Prepare("Glob", args{"pattern": pattern})
		k.Must(err)
		if call.Effects[0] != (tool.Effect{Action: tool.Search, Target: want}) {
			t.Errorf("%s: %+v", pattern, call.Effects)
		}
	}
}
