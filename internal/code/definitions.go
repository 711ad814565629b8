package code

import (
	"context"
	"strings"

	"lathe/internal/code/index"
	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// Definitions lists those in a file's text. It needs no index. Once ctx has ended, it only guesses at them.
func Definitions(ctx context.Context, path, text string) []Definition {
	ctx, cancel := context.WithTimeout(ctx, parsePatience)
	defer cancel()
	return definitionsIn(path, lang.Parse(ctx, path, text))
}

// StoredDefinitions gives a function that lists a file's definitions, if the index holds
// that very text. It updates nothing and parses nothing. Its path is from the root.
func (p *Project) StoredDefinitions() func(path string, text []byte) ([]Definition, bool) {
	snap := p.current().Stored()
	return func(path string, text []byte) ([]Definition, bool) {
		id := snap.Find(path)
		if id == index.None || snap.Content(id) != index.Hash(text) {
			return nil, false
		}
		all := definitionsIn(path, snap.Outline(id))
		for i, d := range all { // their strings lie in the index's files, which may be unmapped
			all[i] = Definition{Path: path, Name: strings.Clone(d.Name), Container: strings.Clone(d.Container), Kind: d.Kind, Line: d.Line, StartLine: d.StartLine, EndLine: d.EndLine}
		}
		return all, !snap.Damaged()
	}
}

func definitionsIn(path string, file *syntax.File) []Definition {
	all := make([]Definition, len(file.Symbols))
	for i := range file.Symbols {
		all[i] = definitionOf(path, &file.Symbols[i])
	}
	return all
}

// Qualified is the name with its container.
func (d Definition) Qualified() string {
	if d.Container == "" {
		return d.Name
	}
	return d.Container + "." + d.Name
}
