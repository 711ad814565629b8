package goal

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

//go:embed judge.md
var judgePrompt string

const forJudge llm.Purpose = "judge"

// judge asks a model that had no part in the work whether a goal in words is met. Only a plain yes counts.
func judge(ctx context.Context, t *agent.Turn, goal, final string) (verdict, error) {
	question := fmt.Sprintf("<goal>\n%s\n</goal>\n<evidence>\n%s</evidence>\n<closing-message>\n%s\n</closing-message>",
		goal, evidence(t.Log.State().Messages, t.PageBytes()), tool.Ends(final, reportBytes))
	reply, err := t.Window.Aside(ctx, forJudge, judgePrompt, question, llm.Observer{})
	if err != nil {
		return verdict{}, fmt.Errorf("the goal could not be judged: %w", err)
	}
	reply = strings.TrimSpace(reply)
	opening, _, _ := strings.Cut(reply, "\n")
	v := verdict{met: strings.Trim(opening, "*. \r") == "MET", report: "A reviewer of your calls and their results says: " + reply}
	if !v.met {
		t.Emit(protocol.Notice{Text: "The judge says: " + reply})
	}
	return v, nil
}

// evidence gives as many of the latest calls and results as fit, oldest first.
func evidence(messages []*llm.Message, room int) string {
	var entries []string
	for _, message := range slices.Backward(messages) {
		for _, b := range slices.Backward(message.Blocks) {
			entry := ""
			switch b.Kind {
			case llm.KindCall:
				entry = fmt.Sprintf("Call %s: %s %s\n", b.ID, b.Name, tool.Ends(string(b.Input), reportBytes/2))
			case llm.KindResult:
				entry = fmt.Sprintf("Result of %s:\n%s\n", b.ID, tool.Ends(llm.TextOf(b.Content), reportBytes/2))
			}
			room -= len(entry)
			if room >= 0 {
				entries = append(entries, entry)
			}
		}
	}
	if room < 0 {
		entries = append(entries, "Earlier calls are left out.\n")
	}
	slices.Reverse(entries)
	return strings.Join(entries, "")
}
