package keymap

// Context is a part of the front end with keys of its own. The names are Claude Code's.
type Context string

// The contexts. A key that another does not bind is looked up in Global.
const (
	Global       Context = "Global"
	Chat         Context = "Chat"
	Task         Context = "Task"
	Autocomplete Context = "Autocomplete"
	Select       Context = "Select"
	Transcript   Context = "Transcript"
	Review       Context = "DiffDialog"
	// These two are kinds of Select, and have no keys of their own by default.
	Confirmation  Context = "Confirmation"
	HistorySearch Context = "HistorySearch"
)

// Action is something that a key can do. The names are Claude Code's, where it has the action.
type Action string

// Unbound is the action of a key that the user has set to null.
const Unbound Action = "-"

// Binding is an action, with its default keys and its help.
type Binding struct {
	Context Context
	Action  Action
	// Keys are separated by commas. The first is the one that help shows.
	Keys string
	// Short is for the help in the terminal, and is empty for what that leaves out. Long is for the manual.
	Short, Long string
}

// Table is every action. The help and the manual's lists are made from it.
var Table = [...]Binding{
	{Chat, "chat:submit", "enter", "", "Sends. During a turn the message is queued, and reaches the model with the next tool results."},
	{Chat, "chat:newline", "ctrl+j,shift+enter,alt+enter,ctrl+enter", "newline", "A newline, as is `\\` Enter. For Shift+Enter, tmux needs `set -s extended-keys on`."},
	{Chat, "chat:cycleMode", "shift+tab", "mode", "The next mode: default, accept edits, plan, auto, and bypass if a flag allowed it."},
	{Chat, "chat:cancel", "esc", "stop, rewind", "Stops the model or the command, and keeps what was done. When idle, twice clears the draft or opens `/rewind`."},
	{Global, "app:interrupt", "ctrl+c", "", "Stops the turn, or clears the draft. Twice exits."},
	{Global, "app:exit", "ctrl+d", "", "Twice, on an empty draft, exits."},
	{Global, "app:review", "ctrl+x", "review", "Opens the [review](#review) of the last changes."},
	{Global, "app:toggleTranscript", "ctrl+o", "show all", "Shows everything in full: thinking, whole results, sub-agents' work."},
	{Global, "history:search", "ctrl+r", "history", "Searches earlier prompts."},
	{Chat, "history:previous", "up,ctrl+p", "", "Takes a queued message back into the draft, or else recalls an earlier prompt."},
	{Chat, "history:next", "down,ctrl+n", "", "Recalls a later prompt."},
	{Chat, "chat:externalEditor", "ctrl+g", "editor", "Edits the draft in `$VISUAL` or `$EDITOR`."},
	{Chat, "chat:imagePaste", "ctrl+v", "image", "Attaches the clipboard's image. Linux needs `wl-paste` or `xclip`."},
	{Chat, "chat:openPaste", "tab", "", "Opens the folded paste nearest to the caret: in the draft or, if it is over 20 KB, in your editor."},
	{Task, "task:background", "ctrl+b", "background", "Moves the running command to the background."},
	{Global, "app:toggleTodos", "ctrl+t", "to-dos", "Hides or shows the to-do list."},
	{Chat, "chat:stash", "ctrl+s", "stash", "Sets the draft aside until you have sent another."},
	{Chat, "chat:undo", "ctrl+_,ctrl+-,ctrl+/,ctrl+shift+-,ctrl+shift+_", "undo", "Undoes a change to the draft."},
	{Chat, "chat:clearInput", "", "", "Clears the draft."},
	{Chat, "chat:modelPicker", "alt+p", "model", "Chooses the model."},
	{Chat, "chat:thinkingToggle", "alt+t", "", "Chooses the effort."},
	{Global, "app:redraw", "ctrl+l", "", "Redraws."},
	{Global, "app:suspend", "ctrl+z", "", "Suspends lathe."},

	{Review, "diff:nextLine", "down,j", "next line", "The next line, and on into the next file."},
	{Review, "diff:previousLine", "up,k", "previous line", "The line before."},
	{Review, "diff:nextFile", "right,l", "next file", "The next file."},
	{Review, "diff:previousFile", "left,h", "previous file", "The file before."},
	{Review, "diff:nextHunk", "n", "next hunk", "The next hunk, which is a run of changed lines."},
	{Review, "diff:previousHunk", "p,N", "previous hunk", "The hunk before."},
	{Review, "diff:pageDown", "pgdown,space", "page down", "A page down."},
	{Review, "diff:pageUp", "pgup,b", "page up", "A page up."},
	{Review, "diff:firstFile", "g,home", "first file", "The first file."},
	{Review, "diff:lastFile", "G,end", "last file", "The last file."},
	{Review, "diff:filter", "/", "find a file", "Narrows the list to the paths that hold what you type."},
	{Review, "diff:nextSource", "tab", "other changes", "Chooses other changes: any turn, a sub-agent, the whole conversation, or all that git has not committed."},
	{Review, "diff:undoHunk", "u", "undo hunk", "Takes back the hunk at the cursor."},
	{Review, "diff:undoFile", "U", "undo file", "Takes back the file."},
	{Review, "diff:redo", "r", "redo", "Brings back what you last took back here."},
	{Review, "diff:edit", "e", "edit", "Opens your editor at the line."},
	{Review, "diff:select", "v", "select lines", "Starts or drops a selection of lines."},
	{Review, "diff:comment", "c,enter", "comment", "Comments on the line or the selection, or changes the comment there."},
	{Review, "diff:send", "s", "send comments", "Sends all the comments to the model as one message."},
	{Review, "diff:help", "?", "keys", "Shows these keys."},
	{Review, "diff:dismiss", "q,esc", "close", "Closes the review. Unsent comments go into the draft."},

	{Autocomplete, "autocomplete:accept", "tab", "", ""},
	{Autocomplete, "autocomplete:dismiss", "esc", "", ""},
	{Autocomplete, "autocomplete:previous", "up,ctrl+p", "", ""},
	{Autocomplete, "autocomplete:next", "down,ctrl+n", "", ""},

	{Select, "select:accept", "enter", "", ""},
	{Select, "select:cancel", "esc,alt+esc", "", ""},
	{Select, "select:previous", "up,ctrl+p,shift+tab", "", ""},
	{Select, "select:next", "down,ctrl+n,tab,ctrl+r", "", ""},
	{Select, "select:pageUp", "pgup", "", ""},
	{Select, "select:pageDown", "pgdown", "", ""},
	{Select, "select:widen", "ctrl+a", "", ""},

	{Transcript, "scroll:lineUp", "up,k", "", ""},
	{Transcript, "scroll:lineDown", "down,j", "", ""},
	{Transcript, "scroll:pageUp", "pgup,b", "", ""},
	{Transcript, "scroll:pageDown", "pgdown,space", "", ""},
	{Transcript, "scroll:halfPageUp", "ctrl+u", "", ""},
	{Transcript, "scroll:halfPageDown", "ctrl+d", "", ""},
	{Transcript, "scroll:top", "g,home", "", ""},
	{Transcript, "scroll:bottom", "G,end", "", ""},
	{Transcript, "transcript:exit", "q,esc", "", ""},
}

// synonyms are Claude Code's other names for actions in the table.
var synonyms = [...][2]Action{
	{"confirm:yes", "select:accept"}, {"confirm:no", "select:cancel"}, {"confirm:previous", "select:previous"}, {"confirm:next", "select:next"},
	{"historySearch:next", "select:next"}, {"historySearch:accept", "select:accept"}, {"historySearch:execute", "select:accept"},
	{"historySearch:cancel", "select:cancel"},
}
