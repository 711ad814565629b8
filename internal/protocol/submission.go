package protocol

import (
	"errors"

	"lathe/internal/llm"
)

// Session is a running conversation as a front end sees it. It is safe for concurrent use.
type Session interface {
	// Submit never waits for the work that it starts.
	Submit(Submission) error
	// Events closes after Close. Until then none is lost: a slow reader slows the turn.
	Events() <-chan Event
	Status() Status
	Commands() []Command
	// Close stops all work, ends every child and saves the conversation.
	Close() error
}

// Submission is something that the user does. The types in this file are all of them.
type Submission interface{ submission() }

type isSubmission struct{}

func (isSubmission) submission() {}

// Prompt is a message, or a /command. It waits in the queue while a turn runs.
type Prompt struct {
	isSubmission
	// ID is made up if it is empty. It names the turn in events and in a rewind.
	ID   string
	Text string
	// Media are images and documents, and text whose Name is that of a file, with "#L" and line numbers for a part of one.
	Media []llm.Block
	// Steer lets a queued message reach the model with the next tool results,
	// instead of starting a turn of its own.
	Steer bool
	// Shell marks Text as a command line of the user's own. It runs unasked, and
	// the model sees it with the next prompt.
	Shell bool
}

// MostPromptBytes bounds one message, well under what an API takes in a request.
const MostPromptBytes = 10 << 20

// ErrPromptTooLong refuses a longer one.
var ErrPromptTooLong = errors.New("the prompt is over the limit of 10 MB; save it as a file and name that instead")

// Interrupt stops the running turn, and keeps what was done.
type Interrupt struct {
	isSubmission
	// Turn, if set, is the only one to stop, and only while it runs.
	Turn string
}

// Unqueue withdraws a Prompt that still waits. It fails if the prompt has left the queue.
type Unqueue struct {
	isSubmission
	ID string
}

// Background moves the running command to the background.
type Background struct{ isSubmission }

// Answer replies to an Asked.
type Answer struct {
	isSubmission
	ID string
	// Verdict answers a Permission. For a Choice or an Edit, Allow is false when
	// the user cancelled.
	Verdict
	// Picked holds the Value of each chosen option, or the user's own words.
	Picked []string
	// Plan is the text of a Plan if the user edited it, and Mode the one to work in, if they chose.
	Plan string
	Mode Mode
	// Answers holds the answer to each of Questions, by its text.
	Answers map[string]string
	// Stop ends the turn once the answer to a Plan or Questions has been taken.
	Stop bool
}

// SetMode changes the permission mode, also during a turn.
type SetMode struct {
	isSubmission
	Mode Mode
}

// SetModel changes the model from the next request on. An empty Name means the
// default. One Handled with the same ID follows.
type SetModel struct {
	isSubmission
	ID, Name string
}

// Permit changes what the gate admits.
type Permit struct {
	isSubmission
	// Rules are added under Behavior: allow, ask or deny. Save keeps them for the project.
	Behavior string
	Rules    []string
	Save     bool
	// Folders become working folders.
	Folders []string
}

// Reconnect starts an MCP server afresh. One Handled with the same ID follows.
type Reconnect struct {
	isSubmission
	ID, Server string
}

// RewindFiles restores the files to how they were before a turn. One FilesRewound follows.
type RewindFiles struct {
	isSubmission
	Turn   string
	DryRun bool
}
