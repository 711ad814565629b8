package lang

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"
	"unicode"

	"lathe/internal/code/lang/lex"
	"lathe/internal/code/syntax"
	"lathe/internal/code/term"
)

// span is a range of bytes.
type span struct{ start, end int }

// only returns text with all but the spans blanked, so that offsets and lines stay as they were.
func only(text string, spans []span) string {
	out := bytes.Repeat([]byte(" "), len(text))
	for i := range len(text) {
		if text[i] == '\n' {
			out[i] = '\n'
		}
	}
	for _, s := range spans {
		copy(out[s.start:], text[s.start:s.end])
		if s.end < len(out) {
			out[s.end] = '\n' // ends its statement; lines are counted in text, so none is added
		}
	}
	return string(out)
}

// readComponent reads a file of Vue, Svelte or Astro: its scripts with TypeScript's grammar, and its
// markup by tokens. The file itself is the definition of a component.
func readComponent(ctx context.Context, file, text string) *syntax.File {
	var scripts, expressions []span
	var components []tag
	start, grammar := 0, &typescript
	if rest, ok := strings.CutPrefix(text, "---"); ok && strings.Contains(rest, "\n---") { // Astro's front matter
		start = len("---") + strings.Index(rest, "\n---")
		scripts = append(scripts, span{len("---"), start})
	}
	for t := range tags(text, start) {
		switch {
		case t.name == "script":
			scripts = append(scripts, t.content)
			if strings.HasSuffix(t.value(text, "lang"), "sx") {
				grammar = &tsx
			}
		case strings.Contains(t.name, "-") || t.name != strings.ToLower(t.name):
			components = append(components, t)
		}
		expressions = append(expressions, t.code...)
		for _, a := range t.attributes {
			if strings.IndexByte(":@#", a.name[0]) >= 0 || strings.HasPrefix(a.name, "v-") {
				expressions = append(expressions, a.value)
			}
		}
	}
	b := syntax.NewBuilder(text, "//")
	if !grammar.get().walk(ctx, b, only(text, scripts)) {
		return nil
	}
	defineComponent(b, file)
	for _, t := range components {
		ref := syntax.Bare
		for part := range strings.SplitSeq(t.name, ".") {
			if strings.Contains(part, "-") {
				part = pascalCase(part)
			}
			ref = b.Use(ref, part, t.start)
		}
		b.Called(ref, 0)
	}
	for _, e := range expressions {
		useNames(b, lex.Script.Split(text[:e.end], e.start))
	}
	return b.Finish()
}

// defineComponent adds the file's default export, which is named after the file.
func defineComponent(b *syntax.Builder, file string) {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if name == "index" {
		name = path.Base(path.Dir(file))
	}
	name = pascalCase(name)
	taken := slices.ContainsFunc(b.Imports, func(imp syntax.Import) bool { return imp.Alias == name || imp.Path == "" && imp.Alias == "default" })
	if name == "" || taken || b.HasMember(syntax.Top, name) {
		return
	}
	b.Symbols = append(b.Symbols, syntax.Symbol{Name: name, Signature: "<" + name + ">", Kind: syntax.Class, Parent: syntax.Top, Line: 1, Start: 1, End: 1, Type: syntax.Unknown})
	b.Import(syntax.Import{Name: name, Alias: "default"}, 0, 0)
}

func pascalCase(name string) string {
	var b strings.Builder
	for _, word := range term.Words(strings.ReplaceAll(name, "_", "-")) {
		letters := []rune(word)
		letters[0] = unicode.ToUpper(letters[0])
		b.WriteString(string(letters))
	}
	return b.String()
}

// useNames records each name in an expression of the markup.
func useNames(b *syntax.Builder, tokens []lex.Token) {
	const keywords = " as await const each else false if in key new null of return then this true typeof undefined "
	ref := syntax.Unknown
	for i, t := range tokens {
		before, after := "", ""
		if i > 0 {
			before = tokens[i-1].Text
		}
		if i+1 < len(tokens) {
			after = tokens[i+1].Text
		}
		switch member := before == "." || before == "?."; {
		case t.Kind != lex.Word:
			if t.Text != "." && t.Text != "?." {
				ref = syntax.Unknown
			}
		case member:
			ref = b.Use(ref, t.Text, t.Start)
		case strings.Contains(keywords, " "+t.Text+" ") || after == ":" && (before == "{" || before == ","):
			ref = syntax.Unknown
		default:
			ref = b.Use(syntax.Bare, strings.TrimPrefix(t.Text, "$"), t.Start) // Svelte's $store reads store
		}
		if t.Kind == lex.Word && (after == "(" || before == "<") {
			b.Called(ref, max(len(b.Uses)-1, 0))
		}
	}
}

// readERB reads the Ruby between <% and %>.
func readERB(ctx context.Context, _, text string) *syntax.File {
	var code []span
	for at := 0; ; {
		open := strings.Index(text[at:], "<%")
		if open < 0 {
			break
		}
		start := at + open + len("<%")
		length := strings.Index(text[start:], "%>")
		if length < 0 {
			break
		}
		at = start + length
		if inner := strings.TrimLeft(text[start:at], "=-"); !strings.HasPrefix(inner, "#") && !strings.HasPrefix(inner, "%") {
			code = append(code, span{at - len(inner), at - len(inner) + len(strings.TrimSuffix(inner, "-"))})
		}
	}
	b := syntax.NewBuilder(text, "#")
	if !ruby.get().walk(ctx, b, only(text, code)) {
		return nil
	}
	return b.Finish()
}
