package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

// scaled is full when LATHE_TEST_FULL is set, as in CI, and otherwise a twentieth of it.
func scaled(full int) int {
	if os.Getenv("LATHE_TEST_FULL") != "" && !testing.Short() {
		return full
	}
	return full / 20
}

// processesAt lists those that work in the project: lathe and all that it started.
// Unlike its environment, a process's folder can be read even in the middle of an exec.
func processesAt(project string) (pids []string) {
	project, _ = filepath.EvalSymlinks(project)
	paths, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, path := range paths {
		if dir, _ := os.Readlink(path); dir == project {
			pids = append(pids, filepath.Base(filepath.Dir(path)))
		}
	}
	return pids
}

// awaitNoProcess looks twice, since a shell may start a command and exit during one look.
func awaitNoProcess(t *testing.T, project string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); len(processesAt(project))+len(processesAt(project)) > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("processes %v outlive lathe", processesAt(project))
		}
	}
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		text, failed := os.ReadFile(filepath.Join(dir, entry.Name()))
		files[entry.Name()], err = string(text), cmp.Or(err, failed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// The server checks each request, so every run shows that the one before left a log that resumes.
func TestKillsAtRandomMoments(t *testing.T) {
	const lines = 20_000
	home, project := t.TempDir(), t.TempDir()
	for _, name := range []string{"a", "b", "linked"} {
		if err := os.WriteFile(filepath.Join(project, name), []byte("head\n"+strings.Repeat("v\n", lines)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Link(filepath.Join(project, "linked"), filepath.Join(t.TempDir(), "other name")); err != nil {
		t.Fatal(err)
	}
	asked := make(chan struct{}, 1)
	var working atomic.Bool
	server := llmtest.New("", llmtest.Options{Observe: func(*llmtest.Request) {}, Respond: func(r *llmtest.Request) string {
		select {
		case asked <- struct{}{}:
		default:
		}
		if r.Purpose != "turn" || !working.Load() {
			return "purpose " + r.Purpose + "\ntext finished"
		}
		name, marks := []string{"a", "b", "linked"}[r.Number%3], []string{`v\n`, `w\n`}
		return fmt.Sprintf(`think Step.
			call Read {"file_path":%q,"limit":2}
			call Edit {"file_path":%[1]q,"old_string":"%s","new_string":"%s","replace_all":true}
			call Bash {"command":"rm -f made*; touch made%d"}`, name, marks[r.Number/3%2], marks[1-r.Number/3%2], r.Number)
	}})
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Dir, cmd.Env = project, append(environment(home, server.URL), "LATHE_CONTEXT_WINDOW=20000")
		return cmd
	}
	succeed := func(args ...string) []byte {
		t.Helper()
		out, err := command(args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		return out
	}
	succeed("-p", "finish")
	working.Store(true)
	random, undone := rand.New(rand.NewPCG(1, 2)), 0
	for kill := range scaled(500) {
		select {
		case <-asked:
		default:
		}
		before, cmd := filesIn(t, project), command("-c", "-p", "work", "--dangerously-skip-permissions")
		maps.DeleteFunc(before, func(name, _ string) bool { return name[0] == '.' })
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for range (kill%5 + 1) / 2 { // most kills fall in the first or second step's work, however slow the machine
			select {
			case <-asked:
			case <-time.After(time.Minute):
				t.Fatalf("after kill %d, the conversation does not resume", kill)
			}
		}
		time.Sleep(time.Duration(random.Float64() * random.Float64() * float64(150*time.Millisecond)))
		_, _ = cmd.Process.Kill(), cmd.Wait()
		awaitNoProcess(t, project)

		after := filesIn(t, project)
		// A file with two names is written in place, so it is whole or has its old text beside it.
		journals, _ := filepath.Glob(filepath.Join(project, ".linked.lathe-*.orig"))
		for _, name := range []string{"a", "b", "linked"} {
			if text := after[name]; text != "head\n"+strings.Repeat(text[len(text)-2:], lines) && (name != "linked" || journals == nil) {
				t.Fatalf("kill %d left %s half written", kill, name)
			}
		}
		// A write that had not taken effect leaves only its temporary file, which the next call clears.
		maps.DeleteFunc(after, func(name, _ string) bool { return name[0] == '.' })
		if maps.Equal(before, after) {
			continue
		}
		undone++
		if out := succeed("undo", "--yes"); !maps.Equal(filesIn(t, project), before) {
			t.Fatalf("after kill %d, undo made %.7q of %.7q, and not %.7q:\n%s", kill, filesIn(t, project), after, before, out)
		}
	}
	working.Store(false)
	succeed("-c", "-p", "finish")
	if err := server.Close(); err != nil || undone == 0 {
		t.Errorf("%d kills left work to undo: %v", undone, err)
	}
	t.Logf("%d kills, of which %d left work to undo", scaled(500), undone)
}

// soakReply is the nth reply of a long run: work of each kind, and a fault of each kind.
func soakReply(n int) string {
	switch {
	case n%500 == 7:
		return "text half\nstall"
	case n%50 == 3:
		return []string{"header retry-after-ms 1\nstatus 429 slow down", "status 500 oops", "status 529 busy", "text half\ncut", "error overloaded_error busy",
			"call Read {\"file_path\":\"f1\"}\ncut"}[n/50%6]
	case n%50 == 11:
		return "call Agent {\"description\":\"look\",\"prompt\":\"SUB look\",\"subagent_type\":\"Explore\"}\ncall Agent {\"description\":\"look\",\"prompt\":\"SUB again\"}"
	case n%50 == 21:
		return `call mcp__index__map {}`
	case n%100 == 31: // the server's shell wrote its id
		return `call Bash {"command":"kill -9 $(cat \"$HOME/server\")"}`
	case n%25 == 15:
		return fmt.Sprintf("call Write {\"file_path\":\"new%d\",\"content\":\"x\"}\ncall Bash {\"command\":\"rm new%[1]d\"}\ncall Bash {\"command\":\"true\",\"run_in_background\":true}", n)
	default:
		return fmt.Sprintf("think Step %d.\ncall Read {\"file_path\":\"f%d\"}", n, n%40)
	}
}

func TestALongRunWithFaultsLeaksNothing(t *testing.T) {
	const perPrompt = 50
	home, project := t.TempDir(), t.TempDir()
	for i := range 40 {
		if err := os.WriteFile(filepath.Join(project, fmt.Sprint("f", i)), []byte(strings.Repeat(fmt.Sprintf("a line of file %d\n", i), 200)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var turns, summaries atomic.Int32
	server := llmtest.New("", llmtest.Options{Observe: func(*llmtest.Request) {}, Respond: func(r *llmtest.Request) string {
		switch first := r.Get("messages.0.content.@reverse.0.text").Str; {
		case r.Purpose != "turn":
			summaries.Add(1)
			return ""
		case strings.HasPrefix(first, "SUB") && r.Get("messages.#").Int() == 1:
			return `call Grep {"pattern":"file 7"}`
		case strings.HasPrefix(first, "SUB") || turns.Add(1)%perPrompt == 0:
			return "text done"
		default:
			return soakReply(int(turns.Load()))
		}
	}})
	servers := fmt.Sprintf(`{"mcpServers":{"index":{"command":"sh","args":["-c","echo $$ >\"$HOME/server\"; exec %s mcp serve"]}}}`, binary)
	cmd := exec.Command(binary, "--input-format", "stream-json", "--output-format", "stream-json", "--dangerously-skip-permissions", "--mcp-config", servers)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = project, &stderr
	cmd.Env = append(environment(home, server.URL), "LATHE_CONTEXT_WINDOW=16000", "LATHE_STALL_TIMEOUT_MS=500")
	in, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill() }()
	out := bufio.NewScanner(stdout)
	out.Buffer(nil, 1<<20)

	type reading struct{ megabytes, descriptors, processes int }
	var readings []reading
	for range scaled(5000) / perPrompt {
		fmt.Fprintln(in, `{"type":"user","message":{"content":"go on"}}`)
		for out.Scan() && gjson.Get(out.Text(), "type").Str != "result" {
		}
		if gjson.Get(out.Text(), "result").Str != "done" {
			_, _ = cmd.Process.Kill(), cmd.Wait()
			t.Fatalf("turn %d: %s\n%s", turns.Load(), out.Text(), stderr.String())
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		kilobytes, _ := strconv.Atoi(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]))
		descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", cmd.Process.Pid))
		readings = append(readings, reading{kilobytes >> 10, len(descriptors), len(processesAt(project))})
	}
	_, _ = cmd.Process.Signal(syscall.SIGQUIT), cmd.Wait() // which lists the goroutines
	awaitNoProcess(t, project)
	goroutines := len(regexp.MustCompile(`(?m)^created by (?:lathe|net|os|github)`).FindAllString(stderr.String(), -1))
	early, late := readings[len(readings)/5], readings[len(readings)-1]
	t.Logf("%d turns and %d summaries; a fifth of the way %+v, at the end %+v and %d goroutines", turns.Load(), summaries.Load(), early, late, goroutines)
	grew := late.megabytes > early.megabytes*5/4+4 && os.Getenv("GORACE") == "" // the race detector's own memory grows
	if err := server.Close(); err != nil || grew || late.descriptors > early.descriptors+6 || late.processes > 5 || goroutines == 0 || goroutines > 30 {
		t.Errorf("%v; the readings were %v", err, readings)
	}
}
