// Package plugin reads plugins and marketplaces in Claude Code's formats. It runs nothing and writes nothing.
package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

// ManifestFile is where a plugin describes itself. It need not exist.
const ManifestFile = ".claude-plugin/plugin.json"

// Plugin is a folder of extensions. It never changes once it is in use.
type Plugin struct {
	// Name starts the name of all that it adds. ID also says where it is from, as NAME@MARKETPLACE.
	Name, ID             string
	Version, Description string
	// Root is its folder, and Data one for it to write in that outlives updates.
	Root, Data string
	// Bounds is the folder that its links must stay in: Root, or the marketplace that it is run from.
	Bounds string

	// These hold folders and single files.
	Skills, Commands, Agents, Styles []string
	// These hold JSON objects, by event or by server.
	Hooks, Servers, LanguageServers []Declaration
	// Bin, if set, is a folder of programs for commands to find.
	Bin string

	// Options are what it lets the user set, and Values what they are set to.
	Options map[string]Option
	Values  map[string]string

	Dependencies     []string
	EnabledByDefault bool
	// Problems are its mistakes, and Unsupported its parts that lathe has no use for.
	Problems, Unsupported []string
}

// Declaration is some JSON, and the file that it is in.
type Declaration struct {
	Path string
	JSON json.RawMessage
}

// Place says where a plugin is.
type Place struct {
	Root string
	// Marketplace, if set, is the folder of the marketplace that holds Root.
	Marketplace string
	// Entry is what its marketplace says of it, if it has one.
	Entry gjson.Result

	// links, if set, is shared by plugins that lie side by side.
	links *paths.Resolver
}

// components are the manifest's keys that say what a plugin adds.
var components = [...]string{"skills", "commands", "agents", "outputStyles", "hooks", "mcpServers", "lspServers"}

type loader struct {
	*Plugin
	manifest, entry gjson.Result
	// present holds the type of each entry at the top of the folder, which spares a look for each part.
	present map[string]fs.FileMode
}

// Load reads a plugin's manifest, and finds its parts.
func Load(place Place) (*Plugin, error) {
	entries, err := os.ReadDir(place.Root)
	if err != nil {
		return nil, err
	}
	root, err := filepath.Abs(place.Root)
	if err != nil {
		return nil, err
	}
	root = cmp.Or(place.links, new(paths.Resolver)).Resolve(root)
	l := loader{Plugin: &Plugin{Root: root, Bounds: cmp.Or(place.Marketplace, root)}, entry: place.Entry, present: map[string]fs.FileMode{}}
	for _, entry := range entries {
		l.present[entry.Name()] = entry.Type()
	}
	if err := l.readManifest(); err != nil {
		return nil, err
	}
	if err := l.describe(); err != nil {
		return nil, err
	}
	l.findSkills()
	l.Commands = l.places("commands", "commands")
	l.Agents = l.places("agents", "agents")
	l.Styles = l.places("outputStyles", "output-styles")
	l.Hooks = l.declarations("hooks", "hooks/hooks.json")
	l.Servers = l.declarations("mcpServers", ".mcp.json")
	l.LanguageServers = l.declarations("lspServers", ".lsp.json")
	if bin := l.usual("bin"); len(bin) > 0 {
		l.Bin = bin[0]
	}
	l.noteUnsupported()
	return l.Plugin, nil
}

func (l *loader) has(name string) bool {
	_, found := l.present[name]
	return found
}

func (l *loader) readManifest() error {
	path := filepath.Join(l.Root, ManifestFile)
	manifest, err := readObject(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	l.manifest = manifest
	declares := slices.ContainsFunc(components[:], func(key string) bool { return manifest.Get(key).Exists() })
	if declares && l.entry.Get("strict").Type == gjson.False {
		return fmt.Errorf(`%s names parts of the plugin, but its marketplace has "strict": false and so names them all`, path)
	}
	return nil
}

// field gives the manifest's value, or else the marketplace's.
func (l *loader) field(key string) gjson.Result {
	if value := l.manifest.Get(key); value.Exists() {
		return value
	}
	return l.entry.Get(key)
}

func (l *loader) describe() error {
	l.Name = cmp.Or(l.field("name").Str, filepath.Base(l.Root))
	if err := CheckName(l.Name); err != nil {
		return fmt.Errorf("%s: %w", l.Root, err)
	}
	l.Version, l.Description = l.field("version").String(), l.field("description").Str
	l.EnabledByDefault = l.field("defaultEnabled").Type != gjson.False
	for _, needed := range l.field("dependencies").Array() {
		l.Dependencies = append(l.Dependencies, cmp.Or(needed.Str, needed.Get("name").Str))
	}
	if options := l.field("userConfig"); options.Exists() && json.Unmarshal([]byte(options.Raw), &l.Options) != nil {
		l.problem(`"userConfig" must be an object with an object for each option`)
	}
	return nil
}

// CheckName refuses a name that could not be part of a command's name, or of a folder's.
func CheckName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	if name == "" || len(name) > 100 || strings.Trim(name, allowed) != "" || name[0] == '.' || name[0] == '-' {
		return fmt.Errorf("%q is not a name; use letters, digits and dashes", textfile.Head(name, 120))
	}
	return nil
}

func (l *loader) problem(format string, args ...any) {
	l.Problems = append(l.Problems, fmt.Sprintf("The plugin %s: %s", l.Name, fmt.Sprintf(format, args...)))
}

func (l *loader) noteUnsupported() {
	for _, key := range []string{"workflows", "channels", "settings", "monitors", "themes", "experimental.themes", "experimental.monitors"} {
		if l.field(key).Exists() {
			l.Unsupported = append(l.Unsupported, key)
		}
	}
	for _, name := range []string{"settings.json", "workflows", "monitors", "themes"} {
		if l.has(name) && !slices.Contains(l.Unsupported, name) {
			l.Unsupported = append(l.Unsupported, name)
		}
	}
}

// Holds reports whether a path, with its links followed, is the plugin's to use.
func (p *Plugin) Holds(path string) bool { return paths.Within(paths.Resolve(path), p.Bounds) }

// Declarations lists all that the plugin declares in JSON, which is what can start a program.
func (p *Plugin) Declarations() []Declaration {
	return slices.Concat(p.Hooks, p.Servers, p.LanguageServers)
}

// AddsAnything tells a plugin from a folder that is none.
func (p *Plugin) AddsAnything() bool {
	return len(slices.Concat(p.Skills, p.Commands, p.Agents, p.Styles, p.Dependencies, p.Unsupported))+len(p.Declarations()) > 0 || p.Bin != ""
}

// Count counts the servers in some declarations.
func Count(declarations []Declaration) (n int) {
	for _, declared := range declarations {
		n += len(gjson.ParseBytes(declared.JSON).Map())
	}
	return n
}

// readObject reads a file that holds one JSON object.
func readObject(path string) (gjson.Result, error) {
	data, _, err := textfile.Read(path, 32<<20)
	if err != nil {
		return gjson.Result{}, err
	}
	data = textfile.Unmark(data)
	if !gjson.ValidBytes(data) {
		return gjson.Result{}, fmt.Errorf("%s is not valid JSON: %w", path, cmp.Or(json.Unmarshal(data, new(any)), fs.ErrInvalid))
	}
	object := gjson.ParseBytes(data)
	if !object.IsObject() {
		return gjson.Result{}, fmt.Errorf("%s must hold a JSON object", path)
	}
	return object, nil
}
