package briefing

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
	"lathe/internal/tool"
)

// toolchains is a look at a few files at the top of a project. It starts no process, since the first request waits for it.
type toolchains struct {
	ws     *tool.Workspace
	hidden func(path string) bool
	path   string

	present, missing, tests []string
}

// describeToolchains names the programs that build the project and the command that tests it, which a model would otherwise probe for.
func describeToolchains(ws *tool.Workspace, hidden func(string) bool, path string) string {
	t := &toolchains{ws: ws, hidden: hidden, path: path}
	for _, plain := range [...]struct{ manifest, wrapper, program, arguments string }{
		{"go.mod", "", "go", "test ./..."},
		{"Cargo.toml", "", "cargo", "test"},
		{"pom.xml", "mvnw", "mvn", "test"},
		{"build.gradle", "gradlew", "gradle", "test"},
		{"build.gradle.kts", "gradlew", "gradle", "test"},
		{"Package.swift", "", "swift", "test"},
		{"mix.exs", "", "mix", "test"},
	} {
		switch {
		case !t.has(plain.manifest):
		case plain.wrapper != "" && t.has(plain.wrapper):
			t.test("./"+plain.wrapper+" "+plain.arguments, "java")
		default:
			t.test(plain.program+" "+plain.arguments, plain.program)
		}
	}
	t.python()
	t.node()
	if strings.Contains("\n"+t.read("Makefile"), "\ntest:") && len(t.tests) == 0 {
		t.test("make test", "make")
	}

	var sentences []string
	for _, part := range []struct {
		opening string
		items   []string
	}{{"Installed for it: ", t.present}, {"Not on PATH: ", t.missing}, {"Its tests should run with: ", t.tests}} {
		if len(part.items) > 0 {
			sentences = append(sentences, part.opening+strings.Join(part.items, ", ")+".")
		}
	}
	return strings.Join(sentences, " ")
}

func (t *toolchains) python() {
	if !slices.ContainsFunc([]string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini"}, t.has) {
		return
	}
	usesPytest := t.has("pytest.ini") || t.has("conftest.py") || t.has("tests/conftest.py") ||
		strings.Contains(t.read("pyproject.toml")+t.read("setup.cfg")+t.read("tox.ini")+t.read("requirements.txt"), "pytest")
	for _, folder := range []string{".venv", "venv"} {
		if python := folder + "/" + proc.VenvPrograms + "/python"; t.has(python + proc.Extension) {
			t.present = append(t.present, python)
			if t.has(folder + "/" + proc.VenvPrograms + "/pytest" + proc.Extension) {
				t.tests = append(t.tests, "`"+python+" -m pytest`")
			}
			return
		}
	}
	if !t.look("python") {
		t.look("python3")
	}
	switch {
	case !usesPytest:
	case t.has("uv.lock") && t.isOnPath("uv"):
		t.test("uv run pytest", "uv")
	case t.has("poetry.lock") && t.isOnPath("poetry"):
		t.test("poetry run pytest", "poetry")
	default:
		t.test("pytest", "pytest")
	}
}

func (t *toolchains) node() {
	if !t.has("package.json") {
		return
	}
	manager := "npm"
	for _, other := range [...][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}} {
		if t.has(other[0]) {
			manager = other[1]
		}
	}
	t.look("node")
	if !t.look(manager) && manager != "npm" && t.look("npm") { // any of them can run a script
		manager = "npm"
	}
	script := gjson.Get(t.read("package.json"), "scripts.test").Str
	if script != "" && !strings.Contains(script, "no test specified") && t.isOnPath(manager) {
		t.tests = append(t.tests, "`"+manager+" run test`")
	}
}

// test offers a command if its program is installed.
func (t *toolchains) test(command, program string) {
	command = "`" + command + "`"
	if t.look(program) && !slices.Contains(t.tests, command) {
		t.tests = append(t.tests, command)
	}
}

// look notes whether a program is installed.
func (t *toolchains) look(program string) bool {
	list := &t.missing
	found := t.isOnPath(program)
	if found {
		list = &t.present
	}
	if !slices.Contains(*list, program) {
		*list = append(*list, program)
	}
	return found
}

func (t *toolchains) isOnPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(t.path), func(dir string) bool {
		_, err := exec.LookPath(dir + "/" + program)
		return err == nil
	})
}

func (t *toolchains) has(name string) bool {
	return paths.Exists(t.ws.Disk(t.ws.Abs(name))) && !t.hidden(t.ws.Abs(name))
}

func (t *toolchains) read(name string) string {
	if !t.has(name) {
		return ""
	}
	text, _ := textfile.ReadText(t.ws.Disk(t.ws.Abs(name)))
	return text
}
