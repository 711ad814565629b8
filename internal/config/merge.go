package config

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
)

// replaceKeys replaces the keys that a JSON object has. A null takes a key away.
func replaceKeys(settings map[string]json.RawMessage, object string) {
	for key, value := range gjson.Parse(object).ForEach {
		settings[key.Str] = json.RawMessage(value.Raw)
		if value.Type == gjson.Null {
			delete(settings, key.Str)
		}
	}
}

// Patch sets what a JSON object has, at any depth, and keeps the rest. A null takes a key away.
func Patch(settings map[string]json.RawMessage, patch gjson.Result) (err error) {
	for key, value := range patch.ForEach {
		switch {
		case value.Type == gjson.Null:
			delete(settings, key.Str)
		case value.IsObject():
			inner := map[string]json.RawMessage{}
			for name, old := range gjson.ParseBytes(settings[key.Str]).Map() {
				inner[name] = json.RawMessage(old.Raw)
			}
			if err := Patch(inner, value); err != nil {
				return err
			}
			if settings[key.Str], err = readable(inner); err != nil {
				return err
			}
		default:
			settings[key.Str] = json.RawMessage(value.Raw)
		}
	}
	return nil
}

// Effective shows the layers as one object: objects and lists are joined, and of single values the highest wins.
func (c *Config) Effective() any {
	var all any = map[string]any{}
	for _, layer := range slices.Backward(c.Layers) {
		all = join(all, layer.Settings.Values())
	}
	return all
}

func join(lower, higher any) any {
	switch higher := higher.(type) {
	case nil:
		return lower
	case map[string]any:
		joined, ok := lower.(map[string]any)
		if !ok {
			return higher
		}
		for key, value := range higher {
			joined[key] = join(joined[key], value)
		}
		return joined
	case []any:
		joined, _ := lower.([]any)
		for _, item := range higher {
			if !slices.ContainsFunc(joined, func(other any) bool { return reflect.DeepEqual(item, other) }) {
				joined = append(joined, item)
			}
		}
		return append([]any{}, joined...)
	default:
		return higher
	}
}

// Values gives a copy of what holds of a layer. Of one that only restricts, that is its restrictions.
func (s Settings) Values() map[string]any {
	values := map[string]any{}
	if s.raw == nil {
		restrictions, _ := json.Marshal(s) // it holds only strings
		_ = json.Unmarshal(restrictions, &values)
	}
	for key, value := range s.raw {
		values[key] = gjson.ParseBytes(value).Value()
	}
	return values
}
