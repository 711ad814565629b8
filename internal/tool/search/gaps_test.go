package search

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"lathe/internal/sys/systest"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool/tooltest"
)

func runGit(t *testing.T, k *tooltest.Kit, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir, cmd.Env = k.Root, []string{"HOME=" + k.Home}
	out, err := cmd.Output()
	k.Must(err)
	return strings.Fields(string(out))
}

func TestAnOperatorOfGrepThatFindsNothingIsExplained(t *testing.T) {
	k := setup(t, map[string]string{"a.txt": "<b> one two"})
	const note = "No matches in 1 file.\n[In RE2, %s is a plain character. Write \\b for the edge of a word, and | for alternatives.]"
	k.Gives("Grep", args{"pattern": `\<one\>`}, fmt.Sprintf(note, `\<`))
	k.Gives("Grep", args{"pattern": `one\|two`}, fmt.Sprintf(note, `\|`))
	k.Gives("Grep", args{"pattern": `\<b\>`}, "a.txt")
	k.Gives("Grep", args{"pattern": `\\<`}, "No matches in 1 file.")
}

func TestWhatIsNamedOrCommittedIsSearched(t *testing.T) {
	k := setup(t, map[string]string{
		".gitignore": "scripts/*\n!scripts/keep\n*.gen\ndist/\n", ".ignore": "vendor/\n",
		"scripts/keep": "needle", "scripts/run": "needle", "data/.gitignore": "*\n", "data/rows": "needle",
		"committed.gen": "needle", "loose.gen": "needle", "dist/committed": "needle", "dist/loose": "needle", "vendor/lib": "needle",
	})
	systest.SetHome(t, k.Home)
	runGit(t, k, "init", "-q")
	runGit(t, k, "add", "-f", "committed.gen", "dist/committed", "vendor/lib")
	k.Gives("Grep", args{"pattern": "needle", "path": "scripts"}, "scripts/keep\nscripts/run")
	k.Gives("Grep", args{"pattern": "needle", "path": "data"}, "data/rows")
	k.Gives("Glob", args{"pattern": "scripts/*"}, "scripts/keep\nscripts/run")
	k.Gives("Grep", args{"pattern": "needle"}, "committed.gen\ndist/committed\nscripts/keep\n[Not searched: 2 ignored folders, 4 ignored files.]")
	k.Gives("Glob", args{"pattern": "./loose.*"}, "No files match.\n[Not searched: 1 ignored file (loose.gen).]")
	runGit(t, k, "add", "-f", "loose.gen")
	k.Gives("Glob", args{"pattern": "./loose.*"}, "loose.gen")
}

func TestAHiddenFileIsNotNamedAmongTheIgnored(t *testing.T) {
	k := setup(t, map[string]string{".gitignore": "*.key\n", "a.key": "", "b.key": ""})
	k.Grant.Hidden = func(path string) bool { return path == k.Abs("a.key") }
	k.Gives("Glob", args{"pattern": "*.key"}, "No files match.\n[Not searched: 2 ignored files (b.key and 1 more).]")
}

// form is one way to save a file that holds the word 缓存.
type form struct {
	extension, bytes string
	gap              string // what the notes must own up to; empty if Grep must find the word
}

var forms = []form{
	{".txt", "one\n缓存\n", ""},
	{".txt", "one\r缓存\rthree\r", ""},
	{".txt", "\xff\xfe\x13\x7f\x58\x5b", ""},
	{".txt", "const separator = '\x00'\n缓存\n", ""},
	{".gbk", "one\r\n\xbb\xba\xb4\xe6\r\n", ""},
	{".txt", "one\n\xbb\xba\xb4\xe6\n", "file"}, // "Only ASCII was searched in 1 file"
	{".txt", "\x00\x00\x00\n缓存\n", "binary file"},
}

