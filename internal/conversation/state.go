package conversation

import (
	"maps"
	"slices"
	"strings"
	"time"

	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// State is what a log amounts to. Records replace its slices and never change
// their elements, so a copy of it is a snapshot.
type State struct {
	Prompt Prompt `json:"prompt"`
	// Messages is a valid history after any record: it starts with the user,
	// every call has its result, and no block or message is empty.
	Messages []*llm.Message `json:"messages"`
	// Counted is the provider's count of the first CountedMessages messages.
	Counted         int `json:"counted,omitzero"`
	CountedMessages int `json:"counted_messages,omitzero"`

	// Facts are as the model was last told them.
	Facts []Fact `json:"facts,omitempty"`
	// Said holds the user's messages, and Quotes the standing constraints from
	// those that no longer fit.
	Said    []Said            `json:"said,omitempty"`
	Quotes  []string          `json:"quotes,omitempty"`
	Todos   []protocol.Todo   `json:"todos,omitempty"`
	Plan    string            `json:"plan,omitempty"`
	Goal    Goal              `json:"goal,omitzero"`
	Changed []string          `json:"changed,omitempty"`
	Seen    map[string]string `json:"seen,omitempty"`
	// Skills are the instructions that the model has loaded, by each skill's name.
	Skills []Fact `json:"skills,omitempty"`

	Ledger `json:"ledger"`
}

// Ledger is the part of the state that no restatement takes back.
type Ledger struct {
	Title   string         `json:"title,omitempty"`
	Windows map[string]int `json:"windows,omitempty"`
	Totals  []Total        `json:"totals,omitempty"`
	Cached  Cached         `json:"cached,omitzero"`
}

// Cached says when the history was last read from a server's cache, or written to it.
type Cached struct {
	Model string    `json:"model"`
	At    time.Time `json:"at"`
}

// Said is one of the user's messages.
type Said struct {
	Text     string `json:"text"`
	Finished bool   `json:"finished,omitzero"`
	// Omitted counts the messages that this entry stands in for.
	Omitted int `json:"omitted,omitzero"`
}

// Total is what one model has used.
type Total struct {
	Model    string    `json:"model"`
	Usage    llm.Usage `json:"usage"`
	Requests int       `json:"requests"`
	Cost     float64   `json:"cost"`
	Unpriced bool      `json:"unpriced,omitzero"`
	// Refreshes and RefreshCost are the part of those that only kept the cache warm.
	Refreshes   int     `json:"refreshes,omitzero"`
	RefreshCost float64 `json:"refresh_cost,omitzero"`
}

// OwnWords is the Name of a text block that holds a message of the user's.
const OwnWords = llm.OwnWords

// mostSeen bounds State.Seen. Forgetting costs only a fresh read, after a resume, before a file is overwritten.
const mostSeen = 1000

// What a call's result says until a record says more.
const (
	notStarted  = "This call was never started: lathe stopped first."
	interrupted = "lathe stopped while this call was running. It may have had some or all of its effect, and was not run again. Check before you repeat it."
)

// Apply advances the state by one record.
func (s *State) Apply(r *Record) {
	switch {
	case r.Prompt != nil:
		s.Prompt, s.Facts = *r.Prompt, r.Prompt.Facts
	case r.User != nil:
		s.Said = append(s.Said, Said{Text: r.User.Text})
		s.tell(append(slices.Clip(r.User.Attached), llm.Block{Kind: llm.KindText, Name: OwnWords, Text: r.User.Text}))
	case r.Note != nil:
		s.tell([]llm.Block{llm.Text(r.Note.Text)})
		s.Facts = WithFacts(s.Facts, r.Note.Facts)
	case r.Request != nil:
		if spent, paid := r.Request.Spent(); paid {
			s.spend(spent)
		}
		if usage := r.Request.Usage; r.Request.Continues() && usage.CacheRead+usage.CacheWrite > 0 {
			s.Cached = Cached{r.Request.Model, r.Request.Started}
		}
	case r.Spent != nil:
		s.spend(*r.Spent)
	case r.Assistant != nil:
		s.answer(r.Assistant)
	case r.Started != "":
		s.settle(r.Started, []llm.Block{llm.Text(interrupted)}, true)
	case r.Result != nil:
		s.settle(r.Result.ID, r.Result.Content, r.Result.IsError)
		if r.Result.Skill != "" {
			s.Skills = WithFacts(s.Skills, []Fact{{Key: r.Result.Skill, Text: llm.TextOf(r.Result.Content)}})
		}
		for _, path := range r.Result.Changed {
			if !slices.Contains(s.Changed, path) {
				s.Changed = append(s.Changed, path)
			}
		}
	case r.Ended == protocol.Done:
		s.Said = slices.Clone(s.Said)
		for i := len(s.Said) - 1; i >= 0 && !s.Said[i].Finished; i-- {
			s.Said[i].Finished = true
		}
	case r.Seen != nil:
		if len(s.Seen) > mostSeen {
			s.Seen = nil
		}
		s.Seen = merged(s.Seen, r.Seen)
	case r.Todos != nil:
		s.Todos = *r.Todos
	case r.Plan != nil:
		s.Plan = *r.Plan
	case r.Goal != nil:
		s.Goal = *r.Goal
	case r.Window != nil:
		s.Windows = merged(s.Windows, map[string]int{r.Window.Model: r.Window.Tokens})
	case r.Title != "":
		s.Title = r.Title
	case r.Restate != nil:
		*s = r.Restate.State
		// Another state may share these, so an append must not reach into them.
		s.Messages = slices.Clip(s.Messages)
		s.Said = slices.Clip(s.Said)
		s.Changed = slices.Clip(s.Changed)
	}
}

// WithFacts gives facts after the updates, in order of first mention.
func WithFacts(facts, updates []Fact) []Fact {
	facts = slices.Clone(facts)
	for _, update := range updates {
		if i := slices.IndexFunc(facts, func(f Fact) bool { return f.Key == update.Key }); i >= 0 {
			facts[i] = update
		} else {
			facts = append(facts, update)
		}
	}
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Text == "" })
}

