package protocol

import (
	"encoding/json"
	"os"
	"time"

	"lathe/internal/llm"
)

// Event is something that happened. The types in this file, and Review, are all of them.
// Where an event has a Parent, that is the id of the call that started the
// sub-agent it comes from, and empty for the main agent. That call has a Parent
// of its own if sub-agents are nested.
type Event interface{ event() }

type isEvent struct{}

func (isEvent) event() {}

// Opened says that a conversation has become the current one. History replays
// what it holds as Said, Replied, CallStarted and CallEnded events.
type Opened struct {
	isEvent
	ID      string
	History []Event
}

// TurnStarted begins the work on a prompt or a command. One TurnEnded follows.
type TurnStarted struct {
	isEvent
	ID string
}

// Said says that a prompt has left the queue: it starts a turn or steers one.
type Said struct {
	isEvent
	ID    string
	Text  string
	Media []llm.Block
	Shell bool
}

// Delta is one step of a reply that is still streaming. It is provisional
// until Replied: a Retrying event voids it.
type Delta struct {
	isEvent
	Parent string
	Phase  llm.Phase
	Index  int
	Block  llm.Block
	Text   string
}

// Replied is a reply as the conversation keeps it.
type Replied struct {
	isEvent
	Parent string
	ID     string
	Model  string
	Blocks []llm.Block
	Stop   string
	Usage  llm.Usage
}

// Retrying says that a request failed and will be made again after Wait.
type Retrying struct {
	isEvent
	Parent     string
	Try, Tries int
	Wait       time.Duration
	Status     int
	Reason     string
}

// CallStarted says that a call is on its way through the gate. A call that only
// reads may start while its reply is still streaming, and so before Replied.
// CallEnded always comes after Replied.
type CallStarted struct {
	isEvent
	Parent string
	ID     string
	Tool   string
	Title  string
	Input  json.RawMessage
	// Action is the kind of its first effect: read, search, write, run, fetch…
	Action string
	// Paths are the absolute paths that it reads or writes.
	Paths []string
	// Label, if set, is what to show in place of Tool, and marks a call that the
	// user answers. A Quiet call shows its own effect, and needs no line if it succeeds.
	Label string
	Quiet bool
}

// CallProgress gives the latest output of a running call.
type CallProgress struct {
	isEvent
	Parent string
	ID     string
	Tail   string
}

// CallEnded gives a call's result. Every call has exactly one.
type CallEnded struct {
	isEvent
	Parent  string
	ID      string
	Text    string
	Media   []llm.Block
	Summary string
	IsError bool
	Changes []Change
	// Files are those that it changed, if it has no Changes to show.
	Files []ChangedFile
	// MoreFiles counts those that a History no longer lists.
	MoreFiles int
	// Parts stand in for Changes in a History. Each is a part of the file that
	// the call's title names, or all of it if it was Created.
	Parts []Change
	// Detached says that the call's sub-agent goes on in the background.
	Detached bool
}

// TodosChanged gives the whole to-do list.
type TodosChanged struct {
	isEvent
	Todos []Todo
}

// Notice is a line for the user from lathe itself.
type Notice struct {
	isEvent
	Text    string
	Warning bool
	// Ends, if set, is the call whose sub-agent has now ended in the background.
	Ends string
}

// Compacted says that the history was summarised.
type Compacted struct {
	isEvent
	Manual        bool
	Before, After int // tokens
}

// Handled answers a submission that takes time, by its ID. Error is empty if it worked.
type Handled struct {
	isEvent
	ID, Error string
}

// FilesRewound answers RewindFiles with the absolute paths that it changed, or would.
type FilesRewound struct {
	isEvent
	Paths []string
	Error string
}

// Output is what a slash command has to show, as Markdown.
type Output struct {
	isEvent
	Markdown string
	// Changes, if any, are drawn as diffs below it.
	Changes []Change
}

// StatusChanged gives the new status.
type StatusChanged struct {
	isEvent
	Status
}

// Asked waits for an Answer with the same ID. One field besides it is set.
type Asked struct {
	isEvent
	ID         string
	Permission *Permission
	Plan       *Plan
	Questions  *Questions
	Choice     *Choice
	// Page is answered when the user closes it.
	Page *Page
	// Edit asks for the file at this path to be opened in the user's editor.
	Edit string
	// Lend asks for this to be called with the user's terminal, which is left alone until it returns.
	Lend func(keyboard, display *os.File) error
}

// Withdrawn says that an Asked needs no answer any more.
type Withdrawn struct {
	isEvent
	ID string
}

// Copy asks for text to be put on the clipboard.
type Copy struct {
	isEvent
	Text string
}

// Draft asks for text to be put in the user's input, as after a rewind.
type Draft struct {
	isEvent
	Text string
}

// Outcome says how a turn ended.
type Outcome string

// The outcomes.
const (
	Done        Outcome = "done"
	Interrupted Outcome = "interrupted"
	APIFailed   Outcome = "api_failed"
	Refused     Outcome = "refused"
	OutOfTurns  Outcome = "out_of_turns"
	OutOfBudget Outcome = "out_of_budget"
	OffSchema   Outcome = "off_schema"
	Failed      Outcome = "failed"
	// TestsChanged says that the goal is met, but only after existing tests were changed.
	TestsChanged Outcome = "tests_changed"
)

// TurnEnded ends a turn.
type TurnEnded struct {
	isEvent
	ID      string
	Outcome Outcome
	// Text is the final message, or a command's output. It is empty unless Done.
	Text       string
	Structured json.RawMessage
	// Error says why the turn is not Done.
	Error string
	Stop  string
	// Steps and Usage count the main agent's replies in this turn.
	Steps            int
	Usage            llm.Usage
	Elapsed, APITime time.Duration
	Denials          []Denial
	// Problems are the errors that the turn's edits introduced and left, a line for each.
	Problems []string
}

// Quit says that the user asked to leave.
type Quit struct{ isEvent }

// From marks an event as coming from the sub-agent that a call started.
func From(parent string, event Event) Event {
	if parent == "" {
		return event
	}
	switch e := event.(type) {
	case Delta:
		e.Parent = parent
		return e
	case Replied:
		e.Parent = parent
		return e
	case Retrying:
		e.Parent = parent
		return e
	case CallStarted:
		e.Parent = parent
		return e
	case CallProgress:
		e.Parent = parent
		return e
	case CallEnded:
		e.Parent = parent
		return e
	case Compacted:
		return Notice{Text: "A sub-agent's history was summarised."}
	default:
		return event
	}
}
