package llm_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"lathe/internal/llm"
	"lathe/internal/llm/anthropic"
)

// refusingClient talks to a server that refuses, in words that name no feature, what refuses picks.
func refusingClient(t *testing.T, refuses func(n int, body string) bool) (client *llm.Client, sent, remembered *[]string) {
	sent, remembered = new([]string), new([]string)
	client = clientOf(t, anthropic.API{}, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		*sent = append(*sent, string(body))
		if refuses(len(*sent), string(body)) {
			http.Error(w, "zq wkx", http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, streamOf(`{"type":"content_block_start","content_block":{"type":"text","text":"hi"}}`, `{"type":"message_stop"}`))
	})
	client.Remember = func(feature string) { *remembered = append(*remembered, feature) }
	return client, sent, remembered
}

func TestPassingRefusalsCostNoFeature(t *testing.T) {
	for spell := 1; spell <= 15; spell++ {
		until := 0
		client, sent, remembered := refusingClient(t, func(n int, _ string) bool { return n <= until })
		for range 2 {
			until = len(*sent) + spell
			_, _ = ask(t, client) // a spell may outlast the search
			until = 0
			if _, err := ask(t, client); err != nil {
				t.Fatal(err)
			}
			if last := (*sent)[len(*sent)-1]; last != (*sent)[0] || len(*remembered) > 0 {
				t.Errorf("after %d refusals, %q is remembered and the request is %s", spell, *remembered, last)
			}
		}
	}
}

func TestAFeatureThatIsRefusedTwiceStaysOut(t *testing.T) {
	client, sent, remembered := refusingClient(t, func(_ int, body string) bool { return strings.Contains(body, "cache_control") })
	var totals []int
	for range 3 {
		if _, err := ask(t, client); err != nil {
			t.Fatal(err)
		}
		totals = append(totals, len(*sent))
	}
	if totals[1]-totals[0] > 2 || totals[2]-totals[1] != 1 || !slices.Equal(*remembered, []string{llm.CacheMarks}) {
		t.Errorf("requests so far: %v; remembered: %q", totals, *remembered)
	}
}
