// Bill replays the timings of real conversations through lathe's window, on a
// simulated clock, against a server that bills as Anthropic's API does. It
// compares looking after the cache with leaving it alone, as lathe 0.1 did.
//
//	go run ./bench/bill [-models REGEXP] timings.csv
//
// The file has a row for each request: conversation, seconds, context_tokens, new_result_tokens.
package main

import (
	"encoding/csv"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"lathe/internal/llm"
)

func main() {
	others := flag.String("models", "^$", "price the catalogue's models that match this too; all of them take minutes")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: bill [-models REGEXP] timings.csv")
	}
	conversations, err := read(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	wanted, err := regexp.Compile(*others)
	if err != nil {
		log.Fatal(err)
	}
	models := slices.DeleteFunc(llm.Catalogue(), func(m llm.Model) bool { return !wanted.MatchString(m.ID) })
	models = append(models, llm.Lookup(llm.Newest("claude-sonnet"))) // the last line is about this one
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "model\tleft alone\tlooked after\trefreshes\tsummaries\tsaving")
	replays := replays{conversations: conversations, done: map[string][]billed{}}
	var saving float64
	for _, model := range models {
		before, after, err := replays.both(model)
		if err != nil {
			log.Fatal(err)
		}
		saving = 1 - cost(model, after)/cost(model, before)
		fmt.Fprintf(table, "%s\t$%.2f\t$%.2f\t%d\t%d\t%.3f\n",
			model.ID, cost(model, before), cost(model, after), count(after, llm.ForRefresh), count(after, llm.ForSummary), saving)
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("{\"saving\": %.4f}\n", saving)
}

// replays remembers each replay, since models that differ only in price make the same requests.
type replays struct {
	conversations [][]row
	done          map[string][]billed
}

// both gives the requests with the cache left alone, and with it looked after.
func (r *replays) both(model llm.Model) (before, after []billed, err error) {
	if before, err = r.replay(model, llm.CachePolicy{}); err == nil {
		after, err = r.replay(model, model.CachePolicy(model.CacheLife()))
	}
	return before, after, err
}

func (r *replays) replay(model llm.Model, policy llm.CachePolicy) ([]billed, error) {
	// Where the maker promises no time, the cache is taken to last as long as Anthropic's.
	life := max(model.CacheLife(), llm.DefaultCacheLife)
	model.MaxOutput = min(model.MaxOutput, 128_000, model.Window/5)
	key := fmt.Sprint(model.Window, model.MaxOutput, life, policy)
	if r.done[key] != nil {
		return r.done[key], nil
	}
	bills := make([][]billed, len(r.conversations))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, rows := range r.conversations {
		if rows[0].context > model.Window/2 { // it starts with more than this model has room for
			continue
		}
		group.Go(func() (err error) {
			bills[i], err = converse(rows, model, policy, life)
			return err
		})
	}
	err := group.Wait()
	r.done[key] = slices.Concat(bills...)
	return r.done[key], err
}

func cost(model llm.Model, requests []billed) (dollars float64) {
	for _, request := range requests {
		dollars += model.Price.Cost(request.Usage, false)
	}
	return dollars
}

func count(requests []billed, purpose llm.Purpose) (n int) {
	for _, request := range requests {
		if request.purpose == purpose {
			n++
		}
	}
	return n
}

// row is one request of a real conversation.
type row struct {
	at time.Duration
	// context is its size in tokens, and results how much of that is new tool output.
	context, results int
}

func read(path string) (conversations [][]row, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	reader := csv.NewReader(file)
	reader.FieldsPerRecord = 4
	records, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	if len(records) < 2 {
		return nil, fmt.Errorf("%s has no requests", path)
	}
	for i, record := range records[1:] {
		var numbers [3]float64
		for j := range numbers {
			if numbers[j], err = strconv.ParseFloat(record[j+1], 64); err != nil {
				return nil, fmt.Errorf("%s, line %d: %w", path, i+2, err)
			}
		}
		if record[0] != records[i][0] {
			conversations = append(conversations, nil)
		}
		last := &conversations[len(conversations)-1]
		*last = append(*last, row{time.Duration(numbers[0] * float64(time.Second)), int(numbers[1]), int(numbers[2])})
	}
	return conversations, nil
}
