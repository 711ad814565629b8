package conversation

import (
	"slices"

	"lathe/internal/llm"
)

// masked is the record without the secrets in what tools, hooks, servers and
// files contributed. Every request is compiled from the log, so this is the one
// place that keeps them from the model. The user's and the model's own words stay as they are.
func (r Record) masked(mask func(string) string) Record {
	switch {
	case r.User != nil:
		input := *r.User
		input.Attached = maskBlocks(input.Attached, mask)
		if input.Typed != "" { // then the text is a command's, and not what was typed
			input.Text = mask(input.Text)
		}
		r.User = &input
	case r.Note != nil:
		r.Note = &Note{Text: mask(r.Note.Text), Facts: r.Note.Facts}
	case r.Result != nil:
		result := *r.Result
		result.Content = maskBlocks(result.Content, mask)
		result.Summary = mask(result.Summary)
		r.Result = &result
	}
	return r
}

func maskBlocks(blocks []llm.Block, mask func(string) string) []llm.Block {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		blocks[i].Text = mask(blocks[i].Text)
	}
	return blocks
}

// MaskFacts gives facts as they are to enter the log. They are masked before
// that, since each is compared with what the model was last told.
func (l *Log) MaskFacts(facts []Fact) []Fact {
	if l.Mask == nil {
		return facts
	}
	facts = slices.Clone(facts)
	for i := range facts {
		facts[i].Text = l.Mask(facts[i].Text)
	}
	return facts
}
