package guard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"lathe/internal/guard"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/protocol"
	"lathe/internal/sys/systest"
	"lathe/internal/tool"
)

// largeRig has 11,000 files of 4 KB in 1,100 folders, in a repository, with a .env.
func largeRig(b *testing.B) *rig {
	r := newRig(b, map[string]string{".env": dotEnv, ".gitignore": ".env\n"})
	for i := range 11000 {
		r.put(fmt.Sprintf("d%d/e%d/f%d.go", i%50, i%1100, i), strings.Repeat(fmt.Sprintf("// line %7d\n", i), 256))
	}
	r.user("git init -q")
	time.Sleep(50 * time.Millisecond) // a file that is newer than this is read again at each checkpoint
	return r
}

var usualRules = `{"permissions": {"allow": ["Bash(go test *)", "Bash(npm run *)", "Edit(docs/**)"], "deny": ["Bash(rm -rf *)", "Bash(sudo *)", "Read(./secrets/**)"]}}`

func sizes(b *testing.B, run func(*testing.B, *rig)) {
	b.Run("small", func(b *testing.B) { run(b, newRig(b, map[string]string{".env": dotEnv, "d0/e0/f0.go": "x"})) })
	b.Run("large", func(b *testing.B) { run(b, largeRig(b)) })
}

// instead is the request with something else in place of the tool's own work.
func instead(req guard.Request, run func() string) guard.Request {
	actual, other := req.Tool, *req.Tool
	other.Prepare = func(input json.RawMessage) (tool.Call, error) {
		call, err := actual.Prepare(input)
		call.Run = func(context.Context, tool.Grant) (tool.Result, error) { return tool.Result{Text: run()}, nil }
		return call, err
	}
	req.Tool = &other
	return req
}

func measure(b *testing.B, r *rig, req guard.Request) {
	run := func() {
		if result, _ := r.gate.Run(b.Context(), req); result.IsError {
			b.Fatal(result.Text)
		}
	}
	for run(); b.Loop(); {
		run()
	}
}

// reportCPU adds the time on all cores together, which other work on the machine disturbs less.
func reportCPU(b *testing.B) (done func()) {
	start := systest.CPUTime(b)
	return func() { b.ReportMetric(float64(systest.CPUTime(b)-start)/1e6/float64(b.N), "cpu-ms/op") }
}

// BenchmarkGate times the gate alone: the tool only returns 5 KB of text.
func BenchmarkGate(b *testing.B) {
	text := strings.Repeat("func main() { fmt.Println(\"hello, world\") }\n", 115)
	idle := func() string { return text }
	sizes(b, func(b *testing.B, r *rig) {
		r.start(usualRules, guard.Options{Mode: protocol.ModeBypass})
		b.Run("read", func(b *testing.B) { measure(b, r, instead(r.request("Read", "file_path", "d0/e0/f0.go"), idle)) })
		b.Run("shell", func(b *testing.B) {
			measure(b, r, instead(r.request("Bash", "command", "cd d0 && git status && ls | head"), idle))
		})
		b.Run("shell search", func(b *testing.B) { measure(b, r, instead(r.request("Bash", "command", "grep -rn main d0"), idle)) })
		edits := 0
		b.Run("edit", func(b *testing.B) { // with the write itself, and its checkpoint
			measure(b, r, instead(r.request("Write", "file_path", "d0/e0/f0.go", "content", ""), func() string {
				edits++
				r.put("d0/e0/f0.go", fmt.Sprint(text, edits))
				return text
			}))
		})
		r.start(rules("deny", "Read(*.pem)"), guard.Options{Mode: protocol.ModeBypass})
		b.Run("shell under a wildcard deny", func(b *testing.B) {
			measure(b, r, instead(r.request("Bash", "command", "cd d0 && git status && ls | head"), idle))
		})
	})
}

// BenchmarkSandbox times a command through the gate. Each confined case is to be
// compared with the free one before it, which does all the same but the sandbox.
func BenchmarkSandbox(b *testing.B) {
	r := newRig(b, map[string]string{".env": dotEnv, "secrets/a": "a"})
	r.user("git init -q")
	r.start(usualRules, guard.Options{}).needSandbox()
	for _, c := range []struct {
		name, line string
		mode       protocol.Mode
	}{
		{"read/free", "true", protocol.ModeBypass}, {"read/confined", "true", protocol.ModeDefault},
		{"write/free", "umask", protocol.ModeBypass}, {"write/confined", "umask", protocol.ModeAuto},
	} {
		check(b, r.gate.SetMode(c.mode))
		b.Run(c.name, func(b *testing.B) {
			measure(b, r, r.request("Bash", "command", c.line))
		})
	}
}

// BenchmarkCheckpoint times both halves of the checkpoint around a command that writes one file.
func BenchmarkCheckpoint(b *testing.B) {
	r := largeRig(b)
	edits := 0
	around := func(b *testing.B, store *checkpoint.Store, name string) {
		step, err := store.Begin(b.Context(), checkpoint.Origin{}, checkpoint.Scope{Tree: true})
		check(b, err)
		edits++
		r.put(strings.ReplaceAll(name, "#", fmt.Sprint(edits)), fmt.Sprint(edits))
		check(b, step.End(b.Context()))
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			r.user("rm -rf ~/.cache")
			b.StartTimer()
			around(b, checkpoint.New(r.dirs), "d0/e0/f0.go")
		}
	})
	b.Run("new process", func(b *testing.B) {
		around(b, checkpoint.New(r.dirs), "d0/e0/f0.go")
		defer reportCPU(b)()
		for b.Loop() {
			around(b, checkpoint.New(r.dirs), "d0/e0/f0.go")
		}
	})
	for _, c := range [][2]string{{"changes a file", "d0/e0/f0.go"}, {"creates a file", "d9/e9/new#.go"}} {
		b.Run(c[0], func(b *testing.B) {
			store := checkpoint.New(r.dirs)
			around(b, store, c[1])
			defer reportCPU(b)()
			for b.Loop() {
				around(b, store, c[1])
			}
		})
	}
}
