package plugin

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// MarketplaceFile is where a marketplace lists its plugins.
const MarketplaceFile = ".claude-plugin/marketplace.json"

// Marketplace is a list of plugins, and where each can be had.
type Marketplace struct {
	Name string
	// Root is its folder, with links resolved.
	Root    string
	Entries []gjson.Result

	file gjson.Result
}

// ReadMarketplace reads the one in a folder, or in a file that is given by itself.
func ReadMarketplace(location string) (*Marketplace, error) {
	root := location
	path := filepath.Join(location, MarketplaceFile)
	if strings.HasSuffix(location, ".json") && !paths.IsDir(location) {
		root = strings.TrimSuffix(filepath.Dir(location), "/.claude-plugin")
		path = location
	}
	file, err := readObject(path)
	if err != nil {
		return nil, err
	}
	m := &Marketplace{Name: file.Get("name").Str, Root: paths.Resolve(root), file: file}
	if err := CheckName(m.Name); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	list := file.Get("plugins")
	if !list.IsArray() {
		return nil, fmt.Errorf(`%s must have a list of "plugins"`, path)
	}
	m.Entries = list.Array()
	return m, nil
}

// Entry finds a plugin by its name, or by one that it used to have.
func (m *Marketplace) Entry(name string) (entry gjson.Result, found bool) {
	named := func(name string) bool {
		for _, entry = range m.Entries {
			if name != "" && entry.Get("name").Str == name {
				return true
			}
		}
		return false
	}
	if named(name) || named(m.file.Get("renames."+gjson.Escape(name)).Str) {
		return entry, true
	}
	return gjson.Result{}, false
}

// Folder gives the place of a plugin that the marketplace itself holds. It is empty for one from elsewhere.
func (m *Marketplace) Folder(entry gjson.Result) (string, error) {
	source := entry.Get("source")
	if source.Type != gjson.String {
		return "", nil
	}
	relative := source.Str
	if !strings.HasPrefix(relative, ".") && !filepath.IsAbs(relative) {
		relative = filepath.Join(m.file.Get("metadata.pluginRoot").Str, relative)
	}
	folder := paths.Resolve(filepath.Join(m.Root, relative))
	if !filepath.IsLocal(relative) || !paths.Within(folder, m.Root) {
		return "", fmt.Errorf("its source %s is outside the marketplace %s", source.Str, m.Name)
	}
	return folder, nil
}
