package search

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/tool/tooltest"
)

// BenchmarkGrep searches the Go distribution's source with Grep and with ripgrep
// by turns. It checks that they agree, and reports the ratios of their times.
func BenchmarkGrep(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		b.Skip("ripgrep is not installed")
	}
	goroot, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	k := tooltest.New(b, nil)
	k.Root = filepath.Join(strings.TrimSpace(string(goroot)), "src")
	k.Tools = Tools(k.Workspace, nil)
	k.OK("Grep", tooltest.Args{"pattern": "fills the page cache for both"})
	for _, c := range []struct {
		name, pattern string
		ignoreCase    bool
	}{
		{"literal", "ErrUnexpectedEOF", false},
		{"literal-short", "TODO", false},
		{"literal-common", "return nil", false},
		{"fold", "deadline exceeded", true},
		{"fold-short", "mutex", true},
		{"alternation", "ReadFull|WriteString|NewScanner|Unmarshal", false},
		{"alternation-short", "TODO|FIXME|XXX", false},
		{"alternation-fold", "timeout|deadline|cancel", true},
		{"regex", `func \(\w+ \*Server\) \w+`, false},
		{"date", `\d{4}-\d\d-\d\d`, false},
		{"weak-literal", `\w+\s+=\s+\w+\(\w*\)$`, false},
		{"no-literal", `^[A-Z]{20,}`, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			flags := []string{"--no-config", "--count", "--hidden", "-e", c.pattern, "."}
			if c.ignoreCase {
				flags = append(flags, "-i")
			}
			var wall, cpu, rgWall, rgCPU time.Duration
			for b.Loop() {
				start, startCPU := time.Now(), systest.CPUTime(b)
				result := k.OK("Grep", tooltest.Args{"pattern": c.pattern, "-i": c.ignoreCase, "output_mode": "count"})
				wall, cpu = wall+time.Since(start), cpu+systest.CPUTime(b)-startCPU

				rg := exec.CommandContext(b.Context(), "rg", flags...)
				rg.Dir, start = k.Root, time.Now()
				out, err := rg.Output()
				if err != nil {
					b.Fatal(err)
				}
				rgWall, rgCPU = rgWall+time.Since(start), rgCPU+rg.ProcessState.UserTime()+rg.ProcessState.SystemTime()
				if want := " in " + strconv.Itoa(strings.Count(string(out), "\n")) + " files"; !strings.HasSuffix(result.Summary, want) {
					b.Errorf("Grep found %s; ripgrep found some%s", result.Summary, want)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(wall.Milliseconds())/float64(b.N), "ms")
			b.ReportMetric(float64(rgWall.Milliseconds())/float64(b.N), "rg-ms")
			b.ReportMetric(float64(wall)/float64(rgWall), "wall/rg")
			b.ReportMetric(float64(cpu)/float64(rgCPU), "cpu/rg")
		})
	}
}
