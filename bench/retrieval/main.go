// Retrieval measures the quality of `lathe search`. docs/benchmarks-index.md describes the data.
package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lathe/bench/internal/scratch"
)

//go:embed semble.py
var sembleScript string

var (
	lathe   = flag.String("lathe", "lathe", "the binary")
	labels  = flag.String("labels", "", "the folder with repos.tsv, queries/ and issues.jsonl")
	repos   = flag.String("repos", "", "a folder with one checkout for each name in repos.tsv")
	reports = flag.String("reports", "", "a folder with one checkout for each checkout, or else instance_id, in issues.jsonl")
	model   = flag.String("model", "", "a model2vec folder; adds a run with vectors")
	python  = flag.String("semble", "", "a Python that has semble; adds it, with the same model")
)

type hit struct {
	Path  string `json:"path"`
	Start int    `json:"start_line"`
	End   int    `json:"end_line"`
}

// UnmarshalJSON also takes a bare path, as most labels are.
func (h *hit) UnmarshalJSON(data []byte) error {
	type fields hit
	if data[0] == '"' {
		return json.Unmarshal(data, &h.Path)
	}
	return json.Unmarshal(data, (*fields)(h))
}

// engine answers queries about the code in a folder.
type engine struct {
	name   string
	search func(dir string, queries []string, limit int) [][]hit
}

func latheEngine(name string, index ...string) engine {
	return engine{name, func(dir string, queries []string, limit int) [][]hit {
		home := scratch.New()
		defer home.Remove()
		home.Run(dir, append([]string{*lathe, "index"}, index...)...)
		answers := make([][]hit, len(queries))
		for i, query := range queries {
			scratch.Check(json.Unmarshal(home.Run(dir, *lathe, "search", "--json", "-n", strconv.Itoa(limit), "--", query).Stdout, &answers[i]))
		}
		return answers
	}}
}

func semble(dir string, queries []string, limit int) (answers [][]hit) {
	home := scratch.New()
	defer home.Remove()
	out := home.Run(string(home), *python, "-c", sembleScript, dir, *model, string(scratch.Must(json.Marshal(queries))), strconv.Itoa(limit))
	scratch.Check(json.Unmarshal(out.Stdout, &answers))
	return answers
}

func main() {
	flag.Parse()
	engines := []engine{latheEngine("lathe")}
	if *model != "" {
		engines = append(engines, latheEngine("+vectors", "--semantic="+*model))
	}
	if *python != "" {
		engines = append(engines, engine{"semble", semble})
	}
	fmt.Printf("%-16s", "")
	for _, e := range engines {
		fmt.Printf("%10s", e.name)
	}
	fmt.Println()
	if *repos != "" {
		questions(engines)
	}
	if *reports != "" {
		bugReports(engines)
	}
}

func lines(name string) []string {
	return strings.Split(strings.TrimSpace(string(scratch.Must(os.ReadFile(filepath.Join(*labels, name))))), "\n")
}

func printRow(name string, values []float64) {
	fmt.Printf("%-16s", name)
	for _, v := range values {
		fmt.Printf("%10.3f", v)
	}
	fmt.Println()
}

func questions(engines []engine) {
	rows := lines("repos.tsv")[1:]
	means := make([]float64, len(engines))
	found := make([]float64, len(engines))
	asked := 0
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		name, root := fields[0], fields[3]
		var labelled []struct {
			Query               string
			Relevant, Secondary []hit
		}
		scratch.Check(json.Unmarshal(scratch.Must(os.ReadFile(filepath.Join(*labels, "queries", name+".json"))), &labelled))
		var queries []string
		for _, q := range labelled {
			queries = append(queries, q.Query)
		}
		scores := make([]float64, len(engines))
		for i, e := range engines {
			for j, hits := range e.search(filepath.Join(*repos, name, root), queries, 10) {
				scores[i] += ndcg(root, hits, slices.Concat(labelled[j].Relevant, labelled[j].Secondary)) / float64(len(queries))
				if slices.ContainsFunc(firstFiles(hits), func(file string) bool { return isAmong(path.Join(root, file), labelled[j].Relevant) }) {
					found[i]++
				}
			}
			means[i] += scores[i] / float64(len(rows))
		}
		asked += len(queries)
		printRow(name, scores)
	}
	printRow("NDCG@10", means)
	for i := range found {
		found[i] /= float64(asked)
	}
	printRow("In the first 5", found)
}

// firstFiles returns the first five distinct files of the hits.
func firstFiles(hits []hit) (files []string) {
	for _, h := range hits {
		if len(files) < 5 && !slices.Contains(files, h.Path) {
			files = append(files, h.Path)
		}
	}
	return files
}

func isAmong(file string, targets []hit) bool {
	return slices.ContainsFunc(targets, func(t hit) bool { return strings.HasSuffix("/"+file, "/"+t.Path) })
}

// ndcg counts each target once, at the first hit that covers it.
func ndcg(root string, hits, targets []hit) float64 {
	gain, ideal := 0.0, 0.0
	for i, t := range targets {
		ideal += 1 / math.Log2(float64(i+2))
		if at := slices.IndexFunc(hits, func(h hit) bool {
			return strings.HasSuffix("/"+path.Join(root, h.Path), "/"+t.Path) && (t.End == 0 || h.Start <= t.End && t.Start <= h.End)
		}); at >= 0 {
			gain += 1 / math.Log2(float64(at+2))
		}
	}
	return gain / ideal
}

func bugReports(engines []engine) {
	rows := lines("issues.jsonl")
	found := make([]float64, len(engines))
	texts, answers := map[string][]string{}, map[string][][]string{} // by checkout
	for _, row := range rows {
		var report struct {
			ID       string   `json:"instance_id"`
			Checkout string   `json:"checkout"`
			Text     string   `json:"problem_statement"`
			Gold     []string `json:"gold_files"`
		}
		scratch.Check(json.Unmarshal([]byte(row), &report))
		checkout := cmp.Or(report.Checkout, report.ID)
		texts[checkout] = append(texts[checkout], report.Text)
		answers[checkout] = append(answers[checkout], report.Gold)
	}
	for checkout := range texts {
		for i, e := range engines {
			for j, hits := range e.search(filepath.Join(*reports, checkout), texts[checkout], 50) {
				files := firstFiles(hits)
				if !slices.ContainsFunc(answers[checkout][j], func(gold string) bool { return !slices.Contains(files, gold) }) {
					found[i] += 1 / float64(len(rows))
				}
			}
		}
	}
	printRow("Acc@5", found)
}
