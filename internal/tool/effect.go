package tool

import "lathe/internal/sys/usershell"

// Action is a kind of effect.
type Action string

// The actions, each with what its Target holds.
const (
	Read     Action = "read"     // a file, or a folder that is only listed
	Search   Action = "search"   // a folder that is read recursively, through Grant.Hidden
	Write    Action = "write"    // a file
	Run      Action = "run"      // a shell line, run in Dir
	Fetch    Action = "fetch"    // a URL
	External Action = "external" // a tool that lathe cannot see into, by its full name
	Use      Action = "use"      // a sub-agent type or a skill: rules apply, but nothing is asked by default
	Session  Action = "session"  // a piece of the conversation's own state, such as the to-do list
)

// Effect is one thing that a call would do. Rules, modes, checkpoints and the
// order of parallel calls all follow from effects. Paths are absolute and clean.
type Effect struct {
	Action Action
	Target string
	Dir    string
	// Unsandboxed asks for a Run outside the sandbox.
	Unsandboxed bool
	// Shell, if set, holds the aliases, functions and variables that a Run has.
	Shell *usershell.State
	// PowerShell marks a Run whose Target is a line of PowerShell, not of bash.
	PowerShell bool
	// Pipefail marks a Run whose pipelines fail if any of their commands does.
	Pipefail bool
	// Terminal marks a Run that gets a terminal.
	Terminal bool
	// Into marks a Run whose Target is typed into a program that is running already.
	Into *Program
	// Private is the loopback or private address that a Fetch would reach.
	Private string
	// Background marks a Run that goes on after its call has returned.
	Background bool
	// ReadOnly marks a Run that the gate found only reads, or an External tool
	// that says so of itself. It affects order, and grants nothing by itself.
	ReadOnly bool
	// Delegates marks a Use that may start a sub-agent which writes.
	Delegates bool
}

// Program is a running command that has a terminal.
type Program struct {
	Command   string
	Sandboxed bool
}
