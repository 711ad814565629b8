package usershell

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// TestMain lets the test's binary stand in for a shim of git.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "--exec-path") {
		fmt.Println(os.Getenv("GIT_EXEC_PATH"))
		return
	}
	m.Run()
}

func TestGitBashIsFoundBehindAShim(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	shims, git := t.TempDir(), t.TempDir()
	shim, err := os.ReadFile(os.Args[0])
	must(err)
	must(os.WriteFile(filepath.Join(shims, "git.exe"), shim, 0o700))
	bash := filepath.Join(git, "bin", "bash.exe")
	must(os.Mkdir(filepath.Dir(bash), 0o700))
	must(os.WriteFile(bash, nil, 0o700))
	t.Setenv("PATH", shims)
	t.Setenv("CLAUDE_CODE_GIT_BASH_PATH", "")
	t.Setenv("GIT_EXEC_PATH", filepath.ToSlash(git)+"/mingw64/libexec/git-core")

	if found := findProgram(); found != bash {
		t.Errorf("the shell is %s, want %s", found, bash)
	}
}
