package lang

import (
	"iter"
	"strings"
)

// tag is an opening tag of HTML or XML. One with no name only carries the code that came before it.
type tag struct {
	name       string
	start      int
	attributes []attribute
	content    span   // up to the next tag; for a script or a style, up to its end
	code       []span // what stands between braces in it or in its content
}

type attribute struct {
	name  string
	value span
}

func (t tag) find(name string) (value span, ok bool) {
	for _, a := range t.attributes {
		if a.name == name {
			return a.value, true
		}
	}
	return span{}, false
}

func (t tag) value(text, name string) string {
	value, _ := t.find(name)
	return text[value.start:value.end]
}

// tags yields the opening tags of text from offset at on. It takes any markup, well formed or not.
func tags(text string, at int) iter.Seq[tag] {
	return func(yield func(tag) bool) {
		m := &markup{text: text, at: at}
		for m.at < len(text) {
			if !yield(m.tag()) {
				return
			}
		}
	}
}

type markup struct {
	text     string
	at       int
	unclosed bool // a brace was never closed, so looking for more would take quadratic time
}

// until moves to the first of some characters, and returns what it passed.
func (m *markup) until(characters string) span {
	start := m.at
	if n := strings.IndexAny(m.text[start:], characters); n >= 0 {
		m.at += n
	} else {
		m.at = len(m.text)
	}
	return span{start, m.at}
}

func (m *markup) untilText(end string) {
	if n := strings.Index(m.text[m.at:], end); n >= 0 {
		m.at += n
	} else {
		m.at = len(m.text)
	}
}

func (m *markup) skip(prefix string) bool {
	found := strings.HasPrefix(m.text[m.at:], prefix)
	if found {
		m.at += len(prefix)
	}
	return found
}

// tag reads a tag, a comment or neither, and then the content after it.
func (m *markup) tag() (t tag) {
	const blanks = " \t\r\n"
	t.start = m.at
	switch {
	case m.skip("<!--"):
		m.untilText("-->")
	case m.skip("<") && m.at < len(m.text) && m.text[m.at]|0x20 >= 'a' && m.text[m.at]|0x20 <= 'z':
		name := m.until(blanks + "/><")
		t.name = m.text[name.start:name.end]
		for m.at < len(m.text) && m.text[m.at] != '<' && !m.skip(">") {
			m.attribute(&t)
		}
	}
	t.content.start = m.at
	if (t.name == "script" || t.name == "style") && !strings.HasSuffix(m.text[:m.at], "/>") {
		m.untilText("</" + t.name)
	}
	for m.until("<{"); strings.HasPrefix(m.text[m.at:], "{"); m.until("<{") {
		m.braces(&t)
	}
	t.content.end = m.at
	return t
}

func (m *markup) attribute(t *tag) {
	const blanks = " \t\r\n"
	name := m.until(blanks + "=><{")
	var value span
	switch {
	case m.skip(`="`), m.skip(`='`):
		value = m.until(m.text[m.at-1 : m.at])
		if brace := strings.IndexByte(m.text[value.start:value.end], '{'); brace >= 0 && strings.IndexByte(":@#v", m.text[name.start]) < 0 {
			t.code = append(t.code, span{value.start + brace, value.start + max(strings.LastIndexByte(m.text[value.start:value.end], '}'), brace)})
		}
		m.at = min(m.at+1, len(m.text))
	case strings.HasPrefix(m.text[m.at:], "{"):
		m.braces(t)
	case m.at < len(m.text) && m.text[m.at] != '>' && m.text[m.at] != '<':
		m.at++
	}
	if name.end > name.start {
		t.attributes = append(t.attributes, attribute{m.text[name.start:name.end], value})
	}
}

// braces reads from an opening brace to its partner.
func (m *markup) braces(t *tag) {
	m.at++
	for i, depth := m.at, 1; i < len(m.text) && !m.unclosed; i++ {
		switch m.text[i] {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			t.code = append(t.code, span{m.at, i})
			m.at = i + 1
			return
		}
	}
	m.unclosed = true
}
