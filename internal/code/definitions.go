package code

import (
	"context"

	"lathe/internal/code/lang"
)

// Definitions lists those in a file's text. It needs no index. Once ctx has ended, it only guesses at them.
func Definitions(ctx context.Context, path, text string) []Definition {
	ctx, cancel := context.WithTimeout(ctx, parsePatience)
	defer cancel()
	symbols := lang.Parse(ctx, path, text).Symbols
	all := make([]Definition, len(symbols))
	for i := range symbols {
		all[i] = definitionOf(path, &symbols[i])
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
