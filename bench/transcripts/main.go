// Command transcripts resumes each of Claude Code's transcripts in a folder, against a loopback model
// that refuses what the real API refuses, and looks for the user's messages and the last reply in the request.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lathe/bench/internal/scratch"
	"lathe/internal/llm/llmtest"
)

var lathe = flag.String("lathe", "lathe", "the `binary` to measure")

func main() {
	flag.Parse()
	var whole, others, messages int
	var times []time.Duration
	files := scratch.Must(filepath.Glob(filepath.Join(scratch.Must(filepath.Abs(flag.Arg(0))), "*.jsonl")))
	for _, path := range files {
		wanted := expected(scratch.Must(os.ReadFile(path)))
		if len(wanted) == 0 {
			others++
			continue
		}
		request, took, err := resume(path)
		messages += len(wanted)
		missing := slices.DeleteFunc(wanted, func(text string) bool { return holds(request, text) })
		times = append(times, took)
		switch {
		case err != nil:
			fmt.Printf("%s: %v\n", filepath.Base(path), err)
		case len(missing) > 0:
			fmt.Printf("%s: %d missing, the first of which is %.100q\n", filepath.Base(path), len(missing), missing[0])
		default:
			whole++
		}
	}
	slices.Sort(times)
	fmt.Printf("%d of %d resumed whole, with %d messages; %d files hold no conversation of Claude Code's\n", whole, len(files)-others, messages, others)
	fmt.Printf("start to first request: %s at the median, %s at most\n", times[len(times)/2].Round(time.Millisecond), times[len(times)-1].Round(time.Millisecond))
}

// expected is an oracle that shares no code with lathe: the user's typed messages on the way to the last row, and the last reply.
func expected(data []byte) (texts []string) {
	rows := map[string]gjson.Result{}
	var at gjson.Result
	for line := range bytes.Lines(data) {
		row := gjson.ParseBytes(line)
		if id := row.Get("uuid").Str; id != "" && gjson.ValidBytes(line) && !row.Get("isSidechain").Bool() {
			rows[id] = row
			if row.Get("message").Exists() {
				at = row
			}
		}
	}
	replied, summarised := false, false
	for at.Exists() {
		text := at.Get("message.content").Str + at.Get(`message.content.#(type=="text").text`).Str
		switch kind := at.Get("type").Str; {
		case strings.TrimSpace(text) == "" || at.Get("isMeta").Bool():
		case at.Get("isCompactSummary").Bool():
			summarised = true
		case kind == "assistant" && !replied && !summarised && at.Get("message.model").Str != "<synthetic>":
			texts, replied = append(texts, text), true
		case kind == "user" && !strings.HasPrefix(text, "<") && !strings.HasPrefix(text, "[Request interrupted"):
			texts = append(texts, text)
		}
		delete(rows, at.Get("uuid").Str)
		at = rows[at.Get("parentUuid").Str+at.Get("logicalParentUuid").Str]
	}
	return texts
}

func holds(request, text string) bool { return strings.Contains(request, strings.TrimSpace(text)) }

func resume(path string) (request string, took time.Duration, err error) {
	home := scratch.New()
	defer home.Remove()
	began := time.Now()
	server := llmtest.New("text Done.", llmtest.Options{Observe: func(r *llmtest.Request) {
		var texts []string
		for _, text := range r.Get("messages.#.content.#.text|@flatten").Array() {
			texts = append(texts, text.Str)
		}
		request = strings.Join(texts, "\n")
		took = r.At.Sub(began)
	}})
	cmd := home.Command(string(home), *lathe, "-p", "Go on.", "--resume", path)
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=sk-ant-bench-0123456789")
	output, failed := cmd.CombinedOutput()
	if refused := server.Close(); failed != nil || refused != nil {
		return "", took, fmt.Errorf("%.300s %.300v", output, refused) //nolint:errorlint // it is only printed
	}
	return request, took, nil
}
