package keymap

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

// Name spells a pressed key or chord as the table does: "ctrl+c", "G", "space" or "ctrl+k c".
func Name(chord ...tea.Key) string {
	var names []string
	for _, key := range chord {
		names = append(names, nameOf(key))
	}
	return strings.Join(names, " ")
}

func nameOf(key tea.Key) string {
	if key.Text != "" && key.Text != " " && key.Mod&(tea.ModCtrl|tea.ModAlt|tea.ModSuper) == 0 {
		return key.Text
	}
	// BaseCode is the key's letter on a US keyboard. It gives Ctrl+C to a Russian
	// layout, but would take it away from Dvorak, whose own letters are Latin.
	if key.Code <= unicode.MaxASCII {
		key.BaseCode = 0
	}
	return key.Keystroke()
}

// parse gives the Name of a key or chord as keybindings.json spells it.
func parse(spelling string) (chord string, valid bool) {
	var names []string
	for key := range strings.FieldsSeq(spelling) {
		name, valid := parseKey(key)
		if !valid {
			return "", false
		}
		names = append(names, name)
	}
	return strings.Join(names, " "), len(names) > 0
}

func parseKey(spelling string) (name string, valid bool) {
	split := strings.LastIndexByte(spelling[:len(spelling)-1], '+') + 1
	key := spelling[split:]
	if split == 0 && utf8.RuneCountInString(key) == 1 {
		return key, true
	}
	var pressed tea.Key
	for modifier := range strings.FieldsFuncSeq(strings.ToLower(spelling[:split]), func(r rune) bool { return r == '+' }) {
		switch modifier {
		case "ctrl", "control":
			pressed.Mod |= tea.ModCtrl
		case "shift":
			pressed.Mod |= tea.ModShift
		case "alt", "opt", "option", "meta":
			pressed.Mod |= tea.ModAlt
		case "cmd", "command", "super", "win":
			pressed.Mod |= tea.ModSuper
		default:
			return "", false
		}
	}
	key = strings.ToLower(key)
	if pressed.Mod == tea.ModShift && utf8.RuneCountInString(key) == 1 {
		return strings.ToUpper(key), true
	}
	key = strings.NewReplacer("escape", "esc", "return", "enter", "pageup", "pgup", "pagedown", "pgdown").Replace(key)
	named := []string{"esc", "enter", "tab", "space", "backspace", "delete", "insert", "up", "down", "left", "right", "home", "end", "pgup", "pgdown"}
	isFunctionKey := strings.TrimRight(key, "0123456789") == "f"
	pressed.Code = 'x'
	modifiers := strings.TrimSuffix(pressed.Keystroke(), "x")
	return modifiers + key, utf8.RuneCountInString(key) == 1 || isFunctionKey || slices.Contains(named, key)
}

// Label writes a key or chord as people do: "Ctrl+O", "↑" or "u".
func Label(chord string) string {
	var keys []string
	for key := range strings.FieldsSeq(chord) {
		if utf8.RuneCountInString(key) > 1 {
			parts := strings.Split(key, "+")
			for i, part := range parts {
				first, size := utf8.DecodeRuneInString(part)
				if part != "" {
					parts[i] = string(unicode.ToUpper(first)) + part[size:]
				}
			}
			key = strings.NewReplacer("Pgup", "PgUp", "Pgdown", "PgDn", "Up", "↑", "Down", "↓", "Left", "←", "Right", "→").Replace(strings.Join(parts, "+"))
		}
		keys = append(keys, key)
	}
	return strings.Join(keys, " ")
}
