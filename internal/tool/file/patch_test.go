package file_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/tool/file"
	"lathe/internal/tool/tooltest"
)

func patchKit(t *testing.T, files map[string]string) *tooltest.Kit {
	k := tooltest.New(t, files)
	f := file.New(k.Workspace)
	k.Tools = append(f.Tools(), f.PatchTool())
	return k
}

func patchOf(lines ...string) tooltest.Args {
	return tooltest.Args{"input": "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch"}
}

func TestAPatchKeepsEveryOtherByte(t *testing.T) {
	k := patchKit(t, map[string]string{"a": "\xef\xbb\xbfone\r\ntwo\nthree\r\nfour\nfive\r\n"})
	k.OK("apply_patch", patchOf("*** Update File: a", "@@", "-one", "+1", "+1", "@@", "-five", "+5"))
	k.Holds("a", "\xef\xbb\xbf1\r\n1\r\ntwo\nthree\r\nfour\n5\r\n")
}

func TestAPatchAddsNoLineBreakAtTheEnd(t *testing.T) {
	k := patchKit(t, map[string]string{"first": "one\ntwo", "last": "one\r\ntwo", "empty": ""})
	k.OK("apply_patch", patchOf("*** Update File: first", "-one", "+1", "*** Update File: last", " two", "+3", "*** Update File: empty", "+1"))
	k.Holds("first", "1\ntwo")
	k.Holds("last", "one\r\ntwo\r\n3")
	k.Holds("empty", "1\n")
}

const needsContext = "no line of context"

func TestNewLinesWithNoContextNeverLandFarFromTheLineNamed(t *testing.T) {
	const text = "def f():\n  x\ndef g():\n  y\n"
	k := patchKit(t, map[string]string{"a": text})
	k.Fails("apply_patch", patchOf("*** Update File: a", "@@ def f():", "+  new"), needsContext)
	k.Holds("a", text)
	k.OK("apply_patch", patchOf("*** Update File: a", "@@   y", "+  z"))
	k.OK("apply_patch", patchOf("*** Update File: a", "@@ def g():", "+  end", "*** End of File"))
	k.Holds("a", text+"  z\n  end\n")
}

func TestAPatchAppliesWholeOrNotAtAll(t *testing.T) {
	k := patchKit(t, map[string]string{"a": "one\n", "b": "two\n", "binary": "\x00\x00\x01"})
	k.Fails("apply_patch", patchOf("*** Update File: a", "-one", "+1", "*** Update File: b", "-absent", "+2"), "hunk 1", "Nothing was changed")
	k.Fails("apply_patch", patchOf("*** Add File: b", "+unseen"), "Read it first")
	k.Fails("apply_patch", patchOf("*** Update File: a", "*** Move to: b", "-one", "+1"), "Read it first")
	t.Run("through a link", func(t *testing.T) {
		k := patchKit(t, map[string]string{"a": "one\n"})
		systest.Symlink(t, "a", k.Abs("link"))
		k.Fails("apply_patch", patchOf("*** Update File: a", "-one", "+1", "*** Update File: link", "-one", "+I"), "the same file")
		k.Holds("a", "one\n")
	})
	k.Fails("apply_patch", patchOf("*** Add File: n", "+1", "*** Add File: n/y", "+2"), "Nothing was changed")
	k.Holds("a", "one\n")
	k.Holds("b", "two\n")
	k.OK("apply_patch", patchOf("*** Delete File: binary"), "deleted")
}

