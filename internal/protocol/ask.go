// Package protocol is the language between a session and its front ends: a
// front end sends submissions and receives events, and knows nothing else.
package protocol

import "encoding/json"

// Mode is a permission mode.
type Mode string

// The modes, by Claude Code's names.
const (
	ModeDefault     Mode = "default"
	ModeAcceptEdits Mode = "acceptEdits"
	ModePlan        Mode = "plan"
	ModeAuto        Mode = "auto"
	ModeDontAsk     Mode = "dontAsk"
	ModeBypass      Mode = "bypassPermissions"
)

// Change is one file's text before and after a call.
type Change struct {
	Path     string // absolute
	Old, New string
	Created  bool
}

// ChangedFile is a change in brief.
type ChangedFile struct {
	// Path is absolute, except in a log.
	Path    string `json:"path"`
	Created bool   `json:"created,omitzero"`
	Deleted bool   `json:"deleted,omitzero"`
	// Added and Removed count lines, if Counted. They are not for a file that is binary, huge or far down a long list.
	Added   int  `json:"added,omitzero"`
	Removed int  `json:"removed,omitzero"`
	Counted bool `json:"counted,omitzero"`
}

// Permission asks whether a call may run.
type Permission struct {
	CallID string
	Tool   string
	Input  json.RawMessage
	// Title is the exact command, or the path or URL.
	Title string
	// Changes is the whole diff of a call that edits files.
	Changes []Change
	// Reason says why lathe asks.
	Reason string
	// Warning is set for a deletion, an install, or anything that undo could
	// not restore, and says what would be lost.
	Warning string
	// Rules are what "always" would save, exactly as they would be saved. With
	// none, "always" is not on offer.
	Rules []string
	// OffersAuto says that auto mode would run this unasked, and that the user may choose it.
	OffersAuto bool
}

// Verdict answers a Permission.
type Verdict struct {
	Allow bool
	// Always saves the Permission's Rules for this project.
	Always bool
	// Auto switches to auto mode, and has this project start in it.
	Auto bool
	// Message tells the model what to do instead.
	Message string
	// Input, if set, replaces the call's arguments.
	Input json.RawMessage
}

// Plan asks whether work may start on a plan. A Verdict's Message says what to change.
type Plan struct {
	CallID, Tool string
	// Text is Markdown.
	Text string
	// Modes are those that the work could be done in, the likeliest first.
	Modes []Mode
}

// Questions are the model's, for the user.
type Questions struct {
	CallID, Tool string
	List         []Question
}

// Question is one of them. Its JSON form is that of the tool's arguments.
type Question struct {
	Question    string `json:"question"`
	Header      string `json:"header"`
	MultiSelect bool   `json:"multiSelect"`
	Options     []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
}
