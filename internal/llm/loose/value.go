// Package loose reads calls as models really write them: JSON with the slips
// of JavaScript and Python, and calls in the text of a reply. It reads only what
// has one meaning, and never completes a value that was cut off.
package loose

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Object is a JSON object. Its values are objects, []any, strings, booleans, nil and json.RawMessage for numbers.
type Object = map[string]any

const spaces = " \t\r\n"

// Plain gives a name in lower case and without separators, so that filePath and file_path compare equal.
func Plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Value reads text that is one value and nothing else.
func Value(text string) (any, bool) {
	r := reader{rest: text}
	value, ok := r.value()
	return value, ok && r.atEnd()
}

// Arguments reads the arguments of a call. The object may be in a code fence, in a
// string or alone in an array, and may be repeated or followed by stray closing marks.
func Arguments(text string) (Object, bool) {
	text = strings.TrimSpace(text)
	if rest, fenced := strings.CutPrefix(text, "```"); fenced {
		text = strings.TrimSuffix(strings.TrimPrefix(rest, "json"), "```")
	}
	r := reader{rest: text}
	var found Object
	for !r.atEnd() {
		value, ok := r.value()
		if !ok {
			return nil, false
		}
		object, ok := unwrap(value)
		if !ok || len(found) > 0 && len(object) > 0 && !reflect.DeepEqual(found, object) {
			return nil, false
		}
		if len(found) == 0 {
			found = object
		}
		r.skipDebris()
	}
	return found, found != nil
}

func unwrap(value any) (Object, bool) {
	switch value := value.(type) {
	case nil:
		return Object{}, true
	case Object:
		return value, true
	case string:
		return Arguments(value)
	case []any:
		if len(value) == 1 {
			return unwrap(value[0])
		}
	}
	return nil, false
}

// reader takes values from the front of a text.
type reader struct {
	rest  string
	depth int
}

// deepest bounds the nesting of values.
const deepest = 100

func (r *reader) atEnd() bool {
	r.skipSpace()
	return r.rest == ""
}

// skipSpace passes over white space and comments.
func (r *reader) skipSpace() {
	for {
		r.rest = strings.TrimLeft(r.rest, spaces)
		switch {
		case strings.HasPrefix(r.rest, "//"):
			_, r.rest, _ = strings.Cut(r.rest, "\n")
		case strings.HasPrefix(r.rest, "/*"):
			_, r.rest, _ = strings.Cut(r.rest, "*/")
		default:
			return
		}
	}
}

// skipDebris passes over extra closing brackets, and the template tokens that a server let through.
func (r *reader) skipDebris() {
	for {
		r.rest = strings.TrimLeft(r.rest, "}],;"+spaces)
		token, rest, closed := strings.Cut(r.rest, ">")
		if !closed || !strings.HasPrefix(token, "</") && !strings.HasPrefix(token, "<|") {
			return
		}
		r.rest = rest
	}
}

// take consumes a mark if it comes next.
func (r *reader) take(mark string) (taken bool) {
	r.skipSpace()
	r.rest, taken = strings.CutPrefix(r.rest, mark)
	return taken
}

func (r *reader) value() (any, bool) {
	r.depth++
	defer func() { r.depth-- }()
	switch {
	case r.depth > deepest || r.atEnd():
		return nil, false
	case r.take("{"):
		return r.members(":", "}")
	case r.take("["):
		return r.items()
	case r.rest[0] == '"' || r.rest[0] == '\'':
		return r.quoted()
	}
	switch word := r.word(); word {
	case "true", "True":
		return true, true
	case "false", "False":
		return false, true
	case "null", "None":
		return nil, true
	default:
		return json.RawMessage(word), json.Valid([]byte(word))
	}
}

// word takes a bare name or number.
func (r *reader) word() string {
	r.skipSpace()
	end := strings.IndexFunc(r.rest, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_-+.", c)
	})
	if end < 0 {
		end = len(r.rest)
	}
	word := r.rest[:end]
	r.rest = r.rest[end:]
	return word
}

// members reads "name: value" pairs up to a closing mark. Only the outermost object may lack that mark.
func (r *reader) members(separator, closing string) (Object, bool) {
	object := Object{}
	for !r.take(closing) {
		name, ok := r.name()
		if !ok || !r.take(separator) {
			return nil, false
		}
		value, ok := r.value()
		if earlier, repeated := object[name]; !ok || repeated && !reflect.DeepEqual(earlier, value) {
			return nil, false
		}
		object[name] = value
		if r.atEnd() {
			return object, r.depth == 1
		}
		// What looks like a missing comma is more often a quote that was not escaped.
		if !r.take(",") && !strings.HasPrefix(r.rest, closing) {
			return nil, false
		}
	}
	return object, true
}

func (r *reader) name() (string, bool) {
	if !r.atEnd() && (r.rest[0] == '"' || r.rest[0] == '\'') {
		return r.quoted()
	}
	word := r.word()
	return word, word != ""
}

func (r *reader) items() ([]any, bool) {
	items := []any{}
	for !r.take("]") {
		value, ok := r.value()
		if !ok || !r.take(",") && !strings.HasPrefix(r.rest, "]") {
			return nil, false
		}
		items = append(items, value)
	}
	return items, true
}

// quoted reads a string. It may hold raw line breaks, and a backslash that
// starts no escape stands for itself, as in a regular expression.
func (r *reader) quoted() (string, bool) {
	quote := r.rest[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(r.rest, triple) {
		quote = triple
	}
	var text strings.Builder
	for rest := r.rest[len(quote):]; rest != ""; {
		if after, closed := strings.CutPrefix(rest, quote); closed {
			r.rest = after
			return text.String(), true
		}
		piece, size := rest[:1], 1
		if piece == `\` {
			piece, size = escape(rest)
		}
		text.WriteString(piece)
		rest = rest[size:]
	}
	return "", false
}

// escape reads the escape at the start of text, and gives its meaning and length.
func escape(text string) (string, int) {
	const letters, meanings = `"'\/nrtbf`, "\"'\\/\n\r\t\b\f"
	if len(text) < 2 {
		return text, 1
	}
	if i := strings.IndexByte(letters, text[1]); i >= 0 {
		return meanings[i : i+1], 2
	}
	const size = len(`\u0000`)
	first, ok := codeUnit(text)
	if !ok {
		return `\`, 1
	}
	if second, ok := codeUnit(text[size:]); ok && utf16.IsSurrogate(first) {
		return string(utf16.DecodeRune(first, second)), 2 * size
	}
	return string(first), size
}

func codeUnit(text string) (rune, bool) {
	digits, ok := strings.CutPrefix(text, `\u`)
	if !ok || len(digits) < 4 {
		return 0, false
	}
	unit, err := strconv.ParseUint(digits[:4], 16, 16)
	return rune(unit), err == nil
}
