package conversation

import (
	"io"
	"os"
	"strings"
	"testing"

	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
)

// Whatever a log holds, it opens or is refused by version, and what is appended to it can be read.
func FuzzLog(f *testing.F) {
	f.Add(`{"header":{"version":1}}
{"prompt":{"system":"s","base":1}}
{"user":{"id":"u","text":"hi"}}
{"assistant":{"message":{"blocks":[{"kind":"call","id":"c","name":"Read","input":{}}]}}}
{"started":"c"}
{"result":{"id":"c","content":[{"kind":"text","text":"x"}]}}
{"restate":{"reason":"rewind","before":"u","state":{"messages":[{"role":"user","blocks":[]}]}}}
{"ended":"done"}`)
	f.Add("\n{\"restate\":{\"state\":{\"messages\":[null]}}}\n")
	f.Fuzz(func(t *testing.T, content string) {
		path := filepath.Join(t.TempDir(), "id"+extension)
		must(t, os.WriteFile(path, []byte(content), 0o600))
		log, _, err := Open(path)
		if err != nil && strings.Contains(err.Error(), "newer lathe") {
			return
		}
		must(t, err)
		log.Append(Record{User: &Input{Text: "appended"}})
		must(t, log.Close())
		log, _, err = Open(path)
		must(t, err)
		state := log.State()
		must(t, log.Close())
		must(t, Export(io.Discard, path, 0))
		if !strings.HasSuffix(llm.TextOf(state.last().Blocks), "appended") {
			t.Fatalf("the last message is %+v", state.last())
		}
	})
}
