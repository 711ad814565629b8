package keymap

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/sys/filepath"
)

var update = flag.Bool("update-manual", false, "rewrite the manual's lists of keys")

func TestTheManualListsTheKeys(t *testing.T) {
	const path = "../../../../docs/terminal.md"
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	manual := string(source)
	for heading, contexts := range map[string][]Context{"| Key | Does | Action |\n": {Chat, Global, Task}, "| In the review | Does | Action |\n": {Review}} {
		table := heading + "|---|---|---|\n"
		for _, b := range &Table {
			if slices.Contains(contexts, b.Context) {
				var labels []string
				for key := range strings.SplitSeq(b.Keys, ",") {
					labels = append(labels, Label(key))
				}
				table += fmt.Sprintf("| %s | %s | `%s` |\n", strings.Join(labels[:min(len(labels), 3)], ", "), b.Long, b.Action)
			}
		}
		before, rest, _ := strings.Cut(manual, heading)
		_, after, _ := strings.Cut(rest, "\n\n")
		manual = before + table + "\n" + after
	}
	if *update {
		err = os.WriteFile(path, []byte(manual), 0o644)
	} else if manual != string(source) {
		t.Error("docs/terminal.md is out of date; run this test with -update-manual")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheUsersBindings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keybindings.json")
	m := Map{Files: []string{path, path + ".absent"}}
	save := func(content string) error {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return m.Refresh()
	}
	if err := save("\ufeff" + `{"$schema":"x","bindings":[{"context":"Chat","bindings":{
		"Control+E":"chat:externalEditor","ctrl+g":null,"ctrl+x ctrl+k":"command:compact","opt+shift+Return":"chat:submit",
		"ctrl+c":"chat:stash","hyper+x":"chat:stash","f5":"voice:talk","ctrl++":"chat:undo"}},
		{"context":"Confirmation","bindings":{"shift+y":"confirm:yes"}},{"context":"Tabs","bindings":{"x":null}}]}`); err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]Action{
		"ctrl+e": "chat:externalEditor", "ctrl+g": Unbound, "ctrl+x ctrl+k": "command:compact", "alt+shift+enter": "chat:submit",
		"ctrl+c": "app:interrupt", "Y": "select:accept", "y": "", "ctrl++": "chat:undo",
	} {
		if got := m.Action(key, Chat, Confirmation); got != want {
			t.Errorf("%s does %q, want %q", key, got, want)
		}
	}
	if got := m.Label("chat:externalEditor") + "|" + m.Label("app:review"); got != "Ctrl+E|" || !m.Begins("ctrl+x", Chat) {
		t.Errorf("the labels are %q", got)
	}
	if want := []string{"ctrl+c, which is fixed", "voice:talk", "the key hyper+x", "the context Tabs"}; !slices.Equal(m.Ignored, want) {
		t.Errorf("ignored %q, want %q", m.Ignored, want)
	}
	if err := save(`{"bindings":{}}`); err == nil || m.Action("ctrl+g", Chat) != Unbound {
		t.Errorf("a broken file gave %v", err)
	}
}

func TestKeysUnderOtherLayouts(t *testing.T) {
	russian, dvorak := tea.Key{Code: 'с', BaseCode: 'c', Mod: tea.ModCtrl}, tea.Key{Code: 'c', BaseCode: 'i', Mod: tea.ModCtrl}
	if Name(russian) != "ctrl+c" || Name(dvorak) != "ctrl+c" {
		t.Errorf("got %s and %s", Name(russian), Name(dvorak))
	}
}
