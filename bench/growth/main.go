// Command growth looks for costs that grow faster than their input: it runs each
// case at a large size and at ten times that, and compares lathe's CPU time and peak memory.
//
//	go run ./bench/growth -lathe ./lathe
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"lathe/bench/internal/scratch"
	"lathe/internal/llm/llmtest"
)

// setUp fills a project for size n, and gives the model's script and lathe's stdin.
type setUp func(write func(name, text string), n int) (script, stdin string)

var cases = []struct {
	name  string
	size  int
	setUp setUp
}{
	{"turns, each reading a new file", 300, func(write func(string, string), n int) (string, string) {
		for i := range n {
			write(fmt.Sprint("f", i+1), strings.Repeat("a line of text\n", 300))
		}
		return fmt.Sprintf("repeat %d\ncall Read {\"file_path\":\"f{n}\"}", n), ""
	}},
	{"calls in one reply", 100, func(write func(string, string), n int) (script, _ string) {
		for i := range n {
			script += fmt.Sprintf("call Write {\"file_path\":\"f%d\",\"content\":\"x\"}\n", i)
		}
		return script, ""
	}},
	{"deny rules, over 20 calls", 1000, func(write func(string, string), n int) (string, string) {
		rules := make([]string, n)
		for i := range rules {
			rules[i] = fmt.Sprintf([]string{"Bash(tool%d *)", "Read(./private%d/**)", "Edit(*.generated%d)"}[i%3], i)
		}
		write(".claude/settings.json", `{"permissions":{"deny":`+string(scratch.Must(json.Marshal(rules)))+"}}")
		return "repeat 10\ncall Write {\"file_path\":\"f{n}\",\"content\":\"x\"}\ncall Bash {\"command\":\"cat f{n}\"}", ""
	}},
	{"bytes of a command's output", 5 << 20, func(write func(string, string), n int) (string, string) {
		write("out", strings.Repeat("a line of output\n", n/17))
		return `call Bash {"command":"cat out"}`, ""
	}},
	{"bytes in one line, read, searched and edited", 1 << 20, func(write func(string, string), n int) (string, string) {
		write("line", strings.Repeat("ab ", n/6)+"needle"+strings.Repeat(" cd", n/6))
		return `call Read {"file_path":"line"}
			call Grep {"pattern":"needle","output_mode":"content"}
			call Edit {"file_path":"line","old_string":"needle","new_string":"pin"}`, ""
	}},
	{"bytes of a file that is edited", 5 << 20, func(write func(string, string), n int) (string, string) {
		write("table", strings.Repeat("a row of the table\r\n", n/20)+"last\r\n")
		return `call Edit {"file_path":"table","old_string":"last","new_string":"final"}`, ""
	}},
	{"bytes of a file that is merged", 20 << 20, func(_ func(string, string), n int) (string, string) {
		return fmt.Sprintf(`call Agent {"prompt":"Make it","isolation":"worktree"}
---
call Bash {"command":"yes row | head -c %d >table"}
---
text Made.`, n), ""
	}},
	{"bytes of a reply", 200 << 10, func(_ func(string, string), n int) (string, string) {
		return "text " + strings.Repeat("word ", n/5) + "\ncall Glob {\"pattern\":\"*\"}", ""
	}},
	{"bytes of a prompt that must be summarised", 1000 << 10, func(_ func(string, string), n int) (string, string) {
		return `call Glob {"pattern":"*"}`, strings.Repeat("Do not skip a line. @someone wrote it.\n", n/39)
	}},
}

func main() {
	lathe := flag.String("lathe", "./lathe", "the binary to measure")
	only := flag.String("only", "", "run only the cases with this in their names")
	flag.Parse()
	path := scratch.Must(filepath.Abs(*lathe))
	for _, c := range cases {
		if !strings.Contains(c.name, *only) {
			continue
		}
		cpu, peak := measure(path, c.setUp, c.size)
		cpu10, peak10 := measure(path, c.setUp, 10*c.size)
		fmt.Printf("%9d %-46s %7s %4.0f MB; ten times that: %7s %4.0f MB, %4.1f times the CPU\n",
			c.size, c.name, cpu, peak, cpu10, peak10, cpu10.Seconds()/cpu.Seconds())
	}
}

// measure runs one case at one size. The peak is taken at the last request.
func measure(lathe string, prepare setUp, size int) (cpu time.Duration, peakMB float64) {
	home := scratch.New()
	project := scratch.New()
	defer home.Remove()
	defer project.Remove()
	script, stdin := prepare(func(name, text string) {
		path := filepath.Join(string(project), name)
		scratch.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		scratch.Check(os.WriteFile(path, []byte(text), 0o600))
	}, size)

	cmd := home.Command(string(project), lathe, "-p", "go", "--dangerously-skip-permissions", "--model", "claude-haiku-4-5")
	var mu sync.Mutex
	server := llmtest.New(script+"\n---\ntext Done.", llmtest.Options{Unchecked: true, Observe: func(*llmtest.Request) {
		mu.Lock()
		defer mu.Unlock()
		peakMB = scratch.TreePeakMB(cmd.Process.Pid)
	}})
	var output strings.Builder
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+server.URL)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &output
	cmd.Stderr = &output
	mu.Lock()
	scratch.Check(cmd.Start())
	mu.Unlock()
	if err := cmd.Wait(); err != nil {
		scratch.Check(fmt.Errorf("%w\n%s", err, output.String()))
	}
	scratch.Check(server.Close())
	return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Round(time.Millisecond), peakMB
}
