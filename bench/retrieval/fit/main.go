// Fit finds the weights of the signals that order a bug report's files, and scores them on
// repositories that they were not fitted to. Each argument is LABELS=WEIGHT: a file in the form of
// issues.jsonl, and how much each of its reports counts.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lathe/bench/internal/scratch"
	"lathe/internal/code/index"
	"lathe/internal/code/rank"
)

var (
	trees = flag.String("reports", "", "a folder with the checkouts that the reports name")
	cache = flag.String("cache", "", "a folder that keeps their indexes between runs")
)

type report struct {
	ID       string   `json:"instance_id"`
	Repo     string   `json:"repo"`
	Checkout string   `json:"checkout"`
	Text     string   `json:"problem_statement"`
	Gold     []string `json:"gold_files"`

	labels   string
	weight   float64
	suspects []rank.Suspect
}

func main() {
	flag.Parse()
	var reports []*report
	for _, arg := range flag.Args() {
		labels, weight, _ := strings.Cut(arg, "=")
		reports = append(reports, load(labels, scratch.Must(strconv.ParseFloat(weight, 64)))...)
	}

	// Each repository is scored by weights that were fitted to all the others.
	without := map[string]*rank.Signals{}
	type tally struct{ reports, before, after float64 }
	tallies := map[string]tally{}
	for _, r := range reports {
		if without[r.Repo] == nil {
			without[r.Repo] = fit(slices.DeleteFunc(slices.Clone(reports), func(other *report) bool { return other.Repo == r.Repo }))
		}
		t := tallies[r.labels]
		tallies[r.labels] = tally{t.reports + 1, t.before + r.found(&rank.Signals{}), t.after + r.found(without[r.Repo])}
	}
	for _, arg := range flag.Args() {
		labels, _, _ := strings.Cut(arg, "=")
		t := tallies[labels]
		fmt.Printf("%s: Acc@5 of %.0f reports is %.3f after two passes, and %.3f after three\n", labels, t.reports, t.before/t.reports, t.after/t.reports)
	}
	for i, weight := range fit(reports) {
		fmt.Printf("%s: %.2f,\n", rank.Signal(i), weight)
	}
}

func load(labels string, weight float64) (reports []*report) {
	var snap *index.Snapshot
	for line := range strings.Lines(string(scratch.Must(os.ReadFile(labels)))) {
		r := &report{labels: labels, weight: weight}
		scratch.Check(json.Unmarshal([]byte(line), r))
		checkout := cmp.Or(r.Checkout, r.ID)
		if root := filepath.Join(*trees, checkout); snap == nil || snap.Root() != root {
			ix := &index.Index{Root: root, Dir: filepath.Join(*cache, checkout)}
			snap = scratch.Must(ix.Refresh(context.Background()))
		}
		r.suspects = rank.Suspects(snap, r.Text)
		reports = append(reports, r)
	}
	return reports
}

// found is 1 if the weights put every file of the fix among the first five.
func (r *report) found(weights *rank.Signals) float64 {
	order := slices.SortedStableFunc(slices.Values(r.suspects), func(x, y rank.Suspect) int {
		return cmp.Compare(y.Signals.Dot(weights), x.Signals.Dot(weights))
	})
	for _, gold := range r.Gold {
		if !slices.ContainsFunc(order[:min(len(order), 5)], func(s rank.Suspect) bool { return s.Path == gold }) {
			return 0
		}
	}
	return 1
}

// fit is softmax regression with weight decay, by gradient descent with momentum.
func fit(reports []*report) *rank.Signals {
	const steps, rate, momentum, decay = 150, 0.5, 0.9, 2e-3
	var weights, velocity rank.Signals
	total := 0.0
	for _, r := range reports {
		total += r.weight
	}
	for range steps {
		var gradient rank.Signals
		for _, r := range reports {
			r.addGradient(&gradient, &weights)
		}
		for i := range weights {
			velocity[i] = momentum*velocity[i] - rate*(gradient[i]/total+decay*weights[i])
			weights[i] += velocity[i]
		}
	}
	return &weights
}

// addGradient adds the slope of the cross-entropy between the fix's files and what the weights expect.
func (r *report) addGradient(gradient, weights *rank.Signals) {
	odds := make([]float64, len(r.suspects))
	wanted := make([]float64, len(r.suspects))
	allOdds, allWanted := 0.0, 0.0
	for i := range r.suspects {
		odds[i] = math.Exp(r.suspects[i].Signals.Dot(weights))
		if slices.Contains(r.Gold, r.suspects[i].Path) {
			wanted[i] = 1
		}
		allOdds, allWanted = allOdds+odds[i], allWanted+wanted[i]
	}
	if allWanted == 0 {
		return
	}
	for i := range r.suspects {
		excess := odds[i]/allOdds - wanted[i]/allWanted
		for j, value := range &r.suspects[i].Signals {
			gradient[j] += r.weight * excess * value
		}
	}
}
