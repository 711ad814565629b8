package conversation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"lathe/internal/config"
	"lathe/internal/llm"
	"lathe/internal/sys/systest"
)

func unmasked(text string) string { return text }

// fillStore writes conversations of random words, and gives what was said in each.
func fillStore(tb testing.TB, conversations, turns, words int, word func() string) (Store, map[string]string) {
	systest.SetHome(tb, tb.TempDir())
	tb.Setenv("XDG_STATE_HOME", "")
	tb.Setenv("CLAUDE_CONFIG_DIR", "")
	dirs, err := config.FindDirs(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	store, spoken := StoreIn(dirs), map[string]string{}
	for range conversations {
		log, err := store.Create("")
		if err != nil {
			tb.Fatal(err)
		}
		var all strings.Builder
		speak := func() string {
			from := all.Len()
			for i := range words {
				all.WriteString(word() + " \n"[i%12/11:][:1])
			}
			return all.String()[from:]
		}
		for turn := range turns {
			call := llm.Block{Kind: llm.KindCall, ID: fmt.Sprint("call", turn), Name: "Read", Input: []byte("{}")}
			log.Append(Record{User: &Input{Text: speak()}})
			log.Append(Record{Assistant: &Answer{Message: llm.Message{Role: llm.Assistant, Blocks: []llm.Block{llm.Text(speak()), call}}}})
			log.Append(Record{Result: &Result{ID: call.ID, Content: []llm.Block{llm.Text(strings.Repeat(word()+" ", words*16))}}})
		}
		if err := log.Close(); err != nil {
			tb.Fatal(err)
		}
		spoken[log.ID()] = all.String()
	}
	return store, spoken
}

func TestSearchAgreesWithAPlainOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	word := func() string {
		return []string{"Pool", "été", "ÉTÉ", "连接", `"q\`, "<b>", "İ"}[random.IntN(7)] + fmt.Sprint(random.IntN(12))
	}
	store, spoken := fillStore(t, 20, 2, 14, word)
	for i := range 100 {
		words := []string{word(), word()}[:1+i%2]
		var got, want []string
		for id, text := range spoken {
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(text), strings.ToLower(word)) }) {
				want = append(want, id)
			}
		}
		matches, err := store.Search(t.Context(), strings.Join(words, " "), false, unmasked)
		for _, m := range matches {
			got = append(got, m.ID)
			if m.Line == "" || !strings.Contains(spoken[m.ID], strings.Trim(m.Line, "…")) {
				t.Errorf("%q was never said", m.Line)
			}
			_ = os.Truncate(store.saidFolder(store.project)+"/"+m.ID, int64(random.IntN(900))) // as a crash might
		}
		slices.Sort(got)
		slices.Sort(want)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q found %v, want %v: %v", words, got, want, err)
		}
	}
}

// BenchmarkSearch has 3,000 conversations of about 110 KB, of which 12 KB were said.
func BenchmarkSearch(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	words := rand.NewZipf(random, 1.1, 2, 50_000)
	store, _ := fillStore(b, 3000, 10, 100, func() string { return fmt.Sprint("wé", words.Uint64()) })
	search := func(query string) {
		if _, err := store.Search(b.Context(), query, true, unmasked); err != nil {
			b.Fatal(err)
		}
	}
	search("")
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			_ = os.RemoveAll(store.saidFolder(store.project))
			search("wé4321")
		}
	})
	for name, query := range map[string]string{"rare": "wé4321", "common": "wé", "three-words": "wé12 wé345 wé78"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				search(query)
			}
		})
	}
}

func TestSearchFindsAccentsHoweverTheyAreEncoded(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	for spoken, query := range map[string]string{composed: decomposed, decomposed: composed} {
		store, _ := fillStore(t, 1, 1, 1, func() string { return spoken })
		if found, err := store.Search(t.Context(), query, false, unmasked); err != nil || len(found) != 1 {
			t.Errorf("%+q found %v, %v", query, found, err)
		}
	}
}
