package lang

import (
	"slices"
	"strings"

	"lathe/internal/code/syntax"
)

// maxGuessedDepth keeps guess linear, as it reads each line once for every definition around it.
const maxGuessedDepth = 8

// guess outlines source that has no grammar here. It finds definitions by the keywords and shapes
// that most languages share, and their ends by indentation.
func guess(text string) *syntax.File {
	b := &syntax.Builder{Lines: syntax.SplitLines(text), Comments: []string{"//", "#", "--", "["}, Current: syntax.Top} // with no room for uses
	for line := int32(1); line <= b.Count(); line++ {
		for b.Current != syntax.Top && b.Symbols[b.Current].End < line {
			b.Current = b.Symbols[b.Current].Parent
		}
		name, kind := guessDefinition(b.Trimmed(line), b.Trimmed(line+1))
		if name == "" || kind > syntax.Method && b.Current != syntax.Top || b.Depth() == maxGuessedDepth {
			continue
		}
		start, receiver := b.Offset(line), ""
		if dot := strings.LastIndexAny(name, ".:"); dot >= 0 {
			name, receiver = name[dot+1:], strings.TrimRight(name[:dot], ":")
			if name == "" {
				continue
			}
		}
		b.Current = b.Define(name, kind, receiver,
			syntax.Span{Start: start, Name: start, Body: b.Offset(line + 1), End: b.Offset(blockEnd(b.Lines, line, name) + 1)})
	}
	return &b.File
}

func guessDefinition(line, next string) (name string, kind syntax.Kind) {
	words := 0
	rest := strings.TrimPrefix(line, "@")
	for ; ; words++ {
		word, after := guessWord(rest)
		if word == "" {
			return "", 0
		}
		if kind, ok := keywordKind(word); ok && words < 5 {
			name, beyond := guessWord(after)
			if _, again := keywordKind(name); name != "" && !again {
				if kind == syntax.Constant && strings.HasSuffix(beyond, "{") && (strings.Contains(beyond, "struct") || strings.Contains(beyond, "enum")) {
					kind = syntax.Struct
				}
				if kind == syntax.Constant && !strings.Contains(beyond, "{") {
					return "", 0
				}
				return name, kind
			}
		}
		switch word {
		case "if", "for", "foreach", "while", "switch", "catch", "return", "else", "new", "throw", "using", "await", "case", "echo", "import", "lock", "yield", "when", "guard":
			return "", 0
		}
		if strings.HasPrefix(after, "<") { // type arguments
			_, after, _ = strings.Cut(after, ">")
		}
		if strings.HasPrefix(after, "[") {
			_, after, _ = strings.Cut(after, "]")
		}
		rest = strings.TrimLeft(after, ">?[]* ")
		switch {
		case words == 0 && strings.HasPrefix(rest, ":: "), strings.HasPrefix(rest, "= function"):
			return word, syntax.Function
		case strings.HasPrefix(rest, "("):
			opens := strings.HasSuffix(line, "{") || next == "{"
			modified := slices.Contains([]string{"public", "private", "protected", "internal", "static", "override"}, strings.Fields(line)[0])
			if words > 0 && (opens || modified) || opens && strings.HasPrefix(rest, "()") && !strings.Contains(word, ".") {
				return word, syntax.Function
			}
			return "", 0
		}
	}
}

func keywordKind(word string) (syntax.Kind, bool) {
	switch word {
	case "class", "object", "actor", "contract", "extension":
		return syntax.Class, true
	case "interface", "trait", "protocol", "defprotocol", "service":
		return syntax.Interface, true
	case "struct", "record", "message", "data", "newtype", "TABLE":
		return syntax.Struct, true
	case "enum":
		return syntax.Enum, true
	case "type", "typealias":
		return syntax.Type, true
	case "defmodule":
		return syntax.Module, true
	case "def", "defp", "defmacro", "fn", "fun", "func", "function", "sub", "proc", "rpc":
		return syntax.Function, true
	case "const":
		return syntax.Constant, true
	}
	return 0, false
}

// guessWord splits off a name, which may be qualified, and the spaces after it.
func guessWord(text string) (word, rest string) {
	word, rest = cWord(text)
	for word != "" && len(word)+1 < len(text) && strings.IndexByte(".:-", text[len(word)]) >= 0 {
		more, after := cWord(text[len(word)+1:])
		if more == "" {
			break
		}
		word, rest = text[:len(word)+1+len(more)], after
	}
	return word, rest
}

// blockEnd returns the last line of the block that starts at first.
func blockEnd(lines *syntax.Lines, first int32, name string) int32 {
	indent := func(line int32) int {
		text := lines.Span(line, line)
		return len(text) - len(strings.TrimLeft(text, " \t"))
	}
	last, own := first, indent(first)
	for line := first + 1; line <= lines.Count(); line++ {
		switch text := lines.Trimmed(line); {
		case text == "" || text[0] == '#' && indent(line) < own:
		case indent(line) > own, indent(line) == own && (text[0] == '{' || text[0] == ')' || strings.HasPrefix(text, name+" ")):
			last = line
		case indent(line) == own && (text[0] == '}' || text == "end"):
			return line
		default:
			return last
		}
	}
	return last
}

// GuessImports finds the lines near the top of a file that look like imports. They are good enough to
// tell which files are popular, and no more.
func GuessImports(text string) (imports []syntax.Import) {
	const top = 8 << 10
	line := int32(0)
	for statement := range strings.Lines(text[:min(len(text), top)]) {
		line++
		keyword, rest, _ := strings.Cut(statement, " ")
		if !slices.Contains([]string{"import", "from", "use", "#include", "require", "}"}, keyword) && !strings.Contains(statement, "require(") {
			continue
		}
		path, _, _ := strings.Cut(strings.TrimRight(rest, ";\r\n"), " ")
		if quoted := strings.FieldsFunc(statement, func(r rune) bool { return r == '"' || r == '\'' }); len(quoted) > 2 {
			path = quoted[1]
		} else if keyword == "}" || path == "" || path == "{" {
			continue
		}
		imports = append(imports, syntax.Import{Path: path, Line: line, Scope: syntax.Top})
	}
	return imports
}

// headings outlines Markdown. A section ends at the next heading of any level.
func headings(text string) *syntax.File {
	file := &syntax.File{}
	lines := syntax.SplitLines(text)
	fenced := false
	for line := int32(1); line <= lines.Count(); line++ {
		text := lines.Span(line, line)
		fenced = fenced != (strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~"))
		if title := strings.TrimLeft(text, "#"); !fenced && title != text && strings.HasPrefix(title, " ") {
			file.Symbols = append(file.Symbols, syntax.Symbol{Name: syntax.OneLine(title, 100), Signature: syntax.OneLine(text, 100),
				Kind: syntax.Section, Parent: syntax.Top, Line: line, Start: line, Type: syntax.Unknown})
		}
		if n := len(file.Symbols); n > 0 && strings.TrimSpace(text) != "" {
			file.Symbols[n-1].End = line
		}
	}
	return file
}
