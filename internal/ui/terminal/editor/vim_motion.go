package editor

import "strings"

// reach says how much an operator takes of what a motion passes.
type reach int

const (
	exclusive reach = iota
	inclusive
	linewise
)

// region is the cells from one index up to another, or all of the lines that those are on.
type region struct {
	from, to int
	linewise bool
}

// motion gives where a command moves to.
func (v *Vim) motion(b *buffer, c command) (to int, r reach, found bool) {
	count := max(c.count, 1)
	big := oneOf(c.verb, "WBE")
	repeat := func(step func(at int, big bool) int) int {
		at := b.at
		for range count {
			at = step(at, big)
		}
		return at
	}
	switch c.verb {
	case "h":
		return max(b.at-count, b.lineStart(b.at)), exclusive, true
	case "l", " ":
		return min(b.at+count, b.lineEnd(b.at)), exclusive, true
	case "0":
		return b.lineStart(b.at), exclusive, true
	case "^":
		return b.firstInk(b.at), exclusive, true
	case "$":
		to, found = b.linesAway(count - 1)
		return b.lineEnd(to), exclusive, found
	case "j":
		to, found = b.linesAway(count)
		return to, linewise, found
	case "k":
		to, found = b.linesAway(-count)
		return to, linewise, found
	case "w", "W":
		return repeat(b.nextWord), exclusive, true
	case "b", "B":
		return repeat(b.previousWord), exclusive, b.at > 0
	case "e", "E":
		return repeat(b.wordEnd), inclusive, true
	case "g":
		return b.line(count), linewise, c.argument == "g"
	case "G":
		if c.count == 0 {
			return b.firstInk(len(b.cells)), linewise, true
		}
		return b.line(count), linewise, true
	case "%":
		to, found = b.partner()
		return to, inclusive, found
	case "f", "F", "t", "T":
		v.lastFind = c
		return b.find(c.verb, c.argument, count, false)
	case ";":
		return b.find(v.lastFind.verb, v.lastFind.argument, count, true)
	case ",":
		return b.find(strings.Map(otherCase, v.lastFind.verb), v.lastFind.argument, count, true)
	}
	return 0, exclusive, false
}

// regionOf gives what an operator acts on.
func (v *Vim) regionOf(b *buffer, c command) (r region, found bool) {
	isWord := oneOf(c.verb, "wW")
	switch {
	case c.verb == c.operator:
		to, found := b.linesAway(max(c.count, 1) - 1)
		return region{b.at, to, true}, found
	case oneOf(c.verb, "ia"):
		return b.object(c.argument, c.verb == "a")
	case isWord && c.operator == "c" && b.class(b.at, true) != space: // the space after the word stays
		end := b.at - 1
		for range max(c.count, 1) {
			end = b.wordEnd(end, c.verb == "W")
		}
		return region{from: b.at, to: min(end+1, len(b.cells))}, true
	}
	to, reach, found := v.motion(b, c)
	if isWord && to == b.firstInk(to) && b.lineStart(to) > b.at { // the last word of a line does not take the line's end along
		to = b.lineStart(to) - 1
	}
	r = region{min(b.at, to), max(b.at, to), reach == linewise}
	if reach == inclusive {
		r.to = min(r.to+1, len(b.cells))
	}
	if oneOf(c.verb, "bB") && r.to == b.lineStart(r.to) && r.from < r.to { // nor does a word that is taken from the next line
		r.to--
		r.linewise = r.from <= b.firstInk(r.from)
	}
	return r, found
}

// linesAway finds the caret's column some lines up or down. It fails if it cannot move at all.
func (b *buffer) linesAway(lines int) (to int, found bool) {
	start := b.lineStart(b.at)
	at := start
	for n := lines; n > 0 && b.lineEnd(at) < len(b.cells); n-- {
		at = b.lineEnd(at) + 1
	}
	for n := lines; n < 0 && at > 0; n++ {
		at = b.lineStart(at - 1)
	}
	return min(at+b.at-start, b.lineEnd(at)), lines == 0 || at != start
}

// line finds the first word of a line, by its number.
func (b *buffer) line(number int) (at int) {
	for ; number > 1 && b.lineEnd(at) < len(b.cells); number-- {
		at = b.lineEnd(at) + 1
	}
	return b.firstInk(at)
}

// startsWord is also true of an empty line.
func (b *buffer) startsWord(at int, big bool) bool {
	own := b.class(at, big)
	return own != space && own != b.class(at-1, big) || b.cell(at) == "\n" && b.cell(at-1) == "\n"
}

func (b *buffer) nextWord(at int, big bool) int {
	for at++; at < len(b.cells) && !b.startsWord(at, big); {
		at++
	}
	return min(at, len(b.cells))
}

func (b *buffer) previousWord(at int, big bool) int {
	for at--; at > 0 && !b.startsWord(at, big); {
		at--
	}
	return max(at, 0)
}

