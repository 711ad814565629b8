package instructions

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// parse drops a file's block comments and finds its @imports. Code is left alone.
func parse(source string) (text string, imports []string) {
	var kept strings.Builder
	var fence string
	mayClose := true // so that comments which never end are not each followed to the end of the file
	for rest := source; rest != ""; {
		line, after, _ := strings.Cut(rest, "\n")
		trimmed := strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(trimmed, "```"), strings.HasPrefix(trimmed, "~~~"):
			fence = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, trimmed[:1]))]
		case mayClose && strings.HasPrefix(trimmed, "<!--"):
			var beyond string
			_, beyond, mayClose = strings.Cut(rest, "-->")
			if mayClose {
				rest = strings.TrimPrefix(strings.TrimLeft(beyond, " \t"), "\n")
				continue
			}
		default:
			imports = append(imports, Mentions(line)...)
			if name, alone := strings.CutPrefix(strings.TrimLeft(trimmed, "-*+ "), "@"); alone && strings.Contains(name, " ") {
				imports = append(imports, name) // the rest of the line may be one path
			}
		}
		kept.WriteString(line + "\n")
		rest = after
	}
	return strings.TrimSpace(kept.String()), imports
}

// Mentions gives what follows each @ that starts a word outside code.
// A name with spaces is written in quotes, or with a backslash before each.
// Each name is given once, and a pasted log is not searched past mostMentions.
func Mentions(text string) (names []string) {
	const mostMentions = 1000
	found := 0
	add := func(name string) {
		found++
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for i, span := range strings.Split(withoutFenced(text), "`") {
		for at := 0; i%2 == 0 && at < len(span) && found < mostMentions; at++ {
			// Chinese is written without spaces, so any non-ASCII byte may come before.
			if span[at] != '@' || at > 0 && span[at-1] < 0x80 && !strings.ContainsRune(" \t\n([{", rune(span[at-1])) {
				continue
			}
			rest := span[at+1:]
			if quoted, ok := strings.CutPrefix(rest, `"`); ok {
				name, _, _ := strings.Cut(quoted, `"`)
				add(name)
				continue
			}
			rest = strings.ReplaceAll(rest[:min(len(rest), 1024)], `\ `, "\x00")
			if end := strings.IndexAny(rest, " \t\r\n，。；：！？、）"); end >= 0 {
				rest = rest[:end]
			}
			add(strings.ReplaceAll(strings.TrimRight(insideBrackets(rest), ".,;:!?)"), "\x00", " "))
		}
	}
	return names
}

// insideBrackets ends a name at a closing bracket that it did not open. Those of app/[id] and 1)intro.md are its own.
func insideBrackets(name string) string {
	depth := 0
	for i, c := range name {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
			next, _ := utf8.DecodeRuneInString(name[i+1:])
			if depth < 0 && !unicode.IsLetter(next) {
				return name[:i]
			}
		}
	}
	return name
}

// withoutFenced drops each fenced block, whose own backticks open and close nothing.
func withoutFenced(text string) string {
	var kept strings.Builder
	for {
		start := strings.Index(text, "```")
		if start < 0 {
			return kept.String() + text
		}
		kept.WriteString(text[:start] + "\n")
		inside := strings.TrimLeft(text[start:], "`")
		fence := text[start : len(text)-len(inside)]
		_, text, _ = strings.Cut(inside, fence)
	}
}
