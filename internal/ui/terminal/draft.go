package terminal

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/google/uuid"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/editor"
	"lathe/internal/ui/terminal/keymap"
)

// edit gives a key to the draft.
func (m *model) edit(s stroke) {
	m.typed, m.showKeys = m.now, s.Text == "?" && m.draft.Text() == "" && !m.showKeys
	switch action := s.action(keymap.Chat); {
	case m.showKeys:
	case action == "chat:submit" && strings.HasSuffix(m.draft.Before(), `\`):
		m.draft.Complete(1, "\n")
	case action == "chat:submit":
		if len(m.dialogs) == 0 { // with a question waiting, the draft must outlive it
			m.sendDraft()
		} else {
			m.runBesideQuestion(&m.draft)
		}
	case action == "history:previous":
		m.step(-1)
		return
	case action == "history:next":
		m.step(1)
		return
	case action == "chat:newline":
		m.draft.Type("\n")
	case action == "chat:undo":
		m.draft.Key("ctrl+_")
	default:
		m.draft.Press(s.Key)
	}
	m.suggest()
}

func (m *model) usesVim() bool { return m.status.EditorMode == "vim" }

// pressInVim reports whether the key was one of vim's.
func (m *model) pressInVim(s stroke) bool {
	if !m.usesVim() {
		return false
	}
	escape := stroke{tea.Key{Code: tea.KeyEscape}, "esc"}
	switch {
	case !m.vim.Normal && s.name == "esc":
		m.vim.LeaveInsert(&m.draft)
	case m.followsEscape(s):
		m.pressInVim(escape)
		m.press(withoutAlt(s.Key))
	case !m.vim.Normal:
		return false
	case s.name == "esc":
		return m.vim.Cancel()
	case s.name == "backspace":
		m.vim.Type(&m.draft, "h")
	case s.Text == "" || s.Text == "?" && m.draft.Text() == "":
		return false
	default:
		m.typeInVim(s.Text)
	}
	m.typed = m.now
	m.menu.close()
	return true
}

// followsEscape reports whether a stroke with Alt is taken for Esc and a key, which most terminals send alike.
func (m *model) followsEscape(s stroke) bool {
	if s.name == "alt+esc" {
		return !m.vim.Normal
	}
	if s.Mod&tea.ModAlt == 0 || s.Code <= ' ' || s.Code > '~' {
		return false
	}
	action := s.action(keymap.Chat)
	isDefault := action == new(keymap.Map).Action(s.name, keymap.Chat)
	// Esc and p, say, is far likelier in insert mode than the Alt+P that the user never asked for.
	return action == "" || isDefault && !m.vim.Normal && !m.tellsKeysApart
}

func withoutAlt(key tea.Key) tea.Key {
	key.Mod &^= tea.ModAlt
	if key.Code != tea.KeyEscape && key.Mod == 0 {
		key.Text = string(key.Code)
	} else if key.Mod == tea.ModShift {
		key.Text = strings.ToUpper(string(key.Code))
	}
	return key
}

func (m *model) typeInVim(key string) {
	if m.draft.Text() == "" && (key == "/" || key == "!") {
		m.vim.Type(&m.draft, "i")
		m.draft.Type(key)
		return
	}
	if beyond := m.vim.Type(&m.draft, key); beyond != 0 {
		m.step(beyond)
	}
}

func (m *model) paste(content string) {
	m.typeChord()
	if m.review != nil {
		m.review.Paste(content)
		return
	}
	if d := m.shown(); d != nil && d.field() != nil {
		d.field().Paste(content)
		d.narrow()
		return
	} else if d != nil {
		d.armed = false
	}
	m.typed = m.now
	if !strings.HasPrefix(m.draft.Text(), "!") {
		m.attachFile(content)
	}
	m.draft.Paste(content)
	m.menu.close()
}

// openPaste unfolds the nearest paste. One that would swamp the draft goes to the user's editor, and stays folded.
func (m *model) openPaste() {
	pasted, found := m.draft.NearestPaste()
	switch {
	case !found:
	case len(pasted) <= editor.MostUnfolded:
		m.draft.ReplacePaste(pasted)
	default:
		m.editText("lathe-paste-*.txt", pasted, func(edited string, err error) {
			m.report(err)
			if err == nil {
				m.draft.ReplacePaste(edited)
			}
		})
	}
}

func (m *model) sendDraft() {
	message, images := m.draft.Message()
	prompt := protocol.Prompt{Media: images}
	prompt.Text, prompt.Shell = strings.CutPrefix(message, "!")
	if !strings.HasPrefix(m.draft.Text(), "!") {
		prompt.Text, prompt.Shell = message, false // a folded paste was never seen, so it is never run
	}
	if strings.TrimSpace(prompt.Text) == "" || !m.send(prompt) {
		return
	}
	m.queued[len(m.queued)-1].draft = m.draft
	if m.Mask != nil {
		message = m.Mask(message)
	}
	m.report(m.history.add(m.status.Conversation, message))
	m.draft, m.typed = editor.Editor{}, time.Time{}
	m.vim.Restart()
	if m.stash != nil {
		m.swapStash()
	}
}

// queued is a prompt that the session has not taken up yet, and the draft that it was sent from.
type queued struct {
	protocol.Prompt
	draft editor.Editor
}

func (m *model) send(p protocol.Prompt) bool {
	p.ID, p.Steer = uuid.NewString(), true
	if !m.submit(p) {
		return false
	}
	waiting := queued{Prompt: p}
	waiting.draft.Set(p.Text)
	m.queued = append(m.queued, waiting)
	return true
}

// unqueue takes the last queued prompt back to the top of the draft, and reports whether there was one.
// A command is never joined to other text, which would become its arguments.
func (m *model) unqueue() bool {
	if len(m.queued) == 0 || !m.busy() {
		return false
	}
	last := m.queued[len(m.queued)-1]
	isCommand := func(draft string) bool { return strings.HasPrefix(draft, "/") || strings.HasPrefix(draft, "!") }
	if m.draft.Text() != "" && (isCommand(m.draft.Text()) || isCommand(last.draft.Text())) {
		m.say("Send or clear the draft first: a command stands alone", "")
		return true
	}
	if err := m.session.Submit(protocol.Unqueue{ID: last.ID}); err != nil {
		m.say("That has been sent already", "")
		return true
	}
	m.queued = slices.Delete(m.queued, len(m.queued)-1, len(m.queued))
	last.draft.Append(m.draft)
	m.draft = last.draft
	return true
}

func (m *model) swapStash() {
	current := m.draft
	m.draft = (editor.Editor{})
	if m.stash != nil {
		m.draft, m.stash = *m.stash, nil
	}
	if current.Text() != "" {
		m.stash = &current
		m.say("Stashed until the next message", "")
	}
}
