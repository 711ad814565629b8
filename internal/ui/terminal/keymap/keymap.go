// Package keymap says what each key does: the defaults in Table, and over them the user's keybindings.json.
package keymap

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/textfile"
)

// Map has the defaults alone as a zero value. It belongs to one goroutine.
type Map struct {
	// Files are the user's, of which a later one wins.
	Files []string
	// Ignored names what they bind that lathe does not have.
	Ignored []string

	stamp string
	own   map[slot]Action
}

// slot is a key in a context. A chord's keys are separated by spaces.
type slot struct {
	context Context
	key     string
}

// Action gives what a key or chord does in the first of the contexts that binds it, or "".
func (m *Map) Action(key string, contexts ...Context) Action {
	contexts = append(slices.Clip(contexts), Global)
	for _, context := range contexts {
		if action, bound := m.own[slot{context, key}]; bound {
			return action
		}
	}
	for _, context := range contexts {
		for _, b := range &Table {
			if b.Context == context && slices.Contains(strings.Split(b.Keys, ","), key) {
				return b.Action
			}
		}
	}
	return ""
}

// Begins reports whether keys are the start of a longer chord. Only users bind those.
func (m *Map) Begins(keys string, contexts ...Context) bool {
	for s, action := range m.own {
		if action != Unbound && strings.HasPrefix(s.key, keys+" ") && (s.context == Global || slices.Contains(contexts, s.context)) {
			return true
		}
	}
	return false
}

// Keys gives the keys that do an action, the user's own first.
func (m *Map) Keys(action Action) (keys []string) {
	for s, bound := range m.own {
		if bound == action {
			keys = append(keys, s.key)
		}
	}
	slices.Sort(keys)
	for _, b := range &Table {
		if b.Action != action || b.Keys == "" {
			continue
		}
		context := b.Context
		if context == Global { // help shows these at the draft, whose own keys come first
			context = Chat
		}
		for key := range strings.SplitSeq(b.Keys, ",") {
			if m.Action(key, context) == action && !m.Begins(key, context, Chat) && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Label is the action's first key as people write it, or "" if it has none.
func (m *Map) Label(action Action) string { return Label(append(m.Keys(action), "")[0]) }

// Refresh reads the files again if one has changed. After an error the earlier bindings stay.
func (m *Map) Refresh() error {
	var stamp string
	for _, path := range m.Files {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
		}
	}
	if stamp == m.stamp {
		return nil
	}
	m.stamp = stamp
	next := Map{own: map[slot]Action{}}
	for _, path := range m.Files {
		if err := next.read(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w; the keys stay as they were", path, err)
		}
	}
	m.own, m.Ignored = next.own, next.Ignored
	return nil
}

func (m *Map) read(path string) error {
	source, err := textfile.ReadText(path)
	if err != nil || strings.TrimSpace(source) == "" {
		return err
	}
	var file struct {
		Bindings []struct {
			Context  Context
			Bindings map[string]*Action
		}
	}
	if err := json.Unmarshal([]byte(source), &file); err != nil {
		if _, wrongShape := errors.AsType[*json.UnmarshalTypeError](err); wrongShape {
			return errors.New(`it must have the form {"bindings": [{"context": "Chat", "bindings": {"ctrl+e": "chat:externalEditor"}}]}`)
		}
		return fmt.Errorf("not valid JSON: %w", err)
	}
	for _, block := range file.Bindings {
		for _, spelling := range slices.Sorted(maps.Keys(block.Bindings)) {
			m.bind(block.Context, spelling, block.Bindings[spelling])
		}
	}
	return nil
}

func (m *Map) bind(context Context, spelling string, bound *Action) {
	action := Unbound
	if bound != nil {
		action = *bound
	}
	if i := slices.IndexFunc(synonyms[:], func(pair [2]Action) bool { return pair[0] == action }); i >= 0 {
		action = synonyms[i][1]
	}
	key, valid := parse(spelling)
	knowsContext := context == Confirmation || context == HistorySearch || slices.ContainsFunc(Table[:], func(b Binding) bool { return b.Context == context })
	_, isCommand := action.Command()
	knowsAction := action == Unbound || isCommand || slices.ContainsFunc(Table[:], func(b Binding) bool { return b.Action == action })
	isFixed := key == "ctrl+c" || key == "ctrl+d" || key == "ctrl+m"
	switch {
	case !knowsContext:
		m.ignore("the context " + string(context))
	case !knowsAction:
		m.ignore(string(action))
	case !valid:
		m.ignore("the key " + spelling)
	case isFixed && action != new(Map).Action(key, context):
		m.ignore(spelling + ", which is fixed")
	case !isFixed:
		m.own[slot{context, key}] = action
	}
}

func (m *Map) ignore(what string) {
	if !slices.Contains(m.Ignored, what) {
		m.Ignored = append(m.Ignored, what)
	}
}

// Command gives the slash command that an action such as "command:compact" runs.
func (a Action) Command() (name string, isCommand bool) {
	return strings.CutPrefix(string(a), "command:")
}
