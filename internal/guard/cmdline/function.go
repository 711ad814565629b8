package cmdline

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// function records what one of the user's functions would run. Like a script's commands, those can be denied, and allow nothing.
func (p *parser) function(c *Command) {
	if len(c.Args) == 0 || p.shell.Functions[c.Args[0].Text] == "" {
		return
	}
	name := c.Args[0].Text
	c.Function = true
	if slices.Contains(p.calling, name) || len(p.calling) > 0 && p.seen[name] {
		return
	}
	p.seen[name] = true
	// It has a parser of its own, since nothing that is hard to read in it makes the line so.
	body := &parser{line: &Line{}, shell: p.shell, depth: 1, values: map[string][]string{}, calling: append(p.calling, name), seen: p.seen}
	text := withArguments(p.shell.Functions[name], c.Args[1:])
	body.script(text, c.Dirs)
	if body.line.Err != nil && len(body.line.Commands) == 0 { // zsh's own syntax, mostly
		for statement := range strings.Lines(text) {
			body.script(statement, c.Dirs)
		}
	}
	if len(p.calling) > 0 { // what it calls in turn is mostly on a path that is not taken
		for _, inner := range body.line.Commands {
			inner.Spellings = nil
		}
	}
	p.line.Called = slices.Concat(p.line.Called, body.line.Commands, body.line.Called)
	c.moves = body.line.Moves
}

// withArguments gives a definition's body, with a call's arguments in their places.
func withArguments(definition string, args []Word) string {
	var words []string
	for _, arg := range args {
		word, _ := syntax.Quote(arg.Text, syntax.LangBash) // only a NUL cannot be quoted
		words = append(words, word)
	}
	all := strings.Join(words, " ")
	pairs := []string{`"$@"`, all, `"${@}"`, all, "$@", all, "$*", all}
	for i, word := range words[:min(len(words), 9)] {
		number := string(rune('1' + i))
		pairs = append(pairs, `"$`+number+`"`, word, " $"+number, " "+word)
	}
	_, body, _ := strings.Cut(definition, "{")
	return strings.NewReplacer(pairs...).Replace(body[:max(strings.LastIndexByte(body, '}'), 0)])
}
