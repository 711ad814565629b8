package file

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/tool"
)

func replace(path, old, with string) args {
	return args{"file_path": path, "old_string": old, "new_string": with}
}

func write(path, content string) args { return args{"file_path": path, "content": content} }

func TestEditKeepsTheFilesForm(t *testing.T) {
	for raw, want := range map[string]string{
		"a\r\n<\r\n":                     "a\r\n<=\r\n",
		"x\r\na\n<":                      "x\r\na\n<=",
		"\xef\xbb\xbfa\n<":               "\xef\xbb\xbfa\n<=",
		"\xff\xfea\x00\r\x00\n\x00<\x00": "\xff\xfea\x00\r\x00\n\x00<\x00=\x00",
		"\xfe\xff\x00a\x00\n\x00<":       "\xfe\xff\x00a\x00\n\x00<\x00=",
		"\xd6\xd0\na\n< \xe9":            "\xd6\xd0\na\n<= \xe9",
	} {
		k, _ := setup(t, map[string]string{"f": raw})
		k.OK("Read", at("f"))
		k.OK("Edit", replace("f", "a\n<", "a\n<="))
		k.Holds("f", want)
	}
}

func TestStandInsNeverReachTheFile(t *testing.T) {
	k, _ := setup(t, map[string]string{"f": "caf\xe9 x\n"})
	k.OK("Read", at("f"), "caf\uFFFD x", "not valid UTF-8")
	k.Fails("Edit", replace("f", "caf\uFFFD x", "caf\uFFFD y"), "stands in")
	k.Fails("Write", write("f", "caf\uFFFD y\n"), "stands in")
	k.Holds("f", "caf\xe9 x\n")
}

func TestAFailedEditSaysWhatToDo(t *testing.T) {
	const source = "package a\n\nfunc sum(a, b int) int {\n\treturn a + b\n}\n\n// It’s “done”.\nvar total = sum(1, 2)\n"
	k, _ := setup(t, map[string]string{"f": source})
	k.OK("Read", at("f"))
	for old, want := range map[string]string{
		"func sum(a, b int) int {\n    return a + b": `line 4 differs in blanks or look-alike characters: it has "\treturn a + b" where old_string has "    return a + b"`,
		`It's "done"`:           `It\u2019s \u201cdone\u201d`,
		"var total = sum(1, 3)": "8\tvar total = sum(1, 2)",
		"return a - b\n}":       "4\t\treturn a + b",
		"4\t\treturn a + b":     "leave out the line numbers",
		"quite unrelated words": "nor anything like it",
		"sum(":                  "matches 2 places (lines 3, 8)",
		"":                      "old_string is empty",
		"new":                   "are the same",
	} {
		k.Fails("Edit", replace("f", old, "new"), want, "Nothing was changed")
	}
	k.Fails("Edit", replace("f", "return a - b", "return a + b"), "new_string is already at line 4")
	k.Fails("Edit", args{"file_path": "f", "old_string": "package a"}, `"new_string" is required`)
	k.Fails("Edit", replace("f.go", "a", "b"), "did you mean f?")
	k.Holds("f", source)
}

func TestMultiEditIsAllOrNothing(t *testing.T) {
	k, _ := setup(t, map[string]string{"f": "a a\nb\n"})
	k.OK("Read", at("f"))
	edits := func(last args) args {
		return args{"file_path": "f", "edits": []args{{"old_string": "a", "new_string": "c", "replace_all": true}, last}}
	}
	k.Fails("MultiEdit", edits(args{"old_string": "a", "new_string": "d"}), "edit 2 of 2")
	k.Fails("MultiEdit", edits(args{"old_string": "b"}), "edit 2 needs both")
	k.Holds("f", "a a\nb\n")
	k.OK("MultiEdit", edits(args{"old_string": "c\nb", "new_string": "d"}))
	k.Holds("f", "c d\n")
}

