package tool

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/llm"
	"lathe/internal/llm/loose"
)

// Conform gives arguments as the tool's schema wants them: each value of its
// type, and each parameter under its own name. Rules and hooks must be shown
// these, since they are what runs. Whatever has no single reading is left for Prepare to refuse.
func (t *Tool) Conform(input json.RawMessage) json.RawMessage {
	return conform(input, t.Schema)
}

func conform(input, schema []byte) []byte {
	given := gjson.ParseBytes(input)
	root := gjson.ParseBytes(schema)
	if !given.IsObject() {
		return input
	}
	c := conformer{root: root}
	return []byte(c.value("", unwrapped(given, root), root, 0))
}

// otherNames gives the names that other agents use for a parameter, in lower case and without separators.
var otherNames = map[string][]string{
	"file_path":         {"path", "file", "filename", "targetfile", "absolutepath", "relativepath"},
	"notebook_path":     {"path", "filepath", "file"},
	"path":              {"filepath", "dir", "directory", "dirpath", "folder", "targetdirectory"},
	"content":           {"contents", "text", "filetext", "filecontent", "task"},
	"old_string":        {"old", "oldstr", "oldtext", "oldcontent", "search", "find"},
	"new_string":        {"new", "newstr", "newtext", "newcontent", "replace", "replacement"},
	"replace_all":       {"all"},
	"command":           {"cmd", "commandline", "script"},
	"timeout":           {"timeoutms"},
	"run_in_background": {"background", "isbackground"},
	"pattern":           {"query", "regex", "searchpattern", "globpattern", "glob"},
	"glob":              {"include", "includepattern", "filepattern"},
	"-i":                {"ignorecase", "caseinsensitive"},
	"head_limit":        {"limit", "maxresults"},
	"offset":            {"startline"},
	"limit":             {"numlines", "maxlines"},
	"query":             {"q", "searchquery", "searchterm"},
	"url":               {"uri", "link"},
	"todos":             {"items", "tasks"},
	"input":             {"patch", "patchtext"},
}

// unwrapped takes the arguments out of an object that holds nothing but them, and perhaps the tool's name.
func unwrapped(given, schema gjson.Result) gjson.Result {
	members := given.Map()
	properties := schema.Get("properties").Map()
	if len(properties) == 0 || isOpen(schema) {
		return given
	}
	if !properties["name"].Exists() {
		delete(members, "name")
	}
	for _, wrapper := range []string{"arguments", "args", "parameters", "params", "input", "properties"} {
		if len(members) != 1 || properties[wrapper].Exists() {
			continue
		}
		if inner := parsed(members[wrapper]); inner.IsObject() {
			return inner
		}
	}
	return given
}

// isOpen reports whether a schema says that it takes parameters which it does not name.
func isOpen(schema gjson.Result) bool {
	others := schema.Get("additionalProperties")
	return others.IsObject() || others.Bool() || schema.Get("patternProperties").Exists()
}

// parsed gives the value that a string holds as JSON, or else the value itself.
func parsed(value gjson.Result) gjson.Result {
	if value.Type != gjson.String {
		return value
	}
	if gjson.Valid(value.Str) {
		return gjson.Parse(value.Str)
	}
	if inner, ok := loose.Value(value.Str); ok {
		return gjson.ParseBytes(llm.JSON(inner))
	}
	return value
}

// conformer fits values to one schema. Its methods give JSON, which is the value's own where nothing had to change.
type conformer struct{ root gjson.Result }

// deepest bounds the descent into a schema that refers to itself.
const deepest = 32

func (c conformer) value(name string, value, schema gjson.Result, depth int) string {
	if depth > deepest {
		return value.Raw
	}
	choices := c.choices(schema, depth)
	for _, choice := range choices {
		if isOfType(value, choice.kind) {
			return c.within(value, choice.schema, depth)
		}
	}
	for _, choice := range choices {
		if converted, ok := convert(name, value, choice.kind); ok {
			return c.within(gjson.Parse(converted), choice.schema, depth)
		}
	}
	return value.Raw
}

