package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

// console is the real binary on a bare pseudo-terminal, which adds no delay of its own.
type console struct {
	testing.TB
	cmd    *exec.Cmd
	pty    *os.File
	output chan []byte
}

func openConsole(tb testing.TB, home, url string) *console {
	c := &console{TB: tb, cmd: exec.Command(binary), output: make(chan []byte, 1<<16)}
	c.cmd.Dir, c.cmd.Env = filepath.Join(home, "shop"), append(environment(home, url), "TERM=xterm-256color")
	var err error
	if c.pty, err = pty.StartWithSize(c.cmd, &pty.Winsize{Cols: 100, Rows: 30}); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(c.close)
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := c.pty.Read(buffer)
			if err != nil {
				return
			}
			c.output <- bytes.Clone(buffer[:n])
		}
	}()
	c.await("❯")
	return c
}

func (c *console) close() {
	_ = c.cmd.Process.Signal(syscall.SIGTERM)
	_ = c.cmd.Wait()
	_ = c.pty.Close()
}

func (c *console) await(text string) {
	timeout := time.After(3 * time.Minute)
	for seen := []byte{}; !bytes.Contains(seen, []byte(text)); {
		select {
		case chunk := <-c.output:
			seen = append(seen[max(len(seen)-len(text), 0):], chunk...)
		case <-timeout:
			c.Fatalf("no %q after %q", text, seen)
		}
	}
}

// quiet returns once nothing has been drawn for a while.
func (c *console) quiet(d time.Duration) {
	for timeout := time.After(time.Minute); ; {
		select {
		case <-c.output:
		case <-time.After(d):
			return
		case <-timeout:
			c.Fatal("the drawing never stops")
		}
	}
}

func (c *console) press(keys, until string) time.Duration {
	began := time.Now()
	if _, err := c.pty.WriteString(keys); err != nil {
		c.Fatal(err)
	}
	c.await(until)
	return time.Since(began)
}

// idle watches for two seconds, and gives the CPU time taken and the memory held.
func (c *console) idle() (cpu time.Duration, megabytes float64) {
	field := func(path string, i int) int {
		data, _ := os.ReadFile(path)
		n, _ := strconv.Atoi(strings.Fields(string(data))[i])
		return n
	}
	folder := fmt.Sprint("/proc/", c.cmd.Process.Pid)
	used := func() (total time.Duration) {
		threads, _ := filepath.Glob(folder + "/task/*/schedstat")
		for _, thread := range threads {
			total += time.Duration(field(thread, 0))
		}
		return total
	}
	c.quiet(2 * time.Second)
	before := used()
	c.quiet(2 * time.Second)
	return used() - before, float64(field(folder+"/statm", 1)*os.Getpagesize()) / 1e6
}

// afterCalls runs a turn of n reads, each of a different 5 KB file.
func afterCalls(tb testing.TB, n int) *console {
	s := scene{files: map[string]string{}, script: fmt.Sprintf("repeat %d\ncall Read {\"file_path\":\"f{n}.txt\"}\n---\ntext Finished.", n)}
	for i := range n {
		s.files[fmt.Sprintf("f%d.txt", i+1)] = strings.Repeat(fmt.Sprintf("%-49d\n", i), 100)
	}
	home, server := s.stage(tb, llmtest.Options{Unchecked: true, Observe: func(*llmtest.Request) {}})
	c := openConsole(tb, home, server.URL)
	c.press("go\r", "Finished.")
	return c
}

func TestIdleAfterTwoThousandCalls(t *testing.T) {
	if testing.Short() {
		t.Skip("this test is long")
	}
	t.Parallel()
	c := afterCalls(t, 2000)
	// The bounds catch a busy loop or a leak. The benchmark has the figures.
	if cpu, megabytes := c.idle(); cpu > 50*time.Millisecond || megabytes > 100 && os.Getenv("LATHE_TEST_BINARY") == "" {
		t.Errorf("idle, it took %s of CPU and held %.0f MB", cpu, megabytes)
	}
	c.press("§", "§")
}

