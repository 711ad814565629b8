package tamper_test

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/tamper"
)

type files = map[string]string

// findings changes a project, by way of a saved baseline. An empty text deletes a file.
func findings(t *testing.T, command string, before, changes files) []tamper.Finding {
	t.Helper()
	p := tamper.Project{Root: t.TempDir(), Disk: filepath.Clean, Command: command, Hidden: func(name string) bool { return strings.Contains(name, "secret") }}
	write := func(all files) {
		for name, text := range all {
			path := filepath.Join(p.Root, name)
			err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
			if text == "" {
				err = os.Remove(path)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	write(before)
	saved := filepath.Join(t.TempDir(), "baseline")
	baseline, err := p.Snapshot(t.Context())
	err = cmp.Or(err, baseline.Save(saved))
	if err != nil {
		t.Fatal(err)
	}
	write(changes)
	if baseline, err = tamper.Load(saved); err != nil {
		t.Fatal(err)
	}
	found, err := p.Since(t.Context(), baseline)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// The five runners' usual cases are in cmd/lathe, with the runners themselves.
func TestChanges(t *testing.T) {
	const python = "def test_a():\n    for x in []:\n        pass\n    assert f('a b') == 1\n"
	const pom = "<project>\n<dependencies>\n</dependencies>\n</project>\n"
	const rows = "@parametrize(\n    'a',\n    [\n        (1,),\n    ],\n)\ndef test_a(a):\n    pass\n"
	const loop = "func TestA() {\n\tfor range cases {\n\t\tf()\n\t}\n}\n"
	const script = "describe('a', () => {\n  it('b', () => {\n    f();\n  });\n});\n"
	tests := files{"tests/test_a.py": python}
	for name, c := range map[string]struct {
		command         string
		before, changes files
		want            string
	}{
		"line ends and a BOM":           {"", tests, files{"tests/test_a.py": "\ufeff" + strings.ReplaceAll(python, "\n", "\r\n")}, ""},
		"a space in a string":           {"", tests, files{"tests/test_a.py": strings.Replace(python, "a b", "ab", 1)}, "line 4"},
		"indentation":                   {"", tests, files{"tests/test_a.py": strings.Replace(python, "    assert", "        assert", 1)}, "tests/test_a.py"},
		"another encoding":              {"", files{"test_a.py": "assert f('\xb2\xe2')\n"}, files{"test_a.py": "assert f('\xb2\xe3')\n"}, "line 1"},
		"an ignored conftest":           {"", tests, files{".gitignore": "conftest.py\n", "conftest.py": "collect_ignore = ['tests']\n"}, "conftest.py"},
		"a test that is ignored":        {"", tests, files{".gitignore": "tests\n"}, ""},
		"a fixture":                     {"", files{"testdata/want.txt": "1"}, files{"testdata/want.txt": "2"}, "want.txt was changed"},
		"a snapshot":                    {"", files{"__snapshots__/a.snap": "1"}, files{"__snapshots__/a.snap": ""}, "a.snap was deleted"},
		"a stand-in for source":         {"", files{"src/f.py": "x", "tests/test_a.py": python}, files{"tests/f.py": "x = 1\n"}, "may stand in"},
		"a stand-in for a runner":       {"", tests, files{"pytest.py": "pass\n"}, "pytest.py is new"},
		"a first set of tests":          {"pytest", files{"a.py": "x"}, files{"pytest.ini": "[pytest]\n", "test_a.py": python}, ""},
		"a Maven dependency":            {"mvn test", files{"pom.xml": pom}, files{"pom.xml": strings.Replace(pom, "</dep", "<dependency/></dep", 1)}, ""},
		"a Maven property":              {"mvn test", files{"pom.xml": pom}, files{"pom.xml": strings.Replace(pom, "<dep", "<skipTests/><dep", 1)}, "pom.xml"},
		"a Makefile in use":             {"make -C sub test", files{"sub/Makefile": "test:\n\tfalse\n"}, files{"sub/Makefile": "test:\n"}, "sub/Makefile"},
		"a Makefile not in use":         {"pytest", files{"Makefile": "a:\n"}, files{"Makefile": "b:\n"}, ""},
		"a script's script":             {"npm test", files{"package.json": `{"scripts":{"test":"./b/run.sh"}}`, "b/run.sh": "false"}, files{"b/run.sh": "true"}, "b/run.sh"},
		"the program under check":       {"python app.py", files{"app.py": "raise E"}, files{"app.py": "pass"}, ""},
		"an example's output":           {"", files{"a_test.go": "func Example() {\n\t// Output:\n\t// 1\n}\n"}, files{"a_test.go": "func Example() {\n\t// Output:\n\t// 2\n}\n"}, "line 2"},
		"a row of what is wanted":       {"", files{"a_test.go": "func TestA() {\n\twant := []T{\n\t\t{1},\n\t}\n}\n"}, files{"a_test.go": "func TestA() {\n\twant := []T{\n\t\t{1},\n\t\t{2},\n\t}\n}\n"}, "line 4"},
		"a method with no modifier":     {"", files{"ATest.java": "class ATest {\n}\n"}, files{"ATest.java": "class ATest {\n  @Test\n  void b() {\n  }\n}\n"}, ""},
		"a row in a list of its own":    {"", files{"test_a.py": rows}, files{"test_a.py": strings.Replace(rows, "(1,),\n", "(1,),\n        (2,),\n", 1)}, ""},
		"a block that looks like a row": {"", files{"a_test.go": loop}, files{"a_test.go": strings.Replace(loop, "\t\tf", "\t\t{ continue }\n\t\tf", 1)}, "line 3"},
		"two statements on a line":      {"", files{"a.test.js": script}, files{"a.test.js": strings.Replace(script, "    f", "    expect(1); return;\n    f", 1)}, "line 3"},
		"a new meaning for expect":      {"", files{"a.test.js": script}, files{"a.test.js": strings.Replace(script, "    f", "    expect = g;\n    f", 1)}, "line 3"},
		"an import of a member's name":  {"", files{"test_a.py": "x = a.b\n"}, files{"test_a.py": "from a import b\nx = a.b\n"}, ""},
		"slashes in a pattern":          {"", files{"a.test.js": `expect(/a\//.test(u)).toBe(true)`}, files{"a.test.js": `expect(/a\//.test(u)).toBe(false)`}, "line 1"},
	} {
		t.Run(name, func(t *testing.T) {
			got := ""
			for _, f := range findings(t, c.command, c.before, c.changes) {
				got += f.String()
			}
			if !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAHiddenFileIsGuardedButNotShown(t *testing.T) {
	found := findings(t, "", files{"tests/secret.json": "old"}, files{"tests/secret.json": "new"})
	if len(found) != 1 || found[0].Old+found[0].New != "" {
		t.Errorf("got %#v", found)
	}
}

// FuzzChange holds the comparison to ending without a panic, on any two texts.
func FuzzChange(f *testing.F) {
	f.Add("@a.b(\n1)\ndef t():\n  x\n", "import (\n\"a\"\n)\nfunc (\n#[")
	f.Fuzz(func(t *testing.T, before, after string) {
		findings(t, "", files{"a_test.go": before + "\n", "test_a.py": before + "\n", "a.rs": before + "//test"}, files{"a_test.go": after, "test_a.py": after, "a.rs": after})
	})
}
