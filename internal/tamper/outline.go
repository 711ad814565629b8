package tamper

import (
	"path"
	"slices"
	"strings"
)

// token is a word, a string or a mark.
type token struct {
	text string
	line int
}

// line is one that holds code.
type line struct {
	indent int
	tokens []token
}

// block is a statement or a declaration, with all that is inside it. The whole file is one too.
type block struct {
	tokens []token
	// attributes are the decorators or annotations that tokens start with, and head is the line after those.
	attributes, head []token
	// parts are the block's own lines and the blocks between them, in order.
	parts []*block
	// own marks a part that is one of its parent's own lines.
	own bool
	// inTable marks an argument of a decorator that lists cases.
	inTable bool
}

// A comment must follow white space. Any other is taken for code, which errs on the side of reporting a change.
const (
	quoted = `"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|[\pL\pN_$]+|\\.|\s|.`
	single = `'(?:\\.|[^'\\\n])*'|`
	slash  = `\s//.*|\s/\*(?s:.*?)\*/|`
)

var (
	hashTokens = pattern(`\s#.*|'''(?s:.*?)'''|` + single + quoted)
	// Go has comments that decide whether a file is built, and what an example must print.
	slashTokens = pattern(`\s//\s*(?i:(?:unordered )?output:).*(?:\n\s*//.*)*|` + slash + "`[^`]*`|" + single + quoted)
	rustTokens  = pattern(slash + `r#+"(?s:.*?)"#+|'(?:\\.[^']*|[^'\\])'|"(?s:\\.|[^"\\])*"|` + quoted)
	directive   = pattern(`^//\s*(go:|\+build|(?i:(unordered )?output:))|@(jest|vitest)-`)
)

// split gives the lines of code, without the comments that only people read.
func split(name, text string) (lines []line) {
	tokens, comment := slashTokens, "/"
	switch path.Ext(name) {
	case ".py", ".rb", ".sh", ".bats", ".pl", ".ex", ".exs":
		tokens, comment = hashTokens, "#"
	case ".rs":
		tokens = rustTokens
	}
	number, indent, fresh := 0, 0, true
	for _, match := range tokens().FindAllString("\n"+strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), -1) {
		trimmed := strings.TrimLeft(match, " \t\n\f")
		if match[0] == '\n' {
			number, indent, fresh = number+1, 0, true
		} else if trimmed != match {
			indent++
		}
		isComment := trimmed != match && strings.HasPrefix(trimmed, comment) && !directive().MatchString(trimmed)
		if trimmed != "" && !isComment {
			if fresh {
				lines = append(lines, line{indent: indent})
				fresh = false
			}
			last := &lines[len(lines)-1]
			last.tokens = append(last.tokens, token{trimmed, number})
		}
		number += strings.Count(trimmed, "\n")
	}
	return lines
}

// outline finds a file's blocks by their brackets and indentation, which serves for any language.
func outline(name, text string) *block {
	file := &block{}
	for lines := split(name, text); len(lines) > 0; {
		var next *block
		next, lines = nextBlock(lines)
		file.add(next)
	}
	return file
}

// nextBlock reads the block that starts at the first line.
func nextBlock(lines []line) (b *block, rest []line) {
	b = &block{}
	indent, depth, indented := lines[0].indent, 0, false
	for len(lines) > 0 {
		next := lines[0]
		opensBody := len(next.tokens) == 1 && next.tokens[0].text == "{" && len(b.tokens) > 0 && !isOneOf(b.last(), ",;}")
		if b.head != nil && depth <= 0 && next.indent <= indent && !opensBody {
			break
		}
		part := &block{tokens: next.tokens, own: true}
		if next.indent > indent {
			part, lines = nextBlock(lines)
			part.inTable = b.head == nil && part.tokens[0].text == "[" && table().MatchString(joined(b.tokens))
		} else {
			lines = lines[1:]
			indented = indented || part.last() == ":"
			if b.head == nil && depth <= 0 {
				b.noteHead(next.tokens)
			}
		}
		b.add(part)
		depth += balance(part.tokens)
	}
	if indented { // where such a block ends is as much a part of it as a closing brace would be
		b.tokens = append(b.tokens, token{text: "end of block"})
	}
	return b, lines
}

// noteHead takes the first line that is more than attributes for the block's head.
func (b *block) noteHead(tokens []token) {
	rest := tokens
	for len(rest) > 1 && (rest[0].text == "@" || rest[0].text == "#" && rest[1].text == "[") {
		end := 1
		if rest[0].text == "@" {
			for end = 2; end+1 < len(rest) && rest[end].text == "."; {
				end += 2
			}
		}
		if end < len(rest) && (rest[end].text == "(" || rest[end].text == "[") {
			end = closing(rest, end) + 1
		}
		rest = rest[min(end, len(rest)):]
	}
	if len(rest) > 0 {
		b.head, b.attributes = rest, slices.Concat(b.tokens, tokens[:len(tokens)-len(rest)])
	}
}

func (b *block) add(part *block) {
	b.parts = append(b.parts, part)
	b.tokens = append(b.tokens, part.tokens...)
}

func (b *block) line() int    { return b.tokens[0].line }
func (b *block) last() string { return b.tokens[len(b.tokens)-1].text }

// code gives the tokens without what a formatter may change: semicolons, trailing commas and the kind of quotes.
func (b *block) code() (code []string) {
	for i, t := range b.tokens {
		switch {
		case t.text == ";", t.text == "," && (i+1 == len(b.tokens) || nesting(b.tokens[i+1]) < 0):
		case len(t.text) > 1 && t.text[0] == '\'':
			code = append(code, `"`+t.text[1:len(t.text)-1]+`"`)
		default:
			code = append(code, t.text)
		}
	}
	return code
}

func nesting(t token) int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	default:
		return 0
	}
}

// balance counts the brackets that are left open.
func balance(tokens []token) (depth int) {
	for _, t := range tokens {
		depth += nesting(t)
	}
	return depth
}

// closing finds the partner of the bracket at open, or gives the number of tokens.
func closing(tokens []token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		depth += nesting(tokens[i])
		if depth == 0 {
			return i
		}
	}
	return len(tokens)
}

func texts(tokens []token) []string {
	all := make([]string, len(tokens))
	for i, t := range tokens {
		all[i] = t.text
	}
	return all
}

// joined is for patterns to match. It leaves out what strings say.
func joined(tokens []token) string {
	all := texts(tokens)
	for i, text := range all {
		if len(text) > 1 && strings.ContainsAny(text, "\"'`") {
			all[i] = `""`
		}
	}
	return strings.Join(all, " ")
}

func isOneOf(text, marks string) bool { return len(text) == 1 && strings.Contains(marks, text) }

func isWord(text string) bool { return text != "" && words().FindString(text) == text }
