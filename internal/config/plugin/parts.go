package plugin

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// declared gives the values of a key: the manifest's, and what the marketplace adds.
func (l *loader) declared(key string) []gjson.Result {
	return slices.Concat(l.manifest.Get(key).Array(), l.entry.Get(key).Array())
}

// usual gives a part's default place, if there is something there.
func (l *loader) usual(name string) []string {
	first, _, _ := strings.Cut(name, "/")
	if !l.has(first) {
		return nil
	}
	path := filepath.Join(l.Root, name)
	if first == name && l.present[name] != os.ModeSymlink {
		return []string{path}
	}
	if !paths.Exists(path) {
		return nil
	}
	if !l.Holds(path) {
		l.problem("%s is a link out of the plugin, and was left out", name)
		return nil
	}
	return []string{path}
}

// named gives the place that a manifest's value names, if that is inside the plugin.
func (l *loader) named(key string, value gjson.Result) []string {
	path := filepath.Join(l.Root, value.Str)
	_, missing := os.Stat(path)
	switch {
	case value.Type != gjson.String:
		l.problem("%q must be a path, or a list of paths", key)
	case !filepath.IsLocal(value.Str) || !l.Holds(path):
		l.problem("%q names %s, which is outside the plugin and was left out", key, value.Str)
	case missing != nil:
		l.problem("%q names %s, which is not there", key, value.Str)
	default:
		return []string{path}
	}
	return nil
}

// places gives the files and folders that a key names. They stand in for the usual folder.
func (l *loader) places(key, usual string) (found []string) {
	if !l.manifest.Get(key).Exists() && !l.entry.Get(key).Exists() {
		return l.usual(usual)
	}
	for _, value := range l.declared(key) {
		found = append(found, l.named(key, value)...)
	}
	return distinct(found)
}

// findSkills adds the folders that are named to the usual one. A marketplace
// whose top is several plugins at once names each one's share, and that is all it has.
func (l *loader) findSkills() {
	isShare := l.entry.Get("skills").Exists() && l.entry.Get("source").Type == gjson.String && filepath.Clean(l.entry.Get("source").Str) == "."
	if !isShare {
		l.Skills = l.usual("skills")
	}
	for _, value := range l.declared("skills") {
		l.Skills = append(l.Skills, l.named("skills", value)...)
	}
	if l.Skills == nil && l.has("SKILL.md") {
		l.Skills = []string{l.Root}
	}
	l.Skills = distinct(l.Skills)
}

// declarations gathers the JSON for a key: from the usual file, from files that the key names, and from the key itself.
func (l *loader) declarations(key, usual string) (found []Declaration) {
	files := l.usual(usual)
	var inline []gjson.Result
	for _, value := range l.declared(key) {
		if value.IsObject() {
			inline = append(inline, value)
		} else {
			files = append(files, l.named(key, value)...)
		}
	}
	for _, path := range distinct(files) {
		if object, err := readObject(path); err != nil {
			l.problem("%v", err)
		} else {
			found = append(found, l.unwrap(key, path, object)...)
		}
	}
	for _, object := range inline {
		found = append(found, l.unwrap(key, filepath.Join(l.Root, ManifestFile), object)...)
	}
	return found
}

// unwrap takes an object with or without its key around it.
func (l *loader) unwrap(key, path string, object gjson.Result) []Declaration {
	hasModules := key == "hooks" && object.Get("modules").Exists()
	if hasModules {
		l.Unsupported = append(l.Unsupported, "TypeScript modules")
	}
	if wrapped := object.Get(key); wrapped.Exists() {
		object = wrapped
	} else if hasModules {
		return nil
	}
	return []Declaration{{path, json.RawMessage(object.Raw)}}
}

// distinct keeps the first of each.
func distinct(all []string) (kept []string) {
	for _, item := range all {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
