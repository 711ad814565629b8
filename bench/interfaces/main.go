// Command interfaces times each tool through each front end, and each command,
// in a copy of every project that it is given. A tool's time is the gap that the
// model sees, from one request to the next.
//
//	go run ./bench/interfaces -lathe ./lathe -word Handler PROJECT...
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"lathe/bench/internal/scratch"
	"lathe/internal/llm/llmtest"
)

var (
	lathe = flag.String("lathe", "./lathe", "the binary to time")
	word  = flag.String("word", "Handler", "a name that the projects define")
)

const repeats = 5

// calls are made in turn. {n} counts the repeats, and WORD is the flag.
var calls = []string{
	`Write {"file_path":"bench{n}.go","content":"package bench\n\nfunc One() {}\n"}`,
	`Edit {"file_path":"bench{n}.go","old_string":"One","new_string":"Two"}`,
	`Read {"file_path":"bench{n}.go"}`,
	`Glob {"pattern":"bench*.go"}`,
	`Grep {"pattern":"WORD"}`,
	`Code {"query":"WORD"}`,
	`Code {"op":"refs","query":"WORD"}`,
	`Bash {"command":"ls bench{n}.go"}`,
	`Bash {"command":"rm bench{n}.go"}`,
	`TodoWrite {"todos":[{"content":"step {n}","status":"pending"}]}`,
	`Recall {"query":"bench{n}"}`,
}

var commands = []string{
	"--version", "index", "search WORD", "symbols WORD", "refs WORD", "deps --cycles", "map", "pack WORD",
	"analyze WORD --dry-run", "history", "trace", "trace --html", "provider list", "mcp list",
}

func main() {
	flag.Parse()
	*lathe = scratch.Must(filepath.Abs(*lathe))
	for _, source := range flag.Args() {
		home := scratch.New()
		project := filepath.Join(string(home), "project")
		home.Run(".", "cp", "-RL", source, project)
		home.Run(project, *lathe, "index")
		home.Run(project, "sync") // or the first writes would wait for the copy to reach the disk
		fmt.Printf("\n%s\n", filepath.Base(source))
		timeTools(home, project)
		timeCommands(home, project)
		home.Remove()
	}
}

func timeTools(home scratch.Home, project string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	rows := make([]string, len(calls)+2)
	rows[0], rows[1] = "", "start to first request"
	var script strings.Builder
	for i, call := range calls {
		rows[i+2] = strings.ReplaceAll(call[:min(len(call), 32)], "WORD", *word)
		fmt.Fprintf(&script, "repeat %d\ncall %s\n---\n", repeats, strings.ReplaceAll(call, "WORD", *word))
	}
	for _, f := range frontEnds {
		done := make(chan struct{})
		server := llmtest.New(script.String(), llmtest.Options{Unchecked: true, Respond: func(*llmtest.Request) string {
			close(done)
			return "text Done."
		}})
		cmd := home.Command(project, *lathe)
		cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+server.URL, "TERM=xterm-256color")
		began := time.Now()
		f.drive(cmd, done)
		requests := server.Requests()
		scratch.Check(server.Close())
		rows[0] = rows[0] + "\t" + f.name
		rows[1] = fmt.Sprintf("%s\t%s", rows[1], requests[0].At.Sub(began).Round(100*time.Microsecond))
		for i := range calls {
			rows[i+2] += fmt.Sprint("\t", scratch.Median(repeats, func() time.Duration {
				requests = requests[1:]
				if strings.HasPrefix(requests[0].Last(), "[error") {
					panic(requests[0].Last())
				}
				return requests[0].At.Sub(server.Requests()[requests[0].Number-2].At)
			}))
		}
	}
	fmt.Fprintln(table, strings.Join(rows, "\n"))
	scratch.Check(table.Flush())
}

func timeCommands(home scratch.Home, project string) {
	for _, command := range commands {
		argv := append([]string{*lathe}, strings.Fields(strings.ReplaceAll(command, "WORD", *word))...)
		fmt.Printf("lathe %-28s %s\n", strings.Join(argv[1:], " "), scratch.Median(repeats, func() time.Duration { return home.Run(project, argv...).Wall }))
	}
	ask, stop := mcpClient(home.Command(project, *lathe, "mcp", "serve"))
	defer stop()
	for _, tool := range []string{"search", "symbols", "refs", "map", "pack"} {
		arguments := `{"query":"` + *word + `"}`
		if tool == "map" {
			arguments = "{}"
		}
		fmt.Printf("over MCP, %-24s %s\n", tool, scratch.Median(repeats, func() time.Duration {
			began := time.Now()
			ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
			return time.Since(began)
		}))
	}
}
