package market

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/wording"
)

// direct stands for the marketplace in the ID of a plugin that was installed without one.
const direct = "direct"

// order is a plugin that is to be installed.
type order struct {
	// market is the name of its marketplace, or direct.
	market string
	entry  gjson.Result
	source source
	// bounds, if set, is the marketplace's folder, which holds the plugin.
	bounds string
}

// resolve finds NAME or NAME@MARKETPLACE, or else takes what was typed as a source. Fresh fetches the marketplace first.
func (m *Manager) resolve(ctx context.Context, typed string, fresh bool) (order, error) {
	name, market, _ := strings.Cut(typed, "@")
	if plugin.CheckName(name) != nil || strings.Contains(market, ":") || strings.HasSuffix(typed, ".zip") {
		from, ok := parseSource(typed)
		if !ok {
			return order{}, fmt.Errorf("%q is none of NAME@MARKETPLACE, a path, OWNER/REPO, a URL and npm:PACKAGE", typed)
		}
		return m.directOrder(from)
	}
	listings, err := m.listings()
	if market != "" {
		var only listing
		only, err = m.listing(market)
		listings = []listing{only}
	}
	if err != nil {
		return order{}, err
	}
	var found []order
	for _, l := range listings {
		o, listed, problem := m.orderFrom(ctx, l, name, fresh)
		err = errors.Join(err, problem)
		if listed && problem == nil {
			found = append(found, o)
		}
	}
	switch len(found) {
	case 0:
		return order{}, cmp.Or(err, fmt.Errorf("no marketplace has %s; `lathe plugin list --available` shows what they have, and a folder is given as ./%s", typed, name))
	case 1:
		return found[0], nil
	default:
		return order{}, fmt.Errorf("give %s@%s or %[1]s@%[3]s", name, found[0].market, found[1].market)
	}
}

func (m *Manager) directOrder(from source) (order, error) {
	name := strings.TrimSuffix(filepath.Base(strings.Split(cmp.Or(from.Package, from.String()), "#")[0]), ".zip")
	entry := llm.JSON(map[string]any{"name": name, "source": from})
	return order{market: direct, entry: gjson.ParseBytes(entry), source: from}, m.permitted(from)
}

func (m *Manager) orderFrom(ctx context.Context, l listing, name string, fresh bool) (o order, listed bool, err error) {
	marketplace, err := m.open(ctx, l, fresh)
	if err != nil {
		return o, false, err
	}
	o.market = marketplace.Name
	o.entry, listed = marketplace.Entry(name)
	if !listed {
		return o, false, nil
	}
	folder, err := marketplace.Folder(o.entry)
	switch {
	case err != nil:
	case folder != "":
		o.source = source{Kind: "directory", Path: folder}
		o.bounds = marketplace.Root
	case json.Unmarshal([]byte(o.entry.Get("source").Raw), &o.source) != nil:
		err = errors.New("its source cannot be read")
	case o.source.isFolder() || o.source.isLocal() && !l.Source.isLocal() && o.source.URL != "":
		err = fmt.Errorf("its source %s is outside the marketplace %s", o.source, o.market)
	}
	if err != nil {
		err = fmt.Errorf("%s@%s: %w", name, o.market, err)
	}
	return o, true, err
}

// stage makes the copy that would run, and loads it. Nothing refers to it yet.
func (m *Manager) stage(ctx context.Context, o order) (p *plugin.Plugin, installed plugin.Installation, err error) {
	download, err := m.newFolder("downloads", "plugin")
	if err != nil {
		return nil, installed, err
	}
	defer m.discard(download)
	top, pin, err := m.fetch(ctx, o.source, download)
	if err != nil {
		return nil, installed, err
	}
	original, err := plugin.Load(plugin.Place{Root: top, Marketplace: o.bounds, Entry: o.entry})
	if err != nil {
		return nil, installed, err
	}
	name := o.entry.Get("name").Str
	if o.market == direct {
		name = original.Name
	}
	if err := plugin.CheckName(name); err != nil {
		return nil, installed, err
	}
	installed = plugin.Installation{Scope: m.scope, Commit: pin, Entry: json.RawMessage(o.entry.Raw)}
	installed.Version = cmp.Or(original.Version, pin[:min(len(pin), 12)], noVersion)
	if installed.InstallPath, err = m.newFolder("cache", o.market, name, "copy"); err != nil {
		return nil, installed, err
	}
	dropped, err := copyPlugin(top, cmp.Or(o.bounds, top), installed.InstallPath)
	if err == nil {
		p, err = plugin.Load(plugin.Place{Root: installed.InstallPath, Entry: o.entry})
	}
	if err != nil {
		m.discard(installed.InstallPath)
		return nil, installed, fmt.Errorf("%s: %w", name, err)
	}
	if len(dropped) > 0 {
		m.say("These links lead out of the plugin, and were left out: %s", wording.List(dropped, 10))
	}
	p.ID = name + "@" + o.market
	return p, installed, nil
}