// Every file of a generated project holds the word, so a plain search finds them all. Each must be
// found, or be counted under its reason. Git says which are ignored.
func TestNoneMeansNone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range systest.Rounds(40) {
		k, saved := setup(t, nil), map[string]form{}
		systest.SetHome(t, k.Home)
		var err error
		k.Encodings, err = textfile.NewEncodings(k.Root, map[string]string{"*.gbk": "gbk"})
		k.Must(err)
		runGit(t, k, "init", "-q")
		for i := range 15 {
			f := forms[random.IntN(len(forms))]
			name := fmt.Sprint(pick("", "a/", "b/", "a/b/", "a/b/c/"), pick("x", "y"), i, f.extension)
			k.Put(name, f.bytes)
			saved[name] = f
			if random.IntN(4) == 0 {
				runGit(t, k, "add", name)
			}
		}
		rules := pick("b/", "a/*", "x*", "*.gbk", "/a/b", "c") + "\n" + pick("", "!y*", "y1*", "b/*")
		k.Put(".git/info/exclude", rules)
		links := 0
		if systest.HasSymlinks(t) {
			systest.Symlink(t, t.TempDir(), k.Abs("linked"))
			links++
		}
		visible := runGit(t, k, "ls-files", "--cached", "--others", "--exclude-standard")

		for name, a := range map[string]args{"Grep": {"pattern": "^缓存$"}, "Glob": {"pattern": "*.{txt,gbk}"}} {
			text := k.OK(name, a).Text
			owed, folders := map[string]int{"link": links}, map[string]bool{}
			for file, f := range saved {
				switch {
				case slices.Contains(strings.Split(text, "\n"), file):
				case slices.Contains(visible, file) && name == "Grep" && f.gap != "":
					owed[f.gap]++
				case slices.Contains(visible, file):
					t.Errorf("%s missed %s, which holds %q", name, file, f.bytes)
				case ignoredFolder(t, k, file) != "":
					folders[ignoredFolder(t, k, file)] = true
				default:
					owed["ignored file"]++
				}
			}
			for noun, want := range owed {
				if counted(text, noun) != want {
					t.Errorf("%s did not count %d of %q", name, want, noun)
				}
			}
			if counted(text, "ignored folder") < len(folders) {
				t.Errorf("%s did not count the folders %v", name, folders)
			}
			if t.Failed() {
				t.Fatalf("with the rules %q:\n%s", rules, text)
			}
		}
	}
}

// ignoredFolder returns the outermost folder above file that git ignores, if there is one.
func ignoredFolder(t *testing.T, k *tooltest.Kit, file string) (outermost string) {
	t.Helper()
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		cmd := exec.CommandContext(t.Context(), "git", "check-ignore", "-q", "--no-index", dir)
		cmd.Dir, cmd.Env = k.Root, []string{"HOME=" + k.Home}
		if cmd.Run() == nil {
			outermost = dir
		}
	}
	return outermost
}

// counted finds the number that a result's notes give for a noun.
func counted(text, noun string) int {
	found := regexp.MustCompile(`\[.*?(\d+) ` + noun).FindStringSubmatch(text)
	if found == nil {
		return 0
	}
	n, _ := strconv.Atoi(found[1])
	return n
}

func TestAFilterThatLeavesNoFileIsNamed(t *testing.T) {
	k := setup(t, map[string]string{"api/ci/test.yml": "needle"})
	k.OK("Grep", args{"pattern": "needle", "glob": "ci/*.yml"}, "No file fits", "**/")
	k.OK("Grep", args{"pattern": "needle", "type": "go"}, "No file fits")
	k.Gives("Grep", args{"pattern": "thread", "glob": "*.yml"}, "No matches in 1 file.")
}

func TestInstalledPackagesAreSearchedOnlyIfNamedOrCommitted(t *testing.T) {
	k := setup(t, map[string]string{"a.py": "needle", ".venv/pyvenv.cfg": "", ".venv/lib/site-packages/b.py": "needle", "fixture/node_modules/c.js": "needle"})
	systest.SetHome(t, k.Home)
	runGit(t, k, "init", "-q")
	runGit(t, k, "add", "fixture")
	k.Gives("Grep", args{"pattern": "needle"}, "a.py\nfixture/node_modules/c.js\n[Not searched: 1 dependency folder.]")
	k.Gives("Grep", args{"pattern": "needle", "path": ".venv"}, ".venv/lib/site-packages/b.py")
}
