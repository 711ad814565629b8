package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
)

// TestClients drives the binary with the real Agent SDKs and a real ACP client.
func TestClients(t *testing.T) {
	systest.SkipUnderWine(t, "the clients are installed for Linux")
	tools := os.Getenv("LATHE_TEST_TOOLS")
	if tools == "" {
		t.Skip("needs the clients from npm and PyPI: run .ci/run")
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/clients", RequireExplicitExec: true, Cmds: commands, Setup: func(env *testscript.Env) error {
		err := setUp(env)
		env.Vars = append(env.Vars, "TOOLS="+tools, "LATHE_BINARY="+binary, "PATH="+filepath.Join(tools, "node", "bin")+":"+env.Getenv("PATH"))
		if err != nil {
			return err
		}
		// A client's script lives in $HOME, out of the project, and finds its packages from there.
		return os.Symlink(filepath.Join(tools, "node_modules"), filepath.Join(env.Getenv("HOME"), "node_modules"))
	}})
}

func TestFiftyRunsShareAHomeAndAProject(t *testing.T) {
	runs := 50
	if systest.UnderWine { // which starts processes slowly
		runs = 10
	}
	home, project := t.TempDir(), t.TempDir()
	var script strings.Builder
	for i := range runs {
		when := fmt.Sprintf("when ^job %d$\n", i)
		fmt.Fprintf(&script, "%scall Write {\"file_path\":\"f%d.go\",\"content\":\"package p\\nfunc Job%[2]d() {}\\n\"}\ncall Bash {\"command\":\"echo %[2]d > s%[2]d.txt\"}\n---\n", when, i)
		fmt.Fprintf(&script, "%scall Code {\"op\":\"symbols\",\"query\":\"Job%d\"}\n---\n%[1]sreject ^\\[error\ntext done %[2]d\n---\n", when, i)
	}
	server := llmtest.New(script.String(), llmtest.Options{})
	run := func(args ...string) string {
		cmd := exec.Command(binary, args...)
		var stderr bytes.Buffer
		cmd.Dir, cmd.Env, cmd.Stderr = project, environment(home, server.URL), &stderr
		out, err := cmd.Output()
		if besidesReceipt := regexp.MustCompile(`lathe: Edited .*\n`).ReplaceAllString(stderr.String(), ""); err != nil || besidesReceipt != "" {
			t.Errorf("%v: %v\n%s", args, err, &stderr)
		}
		return string(out)
	}
	var running sync.WaitGroup
	for i := range runs {
		running.Go(func() {
			run("-p", fmt.Sprint("job ", i), "-n", fmt.Sprint("job ", i), "--dangerously-skip-permissions")
		})
	}
	running.Wait()
	if err := server.Close(); err != nil {
		t.Error(err)
	}
	for i := range runs {
		shown := run("history", "show", fmt.Sprint("job ", i))
		if strings.Count(shown, " gave:") != 3 || !strings.HasSuffix(shown, fmt.Sprintf("done %d\n\n", i)) {
			t.Errorf("job %d lost a record:\n%s", i, shown)
		}
	}
	if files, _ := os.ReadDir(project); len(files) != 2*runs || strings.Count(run("search", "Job", "-n", "100", "--json"), `"symbol":"Job`) != runs {
		t.Errorf("the project has %d files, or the index lacks some", len(files))
	}
}
