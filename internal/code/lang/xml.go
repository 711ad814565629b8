package lang

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"lathe/internal/code/syntax"
)

// readXML finds the Java names in configuration: any qualified name of a class, the methods and
// properties of a Spring bean, and the statements of a MyBatis mapper, which implement its interface.
func readXML(_ context.Context, _, text string) *syntax.File {
	b := syntax.NewBuilder(text, "<!--")
	bean, mapper := syntax.Unknown, syntax.Unknown
	for t := range tags(text, 0) {
		useClass(b, span{t.start + 1, t.start + 1 + len(t.name)}) // as Android's layouts do
		useClass(b, t.content)
		for _, a := range t.attributes {
			class := useClass(b, a.value)
			switch value := text[a.value.start:a.value.end]; {
			case t.name == "bean" && a.name == "class":
				bean = class
			case t.name == "mapper" && a.name == "namespace" && class >= 0:
				mapper, b.Current = class, syntax.Top
				b.Current = defineElement(b, b.Names[class].Text, syntax.Class, t, len(text))
				b.Symbols[b.Current].Bases = []syntax.Ref{class}
			case mapper >= 0 && a.name == "id" && value != "" && slices.Contains([]string{"select", "insert", "update", "delete"}, t.name):
				b.Use(mapper, value, a.value.start)
				end := max(strings.Index(text[t.start:min(t.start+maxStatement, len(text))], "</"+t.name), 0)
				defineElement(b, value, syntax.Function, t, t.start+end+1)
			}
		}
		if bean >= 0 {
			useBeanMembers(b, t, bean)
		}
	}
	if len(b.Uses) == 0 {
		return &syntax.File{}
	}
	return b.Finish()
}

// maxStatement is how far the end of a mapper's statement is looked for, in bytes.
const maxStatement = 32 << 10

// defineElement adds a symbol that is private, so that Java's names never stand for it.
func defineElement(b *syntax.Builder, name string, kind syntax.Kind, t tag, end int) int32 {
	symbol := b.Define(name, kind, "", syntax.Span{Start: t.start, Name: t.start, Body: t.content.start, End: end})
	b.Symbols[symbol].Private = true
	return symbol
}

func useBeanMembers(b *syntax.Builder, t tag, bean syntax.Ref) {
	for _, a := range t.attributes {
		switch value := b.Text[a.value.start:a.value.end]; {
		case value == "":
		case t.name == "bean" && strings.HasSuffix(a.name, "-method"):
			b.Use(bean, value, a.value.start)
		case t.name == "property" && a.name == "name":
			b.Use(bean, "set"+pascalCase(value), a.value.start)
		}
	}
}

// useClass records a name such as com.shop.Order, if that is all that the span holds.
func useClass(b *syntax.Builder, s span) syntax.Ref {
	text := strings.TrimLeft(b.Text[s.start:s.end], " \t\r\n")
	name := strings.TrimRight(text, " \t\r\n")
	odd := func(r rune) bool {
		return r != '.' && r != '$' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	if !strings.Contains(name, ".") || !unicode.IsLower(rune(name[0])) || strings.ContainsFunc(name, odd) || name == strings.ToLower(name) {
		return syntax.Unknown
	}
	ref := syntax.Bare
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '$' }) {
		ref = b.Use(ref, part, s.end-len(text))
	}
	return ref
}
