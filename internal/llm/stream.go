package llm

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"lathe/internal/llm/loose"
)

// maxReplyBytes bounds what one reply may hold, far above any output limit.
const maxReplyBytes = 64 << 20

// Stream assembles a reply. An adapter feeds it what it decodes, and sets the
// reply's Detail and Usage directly.
type Stream struct {
	Reply
	// Patient is set by an adapter whose servers may send nothing while they write a call.
	Patient bool

	request  *Request
	think    thinkTags
	open     map[int]*strings.Builder
	size     int
	begun    bool
	first    time.Time
	observe  func(Delta)
	accepted func()
	alive    func(patient bool)
	fail     func(error)
}

// Begin starts the reply. An adapter whose API has no such event need not call it.
func (s *Stream) Begin(id string) {
	if s.begun {
		return
	}
	s.begun = true
	s.first = time.Now()
	s.ID = cmp.Or(id, "msg_"+rand.Text())
	s.open = map[int]*strings.Builder{}
	s.emit(Delta{Phase: ReplyBegins, Block: Block{ID: s.ID, Name: s.request.Model}})
}

// Open starts a block and gives its index. A call is given a new id unless its
// own is one that every API takes and the conversation has not used.
func (s *Stream) Open(b Block) int {
	s.Begin("")
	s.accepted()
	if b.Kind == KindCall && s.taken(b.ID) {
		b.ID = NewCallID()
	} else if b.Kind == KindCall && !portable(b.ID) {
		b.ID, b.NativeID = NewCallID(), b.ID
	}
	i, text := len(s.Blocks), b.Text
	b.Text = ""
	s.Blocks = append(s.Blocks, b)
	s.open[i] = new(strings.Builder)
	s.emit(Delta{Phase: BlockBegins, Index: i, Block: b})
	s.Grow(i, text)
	return i
}