func (b *buffer) wordEnd(at int, big bool) int {
	for at++; at < len(b.cells) && (b.class(at, big) == space || b.class(at, big) == b.class(at+1, big)); {
		at++
	}
	return min(at, len(b.cells))
}

// find looks along the line. When a t or T is repeated, it passes over the character that it stopped beside.
func (b *buffer) find(verb, target string, count int, repeated bool) (to int, r reach, found bool) {
	step, r := 1, inclusive
	if oneOf(verb, "FT") {
		step, r = -1, exclusive
	}
	short := 0
	if oneOf(verb, "tT") {
		short = step
	}
	for at := b.at + step; b.cell(b.at) != "\n" && b.cell(at) != "\n"; at += step {
		if b.cell(at) != target || repeated && count == 1 && at-short == b.at {
			continue
		}
		count--
		if count == 0 {
			return at - short, r, true
		}
	}
	return 0, r, false
}

const openers, closers = "([{<", ")]}>"

// partner finds the match of the next bracket on the line.
func (b *buffer) partner() (to int, found bool) {
	for at := b.at; b.cell(at) != "\n"; at++ {
		if kind := strings.Index(openers[:3], b.cell(at)); kind >= 0 {
			return b.unmatched(at+1, 1, kind)
		}
		if kind := strings.Index(closers[:3], b.cell(at)); kind >= 0 {
			return b.unmatched(at-1, -1, kind)
		}
	}
	return 0, false
}

// unmatched finds the bracket of a kind that closes, or going backwards opens, what a place is inside.
func (b *buffer) unmatched(from, step, kind int) (at int, found bool) {
	depth := 0
	for at = from; at >= 0 && at < len(b.cells); at += step {
		switch b.cell(at) {
		case openers[kind : kind+1]:
			depth += step
		case closers[kind : kind+1]:
			depth -= step
		}
		if depth < 0 {
			return at, true
		}
	}
	return 0, false
}

// object finds a text object: the inside of it, or all that is around.
func (b *buffer) object(name string, around bool) (r region, found bool) {
	name = strings.NewReplacer("b", "(", "B", "{").Replace(name)
	switch {
	case oneOf(name, "wW"):
		return b.word(name == "W", around), b.cell(b.at) != "\n"
	case oneOf(name, "\"'`"):
		return b.quoted(name, around)
	case oneOf(name, openers+closers):
		return b.bracketed(strings.Index(openers+closers, name)%len(openers), around)
	}
	return r, false
}

// run gives the cells around one that are of its class, within its line.
func (b *buffer) run(at int, big bool) region {
	alike := func(other int) bool { return b.cell(other) != "\n" && b.class(other, big) == b.class(at, big) }
	r := region{from: at, to: at}
	for alike(r.from - 1) {
		r.from--
	}
	for alike(r.to) {
		r.to++
	}
	return r
}

func (b *buffer) word(big, around bool) region {
	r := b.run(b.at, big)
	switch {
	case !around:
		return r
	case b.isBlank(b.at):
		r.to = b.run(r.to, big).to
		return r
	}
	return b.withSpace(r)
}

// withSpace adds the blanks after a region or, if there are none, those before it that are no indentation.
func (b *buffer) withSpace(r region) region {
	if b.isBlank(r.to) {
		r.to = b.run(r.to, true).to
	} else if b.isBlank(r.from-1) && r.from > b.firstInk(r.from) {
		r.from = b.run(r.from-1, true).from
	}
	return r
}

func (b *buffer) quoted(quote string, around bool) (r region, found bool) {
	var quotes []int
	for at := b.lineStart(b.at); b.cell(at) != "\n"; at++ {
		if b.cell(at) == quote && b.cell(at-1) != `\` {
			quotes = append(quotes, at)
		}
	}
	step := 1
	if b.cell(b.at) == quote { // only counting from the line's start tells whether it opens or closes
		step = 2
	}
	for i := 0; i+1 < len(quotes); i += step {
		if quotes[i+1] >= b.at && around {
			return b.withSpace(region{from: quotes[i], to: quotes[i+1] + 1}), true
		} else if quotes[i+1] >= b.at {
			return region{from: quotes[i] + 1, to: quotes[i+1]}, true
		}
	}
	return r, false
}

// bracketed finds the pair around the caret, or else the next one.
func (b *buffer) bracketed(kind int, around bool) (r region, found bool) {
	from := b.at
	if b.cell(from) == closers[kind:kind+1] {
		from--
	}
	opens, found := b.unmatched(from, -1, kind)
	for at := b.at; !found && at < len(b.cells); at++ {
		opens = at
		found = b.cell(at) == openers[kind:kind+1]
	}
	closes, closed := b.unmatched(opens+1, 1, kind)
	if around {
		return region{from: opens, to: closes + 1}, found && closed
	}
	return region{from: opens + 1, to: closes}, found && closed
}
