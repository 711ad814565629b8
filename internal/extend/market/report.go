package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"lathe/internal/config"
	"lathe/internal/config/plugin"
	"lathe/internal/extend/hook"
	"lathe/internal/extend/skill"
	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

// row is one plugin in a list.
type row struct {
	ID          string `json:"id"`
	Version     string `json:"version"`
	Enabled     bool   `json:"enabled"`
	State       string `json:"state"`
	From        string `json:"from"`
	InstallPath string `json:"installPath,omitempty"`
	Description string `json:"description"`
}

func (m *Manager) installedRows() (rows []row) {
	known, _ := m.cfg().KnownPlugins()
	inUse, _ := m.cfg().Plugins()
	for _, k := range known {
		r := row{ID: k.ID, From: k.By, State: cmp.Or(k.Off, "not in use")}
		if p, err := k.Load(); err != nil {
			r.State = "broken"
			r.Description = err.Error()
		} else {
			r.Version = p.Version
			r.InstallPath = p.Root
			r.Description = p.Description
		}
		if slices.ContainsFunc(inUse, func(p *plugin.Plugin) bool { return p.ID == k.ID }) {
			r.Enabled, r.State = true, "enabled"
		}
		rows = append(rows, r)
	}
	return rows
}

// availableRows lists what the marketplaces have, or the part of that which has all of some words.
func (m *Manager) availableRows(ctx context.Context, words []string) (rows []row, err error) {
	listings, err := m.listings()
	for _, l := range listings {
		marketplace, problem := m.open(ctx, l, false)
		if problem != nil {
			err = errors.Join(err, problem)
			continue
		}
		for _, entry := range marketplace.Entries {
			r := row{ID: entry.Get("name").Str + "@" + marketplace.Name, Version: entry.Get("version").String(), State: "available", Description: entry.Get("description").Str}
			about := strings.ToLower(r.ID + " " + r.Description)
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(about, strings.ToLower(word)) }) {
				rows = append(rows, r)
			}
		}
	}
	return rows, err
}

func (m *Manager) show(rows []row, asJSON bool) error {
	if asJSON {
		_, err := m.out.Write(append(llm.JSON(rows), '\n'))
		return err
	}
	if len(rows) == 0 {
		m.say("There are no plugins. `lathe plugin marketplace add OWNER/REPO` adds a list of some, and `lathe plugin install` takes one.")
	}
	var cells [][]string
	for _, r := range rows {
		cells = append(cells, []string{r.ID, shownVersion(r.Version), r.State, r.From, textfile.Head(r.Description, 70)})
	}
	return m.table(cells)
}

func (m *Manager) table(rows [][]string) error {
	table := tabwriter.NewWriter(m.out, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		for i := range cells {
			cells[i] = strings.Join(strings.Fields(textfile.Inert(cells[i])), " ")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// contents counts what a plugin adds.
func (m *Manager) contents(p *plugin.Plugin) string {
	library := skill.FindIn(m.cfg(), p)
	hooks, _ := hook.In(config.SourceOf(p, ""))
	var parts []string
	count := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, wording.Count(n, noun))
		}
	}
	count(len(library.Skills), "skill")
	count(len(library.Agents), "agent")
	count(len(library.Styles), "output style")
	count(len(hooks), "hook")
	count(plugin.Count(p.Servers), "MCP server")
	count(plugin.Count(p.LanguageServers), "language server")
	return cmp.Or(strings.Join(parts, ", "), "nothing for the model")
}

// problems names all that is wrong with a plugin.
func (m *Manager) problems(p *plugin.Plugin) []string {
	_, badHooks := hook.In(config.SourceOf(p, ""))
	return slices.Concat(p.Problems, badHooks, skill.FindIn(m.cfg(), p).Problems)
}

func (m *Manager) sayProblems(id string) {
	k, err := m.known(id)
	if err != nil {
		return
	}
	if p, err := k.Load(); err == nil {
		for _, problem := range m.problems(p) {
			m.say("%s", problem)
		}
		m.sayUnsupported(p)
	}
}

func (m *Manager) sayUnsupported(p *plugin.Plugin) {
	if len(p.Unsupported) > 0 {
		m.say("These parts of %s have no effect in lathe: %s.", p.Name, strings.Join(p.Unsupported, ", "))
	}
}

func (m *Manager) details(name string) error {
	k, err := m.known(name)
	if err != nil {
		return err
	}
	p, err := k.Load()
	if err != nil {
		return err
	}
	m.say("%s, from %s, in %s\nIt has %s.", versioned(p.ID, p.Version), k.By, p.Root, m.contents(p))
	library := skill.FindIn(m.cfg(), p)
	var parts, options []string
	for _, one := range library.Skills {
		parts = append(parts, "/"+one.Name)
	}
	for _, one := range library.Agents {
		parts = append(parts, "the agent "+one.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Options)) {
		option, value := p.Options[key], p.Values[key]
		if option.Sensitive && value != "" {
			value = "(hidden)"
		}
		options = append(options, fmt.Sprintf("%s=%s  %s", key, value, cmp.Or(option.Description, option.Title)))
	}
	section := func(heading string, items []string) {
		if len(items) > 0 {
			m.say("%s\n%s", heading, Indented(items))
		}
	}
	section("It adds:", parts)
	section("It can run:", config.Powers(p))
	section("Its options:", options)
	m.sayProblems(p.ID)
	return nil
}

// validate checks a plugin, or a marketplace with each plugin that it holds.
func (m *Manager) validate(path string) error {
	if !paths.IsDir(path) && filepath.Base(filepath.Dir(path)) == filepath.Dir(plugin.ManifestFile) {
		path = filepath.Dir(filepath.Dir(path))
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	places := []plugin.Place{{Root: path}}
	problems := []string(nil)
	if paths.Exists(filepath.Join(path, plugin.MarketplaceFile)) {
		places, problems = placesIn(path)
	}
	for _, place := range places {
		p, err := plugin.Load(place)
		switch {
		case err != nil:
			problems = append(problems, err.Error())
		case !p.AddsAnything() && len(p.Problems) == 0:
			problems = append(problems, p.Root+" has no skills, commands, agents, hooks or servers")
		default:
			problems = append(problems, m.problems(p)...)
			m.say("%s: %s.", p.Name, m.contents(p))
			m.sayUnsupported(p)
		}
	}
	if len(problems) > 0 {
		return fmt.Errorf("%s:\n%s", wording.Count(len(problems), "problem"), Indented(problems))
	}
	m.say("It is valid.")
	return nil
}

// placesIn gives the plugins that a marketplace itself holds.
func placesIn(root string) (places []plugin.Place, problems []string) {
	marketplace, err := plugin.ReadMarketplace(root)
	if err != nil {
		return nil, []string{err.Error()}
	}
	seen := map[string]bool{}
	for _, entry := range marketplace.Entries {
		name := entry.Get("name").Str
		folder, err := marketplace.Folder(entry)
		switch err = cmp.Or(plugin.CheckName(name), err); {
		case err != nil:
			problems = append(problems, fmt.Sprintf("the entry %q: %v", name, err))
		case seen[name] || !entry.Get("source").Exists():
			problems = append(problems, fmt.Sprintf("the entry %q is there twice, or has no source", name))
		case folder != "":
			places = append(places, plugin.Place{Root: folder, Marketplace: marketplace.Root, Entry: entry})
		}
		seen[name] = true
	}
	return places, problems
}