// TestPatchesApplyAsInCodex gives generated patches, good and bad, to lathe and to Codex's own patcher.
func TestPatchesApplyAsInCodex(t *testing.T) {
	systest.SkipUnderWine(t, "Codex is installed for Linux")
	found, _ := filepath.Glob(filepath.Join(os.Getenv("LATHE_TEST_TOOLS"), "codex/node_modules/@openai/codex-*/vendor/*/bin/codex"))
	if len(found) == 0 {
		t.Skip("needs Codex under $LATHE_TEST_TOOLS: run .ci/run")
	}
	patches, applied := 100, 0
	if os.Getenv("LATHE_TEST_FULL") != "" {
		patches = 1000
	}
	for seed := range patches {
		files, text := generatePatch(rand.New(rand.NewPCG(uint64(seed), 5)))
		ours, theirs := patchKit(t, files), tooltest.New(t, files)
		result := ours.Run(t.Context(), "apply_patch", tooltest.Args{"input": text})
		if strings.Contains(result.Text, needsContext) { // Codex puts such lines at the end of the file
			continue
		}
		// Under this name the program is only the patcher.
		codex := &exec.Cmd{Path: found[0], Args: []string{"apply_patch", text}, Dir: theirs.Root, Env: []string{"HOME=" + theirs.Home}}
		said, err := codex.CombinedOutput()
		want := files // Codex may stop half-way, where lathe changes nothing
		if err == nil {
			want, applied = tree(t, theirs.Root), applied+1
		}
		// Codex always ends a file with a line break, where lathe keeps the end as it was.
		same := func(got, want string) bool { return got == want || got+"\n" == want && !strings.HasSuffix(got, "\n") }
		if got := tree(t, ours.Root); result.IsError != (err != nil) || !maps.EqualFunc(got, want, same) {
			t.Errorf("seed %d: %q\n%s\nlathe: %s\n%q\nCodex: %s%q", seed, files, text, result.Text, got, said, want)
		}
	}
	t.Logf("%d of %d applied, and the rest were refused", applied, patches)
}

func tree(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(root, path))
			files[path] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Few different lines, so that a hunk often matches in several places.
var patchLines = []string{"", "", "}", "  }", "a()", "a() ", "\tb()", "func f() {", "func g() {", "x – “y”", `x - "y"`, "-1", "+1", "@@", "*** x", "名前"}

func generatePatch(random *rand.Rand) (files map[string]string, text string) {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	someLines := func(most int) (lines []string) {
		for range random.IntN(most + 1) {
			lines = append(lines, patchLines[random.IntN(len(patchLines))])
		}
		return lines
	}
	files, patch := map[string]string{}, []string{"*** Begin Patch"}
	for i := range 1 + random.IntN(3) {
		name, lines := fmt.Sprintf("dir %d/file.txt", i), someLines(25)
		if i > 0 && oneIn(10) { // a file comes up twice
			name = "dir 0/file.txt"
		} else if files[name] = strings.Join(lines, "\n"); !oneIn(5) {
			files[name] += "\n"
		}
		switch random.IntN(8) {
		case 0:
			patch = append(patch, fmt.Sprintf("*** Add File: new/%d", i))
			for _, line := range someLines(4) {
				patch = append(patch, "+"+line)
			}
		case 1:
			patch = append(patch, "*** Delete File: "+name)
		default:
			patch = append(patch, "*** Update File: "+name)
			if oneIn(6) {
				patch = append(patch, fmt.Sprintf("*** Move to: moved/%d", i))
			}
			patch = append(patch, generateHunks(random, lines, someLines)...)
		}
	}
	patch = append(patch, "*** End Patch")
	if oneIn(8) { // a line is lost, or gains a stray one before it
		at := random.IntN(len(patch))
		patch[at] = []string{"", "stray\n" + patch[at], "\n" + patch[at], " " + patch[at], "@@\n" + patch[at]}[random.IntN(5)]
	}
	return files, strings.Join(patch, "\n")
}

func generateHunks(random *rand.Rand, lines []string, someLines func(int) []string) (patch []string) {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	for at, first := 0, true; first || at < len(lines) && !oneIn(3); first = false {
		at = min(at+random.IntN(6), len(lines))
		switch {
		case at > 0 && oneIn(4):
			patch = append(patch, "@@ "+lines[at-1])
		case !first || !oneIn(4):
			patch = append(patch, "@@")
		}
		for end := min(at+random.IntN(6), len(lines)); at < end; at++ {
			line := lines[at]
			if oneIn(8) {
				line = strings.NewReplacer("–", "-", "“", `"`, "”", `"`).Replace(strings.TrimSpace(line))
			}
			patch = append(patch, []string{" ", " ", "-"}[random.IntN(3)]+line)
			if oneIn(5) {
				patch = append(patch, "+between")
			}
		}
		for _, line := range someLines(2) {
			patch = append(patch, "+"+line)
		}
		if oneIn(8) {
			patch = append(patch, "")
		}
		if at == len(lines) && oneIn(2) {
			patch = append(patch, "*** End of File")
		}
	}
	return patch
}
