// Package scratch runs the programs that a benchmark measures, in an environment of their own.
package scratch

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"
)

// Home is an empty home folder.
type Home string

// New makes one. Remove it when done.
func New() Home { return Home(Must(os.MkdirTemp("", "lathe-bench"))) }

// Remove deletes the folder with all that was cached in it.
func (h Home) Remove() { _ = os.RemoveAll(string(h)) }

// Result is what one run wrote and cost.
type Result struct {
	Stdout    []byte
	Wall, CPU time.Duration
	PeakMB    float64
}

// Command prepares a program to run in dir.
func (h Home) Command(dir string, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + string(h), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	return cmd
}

// Run runs a program in dir, and ends the benchmark if it fails.
func (h Home) Run(dir string, argv ...string) Result {
	var stdout, stderr bytes.Buffer
	cmd := h.Command(dir, argv...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%s in %s: %v\n%s", argv[0], dir, err, stderr.Bytes())
	}
	return Result{stdout.Bytes(), time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakMB(cmd.ProcessState)}
}

func (r Result) String() string {
	if r.CPU == 0 {
		return fmt.Sprintf("%9.1f ms wall", r.Wall.Seconds()*1000)
	}
	return fmt.Sprintf("%9.1f ms wall %9.1f ms CPU %6.0f MB", r.Wall.Seconds()*1000, r.CPU.Seconds()*1000, r.PeakMB)
}

// Must ends the benchmark on an error.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check ends the benchmark on an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Median measures so many times, and gives the middle result.
func Median(runs int, measure func() time.Duration) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		times[i] = measure()
	}
	slices.Sort(times)
	return times[runs/2].Round(100 * time.Microsecond)
}
