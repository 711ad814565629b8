package market

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/sys/filepath"
)

// listing is a marketplace that is known here, as known_marketplaces.json has it.
type listing struct {
	Name string `json:"-"`
	// By is config.ByLathe, config.ByClaude, or the settings file that names it.
	By     string `json:"-"`
	Source source `json:"source"`
	// Location is empty for one that settings name, and that has not been fetched.
	Location string `json:"installLocation"`
}

// listings gives lathe's marketplaces, then Claude Code's, then those that settings name.
func (m *Manager) listings() (all []listing, err error) {
	add := func(by string, shelf plugin.Shelf, entries gjson.Result) {
		for name, entry := range entries.ForEach {
			l := listing{Name: name.Str, By: by}
			isNew := !slices.ContainsFunc(all, func(other listing) bool { return other.Name == l.Name })
			if json.Unmarshal([]byte(entry.Raw), &l) == nil && isNew {
				l.Location = shelf.Relocate(l.Location)
				all = append(all, l)
			}
		}
	}
	own, err := m.shelf().Read(plugin.MarketplacesFile)
	add(config.ByLathe, m.shelf(), own)
	claudes, _ := m.cfg().Dirs.ClaudePlugins().Read(plugin.MarketplacesFile) // lathe's own work does not depend on it
	add(config.ByClaude, m.cfg().Dirs.ClaudePlugins(), claudes)
	for layer, raw := range m.cfg().All("extraKnownMarketplaces") {
		before := len(all)
		add(layer.Path, m.shelf(), gjson.ParseBytes(raw))
		for i := before; i < len(all); i++ {
			all[i].Location = ""
			if s := &all[i].Source; s.isFolder() && !filepath.IsAbs(s.Path) {
				s.Path = filepath.Join(layer.Project, s.Path)
			}
		}
	}
	return all, err
}

func (m *Manager) listing(name string) (listing, error) {
	all, err := m.listings()
	i := slices.IndexFunc(all, func(l listing) bool { return l.Name == name })
	if i < 0 {
		return listing{}, errors.Join(err, fmt.Errorf("there is no marketplace named %s; `lathe plugin marketplace add` adds one", name))
	}
	return all[i], nil
}

// addMarketplace fetches one, or fetches it again, and records it under its own name.
func (m *Manager) addMarketplace(ctx context.Context, from source) (added listing, err error) {
	if err := m.permitted(from); err != nil {
		return added, err
	}
	added = listing{By: config.ByLathe, Source: from, Location: from.Path}
	if !from.isFolder() {
		if added.Location, err = m.newFolder("marketplaces", "fetched"); err != nil {
			return added, err
		}
		defer func(folder string) {
			if err != nil {
				m.discard(folder)
			}
		}(added.Location)
		if added.Location, err = m.fetchMarketplace(ctx, from, added.Location); err != nil {
			return added, err
		}
	}
	marketplace, err := plugin.ReadMarketplace(added.Location)
	if errors.Is(err, os.ErrNotExist) {
		return added, fmt.Errorf("%s has no %s; if it is one plugin, `lathe plugin install` takes it", from, plugin.MarketplaceFile)
	} else if err != nil {
		return added, err
	}
	added.Name = marketplace.Name
	old, unknown := m.listing(added.Name)
	if added.Name == direct || unknown == nil && old.Location != "" && old.Source.String() != from.String() {
		return added, fmt.Errorf("the name %s is taken by %s; plugins are updated by that name, so remove the other first", added.Name, old.Source)
	}
	if err := edit(m.shelf().File(plugin.MarketplacesFile), "", added.Name, added); err != nil {
		return added, err
	}
	m.discardFetched(old)
	return added, nil
}

func (m *Manager) discardFetched(l listing) {
	fetched := filepath.Join(string(m.shelf()), "marketplaces") + "/"
	if rest, isOwn := strings.CutPrefix(l.Location, fetched); isOwn && !l.Source.isFolder() {
		first, _, _ := strings.Cut(rest, "/")
		m.discard(fetched + first)
	}
}

func (m *Manager) removeMarketplace(name string) error {
	l, err := m.listing(name)
	if err != nil {
		return err
	}
	if l.By != config.ByLathe {
		return fmt.Errorf("%s is from %s, which lathe does not change", name, l.By)
	}
	installed, err := m.shelf().Installed()
	for id := range installed {
		if strings.HasSuffix(id, "@"+name) {
			err = errors.Join(err, m.uninstall(id))
		}
	}
	if err := errors.Join(err, edit(m.shelf().File(plugin.MarketplacesFile), "", name, nil)); err != nil {
		return err
	}
	m.discardFetched(l)
	m.say("Removed the marketplace %s.", name)
	return nil
}

// open reads a marketplace. It is fetched if it never has been, or if fresh is set.
func (m *Manager) open(ctx context.Context, l listing, fresh bool) (*plugin.Marketplace, error) {
	err := m.permitted(l.Source)
	if err == nil && (l.Location == "" || fresh && !l.Source.isFolder()) {
		l, err = m.addMarketplace(ctx, l.Source)
	}
	if err != nil {
		return nil, err
	}
	return plugin.ReadMarketplace(l.Location)
}

// permitted applies the administrator's lists of sources.
func (m *Manager) permitted(from source) error {
	listed := func(raw json.RawMessage) bool {
		return slices.ContainsFunc(gjson.ParseBytes(raw).Array(), from.matches)
	}
	for key, mustBeListed := range map[string]bool{"strictKnownMarketplaces": true, "blockedMarketplaces": false} {
		for layer, raw := range m.cfg().All(key) {
			if layer.Scope == config.ScopeManaged && listed(raw) != mustBeListed {
				return fmt.Errorf("%q in %s rules out %s", key, layer.Path, from)
			}
		}
	}
	return nil
}

// matches reports whether one entry of the administrator's lists covers the source.
func (s source) matches(entry gjson.Result) bool {
	fits := func(field, text string) bool {
		matched, _ := regexp.MatchString(entry.Get(field).Str, text)
		return entry.Get(field).Str != "" && text != "" && matched
	}
	var listed source
	_ = json.Unmarshal([]byte(entry.Raw), &listed) // what is left empty matches nothing
	if listed.Ref == "" {
		s.Ref = ""
	}
	return strings.EqualFold(listed.String(), s.String()) || fits("hostPattern", s.host()) || s.isFolder() && fits("pathPattern", s.Path)
}
