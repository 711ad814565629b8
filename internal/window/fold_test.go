package window

import (
	"testing"

	"lathe/internal/llm"
)

func TestReasoningThatTheFirstReleaseQuotedIsTakenOut(t *testing.T) {
	stored := &llm.Message{Role: llm.User, Blocks: []llm.Block{
		frame(foldOpening),
		llm.Text("[the user said] go\n[you noted] One\n[two]\n[you called Read, id a] {}\n"),
		{Kind: llm.KindText, ID: "a", Text: "[you noted] is only a line of this file"},
		llm.Text("[you noted] Three\n[you said] Done.\n"),
	}}
	mended := withoutQuotedReasoning([]*llm.Message{stored})[0]
	const want = "[the user said] go\n[you called Read, id a] {}\n\n\n[you noted] is only a line of this file\n\n[you said] Done.\n"
	if got := llm.TextOf(mended.Blocks[1:]); !quotesReasoning(stored) || quotesReasoning(mended) || got != want {
		t.Errorf("%q", got)
	}
}
