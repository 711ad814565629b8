package main

import (
	"math/rand/v2"
	"testing"
	"time"

	"lathe/internal/llm"
)

// TestTheServerBillsAsTheArithmeticSays checks the simulation against a sum
// that knows nothing of requests: all is read again after a short pause, and written again after a long one.
func TestTheServerBillsAsTheArithmeticSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rows := []row{{context: 20_000}}
	want := llm.Usage{CacheWrite: rows[0].context}
	for range 40 {
		last := rows[len(rows)-1]
		pause, growth := time.Duration(random.IntN(400))*time.Second, 1000+random.IntN(2000)
		rows = append(rows, row{last.at + pause, last.context + growth, random.IntN(2) * growth / 2})
		want.CacheWrite += growth
		if pause > llm.DefaultCacheLife {
			want.CacheWrite += last.context
		} else {
			want.CacheRead += last.context
		}
	}
	model := llm.Lookup("claude-sonnet-5-6")
	alone, err := converse(rows, model, llm.CachePolicy{}, llm.DefaultCacheLife)
	if err != nil {
		t.Fatal(err)
	}
	if ratio := cost(model, alone) / model.Price.Cost(want, false); ratio < 1 || ratio > 1.02 {
		t.Errorf("the server billed %.3f times the sum", ratio)
	}

	// No pause here outlasts two refreshes, so none may end in a miss.
	tended, err := converse(rows, model, model.CachePolicy(llm.DefaultCacheLife), llm.DefaultCacheLife)
	if err != nil {
		t.Fatal(err)
	}
	for i, request := range tended[1:] {
		if request.CacheRead < rows[0].context*9/10 {
			t.Errorf("request %d missed: %+v", i+2, request)
		}
	}
}

func TestAConversationStaysUnderAPriceStep(t *testing.T) {
	var rows []row
	for i := range 80 {
		rows = append(rows, row{time.Duration(i) * time.Second, 10_000 + 3000*i, 1000})
	}
	model := llm.Lookup("claude-haiku-5-5")
	bill, err := converse(rows, model, model.CachePolicy(llm.DefaultCacheLife), llm.DefaultCacheLife)
	if err != nil || count(bill, llm.ForSummary) == 0 {
		t.Fatalf("no summary was written: %v", err)
	}
	for i, request := range bill {
		if request.Prompt() > 100_000 || request.purpose == llm.ForSummary && request.CacheRead < request.Prompt()*9/10 {
			t.Errorf("request %d: %+v", i+1, request)
		}
	}
}