func merged[V any](old, updates map[string]V) map[string]V {
	m := make(map[string]V, len(old)+len(updates))
	maps.Copy(m, old)
	maps.Copy(m, updates)
	return m
}

// tell adds blocks to the user's side, after any results that are waiting there.
func (s *State) tell(blocks []llm.Block) {
	blocks = filled(blocks)
	if len(blocks) == 0 {
		return
	}
	if last := s.last(); last != nil && last.Role == llm.User {
		s.replaceLast(slices.Concat(last.Blocks, blocks))
	} else {
		s.Messages = append(s.Messages, &llm.Message{Role: llm.User, Blocks: blocks})
	}
}

// answer adds a reply, and with it a result for each of its calls.
func (s *State) answer(a *Answer) {
	message := a.Message
	message.Role, message.Blocks = llm.Assistant, filled(message.Blocks)
	for len(message.Blocks) > 0 && message.Blocks[len(message.Blocks)-1].Kind == llm.KindReasoning {
		message.Blocks = message.Blocks[:len(message.Blocks)-1] // APIs refuse reasoning that leads nowhere
	}
	if len(message.Blocks) == 0 {
		return
	}
	if len(s.Messages) == 0 {
		s.tell([]llm.Block{llm.Text("(The start of this conversation could not be read.)")})
	}
	s.Messages = append(s.Messages, &message)
	if a.Tokens > 0 {
		s.Counted, s.CountedMessages = a.Tokens, len(s.Messages)
	}
	var results []llm.Block
	for _, b := range message.Blocks {
		if b.Kind == llm.KindCall {
			results = append(results, llm.Block{Kind: llm.KindResult, ID: b.ID, Name: b.Name, Content: []llm.Block{llm.Text(notStarted)}, IsError: true})
		}
	}
	s.tell(results)
}

// settle sets the result of a call in the last reply.
func (s *State) settle(id string, content []llm.Block, isError bool) {
	last := s.last()
	if last == nil {
		return
	}
	i := slices.IndexFunc(last.Blocks, func(b llm.Block) bool { return b.Kind == llm.KindResult && b.ID == id })
	if i < 0 {
		return // its call was in a damaged record
	}
	content = filled(content)
	if len(content) == 0 {
		content = []llm.Block{llm.Text("(no output)")}
	}
	blocks := slices.Clone(last.Blocks)
	blocks[i].Content, blocks[i].IsError = content, isError
	s.replaceLast(blocks)
}

func (s *State) last() *llm.Message {
	if len(s.Messages) == 0 {
		return nil
	}
	return s.Messages[len(s.Messages)-1]
}

func (s *State) replaceLast(blocks []llm.Block) {
	s.Messages = append(slices.Clip(s.Messages[:len(s.Messages)-1]), &llm.Message{Role: llm.User, Blocks: blocks})
}

func (s *State) spend(spent Spent) {
	s.Totals = slices.Clone(s.Totals)
	i := slices.IndexFunc(s.Totals, func(t Total) bool { return t.Model == spent.Model })
	if i < 0 {
		i = len(s.Totals)
		s.Totals = append(s.Totals, Total{Model: spent.Model})
	}
	total := &s.Totals[i]
	total.Usage = total.Usage.Plus(spent.Usage)
	total.Requests++
	if spent.Cost == nil {
		total.Unpriced = true
	} else {
		total.Cost += *spent.Cost
	}
	if spent.Refresh {
		total.Refreshes++
	}
	if spent.Refresh && spent.Cost != nil {
		total.RefreshCost += *spent.Cost
	}
}

// filled leaves out the blocks that an API would refuse as empty.
func filled(blocks []llm.Block) []llm.Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b llm.Block) bool {
		return b.Kind == llm.KindText && strings.TrimSpace(b.Text) == "" ||
			(b.Kind == llm.KindImage || b.Kind == llm.KindDocument) && len(b.Data) == 0
	})
}
