package skill

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/config/plugin"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

// Entry is a skill or an agent, in a list for the model.
type Entry struct {
	Name, About string
	// Plugin is the one that it belongs to, or nil.
	Plugin *plugin.Plugin
}

// Names gives those of some entries.
func Names(entries []Entry) (names []string) {
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

const (
	// SearchTool is the name of the tool that searches a crowded library.
	SearchTool = "SkillSearch"
	// crowd is the number of skills and agents past which describing them all would tax every request.
	// Plugins bring much that the user never picked, so fewer of theirs make one.
	crowd, pluginCrowd = 150, 50
	// crowdedBytes is then the room for the skills, and again for the agents.
	crowdedBytes = 1500
)

// Crowded reports whether there is so much that the model is to search it, and not read a list.
func (l *Library) Crowded() bool {
	all, ofPlugins := 0, 0
	count := func(origin Origin) {
		all++
		if origin.Plugin != nil {
			ofPlugins++
		}
	}
	for _, s := range l.Skills {
		if s.ForModel {
			count(s.Origin)
		}
	}
	for _, a := range l.Agents {
		count(a.Origin)
	}
	return all > crowd || ofPlugins > pluginCrowd
}

// List is Catalogue for the prompt. Of a crowded library it describes the user's own, if they are few, and names the plugins.
func (l *Library) List(entries []Entry, room int) string {
	if !l.Crowded() {
		return Catalogue(entries, room)
	}
	var own []Entry
	var plugins []string
	for _, entry := range entries {
		if entry.Plugin == nil {
			own = append(own, entry)
		} else if !slices.Contains(plugins, entry.Plugin.Name) {
			plugins = append(plugins, entry.Plugin.Name)
		}
	}
	room = crowdedBytes
	list := Catalogue(own, room*2/3)
	if len(list) > room {
		list = " " + fitting(Names(own), room*2/3)
	}
	list += fmt.Sprintf("\nThere are %d in all, which %s finds.", len(entries), SearchTool)
	if len(plugins) > 0 {
		list += " Most are from these plugins: " + fitting(plugins, room-len(list))
	}
	return list
}

// fitting lists as many names as fit in room bytes, and counts the rest.
func fitting(names []string, room int) string {
	for i, name := range names {
		room -= len(name) + len(", ")
		if room < 0 {
			return wording.List(names, max(i, 1))
		}
	}
	return strings.Join(names, ", ")
}

// Catalogue lists entries in about room bytes. The longest descriptions are cut first, and names last.
func Catalogue(entries []Entry, room int) string {
	const shortestUseful = 20
	var sizes []int
	for _, entry := range entries {
		sizes = append(sizes, len(entry.About))
		room -= len(entry.Name) + len("\n- : ")
	}
	most := wording.FairShare(sizes, max(room, 0))
	if most < min(shortestUseful, slices.Max(append(sizes, 0))) {
		return " " + wording.List(Names(entries), crowd)
	}
	var list strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&list, "\n- %s: %s", entry.Name, textfile.Head(entry.About, most))
		if len(entry.About) > most {
			list.WriteString("…")
		}
	}
	return list.String()
}

// Introduce gives a skill's text with a line that says where its other files are.
func Introduce(name, dir, text string) string {
	return fmt.Sprintf("This is the skill %s. Files that it names are in %s.\n\n%s", name, dir, text)
}
