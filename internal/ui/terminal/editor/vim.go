package editor

import (
	"slices"
	"strings"
	"unicode"
)

// Vim edits an Editor as vim's normal mode does. As a zero value it is in insert mode, where it has no part.
type Vim struct {
	Normal bool

	// pending are the keys of a command that is not whole yet.
	pending  []string
	register register
	// lastFind is the last f, F, t or T.
	lastFind command
	// lastChange and lastInsert are what the dot repeats.
	lastChange command
	lastInsert string
	// entry is how the draft stood as insert mode began, and history its undo stack from before the command that began it.
	entry   state
	history []state
}

type register struct {
	text     string
	linewise bool
}

// command is [count] [operator [count]] verb [argument].
type command struct {
	// count is 0 if none was typed.
	count                    int
	operator, verb, argument string
}

// No draft has use for a higher count, and a paste that is repeated more could fill the memory.
const mostCount = 999

// parse reports false while the keys are only the start of a command.
func parse(keys []string) (c command, whole bool) {
	next := func() (key string) {
		if len(keys) > 0 {
			key, keys = keys[0], keys[1:]
		}
		return key
	}
	readCount := func() {
		n := 0
		for len(keys) > 0 && len(keys[0]) == 1 && unicode.IsDigit(rune(keys[0][0])) && (n > 0 || keys[0] != "0") {
			n = min(n*10+int(next()[0]-'0'), mostCount)
		}
		if n > 0 {
			c.count = min(max(c.count, 1)*n, mostCount)
		}
	}
	readCount()
	c.verb = next()
	if oneOf(c.verb, "dcy<>") {
		readCount()
		c.operator, c.verb = c.verb, next()
	}
	if oneOf(c.verb, "fFtTgr") || c.operator != "" && oneOf(c.verb, "ia") {
		c.argument = next()
		return c, c.argument != ""
	}
	return c, c.verb != ""
}

func oneOf(key, keys string) bool { return len(key) == 1 && strings.Contains(keys, key) }

// Cancel drops a command that is half typed, and reports whether there was one.
func (v *Vim) Cancel() bool {
	wasPending := len(v.pending) > 0
	v.pending = nil
	return wasPending
}

// Restart begins a new draft in insert mode. The register and the last change are kept.
func (v *Vim) Restart() { v.Normal, v.pending, v.history = false, nil, nil }

// LeaveInsert is Esc. The command that began the insertion, and all that was typed, are undone together.
func (v *Vim) LeaveInsert(e *Editor) {
	if v.history != nil {
		if typed, found := strings.CutPrefix(e.Before(), v.entry.text[:v.entry.caret]); found {
			v.lastInsert = typed
		}
		v.closeChange(e)
	}
	v.Normal = true
	if e.caret > e.lineStart(e.caret) {
		e.caret = e.previous(e.caret)
	}
}

func (v *Vim) closeChange(e *Editor) {
	e.undo = v.history
	if e.undo[len(e.undo)-1].text == e.text {
		e.undo = e.undo[:len(e.undo)-1]
	}
	v.history, e.typing = nil, false
}

// Type takes a key in normal mode. It gives -1 for a k on the first line and 1 for a j on the last, and otherwise 0.
func (v *Vim) Type(e *Editor, key string) (beyond int) {
	v.pending = append(v.pending, key)
	c, whole := parse(v.pending)
	if !whole {
		return 0
	}
	v.pending = nil
	switch {
	case c == command{verb: "k"} && e.lineStart(e.caret) == 0:
		return -1
	case c == command{verb: "j"} && e.lineEnd(e.caret) == len(e.text):
		return 1
	case c.verb == "u" && c.operator == "":
		for range max(c.count, 1) {
			e.Key("ctrl+_")
		}
	case c.verb == "." && c.operator == "":
		v.repeat(e, c.count)
	default:
		v.run(e, c)
	}
	if v.Normal {
		b := newBuffer(e)
		b.moveTo(b.at)
	}
	return 0
}

func (v *Vim) repeat(e *Editor, count int) {
	c, typed := v.lastChange, v.lastInsert
	if count > 0 {
		c.count = count
	}
	v.run(e, c)
	if !v.Normal {
		e.replace(e.caret, e.caret, typed)
		v.LeaveInsert(e)
	}
}

func (v *Vim) run(e *Editor, c command) {
	v.history = append(slices.Clone(e.undo), e.state)
	before := e.text
	b := newBuffer(e)
	b.moveTo(b.at)
	v.Normal = !v.do(b, expand(c))
	if !v.Normal || e.text != before {
		v.lastChange, v.lastInsert = c, ""
	}
	v.entry = e.state
	if v.Normal {
		v.closeChange(e)
	}
}

// expand spells out the commands that are short for an operator and a motion.
func expand(c command) command {
	long := map[string]string{"x": "dl", "X": "dh", "D": "d$", "C": "c$", "s": "cl", "S": "cc", "Y": "yy"}[c.verb]
	if c.operator == "" && long != "" {
		c.operator, c.verb = long[:1], long[1:]
	}
	return c
}

// do carries out a command, and reports whether it begins an insertion.
func (v *Vim) do(b *buffer, c command) (inserts bool) {
	count := max(c.count, 1)
	switch {
	case c.operator != "":
		r, found := v.regionOf(b, c)
		return found && v.operate(b, c.operator, r)
	case oneOf(c.verb, "iaIAoO"):
		b.beginInsert(c.verb)
		return true
	case c.verb == "p" || c.verb == "P":
		b.put(v.register, count, c.verb == "p")
	case c.verb == "r" && b.at+count <= b.lineEnd(b.at):
		b.replace(b.at, b.at+count, strings.Repeat(c.argument, count))
		b.moveTo(b.at - 1)
	case c.verb == "~":
		end := min(b.at+count, b.lineEnd(b.at))
		b.replace(b.at, end, strings.Map(otherCase, b.text(b.at, end)))
	case c.verb == "J":
		for range max(count-1, 1) {
			b.joinLines()
		}
	default:
		if to, _, found := v.motion(b, c); found {
			b.moveTo(to)
		}
	}
	return false
}

func otherCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

func (v *Vim) operate(b *buffer, operator string, r region) (inserts bool) {
	if r.linewise || operator == "<" || operator == ">" {
		v.operateOnLines(b, operator, r)
		return operator == "c"
	}
	if r.from < r.to {
		v.register = register{text: b.text(r.from, r.to)}
	}
	if operator == "y" {
		b.moveTo(r.from)
	} else {
		b.replace(r.from, r.to, "")
	}
	return operator == "c"
}

func (v *Vim) operateOnLines(b *buffer, operator string, r region) {
	const indent = "  "
	from := b.lineStart(r.from)
	to := b.lineEnd(r.to)
	lines := b.text(from, to)
	if oneOf(operator, "dcy") {
		v.register = register{lines, true}
	}
	switch operator {
	case "y":
		b.moveTo(r.from)
		return
	case "c":
		b.replace(from, to, "")
		return
	case "d":
		if to == len(b.cells) {
			from = max(from-1, 0)
		}
		b.replace(from, min(to+1, len(b.cells)), "")
	default:
		var shifted strings.Builder
		for line := range strings.Lines(lines) {
			if operator == "<" {
				line = strings.TrimPrefix(strings.TrimPrefix(line, " "), " ")
			} else if line != "\n" {
				line = indent + line
			}
			shifted.WriteString(line)
		}
		b.replace(from, to, shifted.String())
	}
	b.moveTo(b.firstInk(from))
}