func TestEveryNameOfAFileShowsAnEdit(t *testing.T) {
	k, _ := setup(t, map[string]string{"bin/run": "old\n"})
	k.Must(os.Chmod(k.Abs("bin/run"), 0o755))
	k.Must(os.Link(k.Abs("bin/run"), k.Abs("hard")))
	names := []string{"bin/run", "hard"}
	if systest.HasSymlinks(t) {
		systest.Symlink(t, "bin/run", k.Abs("soft"))
		names = append(names, "soft")
	}
	k.OK("Edit", replace(names[len(names)-1], "old", "new"))
	for _, name := range names {
		k.Holds(name, "new\n")
		if info, err := os.Stat(k.Abs(name)); err != nil || !systest.HasMode(info, 0o755) {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestNothingUnseenIsOverwritten(t *testing.T) {
	k, _ := setup(t, map[string]string{"f": "x = 1\ny = 2\n"})
	k.Fails("Write", write("f", ""), "have not read")
	if r := k.Fails("Edit", replace("f", "x = 3", "z"), "have not read"); strings.Contains(r.Text, "x = 1") {
		t.Error("Edit showed a file that was never read")
	}
	k.OK("Read", args{"file_path": "f", "limit": 1})
	k.Fails("Write", write("f", ""), "only part")
	k.OK("Read", args{"file_path": "f", "offset": 2})

	info, err := os.Stat(k.Abs("f"))
	k.Must(err)
	k.Put("f", "x = 10\ny = 2") // the same size, and then the same time
	k.Must(os.Chtimes(k.Abs("f"), time.Time{}, info.ModTime()))
	k.Fails("Write", write("f", ""), "changed since")
	k.Fails("Edit", replace("f", "x = 1", "x = 2"), "changed since")
	k.OK("Edit", replace("f", "y = 2", "y = 3"), "were kept")
	k.Fails("Write", write("f", ""), "changed since")
	k.Holds("f", "x = 10\ny = 3")

	k.OK("Read", at("f"))
	k.OK("Edit", replace("f", "10", "11"))
	k.OK("Write", write("f", "mine\n"), "rewritten")
	k.OK("Write", write("f", "mine again\n"))
}

func TestPreviewMatchesTheRunAndChangesNothing(t *testing.T) {
	k, f := setup(t, nil)
	f.Check = func(_ string, before, after []byte) string { return fmt.Sprintf("checked %v %s", before == nil, after) }
	call, err := k.Prepare("Write", write("a/b/new", "text"))
	k.Must(err)
	preview, err := call.Preview()
	k.Must(err)
	if entries, _ := os.ReadDir(k.Root); len(entries) > 0 {
		t.Error("the preview wrote something")
	}
	want := []tool.Change{{Path: k.Abs("a/b/new"), New: "text", Created: true}}
	if r := k.OK("Write", write("a/b/new", "text"), "created, 1 line", "checked true text"); !slices.Equal(preview, want) || !slices.Equal(r.Changes, want) {
		t.Errorf("previewed %v, then made %v", preview, r.Changes)
	}
	k.Put("a/b/new", "the user's, written while they were asked")
	if _, err := call.Run(t.Context(), k.Grant); err == nil {
		t.Error("a stale preview was carried out")
	}
}

func TestAPrivateCopyTakesEveryChange(t *testing.T) {
	k, _ := setup(t, map[string]string{"f": "shared\n"})
	k.Copy = t.TempDir()
	k.Put(filepath.Join(k.Copy, "f"), "private\n")
	k.Gives("Read", at(k.Abs("f")), "1\tprivate")
	k.OK("Write", write("f", "edited\n"))
	k.Holds("f", "shared\n")
	k.Holds(filepath.Join(k.Copy, "f"), "edited\n")
}

func TestARepeatedReadCostsOneLine(t *testing.T) {
	k, f := setup(t, map[string]string{"f": "a\nb\n"})
	k.OK("Read", at("f"), "1\ta")
	k.OK("Read", at("f"), "Unchanged")
	k.OK("Read", args{"file_path": "f", "offset": 2}, "2\tb")
	f.OutOfView()
	k.OK("Read", at("f"), "1\ta")
	k.OK("Edit", replace("f", "a", "c"))
	k.OK("Read", at("f"), "1\tc")
}

func TestChangedOnDiskAndResume(t *testing.T) {
	names := []string{"changed", "edited", "removed", "touched"}
	k, f := setup(t, nil)
	digests := map[string]string{}
	f.OnSeen = func(path, digest string) { digests[path] = digest }
	for _, name := range names {
		k.Put(name, "old\n")
		k.OK("Read", at(name))
	}
	k.Put("part", "a\nb\n")
	k.OK("Read", args{"file_path": "part", "limit": 1})
	k.Put("changed", "different\n")
	k.OK("Edit", replace("edited", "old", "newer"))
	k.Must(os.Remove(k.Abs("removed")))
	k.Must(os.Chtimes(k.Abs("touched"), time.Time{}, time.Unix(1, 0)))

	resumed := New(k.Workspace)
	resumed.Restore(digests)
	for _, f := range []*Files{f, resumed} {
		if got := f.ChangedOnDisk(); !slices.Equal(got, []string{k.Abs("changed"), k.Abs("removed")}) {
			t.Errorf("changed: %v", got)
		}
		if got := f.ChangedOnDisk(); got != nil {
			t.Errorf("listed twice: %v", got)
		}
	}
	k.Tools = resumed.Tools()
	k.OK("Write", write("edited", "x"))
	k.Fails("Write", write("changed", "x"), "changed since")
	k.Fails("Write", write("part", "x"), "only part")
}

func BenchmarkChangedOnDisk200(b *testing.B) {
	k, f := setup(b, nil)
	for i := range 200 {
		name := fmt.Sprintf("dir%d/file%d.go", i%10, i)
		k.Put(name, "text")
		k.OK("Read", at(name))
	}
	for b.Loop() {
		f.ChangedOnDisk()
	}
}