// choice is one type that a schema allows. An empty kind is any.
type choice struct {
	kind   string
	schema gjson.Result
}

func (c conformer) choices(schema gjson.Result, depth int) (choices []choice) {
	members := schema.Map()
	if path, local := strings.CutPrefix(members["$ref"].Str, "#/"); local && depth <= deepest {
		target := c.root
		for step := range strings.SplitSeq(path, "/") {
			target = target.Map()[step]
		}
		return c.choices(target, depth+deepest/4)
	}
	for _, kind := range members["type"].Array() {
		choices = append(choices, choice{kind.Str, schema})
	}
	if len(choices) > 0 {
		return choices
	}
	for _, alternative := range slices.Concat(members["anyOf"].Array(), members["oneOf"].Array()) {
		choices = append(choices, c.choices(alternative, depth)...)
	}
	if len(choices) == 0 {
		return []choice{{"", schema}}
	}
	return choices
}

// within conforms the inside of a value that has its schema's type.
func (c conformer) within(value, schema gjson.Result, depth int) string {
	switch {
	case value.IsObject():
		return c.object(value, schema, depth)
	case value.IsArray():
		var items []string
		for _, item := range value.Array() {
			items = append(items, c.value("", item, schema.Get("items"), depth+1))
		}
		return "[" + strings.Join(items, ",") + "]"
	case value.Type == gjson.String:
		return spelledAsListed(value, schema.Get("enum").Array())
	default:
		return value.Raw
	}
}

func (c conformer) object(value, schema gjson.Result, depth int) string {
	properties := schema.Get("properties").Map()
	given := value.Map()
	if len(properties) == 0 {
		return value.Raw
	}
	var members []string
	for key, member := range value.ForEach {
		name := key.Str
		if !properties[name].Exists() && !isOpen(schema) {
			meant := parameterMeant(name, properties)
			if meant != "" && given[meant].Raw == member.Raw {
				continue // it is given under both names
			}
			if meant != "" && !given[meant].Exists() {
				name, given[meant] = meant, member
			}
		}
		if property, known := properties[name]; known && c.standsForNothing(member, property) && !isRequired(name, schema) {
			continue
		}
		members = append(members, string(llm.JSON(name))+":"+c.value(name, member, properties[name], depth+1))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func isRequired(name string, schema gjson.Result) bool {
	return slices.ContainsFunc(schema.Get("required").Array(), func(r gjson.Result) bool { return r.Str == name })
}

// standsForNothing reports whether a value is a model's way of leaving an optional parameter out.
func (c conformer) standsForNothing(value, schema gjson.Result) bool {
	isBlank := value.Type == gjson.Null || value.Type == gjson.String && slices.Contains([]string{"", "null", "None"}, value.Str)
	return isBlank && !slices.ContainsFunc(c.choices(schema, 0), func(choice choice) bool { return isOfType(value, choice.kind) })
}

// parameterMeant finds the one parameter that a name is another spelling or name of, or gives "".
func parameterMeant(name string, properties map[string]gjson.Result) string {
	plain := loose.Plain(name)
	respelled := func(parameter string) bool { return loose.Plain(parameter) == plain }
	renamed := func(parameter string) bool { return slices.Contains(otherNames[parameter], plain) }
	for _, matches := range []func(string) bool{respelled, renamed} {
		found := slices.DeleteFunc(slices.Collect(maps.Keys(properties)), func(parameter string) bool { return !matches(parameter) })
		if len(found) == 1 {
			return found[0]
		}
	}
	return ""
}

// spelledAsListed gives the one value of an enum that differs from a string only in case or separators.
func spelledAsListed(value gjson.Result, enum []gjson.Result) string {
	alike := slices.DeleteFunc(enum, func(listed gjson.Result) bool {
		return loose.Plain(listed.Str) == "" || loose.Plain(listed.Str) != loose.Plain(value.Str)
	})
	if len(alike) == 1 {
		return alike[0].Raw
	}
	return value.Raw
}
