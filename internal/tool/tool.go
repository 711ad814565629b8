// Package tool says what a tool is. The tools themselves are in the packages
// below, one per family.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"lathe/internal/llm"
	"lathe/internal/protocol"
)

// Tool is something that the model can call. A value belongs to one agent.
type Tool struct {
	llm.ToolSpec
	// Arguments, if New made the tool, is the struct that its schema must agree with.
	Arguments reflect.Type
	// Aliases are other names that the tool answers to, in calls and in rules.
	Aliases []string
	Traits
	// Prepare checks the arguments and says what the call would do. It changes
	// nothing and may be called more than once. Its error goes to the model.
	Prepare func(input json.RawMessage) (Call, error)
	// Forward, if set, gives the call that a call of this tool stands for, which
	// is then the only one that the gate and the user see. No name means none.
	Forward func(input json.RawMessage) (name string, arguments json.RawMessage)
}

// Call is a prepared call. Only the gate runs one.
type Call struct {
	// Title names the call's object in one line: a path, a command, a pattern.
	Title   string
	Effects []Effect
	// Preview, if set, gives the file changes that Run would make. An error
	// means that Run would fail the same way, so nobody is asked about it.
	Preview func() ([]Change, error)
	// Run does the work. An error becomes a failed result with its text.
	Run func(context.Context, Grant) (Result, error)
}

// Grant is what the gate hands to a call that it has admitted.
type Grant struct {
	// ID is the call's id in the conversation.
	ID string
	// Progress shows the latest output of a running call. It is never nil.
	Progress func(tail string)
	// Hidden reports whether a file that the call came across, rather than
	// named, must stay out of its result. It is never nil.
	Hidden func(path string) bool
	// Wrap returns the command line that runs argv in dir under the confinement
	// that the gate chose. It is never nil.
	Wrap func(argv []string, dir string) []string
	// Withhold, if set, picks the variables that the command must not get.
	Withhold func(variable string) bool
	// Variables are set for the command, after all others.
	Variables []string
	// Sandboxed says that Wrap confines the command. Approved says that it is free because the user or a rule of theirs said so.
	Sandboxed, Approved bool
	// TakesTerminal says that Wrap makes the command's terminal its controlling one, so nothing else may.
	TakesTerminal bool
}

// Result is the outcome of a call.
type Result struct {
	// Text and Media go to the model.
	Text    string
	Media   []llm.Block
	IsError bool
	// Context follows Text for the model alone. The user would lose sight of the end of Text behind it.
	Context string
	// Skill names the skill whose instructions Text is. They outlast a summary.
	Skill string
	// Summary and Changes are for the user: "42 lines", and a diff.
	Summary string
	Changes []Change
	// Touched are the files that the checkpoint saw change during the call, by whatever means. A private copy has no checkpoint.
	Touched []Touched
	// Files describes those for the user, if there are no Changes to show.
	Files []protocol.ChangedFile
	// Detached says that the call's sub-agent goes on in the background.
	Detached bool
	// Lingers, if set, is closed once all that the call left running has ended.
	Lingers <-chan struct{}
	// Withheld, if set, is called when the model is given something else in place of Text.
	Withheld func()
}

// Change is one file's text before and after a call.
type Change = protocol.Change

// Touched is a file that a call changed, made or removed.
type Touched struct {
	Path string
	// Before reads what it held, with nothing masked. It is nil for a new file.
	Before func() ([]byte, error)
	Origin Origin
}

// Origin is where a file's new contents came from.
type Origin int

// The origins.
const (
	Edited     Origin = iota
	Derived           // a build or an install
	CheckedOut        // a commit that was there already
)

// Failure is the result of a call that failed or never ran.
func Failure(format string, args ...any) Result {
	return Result{Text: fmt.Sprintf(format, args...), IsError: true}
}
