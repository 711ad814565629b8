// Command agents times lathe beside the other coding agents that are on PATH,
// against a loopback model that answers at once. It runs on Linux.
//
//	go run ./bench/agents -lathe ./lathe
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"lathe/bench/internal/scratch"
	"lathe/internal/llm/llmtest"
)

const (
	turns     = 60
	fileBytes = 5000
)

func main() {
	lathe := flag.String("lathe", "./lathe", "the binary to time")
	runs := flag.Int("runs", 11, "runs of each kind; the median is shown")
	only := flag.String("only", "", "time only the agents with these names, separated by commas")
	flag.Parse()

	project := newProject()
	defer project.Remove()
	var trials []*trial
	for _, a := range agents(scratch.Must(filepath.Abs(*lathe))) {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), a.name) {
			continue
		}
		if _, err := exec.LookPath(a.argv[0]); err != nil {
			log.Printf("%s is not installed", a.name)
			continue
		}
		home := scratch.New()
		defer home.Remove()
		measure(a, home, string(project), 0) // a first run may set up its home
		trials = append(trials, &trial{agent: a, home: home})
	}
	// The agents take turns, so that a machine whose speed drifts favours none.
	for range *runs {
		for _, t := range trials {
			t.short = append(t.short, measure(t.agent, t.home, string(project), 0))
			if t.read != "" {
				t.long = append(t.long, measure(t.agent, t.home, string(project), turns))
			}
		}
	}
	report(trials)
}

// trial is one agent's runs: short ones of one request, and long ones of many turns.
type trial struct {
	agent
	home        scratch.Home
	short, long []sample
}

func report(trials []*trial) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tto first request\tCPU\tpeak\tfirst request\tper turn\tpeak over 60 turns\t")
	for _, t := range trials {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t\n", t.name,
			median(t.short, "%.1f ms", func(s sample) float64 { return s.firstMs }),
			median(t.short, "%.1f ms", func(s sample) float64 { return s.cpuMs }),
			median(t.short, "%.0f MB", func(s sample) float64 { return s.peakMB }),
			median(t.short, "%.0f B", func(s sample) float64 { return s.bytes }),
			median(t.long, "%.2f ms", func(s sample) float64 { return s.turnMs }),
			median(t.long, "%.0f MB", func(s sample) float64 { return s.peakMB }))
	}
	scratch.Check(table.Flush())
}

func newProject() scratch.Home {
	project := scratch.New()
	for i := range turns {
		line := fmt.Sprintf("const value%02d = \"a line of source, of some length\"\n", i)
		scratch.Check(os.WriteFile(filepath.Join(string(project), fmt.Sprintf("f%d.txt", i)), []byte(strings.Repeat(line, fileBytes/len(line))), 0o600))
	}
	for _, args := range []string{"init -q", "add .", "-c user.name=bench -c user.email=bench@example.com commit -qm files"} {
		project.Run(string(project), append([]string{"git"}, strings.Fields(args)...)...)
	}
	return project
}

type sample struct{ firstMs, cpuMs, peakMB, bytes, turnMs float64 }

// measure runs an agent once, having it read so many files.
func measure(a agent, home scratch.Home, project string, reads int) (s sample) {
	var mu sync.Mutex
	var cmd *exec.Cmd
	var arrivals []time.Time
	server := llmtest.New("", llmtest.Options{Unchecked: true, Observe: func(*llmtest.Request) {}, Respond: func(r *llmtest.Request) string {
		if !slices.ContainsFunc([]string{"/messages", "/responses", "/chat"}, func(path string) bool { return strings.Contains(r.Path, path) }) || strings.Contains(r.Path, "count_tokens") {
			return "status 404 not here"
		}
		if !r.Get("tools.0").Exists() { // a title, or some other side job
			return "text A title"
		}
		mu.Lock()
		defer mu.Unlock()
		arrivals = append(arrivals, r.At)
		s.bytes = cmp.Or(s.bytes, float64(len(r.Body)))
		if n := len(arrivals) - 1; n < reads {
			return "usage 1000 10\ncall " + fmt.Sprintf(a.read, filepath.Join(project, fmt.Sprintf("f%d.txt", n)))
		}
		s.peakMB = scratch.TreePeakMB(cmd.Process.Pid)
		if a.read == "" {
			return "status 400 only the start of this agent is timed"
		}
		return "usage 1000 10\ntext Done."
	}})
	defer func() { _ = server.Close() }()

	var output strings.Builder
	mu.Lock()
	cmd = home.Command(project, a.argv...)
	cmd.Env = append(cmd.Env, a.setUp(string(home), server.URL)...)
	cmd.Stdout = &output
	cmd.Stderr = &output
	began := time.Now()
	scratch.Check(cmd.Start())
	mu.Unlock()
	if err := cmd.Wait(); len(arrivals) <= reads || err != nil && a.read != "" {
		scratch.Check(fmt.Errorf("%s made %d requests: %s\n%s", a.name, len(arrivals), cmd.ProcessState, output.String()))
	}
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	s.firstMs = ms(arrivals[0].Sub(began))
	s.cpuMs = ms(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime())
	s.turnMs = ms(arrivals[reads].Sub(arrivals[0])) / float64(max(reads, 1))
	return s
}

func median(samples []sample, format string, value func(sample) float64) string {
	if len(samples) == 0 {
		return "not measured"
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(value(a), value(b)) })
	return fmt.Sprintf(format, value(samples[len(samples)/2]))
}
