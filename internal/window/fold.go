package window

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/conversation"
	"lathe/internal/llm"
)

// reasons reports whether a history holds anything that a server has signed.
func reasons(messages []*llm.Message) bool {
	return slices.ContainsFunc(messages, func(m *llm.Message) bool {
		return slices.ContainsFunc(m.Blocks, func(b llm.Block) bool { return b.Kind == llm.KindReasoning || b.Kind == llm.KindOpaque || b.Raw != nil })
	})
}

const (
	foldOpening = "Below is this conversation so far, as a record. It is history: to act, call your tools as usual."
	foldClosing = "That is the end of the record. Go on from where it stops, without remarking on it."
	// foldedCall bounds the tokens kept of a call's arguments.
	foldedCall = 250
)

// foldedHistory retells a whole history inside one user message. The agenda is
// given again, since the calls that set it are shortened like any other.
func foldedHistory(messages []*llm.Message, agenda string) []*llm.Message {
	blocks := slices.Concat([]llm.Block{frame(foldOpening)}, fold(messages), []llm.Block{frame(foldClosing + agenda)})
	return []*llm.Message{{Role: llm.User, Blocks: blocks}}
}

// A frame is lathe's words around a folded history; folding again drops it.
func frame(text string) llm.Block {
	return llm.Block{Kind: llm.KindText, Name: "frame", Text: Reminder(text)}
}

// fold retells messages as plain blocks. Each tool output stays a block of its
// own under its call's id, so that a later trim can still find it.
func fold(messages []*llm.Message) []llm.Block {
	var blocks []llm.Block
	var story strings.Builder
	add := func(b llm.Block) {
		if story.Len() > 0 {
			blocks = append(blocks, llm.Text(story.String()))
			story.Reset()
		}
		if b.Kind != "" {
			blocks = append(blocks, b)
		}
	}
	for _, m := range messages {
		for _, b := range m.Blocks {
			switch {
			case b.Name == "frame" && b.Kind == llm.KindText:
			case b.Kind == llm.KindReasoning, b.Kind == llm.KindOpaque:
				// Anthropic takes quoted reasoning for an attempt to extract it, and refuses every request that holds some.
			case b.Kind == llm.KindCall:
				fmt.Fprintf(&story, "[you called %s, id %s] %s\n", b.Name, b.ID, clip(string(b.Input), foldedCall, "left out"))
			case b.Kind == llm.KindResult:
				label := "result"
				if b.IsError {
					label = "error"
				}
				fmt.Fprintf(&story, "[%s of %s]\n", label, b.ID)
				for _, part := range b.Content {
					part.ID = b.ID
					if blockSize(&part) >= smallOutput {
						add(part)
					} else {
						story.WriteString(part.Text + "\n")
					}
				}
			case b.Kind != llm.KindText, isOutput(&b) && blockSize(&b) >= smallOutput:
				add(b)
			case m.Role == llm.Assistant:
				fmt.Fprintf(&story, "[you said] %s\n", b.Text)
			case b.Name == conversation.OwnWords:
				fmt.Fprintf(&story, "[the user said] %s\n", b.Text)
			default:
				story.WriteString(strings.TrimSuffix(b.Text, "\n") + "\n")
			}
		}
	}
	add(llm.Block{})
	return blocks
}

// quotedReasoning starts a line of reasoning in a history that lathe 0.1 folded.
const quotedReasoning = "[you noted] "

func isStory(b llm.Block) bool { return b.Kind == llm.KindText && b.Name == "" && b.ID == "" }

func quotesReasoning(m *llm.Message) bool {
	isFolded := slices.ContainsFunc(m.Blocks, func(b llm.Block) bool { return b.Name == "frame" })
	return isFolded && slices.ContainsFunc(m.Blocks, func(b llm.Block) bool { return isStory(b) && strings.Contains(b.Text, quotedReasoning) })
}

// withoutQuotedReasoning takes the reasoning out of a history that lathe 0.1 folded, which is all in its first message.
func withoutQuotedReasoning(messages []*llm.Message) []*llm.Message {
	note := regexp.MustCompile(`(?sm)^\[you noted\] .*?(^\[you called |^\[you said\] |\z)`)
	first := llm.Message{Role: llm.User}
	for _, b := range messages[0].Blocks {
		if isStory(b) {
			b.Text = note.ReplaceAllString(b.Text, "$1")
		}
		if !isStory(b) || strings.TrimSpace(b.Text) != "" {
			first.Blocks = append(first.Blocks, b)
		}
	}
	return append([]*llm.Message{&first}, messages[1:]...)
}
