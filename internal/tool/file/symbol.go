package file

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// showSymbol shows each definition of a name, for as many as fit one Read.
func (f *Files) showSymbol(path, text, name string) (view, error) {
	var found []tool.Definition
	if f.Definitions != nil {
		found = slices.DeleteFunc(f.Definitions(path, text), func(d tool.Definition) bool { return !d.Is(name) })
	}
	if len(found) == 0 {
		return view{}, f.noSymbol(path, text, name)
	}
	var bodies, ranges, notes []string
	size, through := 0, 0
	for _, d := range found {
		switch {
		case d.Last <= through: // a constructor may have its class's name
		case size >= f.pageBytes():
			notes = append(notes, fmt.Sprintf("%s is also at line %d.", d.Name, d.Line))
		default:
			body, shown, _ := f.numbered(text, d.First, d.Last-d.First+1)
			size, through = size+len(body), d.First+shown-1
			bodies = append(bodies, body)
			ranges = append(ranges, fmt.Sprintf("%d-%d", d.First, through))
			if through < d.Last {
				notes = append(notes, fmt.Sprintf("%s goes on to line %d. For more, set offset to %d.", d.Name, d.Last, through+1))
			}
		}
	}
	summary := fmt.Sprintf("lines %s of %d", wording.List(ranges, 5), countLines(text))
	// Its lines are not counted as seen from the top, so the file cannot be replaced on the strength of it.
	return view{Result: tool.Result{Text: tool.WithNotes(strings.Join(bodies, "\n…\n"), notes...), Summary: summary}}, nil
}

func (f *Files) noSymbol(path, text, name string) error {
	problem := fmt.Sprintf("no definition of %q was found", name)
	if f.Outline != nil {
		if outline := f.Outline(path, []byte(text)); outline != "" {
			problem += ". It defines:\n" + outline
		}
	}
	return errors.New(problem)
}
