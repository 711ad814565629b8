package skill

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

// Entry is a skill or an agent, in a list for the model.
type Entry struct{ Name, About string }

// Catalogue lists entries in about room bytes. The longest descriptions are cut first, and names last.
func Catalogue(entries []Entry, room int) string {
	const shortestUseful = 20
	var names []string
	var sizes []int
	for _, entry := range entries {
		names = append(names, entry.Name)
		sizes = append(sizes, len(entry.About))
		room -= len(entry.Name) + len("\n- : ")
	}
	most := wording.FairShare(sizes, max(room, 0))
	if most < min(shortestUseful, slices.Max(append(sizes, 0))) {
		return " " + wording.List(names, 400)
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
