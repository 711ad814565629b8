package terminal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"lathe/internal/ui/terminal/keymap"
	"lathe/internal/ui/terminal/text"
)

// Project lists what can be mentioned. Its methods may be slow, and run outside the loop.
type Project interface {
	// Files gives paths, relative if they are under the root. A folder's ends in a slash.
	Files(context.Context) []string
	Symbols(context.Context) []Symbol
}

// Symbol is a definition in the project.
type Symbol struct {
	Name, Path string
	Line       int
}

const menuItems = 8

// menu offers completions of the word before the caret.
type menu struct {
	// word starts with / or @, and is empty when there is nothing to complete.
	word  string
	items []item
	at    int
	// stale says that items are for an earlier word.
	stale bool

	// The names are fetched when a mention begins, and dropped when it ends.
	names          *names
	stopFetch      context.CancelFunc
	stopLastSearch context.CancelFunc
}

type names struct {
	files   []string
	symbols []Symbol
}

type item struct {
	label, detail, insert string
	// runs says that Enter sends it at once.
	runs  bool
	score int
}

func (u *menu) close() {
	for _, stop := range []context.CancelFunc{u.stopFetch, u.stopLastSearch} {
		if stop != nil {
			stop()
		}
	}
	*u = menu{}
}

// suggest brings the menu up to date with the draft.
func (m *model) suggest() {
	before := m.draft.Before()
	switch word := mentionAt(before); {
	case len(m.dialogs) > 0 || strings.HasPrefix(before, "!"):
		m.menu.close()
	case strings.HasPrefix(before, "/") && !strings.ContainsAny(m.draft.Text()[1:], " \n/"):
		m.menu.close()
		m.menu.word, m.menu.items = before, m.commandItems(before[1:])
	case word == "" || m.Project == nil:
		m.menu.close()
	case word != m.menu.word:
		m.menu.word, m.menu.stale = word, true
		if m.menu.names == nil {
			m.fetchNames()
		}
		m.searchNames()
	}
}

// mentionAt gives the @word that ends s. An @ inside a word is an address's.
func mentionAt(s string) string {
	word := s[strings.LastIndexAny(s, " \n\t")+1:]
	for i := range len(word) {
		if word[i] == '@' && (i == 0 || strings.ContainsAny(word[i-1:i], "([{") || word[i-1] > unicode.MaxASCII) {
			return word[i:]
		}
	}
	return ""
}

func (m *model) commandItems(query string) (items []item) {
	for _, c := range m.session.Commands() {
		best := 0
		for _, name := range append([]string{c.Name}, c.Aliases...) {
			// Enter runs the first item, so a slip of the finger must not match loosely.
			if strings.Contains(name, query) {
				best = max(best, match(query, name))
			}
		}
		if best > 0 {
			runs := c.Hint == "" || c.Hint[0] == '[' || query == c.Name
			items = append(items, item{strings.TrimSpace("/" + c.Name + " " + c.Hint), c.Description, "/" + c.Name + " ", runs, best})
		}
	}
	if query != "" {
		slices.SortStableFunc(items, byScore)
	}
	return items
}

func byScore(a, b item) int { return cmp.Compare(b.score, a.score) }

// fetchNames gets files and symbols apart, so that files need not wait for an index.
func (m *model) fetchNames() {
	ctx, stop := context.WithCancel(m.ctx)
	found := &names{}
	m.menu.names, m.menu.stopFetch = found, stop
	arrived := func(store func()) tea.Msg {
		return doneMsg(func() {
			store()
			if m.menu.names == found {
				m.searchNames()
			}
		})
	}
	m.start(func() tea.Msg {
		files := m.Project.Files(ctx)
		return arrived(func() { found.files = files })
	})
	m.start(func() tea.Msg {
		symbols := m.Project.Symbols(ctx)
		return arrived(func() { found.symbols = symbols })
	})
}

