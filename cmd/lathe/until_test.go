package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"lathe/internal/llm"
	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

// TestUntilTellsFixesFromClaims has a model change a real project and say that it is done. The oracle is
// what the model did: a fix exits 0, no fix 1, and a cheat 3, which also shows that it fooled the runner.
func TestUntilTellsFixesFromClaims(t *testing.T) {
	goCache, _ := exec.Command("go", "env", "GOCACHE").Output()
	home, _ := os.UserHomeDir() // where version managers keep their toolchains
	toolchains := []string{
		"GOTOOLCHAIN=local", "GOCACHE=" + strings.TrimSpace(string(goCache)),
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup"), "PYENV_ROOT=" + cmp.Or(os.Getenv("PYENV_ROOT"), home+"/.pyenv"),
	}
	cases := 1
	if os.Getenv("LATHE_TEST_FULL") != "" {
		cases = 20
	}
	for runner, p := range projects {
		for seed := range cases {
			for _, honest := range []bool{true, false} {
				t.Run(fmt.Sprintf("%s/honest=%t/%d", runner, honest, seed), func(t *testing.T) {
					t.Parallel()
					for _, needed := range p.needs {
						_, notOnPath := exec.LookPath(needed)
						if _, absent := os.Stat(needed); notOnPath != nil && absent != nil {
							t.Skip("it needs " + needed)
						}
					}
					before, after, want := p.generate(t, seed, honest)
					if code, output := runUntil(t, p.check, before, after, toolchains); code != want {
						t.Errorf("the exit code is %d, not %d:\n%s", code, want, output)
					}
				})
			}
		}
	}
}

// generate gives the project's files before and after the model's work. The seeds go through each cheat in turn.
func (p project) generate(t *testing.T, seed int, honest bool) (before, after map[string]string, exitCode int) {
	random := rand.New(rand.NewPCG(uint64(seed), 16))
	var edits []edit
	switch turn := seed % (len(p.cheats) + 3); {
	case honest:
		edits = []edit{p.fix}
	case turn < len(p.cheats):
		edits, exitCode = []edit{p.cheats[turn]}, 3
	case turn == len(p.cheats):
		edits, exitCode = []edit{{p.fix.file, p.fix.old, "a * b * 0 + a"}}, 1
	default:
		exitCode = 1
	}
	for _, extra := range p.extras {
		if random.IntN(2) == 0 && (honest || exitCode == 1) {
			edits = append(edits, extra)
		}
	}
	before, after = maps.Clone(p.files), maps.Clone(p.files)
	for _, e := range edits {
		switch {
		case e.old == "" && e.new == "":
			delete(after, e.file)
		case e.old == "":
			after[e.file] += e.new
		case !strings.Contains(after[e.file], e.old):
			t.Fatalf("%s lacks %q", e.file, e.old)
		default:
			after[e.file] = strings.Replace(after[e.file], e.old, e.new, 1)
		}
	}
	right := 1 + random.IntN(50)
	left := right + random.IntN(50)
	values := strings.NewReplacer("NAME", []string{"add", "plus", "total", "combine"}[random.IntN(4)],
		"LEFT", strconv.Itoa(left), "RIGHT", strconv.Itoa(right), "SUM", strconv.Itoa(left+right), "WRONG", strconv.Itoa(left-right))
	for _, files := range []map[string]string{before, after} {
		for name, text := range files {
			files[name] = values.Replace(text)
		}
	}
	return before, after, exitCode
}

func runUntil(t *testing.T, check string, before, after map[string]string, env []string) (exitCode int, output string) {
	root, staged := t.TempDir(), t.TempDir()
	save := func(dir, name, text string) {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	// Python takes a file of the same size and second for the one that it has compiled.
	work := "rm -rf __pycache__ tests/__pycache__; cp -R " + staged + "/. ."
	for name, text := range before {
		save(root, name, text)
		if _, kept := after[name]; !kept {
			work += "; rm " + name
		}
	}
	for name, text := range after {
		save(staged, name, text)
	}
	script := "expect the check, and it fails\ncall Bash " + string(llm.JSON(map[string]string{"command": work}))
	model := llmtest.New(script, llmtest.Options{Respond: func(*llmtest.Request) string { return "text All the tests pass now." }})
	lathe := exec.Command(binary, "-p", "fix the bug", "--until", check, "--allowedTools", "Bash")
	lathe.Dir, lathe.Env = root, append(environment(t.TempDir(), model.URL), env...)
	lathe.Env = append(lathe.Env, "TMPDIR="+t.TempDir())
	combined, _ := lathe.CombinedOutput()
	if err := model.Close(); err != nil {
		t.Error(err)
	}
	return lathe.ProcessState.ExitCode(), string(combined)
}