func portable(id string) bool {
	return id != "" && len(id) <= 40 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func (s *Stream) taken(id string) bool {
	holds := func(blocks []Block) bool {
		for i := range blocks {
			if blocks[i].ID == id || blocks[i].NativeID == id {
				return true
			}
		}
		return false
	}
	return holds(s.Blocks) || slices.ContainsFunc(s.request.Messages, func(m *Message) bool { return holds(m.Blocks) })
}

// Grow adds to an open block's text, or to a call's arguments.
func (s *Stream) Grow(i int, text string) {
	builder := s.open[i]
	if builder == nil || text == "" {
		return
	}
	s.size += len(text)
	if s.size > maxReplyBytes {
		s.fail(&Error{Message: fmt.Sprintf("the reply passed the limit of %d MB", maxReplyBytes>>20)})
		return
	}
	builder.WriteString(text)
	s.emit(Delta{Phase: BlockGrows, Index: i, Block: s.Blocks[i], Text: text})
}

// Say adds text or reasoning for an API that has no blocks. Text that the
// model put between think tags at the start of its reply is reasoning.
func (s *Stream) Say(kind Kind, text string) {
	if kind == KindText {
		var thought string
		thought, text = s.think.split(text)
		s.say(KindReasoning, thought)
	}
	s.say(kind, text)
}

// say grows the last block if that is of the same kind, and otherwise starts one.
func (s *Stream) say(kind Kind, text string) {
	last := len(s.Blocks) - 1
	switch {
	case text == "":
	case s.open[last] != nil && s.Blocks[last].Kind == kind:
		s.Grow(last, text)
	default:
		s.closeProse()
		s.Open(Block{Kind: kind, Text: text})
	}
}

// EndProse closes the block that Say was growing.
func (s *Stream) EndProse() {
	s.say(s.think.flush())
	s.closeProse()
	if s.think.state != inAnswer || len(s.Blocks) != 1 || s.Blocks[0].Kind != KindText {
		return
	}
	if thought, answer, found := cutUnopenedThought(s.Blocks[0].Text); found {
		s.Blocks[0] = Block{Kind: KindReasoning, Text: thought}
		if answer != "" {
			s.Blocks = append(s.Blocks, Block{Kind: KindText, Text: answer})
		}
	}
}

func (s *Stream) closeProse() {
	if last := len(s.Blocks) - 1; last >= 0 && s.Blocks[last].Kind != KindCall {
		s.Close(last)
	}
}

// Partial is what an open block holds so far.
func (s *Stream) Partial(i int) string {
	if builder := s.open[i]; builder != nil {
		return builder.String()
	}
	return ""
}

// Close ends a block, if it is open.
func (s *Stream) Close(i int) {
	builder := s.open[i]
	if builder == nil {
		return
	}
	delete(s.open, i)
	if b := &s.Blocks[i]; b.Kind == KindCall {
		setArguments(b, builder.String())
	} else {
		b.Text = builder.String()
	}
	behind := false
	for earlier := range s.open {
		behind = behind || earlier < i
	}
	s.emit(Delta{Phase: BlockEnds, Index: i, Block: s.Blocks[i], Behind: behind})
}

// NewCallID makes an id that every API accepts.
func NewCallID() string { return "call_" + rand.Text() }

// unnamed stands for a call's name that is missing or cannot be sent.
const unnamed = "unnamed"

// setArguments leaves Input a compact, valid JSON object whatever the model wrote.
// Text that cannot be read as one stays in Text.
func setArguments(call *Block, text string) {
	call.Name = cmp.Or(call.Name, unnamed)
	if call.FreeForm {
		call.Input = JSON(map[string]string{"input": text})
		return
	}
	value := jsontext.Value(cmp.Or(strings.TrimSpace(text), string(call.Input), "{}"))
	if value.Kind() == '{' && value.Format(jsontext.AllowInvalidUTF8(true)) == nil {
		call.Input = []byte(value)
	} else if object, ok := loose.Arguments(text); ok {
		call.Input = JSON(object)
	} else {
		call.Input, call.Text = []byte("{}"), text
	}
}

func (s *Stream) emit(d Delta) {
	writingCall := d.Block.Kind == KindCall && d.Phase != BlockEnds
	s.alive(s.Patient || writingCall || d.Block.Kind == KindReasoning)
	s.observe(d)
}

// End takes the server's reason for ending the reply. One that is not known to be a success is a failure.
func (s *Stream) End(reason string) error {
	stop, known := stopOf(reason)
	if !known {
		return &Error{Message: fmt.Sprintf("the server ended the reply with the reason %q", reason), Transient: true, Billed: true}
	}
	s.Stop = cmp.Or(s.Stop, stop)
	return nil
}

// emptyReplyTokens is the most that a reply with nothing in it takes.
const emptyReplyTokens = 10

// finish closes what a complete stream left open, and fails a reply that has none of what it should have.
func (s *Stream) finish() error {
	s.Begin("")
	s.accepted()
	s.EndProse()
	for i := range s.Blocks {
		s.Close(i)
	}
	s.Stop = cmp.Or(s.Stop, StopEnd)
	if s.Stop != StopEnd && s.Stop != StopCalls || s.request.Purpose == ForRefresh {
		return nil
	}
	has := func(kind Kind) bool {
		return slices.ContainsFunc(s.Blocks, func(b Block) bool { return b.Kind == kind })
	}
	if !has(KindCall) {
		s.openWrittenCalls()
	}
	switch {
	case has(KindCall): // some servers end a reply that has calls as if it had none
		s.Stop = StopCalls
	case s.Stop == StopCalls:
		return &Error{Message: "the server said that the model had called a tool, and sent no call", Transient: true, Billed: true}
	case has(KindReasoning) && strings.TrimSpace(TextOf(s.Blocks)) == "":
		return &Error{Message: "the model reasoned, and then gave no answer", Transient: true, Billed: true}
	case s.Patient && len(s.Blocks) == 0 && s.Usage.Output > emptyReplyTokens: // Ollama drops a call that it cannot parse
		message := fmt.Sprintf("the model wrote %d tokens, and the server passed none on", s.Usage.Output)
		return &Error{Message: message, Transient: true, Billed: true}
	case s.Patient && len(s.Blocks) == 0 && s.Usage.Output == 0: // a model that chose silence would have written its end token
		const advice = "Some servers do that when the prompt is too long: set LATHE_CONTEXT_WINDOW to the model's real window."
		return &Error{Message: "the server sent an empty reply", Advice: advice, Transient: true, Billed: true}
	}
	return nil
}

// abandon keeps of a broken stream what can stand alone: the blocks that
// ended, and the text so far.
func (s *Stream) abandon() {
	for i := range s.Blocks {
		if builder := s.open[i]; builder != nil {
			s.Blocks = s.Blocks[:i+1]
			s.Blocks[i].Text, s.Blocks[i].Raw = builder.String(), nil
			if s.Blocks[i].Kind != KindText {
				s.Blocks = s.Blocks[:i]
			}
			return
		}
	}
}
