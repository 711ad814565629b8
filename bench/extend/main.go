// Command extend measures what skills, MCP servers and sub-agents cost, against a loopback model that answers at once.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"lathe/bench/internal/scratch"
	"lathe/internal/llm"
	"lathe/internal/llm/llmtest"
)

var (
	lathe       = flag.String("lathe", "lathe", "the `binary` to measure")
	reference   = flag.String("server", "", "the `path` of mcp-server-everything")
	tree        = flag.String("tree", "", "a large project's `folder`, which is copied and not changed")
	marketplace = flag.String("marketplace", "", "measure only plugins, from the marketplace in this `folder`")
	runs        = flag.Int("runs", 31, "runs for each median of start-up")
)

func main() {
	flag.Parse()
	if *marketplace != "" {
		plugins()
		return
	}
	if *reference == "" {
		log.Fatal("give -server or -marketplace")
	}
	startUp()
	requestSize()
	crowd()
	if *tree != "" {
		isolation()
	}
}

// run runs one prompt in a project. respond is given each request, and lathe's process.
func run(home scratch.Home, project string, respond func(*llmtest.Request, *exec.Cmd) string, flags ...string) (began time.Time) {
	var started sync.WaitGroup
	cmd := home.Command(project, append([]string{*lathe, "-p", "go", "--trust"}, flags...)...)
	server := llmtest.New("", llmtest.Options{Unchecked: true, Observe: func(*llmtest.Request) {}, Respond: func(r *llmtest.Request) string {
		started.Wait()
		return respond(r, cmd)
	}})
	defer func() { _ = server.Close() }()
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=sk-ant-bench-0123456789")
	cmd.Stderr = os.Stderr
	started.Add(1)
	began = time.Now()
	scratch.Check(cmd.Start())
	started.Done()
	scratch.Check(cmd.Wait())
	return began
}

func write(path, text string) {
	scratch.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	scratch.Check(os.WriteFile(path, []byte(text), 0o600))
}

// newProject makes a project with so many skills of 4 KB, and copies of the reference server.
func newProject(skills, servers int) scratch.Home {
	project := scratch.New()
	entries := map[string]any{}
	for i := range skills {
		write(fmt.Sprintf("%s/.claude/skills/skill-%d/SKILL.md", project, i), fmt.Sprintf("---\nname: skill-%d\ndescription: %s\n---\n%s",
			i, strings.Repeat("Use it for one kind of task. ", 7), strings.Repeat("One step of the instructions, in a line.\n", 100)))
	}
	for i := range servers {
		entries[fmt.Sprint("everything", i)] = map[string]string{"command": *reference}
	}
	if servers > 0 {
		write(string(project)+"/.mcp.json", string(llm.JSON(map[string]any{"mcpServers": entries})))
	}
	for i := range 200 {
		write(fmt.Sprintf("%s/src/f%d.txt", project, i), strings.Repeat("a line of source, of some length\n", 150))
	}
	return project
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func startUp() {
	home := scratch.New()
	projects := []scratch.Home{newProject(0, 0), newProject(100, 10), newProject(100, 0), newProject(0, 10)}
	var times [4][]time.Duration
	for range *runs {
		for i, project := range projects {
			var first time.Time
			began := run(home, string(project), func(r *llmtest.Request, _ *exec.Cmd) string {
				first = r.At
				return "text Done."
			})
			times[i] = append(times[i], first.Sub(began))
		}
	}
	plain := median(times[0])
	fmt.Printf("start to first request: %.1f ms; 100 skills and 10 servers add %.1f ms (the skills alone %.1f, the servers alone %.1f)\n",
		plain, median(times[1])-plain, median(times[2])-plain, median(times[3])-plain)
	for _, folder := range append(projects, home) {
		folder.Remove()
	}
}

// requestSize compares a request made once every server has connected with the same request without servers.
func requestSize() {
	var sizes [2]int
	for i, servers := range []int{0, 8} {
		home := scratch.New()
		project := newProject(0, servers)
		run(home, string(project), func(r *llmtest.Request, _ *exec.Cmd) string {
			sizes[i] = len(r.Body)
			if r.Number == 1 {
				return `call ToolSearch {"query":"select:nothing"}` // which waits for them all
			}
			if connected := strings.Count(r.Text(), "has the tools"); connected != servers {
				log.Fatalf("%d of %d servers connected", connected, servers)
			}
			return "text Done."
		})
		home.Remove()
		project.Remove()
	}
	fmt.Printf("eight reference servers add %d bytes to a request of %d\n", sizes[1]-sizes[0], sizes[0])
}

// crowd has 16 writers each read ten files and write one, in copies. None ends before all have got that far.
func crowd() {
	const agents, reads = 16, 10
	home := scratch.New()
	project := newProject(0, 0)
	defer home.Remove()
	defer project.Remove()
	var together sync.WaitGroup
	var named atomic.Int32
	var peak float64
	together.Add(agents)
	run(home, string(project), func(r *llmtest.Request, cmd *exec.Cmd) string {
		step := int(r.Get("messages.#").Int()) / 2
		switch sub := strings.Contains(r.Get("system").Raw, "You are a sub-agent"); {
		case !sub && step == 0:
			return strings.Repeat(`call Agent {"prompt":"Work"}`+"\n", agents)
		case !sub:
			peak = scratch.TreePeakMB(cmd.Process.Pid)
		case step < reads:
			return fmt.Sprintf(`call Read {"file_path":"src/f%d.txt"}`, step)
		case step == reads:
			return fmt.Sprintf(`call Write {"file_path":"out/%d.txt","content":"done"}`, named.Add(1))
		default:
			together.Done()
			together.Wait()
		}
		return "text Done."
	}, "--permission-mode", "acceptEdits")
	fmt.Printf("%d parallel sub-agents: %.0f MB at the peak, %d files merged\n", agents, peak, len(scratch.Must(os.ReadDir(string(project)+"/out"))))
}

// isolation times from the request that brings an Agent call to the isolated agent's first request.
func isolation() {
	home := scratch.New()
	defer home.Remove()
	project := string(home) + "/project"
	scratch.Check(os.CopyFS(project, os.DirFS(*tree)))
	var ready, merged []time.Duration
	for range 5 {
		var at [3]time.Time
		run(home, project, func(r *llmtest.Request, _ *exec.Cmd) string {
			at[r.Number-1] = r.At
			if r.Number == 1 {
				return `call Agent {"prompt":"Work","isolation":"worktree"}`
			} else if r.Number == 2 && !strings.Contains(r.Text(), "private copy") {
				log.Fatal("the agent has no copy")
			}
			return "text Done."
		})
		ready = append(ready, at[1].Sub(at[0]))
		merged = append(merged, at[2].Sub(at[1]))
	}
	files := strings.Count(string(home.Run(project, "find", ".", "-type", "f").Stdout), "\n")
	fmt.Printf("a copy of %d files: ready in %.0f ms, merged in %.0f ms\n", files, median(ready), median(merged))
}
