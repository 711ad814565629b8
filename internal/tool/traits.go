package tool

import (
	"encoding/json"
	"slices"

	"lathe/internal/llm"
)

// Traits are all that the rest of lathe knows about a tool besides its calls'
// effects. Nothing tests a tool's name. The zero value suits a tool that only reads.
type Traits struct {
	// Does is the most that a call can do, if that is to Write files or to Run
	// commands. Rules about Edit cover every tool that writes, an agent that may
	// only read has none of those, and an agent with either kind is a writer.
	Does Action
	// CountsAs names the tool of Claude Code's that this one stands in for. A hook
	// or a list of barred tools that names that tool covers this one.
	CountsAs string
	// Restate, if set, adds that tool's arguments to a call's, for a hook that was written for it.
	Restate func(input json.RawMessage) json.RawMessage
	// Joins names the tools whose work it does, and which it replaces for a model that writes
	// patches. An agent that has them all has this one, and whatever bars one of them bars it.
	Joins []string
	// Split gives the calls of those tools that one of its own amounts to, for hooks.
	Split func(input json.RawMessage) []llm.Block
	// Needs names the tools whose powers it shares. It is withheld when all of them are.
	Needs []string
	// ComesWith names a tool that is of little use without it. An agent that is given that one gets this too.
	ComesWith string
	// RestoresMasks says that it writes the secret where a call has its mask. Any other tool is refused such a call.
	RestoresMasks bool
	// Essential tools are given to an agent whatever tools its definition lists.
	Essential bool
	// Added marks a tool that the user's own set-up brings, so that --tools does not apply to it.
	Added bool

	// Optional tools are not described to a model with a small window.
	Optional bool
	// Listed, if set, says whether to describe the tool now. One that is not described can still be called.
	Listed func() bool

	// Label, if set, is what the user sees in place of the name.
	Label string
	// Quiet tools show their own effect, so a call that succeeds needs no line.
	Quiet bool
	// Retell, if set, gives the edits of a past call from its arguments and its
	// result's summary, since a conversation does not keep the files.
	Retell func(input json.RawMessage, summary string) []Change
}

// With sets a new tool's traits.
func (t *Tool) With(traits Traits) *Tool {
	t.Traits = traits
	t.Eager = traits.Does == Write
	return t
}

// Names gives those that the tool answers to.
func (t *Tool) Names() []string { return append([]string{t.Name}, t.Aliases...) }

// Named reports whether the tool answers to a name.
func (t *Tool) Named(name string) bool { return name == t.Name || slices.Contains(t.Aliases, name) }

// GuardedNames gives the names by which a hook or a list of barred tools can mean the tool.
func (t *Tool) GuardedNames() []string {
	if t.CountsAs == "" {
		return append(t.Names(), t.Joins...)
	}
	return append(t.Names(), t.CountsAs)
}

// Replaces reports whether the tool does another's work.
func (t *Tool) Replaces(other *Tool) bool {
	return slices.Contains(t.Joins, other.Name) || slices.Contains(t.Joins, other.CountsAs)
}

// Withheld reports whether barring the tools that barred names amounts to barring this one.
func (t *Tool) Withheld(barred func(name string) bool) bool {
	allowed := func(name string) bool { return !barred(name) }
	needsGone := len(t.Needs) > 0 && !slices.ContainsFunc(t.Needs, allowed)
	return needsGone || slices.ContainsFunc(t.GuardedNames(), barred)
}
