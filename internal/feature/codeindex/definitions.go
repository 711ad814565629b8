package codeindex

import (
	"context"
	"sync"

	"lathe/internal/code"
	"lathe/internal/code/index"
	"lathe/internal/tool"
	"lathe/internal/tool/search"
)

// parsedPerSearch is how much source one search may parse that the index does not hold. That takes a few milliseconds.
const parsedPerSearch = 48 << 10

// Outliner tells Grep which definition a match is in, where that is known without waiting.
func (x *Index) Outliner() search.Outliner {
	stored := sync.OnceValue(x.StoredDefinitions)
	allowance := parsedPerSearch
	return func(name string, text []byte) []tool.Definition {
		if role := index.RoleOf(name); role != index.Source && role != index.Test {
			return nil
		}
		if known, isKnown := stored()(name, text); isKnown {
			return forTools(known)
		}
		if len(text) > allowance {
			return nil
		}
		allowance -= len(text)
		return definitions(name, string(text))
	}
}

func definitions(path, text string) []tool.Definition {
	return forTools(code.Definitions(context.Background(), path, text))
}

func forTools(found []code.Definition) []tool.Definition {
	all := make([]tool.Definition, len(found))
	for i, d := range found {
		all[i] = tool.Definition{Name: d.Qualified(), Line: int(d.Line), First: int(d.StartLine), Last: int(d.EndLine)}
	}
	return all
}
