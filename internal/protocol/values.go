package protocol

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"lathe/internal/llm"
)

// Efforts are the levels of thinking, from least to most.
var Efforts = []string{"low", "medium", "high", "xhigh", "max"}

// BlockID is the UUID that names one block of a reply.
func BlockID(reply string, index int) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, reply, "#", index)).String()
}

// Spend is what one model has used in the conversation, sub-agents included.
type Spend struct {
	Model string
	llm.Usage
	Requests int
	// Cost is in US dollars, and means nothing when Unpriced.
	Cost              float64
	Unpriced          bool
	Window, MaxOutput int
	// Refreshes and RefreshCost are the part of those that only kept the cache warm.
	Refreshes   int
	RefreshCost float64
}

// Status is the state of a session.
type Status struct {
	Conversation string
	Title        string
	Root         string
	// Model is empty when none is configured.
	Model  string
	Effort string
	// KeySource names the setting that the key comes from.
	KeySource string
	Mode      Mode
	// Modes are those that the user may cycle through, in order.
	Modes []Mode
	// Used of Window tokens are in view.
	Used, Window int
	Spend        []Spend
	// NoAutoCompact says that the user has turned automatic compaction off.
	NoAutoCompact bool
	Tools         []string
	Servers       []Server
	// Skills and Agents are those that were found.
	Skills []string
	Agents []Option
	// Plugins are those in use.
	Plugins []Plugin
	// Style is the output style in use, if any, and Styles are all that there are.
	Style  string
	Styles []string
	// Jobs counts the commands and sub-agents that run in the background. Running describes the commands.
	Jobs    int
	Running []Option
	// Line is the output of the user's statusLine command, if there is one.
	Line string
	Preferences
}

// Preferences are the settings that only a terminal acts on. Each is empty by default.
type Preferences struct{ Theme, EditorMode, Notifications string }

// Cost totals the spend, and says whether every part of it has a price.
func (s *Status) Cost() (dollars float64, known bool) {
	known = true
	for _, spend := range s.Spend {
		dollars, known = dollars+spend.Cost, known && !spend.Unpriced
	}
	return dollars, known
}

// Server is an MCP server and its state: pending, connected, needs-auth or failed.
// Error says why it is not connected.
type Server struct{ Name, State, Error string }

// Plugin is one that is in use. ID also names its marketplace.
type Plugin struct{ Name, ID, Path, Version string }

// Command describes a slash command. Name has no slash.
type Command struct {
	Name        string
	Aliases     []string
	Hint        string // its arguments, as in "[focus]"
	Description string
	// Instant says that it runs at once, also during a turn.
	Instant bool
}

// Todo is an item of the to-do list. Status is pending, in_progress or completed.
type Todo struct {
	Content    string `json:"content"`
	Status     string `json:"status"`
	ActiveForm string `json:"activeForm,omitempty"`
}

// Denial is a call that the gate refused.
type Denial struct {
	Tool, CallID, Reason string
	Input                json.RawMessage
}

// Choice asks the user to pick among options.
type Choice struct {
	Title string
	// Body is Markdown shown above the options.
	Body    string
	Options []Option
	// Multiple allows several picks, Other an answer in the user's own words,
	// and Search narrowing a long list by typing.
	Multiple, Other, Search bool
	// OtherLabel, if set, says what the user's own words are for. They come back
	// as the last of Picked, and in Message.
	OtherLabel string
	// Find, if set, does the searching, outside the front end's loop. Wide asks it to look further afield.
	Find func(ctx context.Context, words string, wide bool) []Found
	// WideLabel says what that adds, as in "all projects".
	WideLabel string
}

// Found is an option that a search turned up, with the line that matched.
type Found struct {
	Option
	Excerpt string
}

// Page is plain text to scroll through on a screen of its own. It opens at its end.
type Page struct{ Title, Text string }

// Option is one thing to pick.
type Option struct{ Value, Label, Detail string }

// Abilities say what a front end can do. The zero value only shows events.
type Abilities struct {
	// Approves says that it answers a Permission, a Plan and Questions.
	Approves bool
	// Dialogs says that a person is at it, who can also answer a Choice and an Edit, and take a Copy or a Draft.
	Dialogs bool
	// Replays says that it wants a resumed conversation's History.
	Replays bool
}
