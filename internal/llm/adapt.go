package llm

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// adapt gives a message as this request's endpoint can take it. Previous is the
// message before it, if any, and so holds the calls that its results answer.
func (p *Params) adapt(previous, m *Message) *Message {
	adapted := *m
	adapted.Blocks = p.adaptMedia(m.Blocks)
	caller := m
	if m.Role == User {
		caller = previous
	}
	for i := range adapted.Blocks {
		if b := &adapted.Blocks[i]; caller != nil && (b.Kind == KindCall || b.Kind == KindResult) {
			p.adaptCall(b, caller)
		}
	}
	if !p.Has(MediaInResults) {
		adapted.Blocks = liftMedia(adapted.Blocks)
	}
	if !p.Has(TextAfterResults) {
		adapted.Blocks = foldIntoResult(adapted.Blocks)
	}
	return &adapted
}

// adaptMedia gives a copy of blocks, with words in place of the media that cannot be sent.
func (p *Params) adaptMedia(blocks []Block) []Block {
	blocks = slices.Clone(blocks)
	for i, b := range blocks {
		switch {
		case b.Kind == KindResult:
			blocks[i].Content = p.adaptMedia(b.Content)
		case b.Kind == KindImage && !p.Has(Images):
			blocks[i] = Text("[" + b.MediaType + " is left out: this model cannot see it.]")
		case b.Kind == KindDocument && !p.Has(Documents):
			blocks[i] = Text(cmp.Or(b.Text, "[The PDF is left out: this model cannot see it. Read it with pages set, for its text.]"))
		}
	}
	return blocks
}

// adaptCall gives a call, or its result, the name and id that the endpoint expects.
func (p *Params) adaptCall(b *Block, caller *Message) {
	if b.Name != "" { // a result may have none
		b.Name = sendableName(b.Name)
	}
	i := slices.IndexFunc(caller.Blocks, func(call Block) bool { return call.Kind == KindCall && call.ID == b.ID })
	if i < 0 {
		return
	}
	call := &caller.Blocks[i]
	b.FreeForm = call.FreeForm
	const shortID = 9 // what Mistral's tokenizers take
	switch {
	case caller.Origin == p.Origin && call.NativeID != "":
		b.ID = call.NativeID
	case !p.Has(LongCallIDs) && len(b.ID) != shortID:
		sum := sha256.Sum256([]byte(b.ID))
		b.ID = hex.EncodeToString(sum[:])[:shortID]
	}
}

// sendableName gives a name that every API takes in a history. Sent back as the
// model wrote it, a faulty one may be refused for good, or teach the model to repeat it.
func sendableName(written string) string {
	const (
		allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
		longest = 128
	)
	name := strings.TrimSpace(bareName(written))
	if name == "" || len(name) > longest || strings.Trim(name, allowed) != "" {
		return unnamed
	}
	return name
}

// liftMedia moves the media in a message's results to just after the last of them.
func liftMedia(blocks []Block) []Block {
	var results, media, rest []Block
	for _, b := range blocks {
		if b.Kind != KindResult {
			rest = append(rest, b)
			continue
		}
		media = append(media, MediaOf(b.Content)...)
		b.Content = slices.DeleteFunc(slices.Clone(b.Content), func(part Block) bool { return part.Kind != KindText })
		results = append(results, b)
	}
	return slices.Concat(results, media, rest)
}

// foldIntoResult moves the text that follows a message's results to the end of the last of them.
func foldIntoResult(blocks []Block) []Block {
	var folded []Block
	last := -1
	for _, b := range blocks {
		if b.Kind == KindResult {
			last = len(folded)
		}
		if b.Kind != KindText || last < 0 {
			folded = append(folded, b)
			continue
		}
		if b.Name == OwnWords {
			b.Text = "<system-reminder>\nThe user now says:\n" + b.Text + "\n</system-reminder>"
		}
		folded[last].Content = append(slices.Clip(folded[last].Content), Text(b.Text))
	}
	return folded
}
