// Command context measures what a long conversation bills, and how quickly
// conversations are resumed and listed.
//
//	go run ./bench/context -lathe ./lathe
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lathe/bench/internal/scratch"
	"lathe/internal/config"
	"lathe/internal/conversation"
	"lathe/internal/llm/llmtest"
)

const files, fileBytes = 60, 24 << 10

var lathe = flag.String("lathe", "./lathe", "the binary to measure")

func main() {
	flag.Parse()
	*lathe = scratch.Must(filepath.Abs(*lathe))
	project := scratch.New()
	defer project.Remove()
	for i := range files {
		var text strings.Builder
		for line := 0; text.Len() < fileBytes; line++ {
			fmt.Fprintf(&text, "\tresult%d := compute(\"step\", %d, input)\n", line, i)
		}
		scratch.Check(os.WriteFile(filepath.Join(string(project), fmt.Sprintf("f%d.txt", i)), []byte(text.String()[:fileBytes]), 0o600))
	}
	for _, thinking := range []string{"", "think I will read the next one.\n"} {
		home := scratch.New()
		billed, requests := read(home, string(project), files, thinking, "--model", "claude-haiku-4-5")
		fmt.Printf("sixty 24 KB files in a 200,000-token window, thinking %v: %.3f M tokens billed in %d requests\n", thinking != "", billed/1e6, requests)
		home.Remove()
	}
	resume(string(project))
	list(string(project))
}

// read has lathe read so many files, and gives the bill: a byte shared with the
// request before counts 0.1 and any other 1.25, at four bytes to a token.
func read(home scratch.Home, project string, reads int, thinking string, args ...string) (billed float64, requests int) {
	var previous []byte
	turns := 0
	server := llmtest.New("", llmtest.Options{
		Unchecked: true,
		Observe: func(r *llmtest.Request) {
			body := llmtest.Unmarked(r.Body)
			shared := llmtest.SharedPrefix(previous, body)
			billed += (0.1*float64(shared) + 1.25*float64(len(body)-shared)) / 4
			requests++
			previous = body
		},
		Respond: func(r *llmtest.Request) string {
			if r.Purpose != "turn" {
				return ""
			}
			turns++
			if turns > reads {
				return "text Done."
			}
			// Each pass over the files starts a line later, since lathe stops a model that only repeats itself.
			pass, file := (turns-1)/files, (turns-1)%files
			return fmt.Sprintf(`%scall Read {"file_path":"f%d.txt","offset":%d}`, thinking, file, pass+1)
		},
	})
	cmd := home.Command(project, append([]string{*lathe, "-p", "Read the files"}, args...)...)
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+server.URL)
	if out, err := cmd.CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, out)
	}
	scratch.Check(server.Close())
	return billed, requests
}

func resume(project string) {
	home := scratch.New()
	defer home.Remove()
	read(home, project, 3300, "")
	logs := scratch.Must(filepath.Glob(filepath.Join(string(home), ".local/state/lathe/conversations/*/*.jsonl")))
	took := median(func() { read(home, project, 0, "", "--continue") })
	fmt.Printf("resuming a %d MB log, to the end of one more turn: %s\n", scratch.Must(os.Stat(logs[0])).Size()>>20, took)
}

func list(project string) {
	home := scratch.New()
	defer home.Remove()
	store := conversation.StoreIn(config.Dirs{Root: scratch.Must(filepath.EvalSymlinks(project)), State: filepath.Join(string(home), ".local/state/lathe")})
	const count = 3000
	for i := range count {
		c := scratch.Must(store.Create(""))
		c.Append(conversation.Record{User: &conversation.Input{Text: strings.Repeat("a request ", 500)}})
		if i%2 == 0 {
			c.Append(conversation.Record{Title: fmt.Sprint("Title ", i)})
		}
		scratch.Check(c.Close())
	}
	fmt.Printf("listing %d conversations: %s\n", count, median(func() {
		if lines := strings.Count(string(home.Run(project, *lathe, "history").Stdout), "\n"); lines != count {
			log.Fatalf("%d were listed", lines)
		}
	}))
}

func median(run func()) time.Duration {
	return scratch.Median(5, func() time.Duration {
		began := time.Now()
		run()
		return time.Since(began)
	})
}
