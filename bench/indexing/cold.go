package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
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
	random, reference := rand.New(rand.NewPCG(*seed, 0)), connect(warm, dir)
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
		server.close()
		costs = append(costs, server.server.ProcessState.UserTime()+server.server.ProcessState.SystemTime())
		home.Remove()
		if want := firstHit(reference.search(query)); got != want {
			fmt.Printf("  %.60q: %s, and warm %s\n", query, got, want)
		} else if same++; times[len(times)-1] <= time.Second/2 {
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
