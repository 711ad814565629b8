// Package conversation is the append-only log of a conversation, and the state
// that follows from it. docs/conversations.md describes the format.
package conversation

import (
	"cmp"
	"encoding/json"
	"time"

	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// Version is the format that this build writes, and the newest that it reads.
const Version = 1

// Record is one line of the log. Exactly one field besides At is set. It comes
// first in the line, so a reader can tell a record's kind without decoding it.
type Record struct {
	Header *Header `json:"header,omitzero"`
	// Prompt is the system prompt and tool list, as sent.
	Prompt *Prompt `json:"prompt,omitzero"`
	User   *Input  `json:"user,omitzero"`
	Note   *Note   `json:"note,omitzero"`
	// Request is written when an exchange ends, before the reply that it brought.
	Request   *Request `json:"request,omitzero"`
	Assistant *Answer  `json:"assistant,omitzero"`
	// Decision is the gate's verdict on a call, with the rule, hook or answer behind it.
	Decision json.RawMessage `json:"decision,omitzero"`
	// Started is the id of a call that is about to take effect.
	Started string  `json:"started,omitzero"`
	Result  *Result `json:"result,omitzero"`
	// Ended says how a turn ended.
	Ended protocol.Outcome `json:"ended,omitzero"`
	// Seen maps files to a digest of what the model has been shown of them.
	Seen  map[string]string `json:"seen,omitzero"`
	Todos *[]protocol.Todo  `json:"todos,omitzero"`
	Plan  *string           `json:"plan,omitzero"`
	// Goal replaces the goal. An empty one ends it.
	Goal *Goal `json:"goal,omitzero"`
	// Window is a limit that a server has revealed.
	Window *Limit `json:"window,omitzero"`
	// Spent is a request that a sub-agent made, in its own log.
	Spent   *Spent   `json:"spent,omitzero"`
	Title   string   `json:"title,omitzero"`
	Restate *Restate `json:"restate,omitzero"`

	At time.Time `json:"at"`
}

// Header is a log's first record.
type Header struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Root    string `json:"root"`
	// Opening is the start of the first prompt, for lists.
	Opening    string `json:"opening,omitempty"`
	ForkedFrom string `json:"forked_from,omitempty"`
}

// Prompt is the fixed start of every request.
type Prompt struct {
	System string         `json:"system"`
	Tools  []llm.ToolSpec `json:"tools"`
	// Window is the size, in tokens, that it was written for.
	Window int `json:"window"`
	// System is an opening of Base bytes, followed by these Facts.
	Base  int    `json:"base"`
	Facts []Fact `json:"facts,omitempty"`
	// Shared is the length of the start of System that is the same in the project's other conversations.
	Shared int `json:"shared,omitzero"`
}

// Fact is something that the model is told once, and again when it changes:
// the date, the mode, an instruction file.
type Fact struct {
	Key  string `json:"key"`
	Text string `json:"text"`
	// Shared marks one that seldom differs between conversations. Those come first, so that they share a cache.
	Shared bool `json:"-"`
}

// Input is a message from the user.
type Input struct {
	ID string `json:"id"`
	// Text is the user's own words. Attached is what came with them.
	Text     string      `json:"text"`
	Attached []llm.Block `json:"attached,omitempty"`
	// Typed is the /command that Text was expanded from, if any.
	Typed string `json:"typed,omitempty"`
	// Steers marks a message that joined a running turn.
	Steers bool `json:"steers,omitzero"`
}

// Shown is the message as the user typed it.
func (i *Input) Shown() string { return cmp.Or(i.Typed, i.Text) }

// Note is a message from lathe to the model.
type Note struct {
	Text string `json:"text"`
	// Facts are those that it brings up to date. An empty Text withdraws one.
	Facts []Fact `json:"facts,omitempty"`
}

// Request is one exchange with a model. A turn's prompt and messages are the
// state at this record; a fork carries only the messages that it adds to those,
// and any other purpose carries its own.
type Request struct {
	llm.Attempt
	System   string         `json:"system,omitempty"`
	Messages []*llm.Message `json:"messages,omitempty"`
	// Reply is kept here unless it becomes an Assistant record.
	Reply []llm.Block `json:"reply,omitempty"`
}

// Spent gives the request's price, unless it failed before anything was billed.
func (r *Request) Spent() (spent Spent, paid bool) {
	return Spent{r.Model, r.Usage, r.Cost, r.Purpose == llm.ForRefresh}, r.Error == "" || r.Usage != llm.Usage{}
}

// Answer is a reply that is part of the history.
type Answer struct {
	ID      string      `json:"id"`
	Model   string      `json:"model"`
	Message llm.Message `json:"message"`
	// Tokens is the size of the history up to and including it, by the provider's count.
	Tokens int `json:"tokens,omitzero"`
}

// Result is the outcome of a call.
type Result struct {
	ID      string      `json:"id"`
	Content []llm.Block `json:"content"`
	IsError bool        `json:"is_error,omitzero"`
	Summary string      `json:"summary,omitempty"`
	Changed []string    `json:"changed,omitempty"`
	// Skill names the skill whose instructions Content is.
	Skill string `json:"skill,omitempty"`
	// Files are the first of those that the user was shown for a command, and MoreFiles counts the rest.
	Files     []protocol.ChangedFile `json:"files,omitempty"`
	MoreFiles int                    `json:"more_files,omitzero"`
}

// Goal is what must hold before a turn may end: a Command that passes, or Words that a judge finds met.
type Goal struct {
	Command string `json:"command,omitempty"`
	Words   string `json:"words,omitempty"`
	// Baseline is the file that records the project's tests as they were when it was set.
	Baseline string `json:"baseline,omitempty"`
	// Tests counts those that Command ran then, if it said.
	Tests int `json:"tests,omitzero"`
}

// IsSet reports whether there is a goal.
func (g Goal) IsSet() bool { return g.Command != "" || g.Words != "" }

// Limit is a model's real window, in tokens.
type Limit struct {
	Model  string `json:"model"`
	Tokens int    `json:"tokens"`
}

// Spent is the price of one request.
type Spent struct {
	Model string    `json:"model"`
	Usage llm.Usage `json:"usage"`
	Cost  *float64  `json:"cost"`
	// Refresh marks one that only kept the cache warm.
	Refresh bool `json:"refresh,omitzero"`
}

// Reason says why the state was restated.
type Reason string

// The reasons.
const (
	Trimmed   Reason = "trim"
	Compacted Reason = "compaction"
	Rewound   Reason = "rewind"
	Resized   Reason = "resize"
	Repaired  Reason = "repair"
	// Branched starts the log of an agent that goes on from another's history.
	Branched Reason = "branch"
)

// Restate replaces the whole state. Nothing before it is needed to go on, so
// resuming reads from the last one, however long the log is.
type Restate struct {
	Reason Reason `json:"reason"`
	// Before is the id of the first message that a rewind took back.
	Before string `json:"before,omitempty"`
	State  State  `json:"state"`
}
