package terminal

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/protocol"
	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/screen"
)

// keys are the bindings in force. There is one keyboard, so they are the process's. Only the loop touches them.
var keys keymap.Map

// keysTime spaces the looks at the user's files of bindings.
const keysTime = time.Second

// stroke is a key, or the last of a chord, with the name of the whole.
type stroke struct {
	tea.Key
	name string
}

func (s stroke) action(contexts ...keymap.Context) keymap.Action {
	return keys.Action(s.name, contexts...)
}

// press acts on a key, or holds it while it may be the start of a chord.
func (m *model) press(key tea.Key) {
	m.lookAtKeys()
	chord := append(slices.Clip(m.chord), key)
	name := keymap.Name(chord...)
	switch {
	case keys.Begins(name, m.contexts()...):
		m.chord = chord
		m.say(keymap.Label(name)+" …", "")
	case len(m.chord) == 0:
		m.act(stroke{key, name})
	case m.chordIsText() && keys.Action(name, m.contexts()...) == "":
		m.typeChord()
		m.press(key)
	default:
		m.chord = nil
		m.act(stroke{name: name}) // its last key types nothing
	}
}

// chordIsText reports whether a chord is under way that may be ordinary typing, like the j of "j k".
func (m *model) chordIsText() bool { return len(m.chord) > 0 && m.chord[0].Text != "" }

// typeChord gives up such a chord, and takes its keys one by one after all.
func (m *model) typeChord() {
	if !m.chordIsText() {
		return
	}
	held := m.chord
	m.chord = nil
	for _, key := range held {
		m.act(stroke{key, keymap.Name(key)})
	}
}

// act gives a stroke to whatever is in front.
func (m *model) act(s stroke) {
	action := s.action(m.contexts()...)
	again := m.again == action && m.now.Before(m.hintUntil)
	m.again, m.hintUntil = "", time.Time{}
	switch d := m.shown(); {
	case action == "app:suspend":
		m.away(screen.Suspend, m.report)
	case m.pager != nil:
		if !m.pager.press(action, m.screen.Height) {
			m.closePager()
		}
	case m.review != nil:
		m.review.Press(s.Key, action)
	case action == "app:toggleTranscript":
		m.openPager()
	case action == "app:redraw":
		m.screen.Finish(nil)
	case d != nil && m.answer(d, s):
	case m.showKeys && s.name == "esc":
		m.showKeys = false
	case m.pick(s):
	case m.pressInVim(s):
	case s.name == "alt+esc": // two quick presses of Esc arrive as this
		m.command(keys.Action("esc", keymap.Chat), true)
	case m.command(s.action(m.chatContexts()...), again):
		m.menu.close()
	default:
		m.edit(s)
	}
}

func (m *model) lookAtKeys() {
	if m.now.Sub(m.keysSeen) >= keysTime {
		m.keysSeen = m.now
		m.report(keys.Refresh())
	}
}

// contexts are those of whatever is in front, the nearest first.
func (m *model) contexts() []keymap.Context {
	switch d := m.shown(); {
	case m.pager != nil:
		return []keymap.Context{keymap.Transcript}
	case m.review != nil:
		return []keymap.Context{keymap.Review}
	case d != nil:
		return d.contexts()
	case len(m.menu.items) > 0:
		return append([]keymap.Context{keymap.Autocomplete}, m.chatContexts()...)
	}
	return m.chatContexts()
}

func (m *model) chatContexts() []keymap.Context {
	if m.feed.runsCommand() {
		return []keymap.Context{keymap.Task, keymap.Chat}
	}
	return []keymap.Context{keymap.Chat}
}

// command does the actions that do not edit, and reports whether this is one.
func (m *model) command(action keymap.Action, again bool) bool {
	switch action {
	case "app:interrupt":
		m.interrupt(again)
	case "app:exit":
		if m.draft.Text() != "" {
			return false
		}
		m.exitOnRepeat(action, again)
	case "chat:cancel":
		m.cancel(again)
	case "chat:cycleMode":
		m.cycleMode()
	case "task:background":
		m.submit(protocol.Background{})
	case "app:toggleTodos":
		m.hideTodos = !m.hideTodos
	case "history:search":
		m.searchHistory()
	case "chat:externalEditor":
		m.editDraft()
	case "chat:imagePaste":
		m.pasteImage()
	case "chat:openPaste":
		m.openPaste()
	case "chat:stash":
		m.swapStash()
	case "chat:clearInput":
		m.draft.Set("")
	case "app:review":
		m.run("diff")
	case "chat:modelPicker":
		m.run("model")
	case "chat:thinkingToggle":
		m.run("effort")
	case keymap.Unbound:
	default:
		name, isCommand := action.Command()
		if isCommand {
			m.run(name)
		}
		return isCommand
	}
	return true
}

// run sends a slash command.
func (m *model) run(command string) { m.send(protocol.Prompt{Text: "/" + command}) }

func (m *model) interrupt(again bool) {
	if m.busy() {
		m.submit(protocol.Interrupt{})
	} else {
		m.draft.Set("")
	}
	m.exitOnRepeat("app:interrupt", again)
}

func (m *model) exitOnRepeat(action keymap.Action, again bool) {
	if again {
		m.start(tea.Quit)
		return
	}
	m.say("Press "+keys.Label(action)+" again to exit", action)
}

func (m *model) cancel(again bool) {
	switch empty := m.draft.Text() == ""; {
	case m.busy():
		m.submit(protocol.Interrupt{})
	case again && empty:
		m.run("rewind")
	case again:
		m.draft.Set("")
	case empty:
		m.say("Press "+keys.Label("chat:cancel")+" again to rewind", "chat:cancel")
	default:
		m.say("Press "+keys.Label("chat:cancel")+" again to clear the draft", "chat:cancel")
	}
}

func (m *model) cycleMode() {
	if modes := m.status.Modes; len(modes) > 0 {
		// The last status event may be from before the last press.
		if next := modes[(slices.Index(modes, m.session.Status().Mode)+1)%len(modes)]; m.submit(protocol.SetMode{Mode: next}) {
			m.status.Mode = next
		}
	}
}

// say shows a hint in place of the status line for a moment. Again is the action that it asks to have repeated, if any.
func (m *model) say(hint string, again keymap.Action) {
	m.hint, m.again, m.hintUntil = hint, again, m.now.Add(hintTime)
}

// keyHint is " · Esc stops", or nothing if the action has no key.
func keyHint(action keymap.Action, does string) string {
	if key := keys.Label(action); key != "" {
		return " · " + key + " " + does
	}
	return ""
}
