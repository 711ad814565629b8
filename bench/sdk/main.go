// Command sdk times the TypeScript Agent SDK from query() to the first request,
// with each executable that it is given. It needs Node 22.18 or later on PATH.
//
//	go run ./bench/sdk -modules DIR/node_modules ./lathe claude
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"lathe/bench/internal/scratch"
	"lathe/internal/llm/llmtest"
)

//go:embed query.mts
var script []byte

func main() {
	modules := flag.String("modules", "node_modules", "a `folder` that holds the SDK")
	flag.Parse()
	home := scratch.New()
	project := scratch.New()
	defer home.Remove()
	defer project.Remove()
	scratch.Check(os.WriteFile(filepath.Join(string(home), "query.mts"), script, 0o600))
	scratch.Check(os.Symlink(scratch.Must(filepath.Abs(*modules)), filepath.Join(string(home), "node_modules")))
	for _, name := range flag.Args() {
		path, err := exec.LookPath(name)
		if err != nil {
			log.Printf("%s is not installed", name)
			continue
		}
		fmt.Printf("%s: %s from query() to the first request\n", filepath.Base(name), scratch.Median(7, func() time.Duration {
			return measure(home, string(project), scratch.Must(filepath.Abs(path)))
		}))
	}
}

func measure(home scratch.Home, project, executable string) time.Duration {
	server := llmtest.New("", llmtest.Options{Unchecked: true, Respond: func(*llmtest.Request) string { return "text Hello." }})
	defer func() { _ = server.Close() }()
	cmd := home.Command(project, "node", filepath.Join(string(home), "query.mts"), executable)
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=sk-ant-bench-0123456789", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	began := scratch.Must(strconv.ParseFloat(strings.TrimSpace(string(scratch.Must(cmd.Output()))), 64))
	for _, r := range server.Requests() {
		if r.Get("tools.0").Exists() {
			return r.At.Sub(time.UnixMicro(int64(began * 1000)))
		}
	}
	panic(executable + " made no request")
}
