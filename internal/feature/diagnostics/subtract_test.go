package diagnostics

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"lathe/internal/lsp"
)

// The oracle is what the test did: it disturbs old errors in each way that an edit can, mends some, and adds some.
func TestOnlyNewErrorsRemainHoweverTheOldOnesMove(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 16))
		name := func(n int) string { return string(rune('a' + n)) }
		anyFile := func() string { return name(random.IntN(3)) }
		was, now := map[string][]lsp.Problem{}, map[string][]lsp.Problem{}
		for n := range random.IntN(8) {
			p := lsp.Problem{Path: anyFile(), Line: 1 + n, Column: 1, Code: "type", Text: "old " + name(n), Message: "wrong " + name(n) + " since line 3"}
			was[p.Path] = append(was[p.Path], p)
			p.Line += random.IntN(50)
			switch random.IntN(6) {
			case 0:
				continue
			case 1:
				p.Text += " // edited"
			case 2:
				p.Path = anyFile()
			case 3:
				p.Message = "wrong Renamed" + name(n)
			case 4:
				p.Message = fmt.Sprintf("wrong %s since line %d", name(n), p.Line)
			}
			now[p.Path] = append(now[p.Path], p)
		}
		var want, got []string
		for n := range random.IntN(4) {
			p := lsp.Problem{Path: anyFile(), Line: 1 + random.IntN(50), Column: 1, Code: "type", Text: "new " + name(n), Message: "broken " + name(n)}
			now[p.Path], want = append(now[p.Path], p), append(want, p.Message)
		}
		for _, p := range subtract(now, was) {
			got = append(got, p.Message)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v\nwas %v\nnow %v", seed, got, want, was, now)
		}
	}
}

func TestARepeatedErrorIsNewUnlessItIsAnUnknownName(t *testing.T) {
	for message, want := range map[string]int{"expected ';'": 1, "Cannot find name 'expect'.": 0} {
		old := lsp.Problem{Path: "a", Line: 1, Text: "one", Message: message}
		repeat := lsp.Problem{Path: "a", Line: 2, Text: "two", Message: message}
		if got := subtract(map[string][]lsp.Problem{"a": {old, repeat}}, map[string][]lsp.Problem{"a": {old}}); len(got) != want {
			t.Errorf("%s: got %v", message, got)
		}
	}
}
