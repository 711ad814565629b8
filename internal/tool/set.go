package tool

import (
	"slices"
	"strings"

	"lathe/internal/llm"
)

// Set says which tools an agent may use. The zero value has all of them. It is
// a value that can only be narrowed, so a copy never gains what the original lacks.
//
// Its lists are as people write them: "Read", "Bash(go *)", "mcp__github", "mcp__*".
type Set struct {
	// builtIn, if not nil, names the only built-in tools.
	builtIn []string
	// only holds lists, each of which must name a tool.
	only   [][]string
	barred []string
}

// BuiltIn is the set of the built-in tools with these names, and of all that the user adds. Nil names them all.
func BuiltIn(names []string) Set { return Set{builtIn: names} }

// Only narrows the set to the tools in a list. A nil list changes nothing.
func (s Set) Only(list []string) Set {
	if list != nil {
		s.only = append(slices.Clip(s.only), list)
	}
	return s
}

// Without takes away the tools in a list.
func (s Set) Without(list []string) Set {
	s.barred = slices.Concat(s.barred, list)
	return s
}

// Chosen reports whether the user has named the built-in tools.
func (s Set) Chosen() bool { return s.builtIn != nil }

// Has reports whether a tool is in the set.
func (s Set) Has(t *Tool) bool {
	lacks := func(name string) bool { return !s.Has(&Tool{ToolSpec: llm.ToolSpec{Name: name}}) }
	if t.Joins != nil && !slices.ContainsFunc(t.Joins, lacks) {
		return !lists(s.barred, t.Name)
	}
	if s.builtIn != nil && !t.Added && !slices.ContainsFunc(s.builtIn, t.Named) {
		return false
	}
	if t.Withheld(func(name string) bool { return lists(s.barred, name) }) {
		return false
	}
	for _, list := range s.only {
		named := slices.ContainsFunc(t.Names(), func(name string) bool { return lists(list, name) })
		if !named && !t.Essential && (t.ComesWith == "" || !lists(list, t.ComesWith)) {
			return false
		}
	}
	return true
}

// Patterns gives the entries of each list that names a tool only with patterns, as "Bash(go *)" does.
func (s Set) Patterns(t *Tool) (patterns [][]string) {
	for _, list := range s.only {
		var entries []string
		for _, entry := range list {
			if slices.ContainsFunc(slices.Concat(t.Names(), t.Joins), func(name string) bool { return lists([]string{entry}, name) }) {
				entries = append(entries, entry)
			}
		}
		isBare := func(entry string) bool { return !strings.Contains(entry, "(") || strings.HasSuffix(entry, "(*)") }
		if len(entries) > 0 && !slices.ContainsFunc(entries, isBare) {
			patterns = append(patterns, entries)
		}
	}
	return patterns
}

// MayHave reports whether the set can have any tool whose name starts with prefix.
func (s Set) MayHave(prefix string) bool {
	for _, list := range s.only {
		if !slices.ContainsFunc(list, func(entry string) bool { return entry == "*" || strings.HasPrefix(CleanPattern(entry), prefix) }) {
			return false
		}
	}
	return true
}

// lists reports whether a list names a tool, by itself, by a prefix with a star, or by its MCP server.
func lists(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		entry, _, _ = strings.Cut(entry, "(")
		entry = CleanPattern(entry)
		if prefix, open := strings.CutSuffix(entry, "*"); open {
			return strings.HasPrefix(name, prefix)
		}
		return name == entry || strings.HasPrefix(entry, "mcp__") && strings.HasPrefix(name, entry+"__")
	})
}

// CleanName makes the name of a server, or of one of its tools, fit for every model's API.
func CleanName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// CleanPattern spells a pattern for MCP tools as their names are spelled once cleaned, so that people
// may write a server or a tool as its own documents do. Its stars stay, and so does any other pattern.
func CleanPattern(pattern string) string {
	if !strings.HasPrefix(pattern, "mcp__") {
		return pattern
	}
	parts := strings.Split(pattern, "*")
	for i, part := range parts {
		parts[i] = CleanName(part)
	}
	return strings.Join(parts, "*")
}
