package usershell

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// declarations holds what "typeset -p" says of each variable, by its name.
type declarations map[string]string

// namedIn picks those whose names are words in the texts.
func (d declarations) namedIn(texts ...string) declarations {
	separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	named := declarations{}
	for _, text := range texts {
		for word := range strings.FieldsFuncSeq(text, separates) {
			if declaration, known := d[word]; known {
				named[word] = declaration
			}
		}
	}
	return named
}

// script sets those that are not set already, in bash or zsh.
func (d declarations) script(withhold func(variable string) bool) string {
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(d)) {
		if !withhold(name + "=" + declaredValue(d[name])) {
			fmt.Fprintf(&script, "typeset -p %s >/dev/null 2>&1 || eval %s 2>/dev/null\n", name, Quote(d[name]))
		}
	}
	return script.String()
}

// declaredValue is near enough to the value to tell a credential by.
func declaredValue(declaration string) string {
	_, value, _ := strings.Cut(declaration, "=")
	return strings.Trim(value, "'\"\n")
}
