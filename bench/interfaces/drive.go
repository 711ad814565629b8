package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"github.com/tidwall/gjson"

	"lathe/bench/internal/scratch"
)

const unasked = "--dangerously-skip-permissions"

// frontEnds each run one prompt, and return when lathe has exited. Done is closed at the model's last reply.
var frontEnds = []struct {
	name  string
	drive func(cmd *exec.Cmd, done <-chan struct{})
}{
	{"-p", func(cmd *exec.Cmd, _ <-chan struct{}) {
		cmd.Args = append(cmd.Args, "-p", "go", unasked)
		scratch.Check(cmd.Run())
	}},
	{"SDK", func(cmd *exec.Cmd, _ <-chan struct{}) {
		cmd.Args = append(cmd.Args, "--input-format=stream-json", "--output-format=stream-json", unasked)
		cmd.Stdin = strings.NewReader(`{"type":"user","message":{"content":"go"}}`)
		cmd.Stdout = io.Discard
		scratch.Check(cmd.Run())
	}},
	{"ACP", func(cmd *exec.Cmd, _ <-chan struct{}) {
		cmd.Args = append(cmd.Args, "acp", unasked)
		ask, stop := client(cmd)
		defer stop()
		ask("initialize", `{"protocolVersion":1}`)
		id := ask("session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":[]}`, cmd.Dir)).Get("sessionId").Str
		ask("session/prompt", fmt.Sprintf(`{"sessionId":%q,"prompt":[{"type":"text","text":"go"}]}`, id))
	}},
	{"terminal", func(cmd *exec.Cmd, done <-chan struct{}) {
		cmd.Args = append(cmd.Args, "go", unasked)
		screen := scratch.Must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 100}))
		go func() { _, _ = io.Copy(io.Discard, screen) }()
		<-done
		scratch.Check(cmd.Process.Signal(syscall.SIGTERM))
		_, _ = cmd.Wait(), screen.Close()
	}},
}

// client starts a JSON-RPC server.
func client(cmd *exec.Cmd) (ask func(method, params string) gjson.Result, stop func()) {
	in := scratch.Must(cmd.StdinPipe())
	out := bufio.NewReader(scratch.Must(cmd.StdoutPipe()))
	scratch.Check(cmd.Start())
	id := 0
	ask = func(method, params string) gjson.Result {
		id++
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		for {
			if line := gjson.Parse(scratch.Must(out.ReadString('\n'))); line.Get("error").Exists() || line.Get("result.isError").Bool() {
				panic(line.Raw)
			} else if line.Get("result").Exists() {
				return line.Get("result")
			}
		}
	}
	return ask, func() {
		scratch.Check(in.Close())
		_, _ = io.Copy(io.Discard, out)
		scratch.Check(cmd.Wait())
	}
}

func mcpClient(cmd *exec.Cmd) (ask func(method, params string) gjson.Result, stop func()) {
	ask, stop = client(cmd)
	ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	return ask, stop
}
