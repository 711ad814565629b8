package llm

import (
	"strings"
	"unicode/utf8"
)

// thinkTags separates <think>…</think> at the start of a reply from the rest,
// however the text is split into pieces. A tag anywhere else is only text.
type thinkTags struct {
	state int
	// held is text that may be the start of a tag.
	held string
}

// The states, in order.
const (
	beforeThought = iota
	inThought
	afterThought // until the first character that is not a space
	inAnswer
)

const (
	thinkOpens  = "<think>"
	thinkCloses = "</think>"
	spaces      = " \t\r\n"
)

// split takes the next piece, and gives what is now known to be reasoning and what to be the answer.
func (t *thinkTags) split(piece string) (thought, answer string) {
	text := t.held + piece
	t.held = ""
	if t.state == beforeThought {
		start := strings.TrimLeft(text, spaces)
		if rest, opened := strings.CutPrefix(start, thinkOpens); opened {
			t.state, text = inThought, rest
		} else if strings.HasPrefix(thinkOpens, start) {
			t.held = text
			return "", ""
		} else {
			t.state = inAnswer
		}
	}
	if t.state == inThought {
		var closed bool
		thought, text, closed = strings.Cut(text, thinkCloses)
		if !closed {
			if i := strings.LastIndexByte(thought, '<'); i >= 0 && strings.HasPrefix(thinkCloses, thought[i:]) {
				thought, t.held = thought[:i], thought[i:]
			}
			return thought, ""
		}
		t.state = afterThought
	}
	if t.state == afterThought {
		text = strings.TrimLeft(text, spaces)
		if text != "" {
			t.state = inAnswer
		}
	}
	return thought, text
}

// flush gives up the text that was held back, since no more is coming.
func (t *thinkTags) flush() (Kind, string) {
	held := t.held
	t.held = ""
	if t.state == inThought {
		return KindReasoning, held
	}
	return KindText, held
}

// cutUnopenedThought finds reasoning that has only its closing tag, since the server's template wrote the other.
// That can be known only afterwards. The tag must follow a line or a sentence, outside code, or it is only spoken of.
func cutUnopenedThought(text string) (thought, answer string, found bool) {
	thought, answer, closed := strings.Cut(text, thinkCloses)
	last, _ := utf8.DecodeLastRuneInString(thought)
	endsSentence := strings.ContainsRune("\n.!?。！？", last)
	inCode := strings.Count(thought, "```")%2 == 1
	found = closed && endsSentence && !inCode && !strings.Contains(thought, thinkOpens)
	return thought, strings.TrimLeft(answer, spaces), found
}
