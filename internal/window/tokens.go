package window

import (
	"lathe/internal/conversation"
	"lathe/internal/llm"
)

// Tokens estimates the tokens in text: four ASCII bytes make one, and so does
// each other character, which is about right for Chinese and cautious for the rest.
func Tokens(text string) int {
	quarters := 0
	for i := range len(text) {
		quarters += int(quartersOf[text[i]>>6])
	}
	return (quarters + 3) / 4
}

// quartersOf weighs a byte by its top two bits: ASCII, ASCII, continuation, start.
var quartersOf = [4]uint8{1, 1, 0, 4}

const (
	blockTokens = 4    // the framing of any block
	imageTokens = 2000 // a screenshot of 1,600 by 1,000 pixels
	// Output under smallOutput tokens is not worth a stub.
	smallOutput = 100
)

func blockSize(b *llm.Block) int {
	size := blockTokens + Tokens(b.Text) + Tokens(string(b.Input)) + len(b.Raw)/8
	if b.Kind == llm.KindImage {
		size += imageTokens
	} else {
		size = max(size, len(b.Data)/30)
	}
	for i := range b.Content {
		size += blockSize(&b.Content[i])
	}
	return size
}

// isOutput reports whether a block is a tool's output, in place or folded.
func isOutput(b *llm.Block) bool {
	return b.ID != "" && b.Kind != llm.KindCall && b.Kind != llm.KindReasoning && b.Kind != llm.KindOpaque
}

// weight is a message's estimated size, and how much of it stubs could free.
type weight struct{ total, output int }

func weigh(m *llm.Message) (w weight) {
	for i := range m.Blocks {
		size := blockSize(&m.Blocks[i])
		w.total += size
		if isOutput(&m.Blocks[i]) && size >= smallOutput {
			w.output += size
		}
	}
	return w
}

func toolsSize(tools []llm.ToolSpec) (size int) {
	for _, tool := range tools {
		size += blockTokens + (len(tool.Name)+len(tool.Description)+len(tool.Schema))/4
	}
	return size
}

func promptSize(p conversation.Prompt) int { return Tokens(p.System) + toolsSize(p.Tools) }

// meter measures a history: by the provider's count where there is one, and by
// an estimate scaled to agree with that count elsewhere.
type meter struct {
	weights llm.Memo[weight]
	// excess is how far the provider's count last ran above the estimate, as a share of it.
	excess float64
}

// reading is the size of a state, in tokens.
type reading struct {
	used int
	// old is the tool output that the model has already answered, and fresh the rest.
	old, fresh int
}

// beyond is the old output that a trim would clear if it kept the newest so many tokens.
func (r reading) beyond(keep int) int { return max(r.old-max(keep-r.fresh, 0), 0) }

func (m *meter) read(state *conversation.State) reading {
	var r reading
	counted, rest := promptSize(state.Prompt), 0
	for i, w := range m.weights.Map("", state.Messages, func(i int) weight { return weigh(state.Messages[i]) }) {
		if i < state.CountedMessages {
			counted += w.total
		} else {
			rest += w.total
		}
		r.old, r.fresh = r.old+r.fresh, w.output
	}
	// A count under half the estimate is a server that does not really count.
	if state.Counted > counted/2 {
		m.excess = min(max(float64(state.Counted)/float64(counted)-1, 0), 2)
		r.used = state.Counted + m.scaled(rest)
	} else {
		r.used = m.scaled(counted + rest)
	}
	return r
}

func (m *meter) scaled(estimate int) int { return int(float64(estimate) * (1 + m.excess)) }

// limits divides a model's window.
type limits struct {
	window int
	// output is kept free for the reply, and input is the rest.
	output, input int
}

func (w *Window) limits(model llm.Model) limits {
	return limitsOf(model, Size(model, w.log.State().Ledger))
}

func limitsOf(model llm.Model, size int) limits {
	output := min(model.MaxOutput, size/5)
	return limits{size, output, size - output}
}

// Size is a model's window, as far as a conversation has learned it.
func Size(model llm.Model, ledger conversation.Ledger) int {
	if learned := ledger.Windows[model.ID]; learned > 0 {
		return min(learned, model.Window)
	}
	return model.Window
}

// Used is the number of tokens in view.
func (w *Window) Used() int {
	state := w.log.State()
	return w.meter.read(&state).used
}

// Share is one kind of thing that fills the window.
type Share struct {
	Name   string
	Tokens int
}

// Shares says what fills the window, scaled to add up to what is in use.
func Shares(state *conversation.State) []Share {
	const system, facts, tools, user, notes, replies, reasoning, calls, output = 0, 1, 2, 3, 4, 5, 6, 7, 8
	shares := []Share{
		{Name: "System prompt"}, {Name: "Instructions and environment"}, {Name: "Tool definitions"}, {Name: "Your messages"},
		{Name: "Reminders and summaries"}, {Name: "Replies"}, {Name: "Reasoning"}, {Name: "Tool calls"}, {Name: "Tool output"},
	}
	base := min(state.Prompt.Base, len(state.Prompt.System))
	shares[system].Tokens = Tokens(state.Prompt.System[:base])
	shares[facts].Tokens = Tokens(state.Prompt.System[base:])
	shares[tools].Tokens = toolsSize(state.Prompt.Tools)
	for _, m := range state.Messages {
		for i := range m.Blocks {
			b, kind := &m.Blocks[i], notes
			switch {
			case isOutput(b):
				kind = output
			case b.Kind == llm.KindCall:
				kind = calls
			case b.Kind == llm.KindReasoning || b.Kind == llm.KindOpaque:
				kind = reasoning
			case m.Role == llm.Assistant:
				kind = replies
			case b.Name == conversation.OwnWords || b.Kind != llm.KindText:
				kind = user
			}
			shares[kind].Tokens += blockSize(b)
		}
	}
	estimate := 1
	for _, share := range shares {
		estimate += share.Tokens
	}
	used := new(meter).read(state).used
	for i := range shares {
		shares[i].Tokens = shares[i].Tokens * used / estimate
	}
	return shares
}