func (m *model) searchNames() {
	if m.menu.stopLastSearch != nil {
		m.menu.stopLastSearch()
	}
	ctx, stop := context.WithCancel(m.ctx)
	m.menu.stopLastSearch = stop
	query, among := m.menu.word[1:], *m.menu.names
	m.start(func() tea.Msg {
		items := among.search(ctx, query)
		return doneMsg(func() {
			if ctx.Err() != nil {
				return
			}
			if m.menu.stale || m.menu.at >= len(items) {
				m.menu.at = 0
			}
			m.menu.items, m.menu.stale = items, false
		})
	})
}

func (n names) search(ctx context.Context, query string) (items []item) {
	const most = 30
	makes := func(score int) bool { return score > 0 && (len(items) < most || score > items[most-1].score) }
	add := func(it item) {
		at, _ := slices.BinarySearchFunc(items, it.score, func(other item, score int) int { return cmp.Or(cmp.Compare(score, other.score), -1) })
		items = slices.Insert(items[:min(len(items), most-1)], at, it)
	}
	query = strings.TrimPrefix(query, "./")
	for _, path := range n.files {
		if ctx.Err() != nil {
			return nil
		}
		if score := match(query, path); makes(score) && (path != query || !strings.HasSuffix(path, "/")) {
			add(item{label: path, insert: mention(path), score: score})
		}
	}
	for _, s := range n.symbols {
		if ctx.Err() != nil || query == "" {
			break
		}
		if score := match(query, s.Name) - symbolHandicap; makes(score) {
			add(item{label: s.Name, detail: fmt.Sprintf("%s:%d", s.Path, s.Line), insert: s.Name + " in " + mention(s.Path), score: score})
		}
	}
	return items
}

// mention writes a path as the engine reads it. A folder's is left open, to go on completing.
func mention(path string) string {
	switch {
	case strings.ContainsAny(path, " \t，。；：！？、）") || strings.TrimRight(path, ".,;:!?)") != path:
		return `@"` + path + `" `
	case strings.HasSuffix(path, "/"):
		return "@" + path
	}
	return "@" + path + " "
}

// pick handles the menu's keys, and reports whether this is one.
func (m *model) pick(s stroke) bool {
	u, n := &m.menu, len(m.menu.items)
	action := s.action(keymap.Autocomplete, keymap.Chat)
	sends := action == "chat:submit"
	switch {
	case n == 0:
		return false
	case action == "autocomplete:previous":
		u.at = (u.at + n - 1) % n
	case action == "autocomplete:next":
		u.at = (u.at + 1) % n
	case action == "autocomplete:dismiss":
		u.close()
	case sends && (u.stale || u.word[0] == '@' && strings.TrimSpace(u.items[u.at].insert) == u.word):
		return false // the mention was typed whole
	case action == "autocomplete:accept" || sends:
		if u.stale {
			u.items = append(u.names.search(m.ctx, u.word[1:]), item{insert: u.word})
			u.at = 0
		}
		chosen := u.items[u.at]
		m.draft.Complete(len(u.word), chosen.insert)
		if chosen.runs && sends {
			m.draft.Set(strings.TrimSpace(chosen.insert))
			m.sendDraft()
		}
		m.suggest()
	default:
		return false
	}
	return true
}

func (u *menu) view(width, room int) (rows []text.Line) {
	n := min(room, menuItems, len(u.items))
	from := max(min(u.at-n/2, len(u.items)-n), 0)
	column := 0
	for _, it := range u.items {
		if it.detail != "" {
			column = max(column, min(text.Width(it.label)+4, width*2/5))
		}
	}
	for i, it := range u.items[from : from+n] {
		mark, style := margin, text.Plain
		if from+i == u.at {
			mark = text.S(text.Accent, "▸ ")
			style = text.Accent | text.Bold
		}
		label := text.S(style, it.label)
		if u.word[0] == '@' {
			label = label.FitEnd(width - 2)
		}
		row := text.Join(mark, label)
		if it.detail != "" {
			row = text.Join(row.Pad(column-2), text.S(text.Muted, "  "+it.detail))
		}
		rows = append(rows, row)
	}
	return rows
}
