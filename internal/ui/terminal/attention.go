package terminal

import (
	"cmp"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"lathe/internal/sys/textfile"
	"lathe/internal/ui/terminal/text"
)

// retitle has the window's title say whether lathe is working, or waiting for an answer.
func (m *model) retitle() {
	title := cmp.Or(m.status.Title, "lathe")
	switch {
	case len(m.dialogs) > 0 && m.dialogs[0].unbidden:
		title = "? Waiting · " + title
	case m.busy():
		title = "● Working · " + title
	}
	if title != m.title {
		m.title = title
		m.screen.Write(ansi.SetWindowTitle(text.Clean(title)))
	}
}

// summon calls the user back: by the bell, and by a desktop notification unless they are known to be looking.
func (m *model) summon(why string) {
	channel := m.status.Notifications
	if channel == "notifications_disabled" {
		return
	}
	m.screen.Write("\a")
	if m.focused {
		return
	}
	if channel == "" || channel == "auto" {
		channel = emulator(os.Getenv)
	}
	const mostBytes = 200
	sequence := notification(channel, text.Clean(textfile.Head(strings.Join(strings.Fields(why), " "), mostBytes)))
	if sequence != "" && os.Getenv("TMUX") != "" {
		sequence = ansi.TmuxPassthrough(sequence)
	}
	m.screen.Write(sequence)
}

// notification is the sequence that a terminal takes, or "". The body must be clean.
func notification(emulator, body string) string {
	switch emulator {
	case "iterm2", "iterm2_with_bell":
		return "\x1b]9;lathe: " + body + "\a"
	case "kitty":
		return "\x1b]99;i=lathe:d=0;lathe\x1b\\\x1b]99;i=lathe:p=body;" + body + "\x1b\\"
	case "ghostty", "wezterm", "foot", "konsole", "warpterminal", "rxvt":
		return "\x1b]777;notify;lathe;" + strings.ReplaceAll(body, ";", ",") + "\a"
	}
	return ""
}
