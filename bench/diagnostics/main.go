// Diagnostics measures what a model is told after an edit, through the built binary and a real language server.
//
//	go run ./bench/diagnostics -lathe ./lathe -ext .go -oracle 'go vet ./...' CLONE
//
// It seeds faults at the clone's HEAD, and counts those that are reported. It then replays the latest
// commits as edits, and counts each that draws any report as a false alarm. The clone must have its
// dependencies installed, and its files are overwritten.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lathe/bench/internal/scratch"
)

var (
	lathe     = flag.String("lathe", "lathe", "the binary")
	extension = flag.String("ext", ".go", "the language's file extension: .go, .py, .ts or .rs")
	faults    = flag.Int("faults", 100, "how many faults to seed")
	commits   = flag.Int("commits", 100, "how many commits to replay")
	oracle    = flag.String("oracle", "", "a command that fails on a fault; a seed that goes unreported and passes it was no fault")
	prepare   = flag.String("prepare", "true", "a command that fetches a commit's dependencies")
	passed    = flag.String("env", "", "the variables to pass on, such as GOMODCACHE, with commas between them")
	verbose   = flag.Bool("v", false, "show each miss and each alarm")
)

func main() {
	flag.Parse()
	root := scratch.Must(filepath.Abs(flag.Arg(0)))
	s := startSession(root)
	defer s.close()
	head := s.git("rev-parse", "HEAD")
	defer s.git("checkout", "-qf", head)
	fmt.Printf("%s at %.8s\n", filepath.Base(root), head)
	seedFaults(s)
	replayCommits(s)
}

func seedFaults(s *session) {
	seeder := newSeeder(s.root, strings.Fields(s.git("ls-files", "*"+*extension)), rand.New(rand.NewPCG(1, 2)))
	seeded, reported := map[string]int{}, map[string]int{}
	if *oracle != "" && s.shell(*oracle) != nil {
		log.Fatal("the oracle fails before any fault is seeded")
	}
	var waits []time.Duration
	late, harmless := 0, 0
	for len(waits) < *faults {
		f := seeder.next()
		scratch.Check(os.WriteFile(s.scratchFile(), []byte(f.text), 0o644))
		heard := s.edit(fmt.Sprintf("cp %s %s", s.scratchFile(), f.path))
		if heard.report == "" && *oracle != "" && s.shell(*oracle) == nil {
			harmless++
		} else {
			seeded[f.kind]++
			waits = append(waits, heard.wait)
			if heard.report != "" {
				reported[f.kind]++
			} else if *verbose {
				fmt.Printf("missed: %s in %s: %s\n", f.kind, f.path, f.line)
			}
		}
		if heard.late {
			late++
		}
		s.git("checkout", "-q", "--", f.path)
	}
	total := 0
	for _, kind := range slices.Sorted(maps.Keys(seeded)) {
		fmt.Printf("  %-20s %d of %d\n", kind, reported[kind], seeded[kind])
		total += reported[kind]
	}
	slices.Sort(waits)
	if len(waits) > 0 {
		fmt.Printf("reported %d of %d faults, %d of them in a reminder; %d more seeds were harmless; median step %s\n",
			total, len(waits), late, harmless, waits[len(waits)/2].Round(time.Millisecond))
	}
}

func replayCommits(s *session) {
	hashes := strings.Fields(s.git("log", "--first-parent", "--format=%H", fmt.Sprint("-", *commits), "--", "*"+*extension))
	alarms := 0
	for _, hash := range slices.Backward(hashes) {
		for _, commit := range []string{hash + "^", hash} {
			s.git("checkout", "-qf", commit)
			scratch.Check(s.shell(*prepare))
		}
		s.git("checkout", "-qf", hash+"^")
		if heard := s.edit("git checkout -qf " + hash); heard.report != "" {
			alarms++
			if *verbose {
				fmt.Printf("alarm at %.8s: %.700s\n", hash, heard.report)
			}
		}
	}
	fmt.Printf("%d of %d commits drew an alarm\n", alarms, len(hashes))
}
