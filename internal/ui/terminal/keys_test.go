package terminal

import (
	"os"
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/ui/terminal/keymap"
)

func (b *bench) typeIn(s string) {
	for _, r := range s {
		b.press(tea.Key{Code: r, Text: string(r)})
	}
}

func bindInChat(t *testing.T, bindings string) {
	path := filepath.Join(t.TempDir(), "keybindings.json")
	if err := os.WriteFile(path, []byte(`{"bindings":[{"context":"Chat","bindings":`+bindings+`}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	keys = keymap.Map{Files: []string{path}}
	t.Cleanup(func() { keys = keymap.Map{} })
	if err := keys.Refresh(); err != nil {
		t.Fatal(err)
	}
}

func TestAChordThatBreaksOffLosesNoText(t *testing.T) {
	bindInChat(t, `{"j k":"chat:newline","ctrl+k c":"chat:newline"}`)
	b := newBench(t)
	b.typeIn("just jjk")
	b.press(tea.Key{Code: 'k', Mod: tea.ModCtrl})
	b.typeIn("xj") // the x ends a chord that is no text
	b.paste("am ")
	if got := b.draft.Text(); got != "just j\njam " {
		t.Errorf("the draft is %q", got)
	}
}

func TestHelpLeavesOutAKeyThatIsTaken(t *testing.T) {
	bindInChat(t, `{"ctrl+t":"command:status"}`)
	if label := keys.Label("app:toggleTodos"); label != "" {
		t.Errorf("help says that %s shows the to-dos", label)
	}
}

func TestAQuickEscapeInVimIsNoShortcut(t *testing.T) {
	b := newBench(t)
	b.status.EditorMode = "vim"
	b.typeIn("ab")
	b.press(tea.Key{Code: 'x', Mod: tea.ModAlt})
	b.typeIn("A")
	b.press(tea.Key{Code: 'p', Mod: tea.ModAlt})
	if b.draft.Text() != "ab" || len(b.submitted) > 0 {
		t.Errorf("the draft is %q, and it sent %+v", b.draft.Text(), b.submitted)
	}
}

func TestUpKeepsACommandThatItTookBack(t *testing.T) {
	b := newBench(t)
	b.handle(protocol.TurnStarted{})
	for _, line := range []string{"first", "!make"} {
		b.typeIn(line)
		b.press(tea.Key{Code: tea.KeyEnter})
	}
	for range 3 {
		b.press(tea.Key{Code: tea.KeyUp})
	}
	if b.draft.Text() != "!make" || len(b.queued) != 1 {
		t.Errorf("the draft is %q, with %d queued", b.draft.Text(), len(b.queued))
	}
}

type withBtw struct{ recorder }

func (withBtw) Commands() []protocol.Command {
	return []protocol.Command{{Name: "btw", Instant: true}, {Name: "compact"}}
}

func TestASideQuestionAnswersNoQuestion(t *testing.T) {
	// With a warning, typing goes to the field for a refusal. Without one, it goes to the draft.
	for _, warning := range []string{"It deletes a.txt.", ""} {
		b := newBench(t)
		b.session = withBtw{recorder{got: &b.submitted}}
		b.handle(protocol.TurnStarted{})
		b.handle(protocol.Asked{ID: "q", Permission: &protocol.Permission{Warning: warning}})
		b.dialogs[0].armed = true
		b.typeIn("/btw is that safe? ")
		b.press(tea.Key{Code: tea.KeyEnter})
		isAnswer := func(s protocol.Submission) bool { _, isPrompt := s.(protocol.Prompt); return !isPrompt }
		if len(b.submitted) != 1 || slices.ContainsFunc(b.submitted, isAnswer) || len(b.dialogs) != 1 {
			t.Fatalf("with the warning %q, it sent %+v", warning, b.submitted)
		}
		if left := b.draft.Text() + b.dialogs[0].typing.Text(); left != "" {
			t.Errorf("%q is left", left)
		}
	}
}