// install puts a plugin on the shelf, or replaces the one that is there, once the user has seen what it can newly run.
func (m *Manager) install(ctx context.Context, o order) error {
	p, installed, err := m.stage(ctx, o)
	if err != nil {
		return err
	}
	unused := installed.InstallPath
	defer func() { m.discard(unused) }()
	if !p.AddsAnything() {
		return fmt.Errorf("%s has no skills, commands, agents, hooks or servers; if it is a marketplace, use `lathe plugin marketplace add`", o.source)
	}
	all, err := m.shelf().Installed()
	if err != nil {
		return err
	}
	var old plugin.Installation
	if len(all[p.ID]) > 0 {
		old = all[p.ID][0]
	}
	if old.Scope == "user" || m.updating && old.Scope != "" {
		installed.Scope = old.Scope
	}
	changed, same := changedFiles(old.InstallPath, installed.InstallPath)
	if same && compact(old.Entry) == compact(installed.Entry) && old.Scope == installed.Scope {
		m.say("%s is up to date.", versioned(p.ID, old.Version))
		return m.enableInstalled(p.ID)
	}
	if err := m.approve(ctx, p, installed, old, changed); err != nil {
		return err
	}
	m.installPackages(ctx, p)
	if err := edit(m.shelf().File(plugin.InstalledFile), "plugins", p.ID, []plugin.Installation{installed}); err != nil {
		return err
	}
	unused = ""
	m.retire(old.InstallPath, installed.InstallPath)
	if err := m.enableInstalled(p.ID); err != nil {
		return err
	}
	m.say("Installed %s: %s.", versioned(p.ID, installed.Version), m.contents(p))
	m.sayProblems(p.ID)
	return m.installDependencies(ctx, p, o.market)
}

// retiredLife is how long a replaced copy is kept for the conversations that are still running its hooks and servers.
const retiredLife = 7 * 24 * time.Hour

// retire notes when a copy was replaced, and deletes those that were replaced long ago.
func (m *Manager) retire(replaced, current string) {
	if m.isOnShelf(replaced) {
		_ = os.Chtimes(replaced, time.Time{}, time.Now()) // otherwise it only goes sooner
	}
	copies, _ := os.ReadDir(filepath.Dir(current))
	for _, entry := range copies {
		folder := filepath.Join(filepath.Dir(current), entry.Name())
		info, err := entry.Info()
		if err == nil && folder != current && time.Since(info.ModTime()) > retiredLife {
			m.discard(folder)
		}
	}
}

// noVersion is what is recorded, as in Claude Code, for a plugin that states none.
const noVersion = "unknown"

func shownVersion(version string) string {
	if version == noVersion {
		return ""
	}
	return version
}

// versioned names a plugin with its version, if it has one.
func versioned(id, version string) string {
	return strings.TrimSpace(id + " " + shownVersion(version))
}

func compact(text json.RawMessage) string { return gjson.GetBytes(text, "@ugly").Raw }

// enableInstalled turns on what the user has asked to install. An update leaves that as it is.
func (m *Manager) enableInstalled(id string) error {
	defer m.Settings.Reload()
	if m.updating {
		return nil
	}
	return edit(m.settingsFile(), "enabledPlugins", id, true)
}

// approve shows what a plugin can run that its old version could not, and asks.
func (m *Manager) approve(ctx context.Context, p *plugin.Plugin, installed, old plugin.Installation, changed []string) error {
	powers := config.Powers(p)
	question := versioned(p.ID, installed.Version) + " can run these, as you:"
	if old.InstallPath != "" {
		powers = newPowers(powers, old, changed)
		question = fmt.Sprintf("%s can run these, which %s could not:", versioned(p.ID, installed.Version), cmp.Or(shownVersion(old.Version), "the installed copy"))
	}
	if len(powers) == 0 {
		return nil
	}
	if m.yes || m.Scripted && old.InstallPath == "" {
		m.say("%s\n%s", question, Indented(powers))
		return nil
	}
	if m.Confirm == nil {
		m.say("%s\n%s", question, Indented(powers))
		return fmt.Errorf("%s was left as it is; pass --yes to accept that", p.ID)
	}
	agreed, err := m.Confirm(ctx, question, powers)
	if err == nil && !agreed {
		err = fmt.Errorf("%s was left as it is", p.ID)
	}
	return err
}

