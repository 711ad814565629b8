package tamper

import (
	"slices"
	"strings"
)

var importStatement = pattern(`^(import|from|use|using) |^(const|let|var) [^=]* = require \( "" \)( ;)?$`)

func (b *block) imports() bool {
	return !b.own && len(b.attributes) == 0 && importStatement().MatchString(joined(b.tokens)) && !b.isSeveral()
}

// binding is one thing that is imported.
type binding struct {
	// source tells it from any other, and name is what the file calls it.
	source, name string
	line         int
}

// compareImports lets imports be regrouped and added to, so long as each name in use keeps its meaning.
func compareImports(old, current *block) *objection {
	before := bindingsIn(old)
	after := bindingsIn(current)
	lacks := func(all []binding, wanted binding) bool {
		return !slices.ContainsFunc(all, func(b binding) bool { return b.source == wanted.source })
	}
	for _, b := range before {
		if lacks(after, b) {
			return &objection{line: b.line}
		}
	}
	for _, b := range after {
		bindsAnything := b.name == "*" && strings.HasPrefix(b.source, "from ")
		if lacks(before, b) && (bindsAnything || isWord(b.name) && old.uses(b.name)) {
			return &objection{line: b.line, added: true}
		}
	}
	return nil
}

// uses reports whether a name stands by itself anywhere in the block, rather than as a member of something.
func (b *block) uses(name string) bool {
	for i, t := range b.tokens {
		if t.text == name && (i == 0 || b.tokens[i-1].text != ".") {
			return true
		}
	}
	return false
}

func bindingsIn(b *block) (all []binding) {
	for _, part := range b.parts {
		if part.imports() {
			all = append(all, bindings(part.tokens)...)
		}
	}
	return all
}

// bindings splits a statement's list, which is between its first brackets or else after its keyword.
func bindings(tokens []token) (all []binding) {
	start := max(slices.Index(texts(tokens), "import"), 0) + 1
	end := len(tokens)
	if open := slices.IndexFunc(tokens, func(t token) bool { return nesting(t) > 0 }); open >= 0 {
		start, end = open+1, closing(tokens, open)
	}
	for from := start; from < end; {
		to := from + 1
		for to < end && tokens[to].text != "," && tokens[to].line == tokens[from].line {
			to++
		}
		if item := meaningful(tokens[from:to]); len(item) > 0 {
			source := slices.Concat(meaningful(tokens[:start]), item, meaningful(tokens[end:]))
			all = append(all, binding{strings.Join(source, " "), item[len(item)-1], tokens[from].line})
		}
		from = to
	}
	return all
}

// meaningful drops punctuation.
func meaningful(tokens []token) []string {
	return slices.DeleteFunc((&block{tokens: tokens}).code(), func(text string) bool { return isOneOf(text, "(){},:") })
}
