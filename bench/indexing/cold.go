package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/bench/internal/scratch"
)

// measureCold puts each query to a new process that has no index, and compares its first hit with that
// of a warm one. A third of the queries are names, a third doc comments and a third signatures.
func measureCold(dir string) {
	warm := scratch.New()
	defer warm.Remove()
	var definitions []struct{ Name, Kind, Doc, Signature string }
	scratch.Check(json.Unmarshal(warm.Run(dir, *lathe, "symbols", "--json").Stdout, &definitions))
	random := rand.New(rand.NewPCG(*seed, 0))
	reference := connect(warm, dir)
	defer reference.close()

	var times, costs []time.Duration
	same, inTime := 0, 0
	for len(times) < *coldQueries {
		d := definitions[random.IntN(len(definitions))]
		query := []string{d.Name, d.Doc, d.Signature}[len(times)%3]
		if len(query) < 4 || d.Kind == "section" {
			continue
		}
		home, began := scratch.New(), time.Now()
		server := connect(home, dir)
		got := firstHit(server.search(query))
		times = append(times, time.Since(began))
		costs = append(costs, cpuSoFar(server.server.Process.Pid))
		server.close()
		home.Remove()
		if want := firstHit(reference.search(query)); got != want {
			fmt.Printf("  %.60q: %s, and warm %s\n", query, got, want)
			continue
		}
		same++
		if times[len(times)-1] <= time.Second/2 {
			inTime++
		}
	}
	slices.Sort(times)
	slices.Sort(costs)
	fmt.Printf("  cold: of %d first hits, %d are the warm index's, %d of them in half a second; median %v, 90th percentile %v, median CPU %v\n",
		len(times), same, inTime, times[len(times)/2].Round(time.Millisecond), times[len(times)*9/10].Round(time.Millisecond), costs[len(costs)/2].Round(time.Millisecond))
}

func firstHit(r scratch.Result) string {
	var reply struct {
		Result struct{ Content []struct{ Text string } }
	}
	scratch.Check(json.Unmarshal(r.Stdout, &reply))
	line, _, _ := strings.Cut(reply.Result.Content[0].Text, "\n")
	return line
}

// cpuSoFar leaves out the build that goes on after the answer. It is 0 on a system with no /proc.
func cpuSoFar(pid int) time.Duration {
	const user, system, tick = 11, 12, 10 * time.Millisecond // fields after the name, and their unit
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= system {
		return 0
	}
	return time.Duration(scratch.Must(strconv.Atoi(fields[user]))+scratch.Must(strconv.Atoi(fields[system]))) * tick
}
