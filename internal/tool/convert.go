package tool

import (
	"bytes"
	"encoding/json"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"lathe/internal/llm"
)

func isOfType(value gjson.Result, kind string) bool {
	switch kind {
	case "string":
		return value.Type == gjson.String
	case "integer":
		return value.Type == gjson.Number && !strings.ContainsAny(value.Raw, ".eE")
	case "number":
		return value.Type == gjson.Number
	case "boolean":
		return value.IsBool()
	case "array":
		return value.IsArray()
	case "object":
		return value.IsObject()
	case "null":
		return value.Type == gjson.Null
	default:
		return true
	}
}

// convert gives a parameter's value as one of another type, if that loses nothing.
func convert(name string, value gjson.Result, kind string) (converted string, ok bool) {
	if value.Type == gjson.Null {
		return "", false
	}
	inner := parsed(value)
	switch {
	case kind == "string":
		return asText(name, value)
	case kind != "null" && isOfType(inner, kind):
		return strings.TrimSpace(inner.Raw), true
	case kind == "integer" && inner.Type == gjson.Number:
		const exact = 1 << 53
		return strconv.FormatInt(int64(inner.Num), 10), inner.Num == math.Trunc(inner.Num) && math.Abs(inner.Num) < exact
	case kind == "boolean":
		words := map[string]string{"true": "true", "yes": "true", "1": "true", "false": "false", "no": "false", "0": "false"}
		converted, ok = words[strings.ToLower(strings.TrimSpace(value.String()))]
		return converted, ok
	case kind == "array" && inner.IsObject():
		return "[" + inner.Raw + "]", true
	case kind == "array" && !strings.HasPrefix(strings.TrimSpace(value.Str), "["):
		return "[" + value.Raw + "]", true
	}
	return "", false
}

// asText gives a value that was meant as text as a string. Servers that parse
// calls out of XML turn any text that looks like JSON into a value.
func asText(name string, value gjson.Result) (string, bool) {
	var text string
	words, isWords := wordsOf(value)
	switch {
	case name == "command" && isWords:
		text = commandLine(words)
	case name == "command", strings.HasSuffix(name, "path"), isWords: // a list of strings could be lines, words or JSON
	case name == "content" && value.Type == gjson.JSON:
		var indented bytes.Buffer
		if json.Indent(&indented, []byte(value.Raw), "", "  ") == nil {
			text = indented.String() + "\n"
		}
	default:
		text = value.Raw
	}
	return string(llm.JSON(text)), text != ""
}

func wordsOf(value gjson.Result) (words []string, ok bool) {
	for _, item := range value.Array() {
		if item.Type != gjson.String {
			return nil, false
		}
		words = append(words, item.Str)
	}
	return words, len(words) > 0
}

// commandLine gives the line that runs a program with these arguments, or "" if they look like several lines.
func commandLine(argv []string) string {
	switch {
	case len(argv) == 1:
		return argv[0]
	case len(argv) == 3 && slices.Contains([]string{"bash", "sh"}, path.Base(argv[0])) && (argv[1] == "-c" || argv[1] == "-lc"):
		return argv[2]
	case strings.Contains(argv[0], " "):
		return ""
	}
	quoted := make([]string, len(argv))
	for i, word := range argv {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return ""
		}
	}
	return strings.Join(quoted, " ")
}
