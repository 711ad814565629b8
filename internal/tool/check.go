package tool

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// remarks are parameters in which other agents' tools take the model's reasons, or labels for
// the items of a list. They change nothing about a call.
var (
	remarks     = []string{"description", "explanation", "justification", "reason", "thought"}
	itemRemarks = append([]string{"id", "priority"}, remarks...)
)

// CheckArguments says what is wrong with the names in conformed arguments: one that
// is required and absent, or, if the schema is closed, one that it does not have.
// To drop that one would run a different call from the one that was meant.
func CheckArguments(input, schema []byte, closed bool) error {
	given := gjson.ParseBytes(input)
	root := gjson.ParseBytes(schema)
	if !given.IsObject() {
		return errors.New("they must be one JSON object")
	}
	if closed {
		if err := checkNames(given, root, remarks); err != nil {
			return err
		}
	}
	members := given.Map()
	properties := root.Get("properties").Map()
	for _, name := range root.Get("required").Array() {
		value := members[name.Str]
		if !value.Exists() || value.Type == gjson.Null && (conformer{root}).standsForNothing(value, properties[name.Str]) {
			return fmt.Errorf("%q is required", name.Str)
		}
	}
	return nil
}

func checkNames(value, schema gjson.Result, harmless []string) error {
	if value.IsArray() {
		for _, item := range value.Array() {
			if err := checkNames(item, schema.Get("items"), itemRemarks); err != nil {
				return err
			}
		}
		return nil
	}
	properties := schema.Get("properties").Map()
	if !value.IsObject() || !schema.Get("properties").Exists() || isOpen(schema) {
		return nil
	}
	for key, member := range value.ForEach {
		property, known := properties[key.Str]
		saysNothing := member.Type == gjson.Null || member.Raw == `""` || slices.Contains(harmless, key.Str)
		if !known && !saysNothing {
			return fmt.Errorf("there is no parameter %q, only %s", key.Str, strings.Join(slices.Sorted(maps.Keys(properties)), ", "))
		}
		if err := checkNames(member, property, remarks); err != nil {
			return err
		}
	}
	return nil
}