// newPowers leaves out those that the old version had. But a hook that reads the same runs something new if its script has changed.
func newPowers(powers []string, old plugin.Installation, changed []string) []string {
	if len(powers) == 0 {
		return nil
	}
	if before, err := plugin.Load(plugin.Place{Root: old.InstallPath, Entry: gjson.ParseBytes(old.Entry)}); err == nil {
		had := config.Powers(before)
		powers = slices.DeleteFunc(powers, func(power string) bool { return slices.Contains(had, power) })
	}
	code := slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		return strings.EqualFold(filepath.Ext(name), ".md") || strings.HasPrefix(name, ".claude-plugin/")
	})
	if len(code) > 0 {
		powers = append(powers, "new or changed files: "+wording.List(code, 30))
	}
	return powers
}

// changedFiles lists the files of a new copy that an old one lacks or has otherwise, and says whether the two are the same.
func changedFiles(old, current string) (changed []string, same bool) {
	before := digests(old)
	after := digests(current)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] != after[name] {
			changed = append(changed, name)
		}
	}
	// Packages are installed after the comparison.
	maps.DeleteFunc(before, func(name, _ string) bool { return strings.HasPrefix(name, "node_modules/") && after[name] == "" })
	return changed, maps.Equal(before, after)
}

func digests(root string) map[string]string {
	all := map[string]string{}
	if root == "" {
		return all
	}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			target, _ := os.Readlink(filepath.Join(root, name))
			digest, _ := digestOf(filepath.Join(root, name)) // a link to a folder has none
			all[name] = "file " + target + digest
		}
		return nil
	})
	return all
}

// installPackages has npm fetch what a plugin's programs need, as its lock file pins that. No script of theirs is run.
func (m *Manager) installPackages(ctx context.Context, p *plugin.Plugin) {
	has := func(name string) bool { return paths.Exists(filepath.Join(p.Root, name)) }
	if !has("package.json") || has("node_modules") || len(config.Powers(p)) == 0 {
		return
	}
	argv := []string{"npm", "ci", "--ignore-scripts", "--omit=dev", "--no-audit", "--no-fund"}
	switch {
	case has("package-lock.json"), has("npm-shrinkwrap.json"):
	case has("bun.lock"), has("bun.lockb"):
		argv = []string{"bun", "install", "--frozen-lockfile", "--ignore-scripts", "--production"}
	default:
		return
	}
	if _, err := m.run(ctx, p.Root, time.Minute, argv...); err != nil {
		m.say("Its packages could not be installed, so parts of it may not work: %v", err)
	}
}

func (m *Manager) installDependencies(ctx context.Context, p *plugin.Plugin, market string) (err error) {
	for _, needed := range p.Dependencies {
		if _, missing := m.known(needed); missing == nil {
			continue
		}
		if !strings.Contains(needed, "@") && market != direct {
			needed += "@" + market
		}
		name, from, _ := strings.Cut(needed, "@")
		if plugin.CheckName(name) != nil || from != market { // the user chose this marketplace, and no other
			m.say("It needs %s, which you have to install yourself.", needed)
			continue
		}
		more := *m
		more.updating, more.Scripted = false, m.Scripted && !m.updating
		err = errors.Join(err, more.installNamed(ctx, needed))
	}
	return err
}

func (m *Manager) installNamed(ctx context.Context, typed string) error {
	o, err := m.resolve(ctx, typed, false)
	if err != nil {
		return err
	}
	return m.install(ctx, o)
}

// update fetches some plugins again, or all of lathe's own, and each of their marketplaces once.
func (m *Manager) update(ctx context.Context, names []string) (err error) {
	if len(names) == 0 {
		installed, err := m.shelf().Installed()
		if err != nil {
			return err
		}
		names = slices.Sorted(maps.Keys(installed))
	}
	m.updating = true
	fetched := map[string]bool{}
	for _, name := range names {
		o, problem := m.reorder(ctx, name, fetched)
		if problem == nil {
			problem = m.install(ctx, o)
		}
		err = errors.Join(err, problem)
	}
	return err
}

func (m *Manager) reorder(ctx context.Context, name string, fetched map[string]bool) (order, error) {
	id, installed, err := m.own(name)
	if err != nil {
		return order{}, err
	}
	_, market, _ := strings.Cut(id, "@")
	if market == direct {
		var from source
		if err := json.Unmarshal([]byte(gjson.GetBytes(installed.Entry, "source").Raw), &from); err != nil {
			return order{}, fmt.Errorf("the record of where %s is from cannot be read: %w", id, err)
		}
		return m.directOrder(from)
	}
	fresh := !fetched[market]
	fetched[market] = true
	return m.resolve(ctx, id, fresh)
}