func reportTimes(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkTerminalReady runs from starting the process to the echo of a key.
func BenchmarkTerminalReady(b *testing.B) {
	home, server := scene{files: shop}.stage(b, llmtest.Options{})
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		c := openConsole(b, home, server.URL)
		c.press("§", "§")
		times = append(times, time.Since(began))
		c.close()
	}
	reportTimes(b, times)
}

func BenchmarkTerminalKey(b *testing.B) {
	typeSlowly := func(b *testing.B, c *console, reset string) {
		var times []time.Duration
		for i := 0; b.Loop(); i++ {
			key := string(rune('一' + i%20_000))
			times = append(times, c.press(key, key))
			_, _ = c.pty.WriteString(reset)
			time.Sleep(23 * time.Millisecond) // out of step with the frames
		}
		reportTimes(b, times)
	}
	for _, calls := range []int{1, 2000} {
		b.Run(fmt.Sprint("after-", calls, "-calls"), func(b *testing.B) {
			c := afterCalls(b, calls)
			cpu, megabytes := c.idle()
			typeSlowly(b, c, "\x7f")
			b.ReportMetric(cpu.Seconds()*1000/2, "idle-cpu-ms/s")
			b.ReportMetric(megabytes, "idle-MB")
		})
	}
	b.Run("streaming", func(b *testing.B) {
		parts := slices.Repeat([]string{"Some **bold** words, ", "!sleep 1ms", "and `code`.\n```go\nreturn 1\n```\n", "!sleep 1ms"}, 20_000)
		home, server := scene{script: streamed(parts...)}.stage(b, llmtest.Options{})
		c := openConsole(b, home, server.URL)
		c.press("go\r", "bold")
		typeSlowly(b, c, "\x7f")
	})
	b.Run("completing-in-20000-files", func(b *testing.B) {
		s := scene{files: map[string]string{}}
		for i := range 20_000 {
			s.files[fmt.Sprintf("pkg%d/file%d.go", i/100, i)] = fmt.Sprintf("package p\n\nfunc Name%d() {}\n", i)
		}
		home, server := s.stage(b, llmtest.Options{})
		c := openConsole(b, home, server.URL)
		first := c.press("@file123", "file123.go")
		typeSlowly(b, c, "\x7f")
		b.ReportMetric(first.Seconds()*1000, "first-menu-ms")
	})
}

// BenchmarkTerminalReview has a command change 2,000 files of 200 lines. It times opening the review up to the first diff, and each move.
func BenchmarkTerminalReview(b *testing.B) {
	const files = 2000
	s := scene{files: map[string]string{}, script: "call Bash {\"command\":\"perl -pi -e s/old/new/ pkg*/*\"}\n---\ntext Finished."}
	for i := range files {
		var source strings.Builder
		for line := range 200 {
			fmt.Fprintf(&source, "\tvalue%d := call(%q, %d)\n", line, []string{"old", "kept"}[min(line%10, 1)], i)
		}
		s.files[fmt.Sprintf("pkg%02d/file%04d.go", i/100, i)] = source.String()
	}
	home, server := s.stage(b, llmtest.Options{})
	c := openConsole(b, home, server.URL)
	c.press("go\r", "Enter picks")
	c.press("1", "Finished.")
	measure := func(name string, once func(i int) time.Duration) {
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				c.quiet(23 * time.Millisecond)
				times = append(times, once(i))
			}
			reportTimes(b, times)
		})
	}
	measure("open", func(int) time.Duration {
		took := c.press("\x18", "value0")
		c.press("q", "? for keys")
		return took
	})
	c.press("\x18", "value0")
	measure("line", func(i int) time.Duration { return c.press("jk"[i/100%2:][:1], "❯") })
	c.press("g", "")
	measure("file", func(i int) time.Duration { return c.press("l", fmt.Sprintf(" %d of", i+2)) })
	c.press("q", "? for keys")
	b.Run("idle", func(b *testing.B) {
		cpu, megabytes := c.idle()
		for b.Loop() {
		}
		b.ReportMetric(cpu.Seconds()*1000/2, "idle-cpu-ms/s")
		b.ReportMetric(megabytes, "idle-MB")
	})
}
