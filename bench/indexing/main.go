// Indexing times the index beside zoekt and ripgrep on each folder given. The programs take turns, so
// that a busy machine slows them alike, and each figure is the median of its runs.
package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"lathe/bench/internal/scratch"
)

var (
	lathe       = flag.String("lathe", "lathe", "the binary")
	zoekt       = flag.String("zoekt", "", "zoekt-index, to run beside it")
	builds      = flag.Int("builds", 3, "how many cold builds")
	runs        = flag.Int("runs", 21, "how many of each query")
	word        = flag.String("word", "ParseDuration", "a name to search for; a common one inflates the peak memory shown for later runs")
	coldQueries = flag.Int("cold", 0, "instead, put so many queries to a process with no index")
	seed        = flag.Uint64("seed", 1, "of those queries")
	phrase      = flag.String("phrase", "how is a request cancelled when the connection closes", "a phrase to search for")
)

type contender struct {
	name string
	run  func() scratch.Result
}

func race(times int, contenders ...contender) (medians []scratch.Result) {
	results := make([][]scratch.Result, len(contenders))
	for range times {
		for i, c := range contenders {
			results[i] = append(results[i], c.run())
		}
	}
	for i, c := range contenders {
		slices.SortFunc(results[i], func(a, b scratch.Result) int { return cmp.Compare(a.Wall, b.Wall) })
		medians = append(medians, results[i][times/2])
		fmt.Printf("  %-22s %s\n", c.name, medians[i])
	}
	return medians
}

func main() {
	flag.Parse()
	for _, dir := range flag.Args() {
		fmt.Println(dir)
		if *coldQueries > 0 {
			measureCold(dir)
		} else {
			measure(dir)
		}
	}
}

func measure(dir string) {
	home := scratch.New()
	defer home.Remove()
	command := func(name string, argv ...string) contender {
		return contender{name, func() scratch.Result { return home.Run(dir, argv...) }}
	}
	cold := func(name, cache string, argv ...string) contender {
		return contender{name, func() scratch.Result {
			scratch.Check(os.RemoveAll(filepath.Join(string(home), cache)))
			return home.Run(dir, argv...)
		}}
	}
	builders := []contender{cold("lathe index", ".cache", *lathe, "index", "--json")}
	if *zoekt != "" {
		builders = append(builders, cold("zoekt-index", ".zoekt", *zoekt, "-disable_ctags", "-index", filepath.Join(string(home), ".zoekt"), "."))
	}
	built := race(*builds, builders...)[0]
	var stats struct{ Files, Bytes float64 }
	scratch.Check(json.Unmarshal(built.Stdout, &stats))
	fmt.Printf("  %.0f files and %.1f MB of text: %.1f MB/s, and %.1f MB for each second of CPU\n",
		stats.Files, stats.Bytes/1e6, stats.Bytes/1e6/built.Wall.Seconds(), stats.Bytes/1e6/built.CPU.Seconds())

	race(*runs, command("lathe search WORD", *lathe, "search", *word), command("lathe search PHRASE", *lathe, "search", *phrase),
		command("rg WORD", "rg", "-n", *word, "."), command("lathe --version", *lathe, "--version"))
	race(max(*runs/3, 1), command("lathe map", *lathe, "map"), command("lathe deps --cycles", *lathe, "deps", "--cycles"),
		command("lathe analyze", *lathe, "analyze", "--dry-run", *phrase), command("rg WORD", "rg", "-n", *word, "."))
	overMCP(home, dir)
}

// overMCP times a warm search from the client's side.
func overMCP(home scratch.Home, dir string) {
	server := connect(home, dir)
	defer server.close()
	race(*runs, contender{"search over MCP", func() scratch.Result { return server.search(*phrase) }})
}

// client talks to a running `lathe mcp serve`.
type client struct {
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	calls  int
}

func connect(home scratch.Home, dir string) *client {
	server := home.Command(dir, *lathe, "mcp", "serve")
	c := &client{server: server, in: scratch.Must(server.StdinPipe()), out: bufio.NewReader(scratch.Must(server.StdoutPipe()))}
	scratch.Check(server.Start())
	c.call("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"0"}}`)
	scratch.Must(fmt.Fprintln(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return c
}

func (c *client) call(method, params string) scratch.Result {
	began := time.Now()
	c.calls++
	scratch.Must(fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.calls, method, params))
	return scratch.Result{Stdout: scratch.Must(c.out.ReadBytes('\n')), Wall: time.Since(began)}
}

func (c *client) search(query string) scratch.Result {
	return c.call("tools/call", fmt.Sprintf(`{"name":"search","arguments":{"query":%s}}`, scratch.Must(json.Marshal(query))))
}

func (c *client) close() {
	scratch.Check(c.in.Close())
	scratch.Check(c.server.Wait())
}
