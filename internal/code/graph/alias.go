package graph

import (
	"path"
	"slices"
	"strings"

	"lathe/internal/code/lang/lex"
)

// alias is a bundler's name for a file or a folder of the project.
type alias struct{ name, target string }

// aliased returns where the aliases that hold in dir would put an import, those of the nearest
// configuration first.
func (r *scriptResolver) aliased(dir, spec string) (places []string) {
	for _, above := range ancestors(dir) {
		aliases, ok := r.aliases[above]
		if !ok {
			aliases = r.readAliases(above)
			r.aliases[above] = aliases
		}
		for _, a := range aliases {
			if rest, ok := strings.CutPrefix(spec+"/", a.name+"/"); ok {
				places = append(places, path.Join(a.target, rest))
			}
		}
	}
	return places
}

// readAliases finds those that the tools of a package set up: by their configuration, which is read
// but never run, and then by their defaults.
func (r *scriptResolver) readAliases(dir string) (aliases []alias) {
	if r.manifest(dir) == nil && dir != "." {
		return nil
	}
	var defaults []alias
	if m := r.manifest(dir); m != nil && m.dependsOn("@vue/cli-service") {
		defaults = append(defaults, alias{"@", "src"})
	}
	_, paths := r.snap.Under(dir)
	for _, file := range paths {
		name := path.Base(file)
		home := path.Dir(file)
		configures := strings.Contains(name, ".config.") || strings.HasPrefix(name, "webpack.") || name == "config-overrides.js"
		if !configures || home != dir && path.Dir(home) != dir || home != dir && r.manifest(home) != nil {
			continue
		}
		switch tool, _, _ := strings.Cut(name, "."); tool {
		case "vue":
			defaults = append(defaults, alias{"@", "src"})
		case "svelte":
			defaults = append(defaults, alias{"$lib", "src/lib"})
		case "nuxt":
			for _, source := range []string{"app", "src", "."} {
				defaults = append(defaults, alias{"@", source}, alias{"~", source})
			}
			defaults = append(defaults, alias{"@@", "."}, alias{"~~", "."})
		}
		for _, a := range aliasesIn(r.read(file)) {
			// A helper may make the path relative to the package, and not to the file.
			aliases = append(aliases, alias{a.name, path.Join(home, a.target)}, alias{a.name, path.Join(dir, a.target)})
		}
	}
	slices.SortStableFunc(aliases, func(a, b alias) int { return len(b.name) - len(a.name) })
	for _, a := range defaults {
		aliases = append(aliases, alias{a.name, path.Join(dir, a.target)})
	}
	return aliases
}

// aliasesIn reads `alias: {name: target}`, `alias: [{find, replacement}]` and `alias.set(name, target)`.
func aliasesIn(config string) (aliases []alias) {
	c := script(lex.Script.Split(config, 0))
	for i := range c {
		if word := strings.ToLower(c[i].Unquote()); !strings.HasSuffix(word, "alias") && !strings.HasSuffix(word, "aliases") {
			continue
		}
		open := i + 1
		if c.text(open) == ":" || c.text(open) == "=" || c.text(open) == "(" {
			open++
		}
		switch c.text(open) {
		case "{":
			for _, entry := range c.items(open) {
				aliases = append(aliases, c.alias(c[entry[0]].Unquote(), entry[0]+2, entry[1])...)
			}
		case "[":
			for _, entry := range c.items(open) {
				aliases = append(aliases, c.replacement(entry[0])...)
			}
		}
		for ; c.text(open) == "." && c.text(open+1) == "set" && c.text(open+2) == "("; open = c[open+2].Partner + 1 {
			if arguments := c.items(open + 2); len(arguments) == 2 {
				aliases = append(aliases, c.alias(c[arguments[0][0]].Unquote(), arguments[1][0], arguments[1][1])...)
			}
		}
	}
	return aliases
}

// script is the tokens of a configuration.
type script []lex.Token

func (c script) text(i int) string {
	if i >= len(c) {
		return ""
	}
	return c[i].Text
}

// items returns the ranges between the commas in the brackets that open at a token.
func (c script) items(open int) (ranges [][2]int) {
	start, end := open+1, c[open].Partner
	for i := start; i <= end; i = c[i].Partner + 1 {
		if i == end || c[i].Text == "," {
			if i > start {
				ranges = append(ranges, [2]int{start, i})
			}
			start = i + 1
		}
	}
	return ranges
}

// replacement reads {find: name, replacement: target}. A name may be a pattern such as /^@\//.
func (c script) replacement(open int) []alias {
	name, value := "", [2]int{}
	for _, field := range c.items(open) {
		switch c[field[0]].Unquote() {
		case "find":
			for _, t := range c[min(field[0]+2, field[1]):field[1]] {
				name += t.Unquote()
			}
			name = strings.Trim(strings.NewReplacer(`\`, "", "^", "").Replace(name), "/")
		case "replacement":
			value = [2]int{field[0] + 2, field[1]}
		}
	}
	return c.alias(name, value[0], value[1])
}

// alias takes the target to be the strings in its expression, joined: resolve(__dirname, "src") is src.
func (c script) alias(name string, start, end int) []alias {
	parts := c.strings(start, end, true)
	name = strings.TrimSuffix(strings.TrimSuffix(name, "$"), "/")
	if name == "" || start >= end {
		return nil
	}
	return []alias{{name, path.Join(append([]string{"."}, parts...)...)}}
}

// strings returns the text of the strings in a range, and in the values of the constants that it names.
func (c script) strings(start, end int, constants bool) (parts []string) {
	for i := start; i < end; i++ {
		switch t := c[i]; {
		case t.Kind == lex.String:
			text := t.Unquote()
			if hole := strings.LastIndexByte(text, '}'); hole >= 0 {
				text = text[hole+1:]
			}
			parts = append(parts, text)
		case t.Kind == lex.Word && constants && c.text(i+1) != "(" && c.text(i+1) != ".":
			first, last := c.valueOf(t.Text)
			parts = append(parts, c.strings(first, last, false)...)
		}
	}
	return parts
}

// valueOf returns the range of a constant's value, as far as its line goes.
func (c script) valueOf(name string) (start, end int) {
	for i := range c {
		if c[i].Text == "const" && c.text(i+1) == name && c.text(i+2) == "=" {
			for end = i + 3; end < len(c) && c[end].Indent < 0 && c[end].Text != ";"; {
				end = c[end].Partner + 1
			}
			return i + 3, end
		}
	}
	return 0, 0
}
