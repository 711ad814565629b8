package conversation

import (
	"os"
	"slices"
	"testing"

	"lathe/internal/config"
	"lathe/internal/llm"
)

// Whatever a transcript holds, its copy is a history in which each call has its result, and that opens again.
func FuzzTranscript(f *testing.F) {
	const user = `{"type":"user","uuid":"a","timestamp":"2026-01-01T00:00:00Z","message":{"content":"hello"}}` + "\n"
	const call = `{"type":"assistant","uuid":"b","parentUuid":"a","message":{"id":"m","content":[{"type":"tool_use","id":"t","name":"Read","input":{"n":1e999}}]}}` + "\n"
	f.Add(user + call + `{"type":"user","uuid":"c","parentUuid":"b","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":[{"type":"image"}]}]}}`)
	const compacted = `{"type":"system","subtype":"compact_boundary","uuid":"c","logicalParentUuid":"b","compactMetadata":{"preservedMessages":{"uuids":["b","c"]}}}
{"type":"user","uuid":"d","parentUuid":"c","isCompactSummary":true,"message":`
	for _, start := range []string{call, user + call} {
		f.Add(start + compacted + `{"content":"summary"}}`)
		f.Add(start + compacted + `{}}`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		if err := os.WriteFile(dir+"/theirs.jsonl", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		log, _, err := StoreIn(config.Dirs{Root: dir, State: dir + "/state"}).Resume(dir+"/theirs.jsonl", false, "", func(s string) string { return s })
		if err != nil {
			return
		}
		if err := log.Close(); err != nil {
			t.Fatal(err)
		}
		again, damaged, err := Open(log.Path())
		if err != nil || damaged > 0 {
			t.Fatalf("the copy has %d damaged lines: %v", damaged, err)
		}
		defer func() { _ = again.Close() }()
		messages, calls := again.State().Messages, map[string]bool{}
		for i, message := range messages {
			if len(message.Blocks) == 0 || i == 0 && message.Role != llm.User {
				t.Fatalf("message %d is empty or out of place", i)
			}
			for _, b := range message.Blocks {
				answers := func(r llm.Block) bool { return r.Kind == llm.KindResult && r.ID == b.ID }
				if b.Kind == llm.KindCall && (calls[b.ID] || !slices.ContainsFunc(messages[i+1].Blocks, answers)) {
					t.Fatalf("the call %s is repeated, or has no result", b.ID)
				}
				calls[b.ID] = calls[b.ID] || b.Kind == llm.KindCall
			}
		}
	})
}
