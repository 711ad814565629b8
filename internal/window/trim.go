package window

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/llm"
	"lathe/internal/sys/textfile"
)

// trim replaces old tool output with stubs, keeping the newest keep tokens.
// Output that the model has yet to see is only shortened, to fit in room.
func trim(messages []*llm.Message, keep, room int) (trimmed []*llm.Message, freed int) {
	trimmed = slices.Clone(messages)
	for i, m := range slices.Backward(messages) {
		before := weigh(m)
		if before.output == 0 {
			continue
		}
		// A lone message is a folded history, whose output has been seen.
		fresh := i == len(messages)-1 && i > 0
		edited := *m
		edited.Blocks = slices.Clone(m.Blocks)
		for j := len(edited.Blocks) - 1; j >= 0; j-- {
			b := &edited.Blocks[j]
			size := blockSize(b)
			if !isOutput(b) || size < smallOutput {
				continue
			}
			keep -= size
			switch {
			case fresh && before.output > room:
				shorten(b, size*room/before.output)
			case !fresh && keep < 0:
				replaceOutput(b, fmt.Sprintf(`[Cleared to save room. Recall {"id":%q} shows it again.]`, b.ID))
			}
		}
		trimmed[i] = &edited
		freed += before.total - weigh(&edited).total
	}
	return trimmed, freed
}

const cutToFit = `cut to fit the window. Ask for a smaller part, or page through it with Recall {"id":%q}`

// cutShort names the calls whose output in the last message has been shortened.
func cutShort(messages []*llm.Message) (ids []string) {
	for _, m := range messages[max(len(messages)-1, 0):] {
		for _, b := range m.Blocks {
			if isOutput(&b) && strings.Contains(b.Text+llm.TextOf(b.Content), fmt.Sprintf(cutToFit, b.ID)) {
				ids = append(ids, b.ID)
			}
		}
	}
	return ids
}

func shorten(b *llm.Block, tokens int) {
	text := b.Text + llm.TextOf(b.Content)
	advice := fmt.Sprintf(cutToFit, b.ID)
	if Tokens(text) <= tokens { // then its media is what does not fit
		replaceOutput(b, text+"\n[Media "+advice+"]")
	} else {
		replaceOutput(b, clip(text, tokens, advice))
	}
}

func replaceOutput(b *llm.Block, text string) {
	if b.Kind == llm.KindResult {
		b.Content = []llm.Block{llm.Text(text)}
	} else {
		*b = llm.Block{Kind: llm.KindText, ID: b.ID, Text: text}
	}
}

// clip keeps about the given tokens of text, from its start and end, and says so in between.
func clip(text string, tokens int, why string) string {
	size := Tokens(text)
	if size <= tokens {
		return text
	}
	room := len(text) * tokens / size
	head := textfile.Head(text, room*2/3)
	tail := textfile.Tail(text, room/3)
	return fmt.Sprintf("%s\n[… %d bytes %s …]\n%s", head, len(text)-len(head)-len(tail), why, tail)
}
