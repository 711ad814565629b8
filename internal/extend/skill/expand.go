package skill

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"lathe/internal/guard/rule"
	"lathe/internal/sys/frontmatter"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\?\$(?:ARGUMENTS\[\d+\]|\{[\w.-]+\}|\d+(?:[.,]\d+)*|[A-Za-z_]\w*)`)
})

// Expand fills in the body's arguments and variables, and puts each inline
// command's output in its place. Commands are found first, so that neither an
// argument nor a command's output can become one.
func (l *Loaded) Expand(args string, variables map[string]string, run func(line string) (string, error)) (string, error) {
	e := expansion{Loaded: l, args: args, words: Words(args), variables: variables}
	e.numbered = l.numberedArguments()
	var out strings.Builder
	done := 0
	for _, command := range inlineCommands(l.Body) {
		if !l.Trusted {
			break
		}
		output, err := run(e.fill(command.line, true))
		if err != nil {
			return "", err
		}
		out.WriteString(e.fill(l.Body[done:command.start], false) + output)
		done = command.end
	}
	out.WriteString(e.fill(l.Body[done:], false))
	if args != "" && !e.used {
		out.WriteString("\n\nARGUMENTS: " + args)
	}
	return out.String(), nil
}

// numberedArguments says how many of $0, $1 and so on stand for arguments. In a body that declares
// none they may be prices, and count only in an unbroken run from $0 or, in a command, from $1.
func (l *Loaded) numberedArguments() int {
	if l.declaresArguments {
		return math.MaxInt
	}
	references := placeholder().FindAllString(l.Body, -1)
	uses := func(n int) bool { return slices.Contains(references, "$"+strconv.Itoa(n)) }
	count := 0
	if !l.HasFolder() && uses(1) {
		count = 1
	}
	for uses(count) {
		count++
	}
	return count
}

// argumentNames reads the field "arguments", which lists names, or records that each have a name.
func argumentNames(fields frontmatter.Fields) (names []string) {
	source := fields["arguments"]
	if !strings.Contains(source, "name:") {
		return rule.Split(fields.List("arguments")...)
	}
	// The descriptions beside the names are often not valid YAML.
	nameField := regexp.MustCompile(`(?m)(?:^[\s-]*|[{,]\s*)name:\s*["']?([\w-]+)`)
	for _, match := range nameField.FindAllStringSubmatch(source, -1) {
		names = append(names, match[1])
	}
	return names
}

type expansion struct {
	*Loaded
	args      string
	words     []string
	variables map[string]string
	numbered  int
	// used says that the body has taken an argument.
	used bool
}

// fill replaces the placeholders in text. In a command line, each value is quoted so that it stays text.
func (e *expansion) fill(text string, isCommand bool) string {
	var out strings.Builder
	done := 0
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		out.WriteString(text[done:at[0]])
		done = at[1]
		value, words, isValue := e.lookUp(text[at[0]:at[1]])
		if isCommand && isValue {
			value = quoteAfter(text[:at[0]], value, words)
		}
		out.WriteString(value)
	}
	return out.String() + text[done:]
}

// lookUp gives what a placeholder stands for, whole and as words. One that stands for nothing is no value.
func (e *expansion) lookUp(reference string) (text string, words []string, isValue bool) {
	plain, escaped := strings.CutPrefix(reference, `\`)
	name := plain[1:]
	index, notNumber := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "ARGUMENTS["), "]"))
	if notNumber != nil {
		index = slices.Index(e.argumentNames, name)
	}
	variable, isVariable := e.variables[strings.Trim(name, "{}")]
	switch {
	case escaped && (index >= 0 || name == "ARGUMENTS"):
		return plain, nil, false
	case escaped, notNumber == nil && index >= e.numbered && !strings.HasPrefix(name, "ARGUMENTS"):
	case isVariable:
		return variable, []string{variable}, true
	case name == "ARGUMENTS" || name == "{ARGUMENTS}":
		e.used = true
		return e.args, e.words, true
	case index >= 0 && index < len(e.words):
		e.used = true
		return e.words[index], e.words[index : index+1], true
	case index >= 0 && notNumber != nil: // a named argument that was not given
		return "", nil, true
	}
	return reference, nil, false
}

// quoteAfter quotes a value for the place in a command line that before leads up to. Outside quotes, it is its words.
func quoteAfter(before, value string, words []string) string {
	switch openQuote(before) {
	case '\'':
		return strings.ReplaceAll(value, "'", `'\''`)
	case '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(value)
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(strings.ReplaceAll(word, "\x00", ""), syntax.LangBash) // only a NUL cannot be quoted
	}
	return strings.Join(quoted, " ")
}

// openQuote gives the quotation mark that is open at the end of part of a command line, or 0.
func openQuote(line string) byte {
	// A command substitution starts afresh, and its end goes back to the quotes around it.
	var open byte
	var outer []byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case open != 0 && c == open:
			open = 0
		case open == '\'':
		case c == '\\':
			i++
		case c == '(' && (open == 0 || i > 0 && line[i-1] == '$'):
			outer, open = append(outer, open), 0
		case c == ')' && open == 0 && len(outer) > 0:
			outer, open = outer[:len(outer)-1], outer[len(outer)-1]
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	return open
}

// Words parts arguments as a shell would, and expands nothing. A quote that
// is never closed, or an apostrophe inside a word, is an ordinary character.
func Words(text string) (words []string) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		var word strings.Builder
		for text != "" && (text[0] >= 0x80 || !unicode.IsSpace(rune(text[0]))) {
			quotes := text[0] == '"' || text[0] == '\'' && word.Len() == 0
			switch quoted, rest, closed := strings.Cut(text[1:], text[:1]); {
			case quotes && closed:
				word.WriteString(quoted)
				text = rest
			case strings.HasPrefix(text, `\ `):
				word.WriteByte(' ')
				text = text[2:]
			default:
				word.WriteByte(text[0])
				text = text[1:]
			}
		}
		words = append(words, word.String())
	}
	return words
}
