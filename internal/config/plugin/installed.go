package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// Shelf is a folder of installed plugins. Claude Code has one and lathe has another, with the same layout.
type Shelf string

// The files on a shelf. Only lathe's has the last.
const (
	InstalledFile    = "installed_plugins.json"
	MarketplacesFile = "known_marketplaces.json"
	SecretsFile      = "secrets.json"
)

// File gives the path of one of the shelf's files.
func (s Shelf) File(name string) string { return filepath.Join(string(s), name) }

// Installation records that a plugin is on a shelf.
type Installation struct {
	// Scope is "user" or "managed" for one that is for every project.
	Scope       string `json:"scope"`
	ProjectPath string `json:"projectPath,omitempty"`
	InstallPath string `json:"installPath"`
	Version     string `json:"version"`
	Commit      string `json:"gitCommitSha,omitempty"`
	// Entry pins what the marketplace said of the plugin when lathe installed it.
	Entry json.RawMessage `json:"entry,omitempty"`
}

// Installed gives the installations of each plugin, by its ID.
func (s Shelf) Installed() (map[string][]Installation, error) {
	file, err := s.Read(InstalledFile)
	installed := map[string][]Installation{}
	for id, records := range file.Get("plugins").ForEach {
		for _, record := range records.Array() { // the first version of the format has one, and no list
			one := Installation{Scope: "user"}
			if json.Unmarshal([]byte(record.Raw), &one) != nil {
				err = fmt.Errorf("%s: the record of %s cannot be read", s.File(InstalledFile), id.Str)
				continue
			}
			one.InstallPath = s.Relocate(one.InstallPath)
			installed[id.Str] = append(installed[id.Str], one)
		}
	}
	return installed, err
}

// Relocate gives where a folder on the shelf is now. Records hold absolute paths, which
// go stale when a home is renamed, restored on another machine or mounted in a container.
func (s Shelf) Relocate(recorded string) string {
	if strings.HasPrefix(recorded, string(s)+"/") || paths.Exists(recorded) {
		return recorded
	}
	for rest := strings.ReplaceAll(recorded, `\`, "/"); rest != ""; {
		_, rest, _ = strings.Cut(rest, "/"+filepath.Base(string(s))+"/")
		if filepath.IsLocal(rest) && paths.IsDir(s.File(rest)) {
			return s.File(rest)
		}
	}
	return recorded
}

// Read gives one of the shelf's files. One that is not there is empty.
func (s Shelf) Read(name string) (gjson.Result, error) {
	file, err := readObject(s.File(name))
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	return file, err
}

// Data is the folder that a plugin may write in.
func (s Shelf) Data(id string) string {
	return filepath.Join(string(s), "data", strings.Map(func(r rune) rune {
		if r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, id))
}

// Locator finds installed plugins, and reads each marketplace only once. It is safe for concurrent use.
type Locator struct {
	shelf        Shelf
	known        func() gjson.Result
	marketplaces sync.Map
	links        paths.Resolver
}

// Locator reads nothing until it is used.
func (s Shelf) Locator() *Locator {
	return &Locator{shelf: s, known: sync.OnceValue(func() gjson.Result {
		known, _ := s.Read(MarketplacesFile) // most plugins do without their entry
		return known
	})}
}

// Locate says where an installed plugin runs from. Claude Code runs one from a
// marketplace in a local folder in place, so that its author sees each change.
func (l *Locator) Locate(id string, installed Installation) Place {
	place := Place{Root: installed.InstallPath, links: &l.links}
	if installed.Entry != nil {
		place.Entry = gjson.ParseBytes(installed.Entry)
		return place
	}
	name, from, _ := strings.Cut(id, "@")
	known := l.known().Get(gjson.Escape(from))
	read, _ := l.marketplaces.LoadOrStore(from, sync.OnceValues(func() (*Marketplace, error) {
		if !known.Exists() {
			return nil, fs.ErrNotExist
		}
		return ReadMarketplace(l.shelf.Relocate(known.Get("installLocation").Str))
	}))
	marketplace, err := read.(func() (*Marketplace, error))()
	if err == nil {
		place.Entry, _ = marketplace.Entry(name)
	}
	if !place.Entry.Exists() { // the copy's folder is named for its version, which is no name for the plugin
		entry, _ := json.Marshal(map[string]string{"name": name})
		place.Entry = gjson.ParseBytes(entry)
		return place
	}
	if folder, _ := marketplace.Folder(place.Entry); folder != "" && known.Get("source.source").Str == "directory" {
		place.Root, place.Marketplace = folder, marketplace.Root
	}
	return place
}
