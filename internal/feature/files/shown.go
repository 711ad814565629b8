package files

import (
	"slices"
	"strings"

	"lathe/internal/agent"
	"lathe/internal/llm"
)

// mayShow reports whether the agent could Read a file unasked, so that a refused edit may quote it.
func mayShow(a *agent.Agent, path string) bool {
	read := a.Tool("Read")
	return read != nil && a.Offers(read) && a.Workspace().Holds(path) && !a.Gate.Hidden(path)
}

// wasShown reports whether the result of some call in the window holds a text.
func wasShown(a *agent.Agent, text string) bool {
	holds := func(b llm.Block) bool { return strings.Contains(b.Text, text) }
	for _, message := range slices.Backward(a.Log.State().Messages) {
		if slices.ContainsFunc(message.Blocks, func(b llm.Block) bool { return slices.ContainsFunc(b.Content, holds) }) {
			return true
		}
	}
	return false
}
