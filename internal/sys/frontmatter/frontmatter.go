// Package frontmatter reads the fields at the top of a Markdown file.
package frontmatter

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// Fields holds each top-level field's source, and decodes one when it is asked
// for. People write lines that are not YAML, such as "description: Fix: a bug"
// or "paths: **/*.go". Such a line means what it says, and spoils no other.
type Fields map[string]string

// Parse splits a file into its fields and its body.
func Parse(text string) (Fields, string) {
	// To both YAML and Markdown, a bare CR ends a line too.
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, text
	}
	fields, key := Fields{}, ""
	for rest != "" {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		name, value, isField := strings.Cut(line, ":")
		switch {
		case strings.TrimRight(line, " \t") == "---":
			return fields, strings.TrimLeft(rest, "\n")
		case isField && name != "" && !strings.ContainsAny(strings.TrimRight(name, " "), " \t#<") && name[0] != '-':
			key = strings.Trim(name, `"' `)
			fields[key] = " " + value
		case key != "":
			fields[key] += "\n" + line
		}
	}
	return nil, text
}

// Decode reads a field as YAML. An absent field leaves into as it is.
func (f Fields) Decode(key string, into any) error {
	var document struct{ Value yaml.Node }
	if err := yaml.Unmarshal([]byte("value:"+f[key]), &document); err != nil {
		return err
	}
	return document.Value.Decode(into)
}

// String gives a field as text, whatever it looks like.
func (f Fields) String(key string) string {
	text := strings.TrimSpace(f[key])
	if inner := strings.Trim(text, `"`); len(inner)+2 == len(text) && text[0] == '"' && text[len(text)-1] == '"' && !strings.ContainsAny(inner, "\"\\\n") {
		return strings.TrimSpace(inner)
	}
	// Plain words, the usual case, are spared the YAML parser.
	if text != "" && strings.ContainsAny(text[:1], `"'|>`) || strings.ContainsAny(text, "#\n") {
		var decoded string
		if f.Decode(key, &decoded) == nil {
			return strings.TrimSpace(decoded)
		}
	}
	return text
}

// List gives a field that is a YAML list, or items separated by commas.
// A comma inside braces or parentheses separates nothing.
func (f Fields) List(key string) (items []string) {
	source := strings.TrimSpace(f[key])
	if source == "" || strings.ContainsAny(source[:1], "[-") && f.Decode(key, &items) == nil {
		return items
	}
	text := strings.Trim(f.String(key), "[]") + ","
	depth := 0
	start := 0
	for i, c := range text {
		switch {
		case c == '{' || c == '(':
			depth++
		case c == '}' || c == ')':
			depth--
		case (c == ',' || c == '\n') && depth <= 0, i == len(text)-1:
			if item := strings.Trim(strings.TrimPrefix(strings.TrimSpace(text[start:i]), "- "), `"' `); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}
